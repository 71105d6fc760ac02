# How moving one item edits a Partition. Items and clusters are in range here.
#
# The common case is compiled twice from one source. Where `is_plain` has held, the compiler drops
# hashing, logarithms and the other scores, and what is left fits in registers.

from libc.stdint cimport int32_t, uint32_t, uint64_t

from .cell_store cimport CellStore, counter, drained, filled
from .formulas cimport ARITHMETIC, NMI, Settings
from .machine cimport baseline_void
from .cluster_lists cimport join, leave
from .partition cimport OMITTED, Partition, Reference, mean_score, record_of, score_with
from .wide cimport Wide, minus, plus, wide
from .xlogx cimport likely, xlogx


cdef enum:
    STEPS_AT_ONCE = 16


cdef struct Others:  # The items that a moving item leaves and joins, not counting itself.
    uint32_t old_cell
    uint32_t new_cell
    uint32_t old_cluster
    uint32_t new_cluster


cdef inline void learn_steps(Wide* steps, uint64_t count) noexcept nogil:
    """A count that moves will soon meet its neighbours, and each logarithm serves two steps."""
    cdef uint64_t c, first = count - count % STEPS_AT_ONCE
    cdef Wide below = xlogx(first), above
    for c in range(first, first + STEPS_AT_ONCE):
        above = xlogx(c + 1)
        steps[c] = plus(minus(above, below), wide(1, 0))
        below = above


cdef inline bint is_known(const Wide* steps, uint32_t count) noexcept nogil:
    return likely(steps[count].high != 0)


cdef inline Wide step(Wide* steps, uint32_t count) noexcept nogil:
    """What one more item adds to a sum over groups, up to a constant that a move cancels.

    For c ln c the constant is 1, so that 0 can stand for a step that has not been met.
    """
    if steps == NULL:
        return wide(0, 2 * <uint64_t>count)
    if not is_known(steps, count):
        learn_steps(steps, count)
    return steps[count]


cdef inline Wide shifted(Wide* steps, Wide total, uint32_t old, uint32_t new) noexcept nogil:
    return plus(minus(total, step(steps, old)), step(steps, new))


cdef inline Others others_of(
    const Reference* reference, const uint32_t* source, const uint32_t* target, uint32_t old,
    uint32_t new,
) noexcept nogil:
    cdef uint32_t stays = old == new  # It leaves and comes back, which spares a branch.
    return Others(
        source[0] - 1, target[0] - stays, reference.sizes[old] - 1, reference.sizes[new] - stays
    )


cdef inline bint is_plain(
    const Partition* p, const Reference* reference, int32_t row, int32_t old, int32_t new
) noexcept nogil:
    cdef const CellStore* store = &reference.store
    if not likely(
        p.settings.kind == NMI and p.settings.average == ARITHMETIC and p.steps != NULL
        and store.dense != NULL and row != OMITTED
    ):
        return False
    cdef Others others = others_of(
        reference, counter(store, row, old), counter(store, row, new), old, new
    )
    return (
        is_known(p.steps, others.old_cell) and is_known(p.steps, others.new_cell)
        and is_known(p.steps, others.old_cluster) and is_known(p.steps, others.new_cluster)
    )


cdef inline double score_move(
    Partition* p, Reference* reference, int32_t row, int32_t old, int32_t new, bint commit
) noexcept nogil:
    """The score against one reference after a move, which is made only if `commit`."""
    if row == OMITTED:
        return reference.score
    cdef CellStore store = reference.store
    cdef uint32_t* sizes = reference.sizes
    cdef uint32_t* source = counter(&store, row, old)
    cdef uint32_t* target = counter(&store, row, new)
    cdef Others others = others_of(reference, source, target, old, new)
    cdef Settings settings = p.settings
    cdef Wide cells = shifted(p.steps, reference.cells, others.old_cell, others.new_cell)
    cdef Wide cols = shifted(p.steps, reference.cols, others.old_cluster, others.new_cluster)
    if commit:
        reference.cols, reference.cells = cols, cells
        source[0], sizes[old] = others.old_cell, others.old_cluster
        target[0], sizes[new] = others.new_cell + 1, others.new_cluster + 1
        filled(&store, target, row, new)
        drained(&store, source)
    cdef double score = score_with(&settings, reference, cols, cells)
    if commit:
        reference.score = score
    return score


cdef inline double score_any_move(
    Partition* p, Py_ssize_t item, int32_t new, bint commit
) noexcept nogil:
    cdef int32_t* record = record_of(p, item)
    cdef int32_t old = record[0]
    cdef double total = 0
    cdef Py_ssize_t r
    for r in range(p.n_references):
        total += score_move(p, &p.references[r], record[r + 1], old, new, commit)
    if commit:
        record[0] = new
        if p.members.threaded:
            leave(&p.members, <int32_t>item)
            join(&p.members, <int32_t>item, new)
    return mean_score(p, total)


cdef inline bint score_plain_move(
    Partition* p, Py_ssize_t item, int32_t new, bint commit, double* score
) noexcept nogil:
    """Returns False, having done nothing, if the move is not the common case."""
    if not likely(p.n_references == 1 and not (commit and p.members.threaded)):
        return False
    cdef int32_t* record = record_of(p, item)
    cdef int32_t old = record[0], row = record[1]
    if not is_plain(p, p.references, row, old, new):
        return False
    score[0] = score_move(p, p.references, row, old, new, commit)
    if commit:
        record[0] = new
    return True


cdef inline void add_scores(
    Partition* p, Settings settings, Reference reference, int32_t row, int32_t old, double* totals
) noexcept nogil:
    """Add the score against one reference after each move of an item, which is taken out once."""
    cdef Wide* steps = p.steps
    cdef Wide cols = minus(reference.cols, step(steps, reference.sizes[old] - 1))
    cdef Wide cells = minus(
        reference.cells, step(steps, counter(&reference.store, row, old)[0] - 1)
    )
    cdef int32_t new
    for new in range(p.n_clusters):
        totals[new] += score_with(
            &settings,
            &reference,
            plus(cols, step(steps, reference.sizes[new] - (new == old))),
            plus(cells, step(steps, counter(&reference.store, row, new)[0] - (new == old))),
        )


cdef inline baseline_void try_moves(Partition* p, Py_ssize_t item, double* out) noexcept nogil:
    cdef const int32_t* record = record_of(p, item)
    cdef Py_ssize_t r, new
    for new in range(p.n_clusters):
        out[new] = 0
    for r in range(p.n_references):
        if record[r + 1] == OMITTED:
            for new in range(p.n_clusters):
                out[new] += p.references[r].score
        elif p.settings.kind == NMI:  # The same call, compiled without the other scores.
            add_scores(p, p.settings, p.references[r], record[r + 1], record[0], out)
        else:
            add_scores(p, p.settings, p.references[r], record[r + 1], record[0], out)
    for new in range(p.n_clusters):
        out[new] = mean_score(p, out[new]) - p.score
