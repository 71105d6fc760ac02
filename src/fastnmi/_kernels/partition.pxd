# A labeling that changes, with its table against each reference, and how a move edits the sums.
# Items and clusters are in range here. Everything is allocated beforehand, so nothing can fail.

from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from .cell_store cimport CellStore, count_at, put, take
from .formulas cimport NMI, Settings, counts_pairs, evaluate
from .machine cimport baseline_void
from .members cimport Members, join, leave
from .sums cimport Exact, Summary, Totals, fill_entropies, fill_pairs
from .wide cimport Wide, minus, plus, wide
from .xlogx cimport likely, xlogx


cdef enum:
    OMITTED = -1  # The row of an item that a reference leaves out.
    STEPS_AT_ONCE = 16


cdef struct Reference:
    # The sums of an Exact: of c (c - 1) if the score counts pairs, or else of c ln c.
    Wide items
    Wide rows
    Wide cols
    Wide cells
    double n
    double score
    CellStore store
    uint32_t* sizes  # Of each cluster, without the omitted items.
    uint32_t n_rows


cdef struct Partition:
    Settings settings
    double score
    Py_ssize_t n_items
    Py_ssize_t n_clusters
    Py_ssize_t n_references
    Reference* references
    int32_t* records  # For each item its cluster, then its row in each reference: one cache miss.
    Wide* steps  # See `step`.
    Members members
    uint32_t* row_list  # Scratch, with room for the rows of any reference.
    uint8_t* row_seen  # Likewise. All 0 between calls.


cdef inline int32_t* record_of(const Partition* p, Py_ssize_t item) noexcept nogil:
    return p.records + item * (p.n_references + 1)


cdef inline Wide term(const Partition* p, Totals totals) noexcept nogil:
    return totals.pairs if counts_pairs(p.settings.kind) else totals.xlogx


cdef inline void learn_steps(Wide* steps, uint64_t count) noexcept nogil:
    """A count that moves will soon meet its neighbours, and each logarithm serves two steps."""
    cdef uint64_t c, first = count - count % STEPS_AT_ONCE
    cdef Wide below = xlogx(first), above
    for c in range(first, first + STEPS_AT_ONCE):
        above = xlogx(c + 1)
        steps[c] = plus(minus(above, below), wide(1, 0))
        below = above


cdef inline Wide step(Wide* steps, uint32_t count) noexcept nogil:
    """What one more item adds to c ln c, plus 1 so that 0 can stand for a step not yet met."""
    if not likely(steps[count].high != 0):
        learn_steps(steps, count)
    return steps[count]


cdef inline Wide shifted(Partition* p, Wide total, uint32_t old, uint32_t new) noexcept nogil:
    """A sum after an item leaves `old` others and joins `new` others."""
    if p.steps == NULL:  # Fewer than 2^31 items have fewer than 2^62 pairs.
        return wide(0, total.low + 2 * (<uint64_t>new - <uint64_t>old))
    return plus(total, minus(step(p.steps, new), step(p.steps, old)))


cdef inline double score_with(
    const Partition* p, const Reference* reference, Wide cols, Wide cells
) noexcept nogil:
    cdef Exact exact = Exact(
        Totals(reference.items, reference.items),
        Totals(reference.rows, reference.rows),
        Totals(cols, cols),
        Totals(cells, cells),
    )
    cdef Summary summary
    memset(&summary, 0, sizeof(Summary))
    if p.settings.kind == NMI:  # Apart, so that the compiler drops what NMI does not read.
        fill_entropies(&exact, &summary)
        return evaluate(&p.settings, &summary)
    if counts_pairs(p.settings.kind):
        fill_pairs(&exact, &summary)
        return evaluate(&p.settings, &summary)
    summary.n = reference.n
    fill_entropies(&exact, &summary)
    return evaluate(&p.settings, &summary)


cdef inline double mean_score(const Partition* p, double total) noexcept nogil:
    return total if p.n_references == 1 else total / p.n_references


cdef inline double score_if_moved(
    Partition* p, const Reference* reference, int32_t row, int32_t old, int32_t new
) noexcept nogil:
    if row == OMITTED or old == new:
        return reference.score
    cdef const CellStore* store = &reference.store
    return score_with(
        p,
        reference,
        shifted(p, reference.cols, reference.sizes[old] - 1, reference.sizes[new]),
        shifted(p, reference.cells, count_at(store, row, old) - 1, count_at(store, row, new)),
    )


cdef inline baseline_void try_move(
    Partition* p, Py_ssize_t item, int32_t new, double* change
) noexcept nogil:
    cdef const int32_t* record = record_of(p, item)
    cdef double total = 0
    cdef Py_ssize_t r
    for r in range(p.n_references):
        total += score_if_moved(p, &p.references[r], record[r + 1], record[0], new)
    change[0] = mean_score(p, total) - p.score


cdef inline void try_moves(Partition* p, Py_ssize_t item, double* out) noexcept nogil:
    cdef int32_t cluster
    for cluster in range(p.n_clusters):
        try_move(p, item, cluster, &out[cluster])


cdef inline baseline_void make_move(Partition* p, Py_ssize_t item, int32_t new) noexcept nogil:
    cdef int32_t* record = record_of(p, item)
    cdef int32_t row, old = record[0]
    cdef Reference* reference
    cdef uint32_t left, joined
    cdef Wide cols, cells
    cdef double total = 0
    cdef Py_ssize_t r
    # An item that stays is taken out and put back: a branch on that would often be mispredicted.
    for r in range(p.n_references):
        reference, row = &p.references[r], record[r + 1]
        if row != OMITTED:
            left = take(&reference.store, row, old, 1)
            joined = put(&reference.store, row, new, 1)
            cells = shifted(p, reference.cells, left, joined)
            left = reference.sizes[old] - 1
            reference.sizes[old] = left
            joined = reference.sizes[new]
            reference.sizes[new] = joined + 1
            cols = shifted(p, reference.cols, left, joined)
            reference.cols, reference.cells = cols, cells
            reference.score = score_with(p, reference, cols, cells)
        total += reference.score
    record[0] = new
    if p.members.threaded:
        leave(&p.members, <int32_t>item, old)
        join(&p.members, <int32_t>item, new)
    p.score = mean_score(p, total)
