"""The summing kernel for real-valued tables.

Entropies are sums of c ln(size / c), in which no term is negative, so nothing cancels. Where
one c holds most of its group, size - c is known from the other members, not by subtraction.
"""

from libc.float cimport DBL_MIN
from libc.math cimport frexp, ldexp, log, log1p
from libc.stdlib cimport free

from .compensated cimport Compensated, accumulate, rounded
from .machine cimport BASELINE, avx2_void, instruction_set
from .memory cimport reserve_zeros
from .vector_log cimport atanh_factor, split_ratio


cdef enum:
    LANES = 8
    MOST_WAITING = 128


cdef struct Group:
    double peak
    Compensated rest


cdef struct Entropy:  # Terms wait here until there are enough to take their logarithms together.
    Compensated total
    int n_waiting
    double[MOST_WAITING] members
    double[MOST_WAITING] sizes


cdef inline void join(Group* group, double member) noexcept nogil:
    accumulate(&group.rest, min(member, group.peak))
    group.peak = max(member, group.peak)


cdef inline double size_of(const Group* group) noexcept nogil:
    return group.peak + rounded(group.rest)


cdef inline void sum_terms(Entropy* entropy, int n) noexcept nogil:
    """No fused multiply-adds, so that every instruction set gives the same bits."""
    cdef double[MOST_WAITING] terms
    cdef double k, s, total = 0
    cdef Py_ssize_t i
    for i in range(n):
        split_ratio(entropy.sizes[i], entropy.members[i], &k, &s)
        terms[i] = entropy.members[i] * (k * 0.6931471805599453 + s * atanh_factor(s, False))
    for i in range(n - LANES):
        terms[i + LANES] += terms[i]
    for i in range(max(n - LANES, 0), n):
        total += terms[i]
    accumulate(&entropy.total, total)


cdef avx2_void sum_terms_avx2(Entropy* entropy, int n) noexcept nogil:
    sum_terms(entropy, n)


cdef double settle(Entropy* entropy) noexcept nogil:
    """Add the waiting terms, and return the total."""
    if instruction_set == BASELINE:
        sum_terms(entropy, entropy.n_waiting)
    else:
        sum_terms_avx2(entropy, entropy.n_waiting)
    entropy.n_waiting = 0
    return rounded(entropy.total)


cdef inline void add_term(Entropy* entropy, const Group* group, double member) noexcept nogil:
    cdef double rest = rounded(group.rest), size = group.peak + rest
    if member > rest and member == group.peak:
        accumulate(&entropy.total, rest if rest < member * 1e-17 else member * log1p(rest / member))
    elif member >= DBL_MIN:
        entropy.members[entropy.n_waiting], entropy.sizes[entropy.n_waiting] = member, size
        entropy.n_waiting += 1
        if entropy.n_waiting == MOST_WAITING:
            settle(entropy)
    elif member > 0:
        accumulate(&entropy.total, member * (log(size) - log(member)))


cdef double margin_entropy(const Group* groups, Py_ssize_t n, double* peaks) noexcept nogil:
    cdef Group everything = Group(0, Compensated(0, 0))
    cdef Compensated peak_total = Compensated(0, 0)
    cdef Entropy entropy
    cdef Py_ssize_t i
    entropy.total, entropy.n_waiting = Compensated(0, 0), 0
    for i in range(n):
        join(&everything, size_of(&groups[i]))
        accumulate(&peak_total, groups[i].peak)
    for i in range(n):
        add_term(&entropy, &everything, size_of(&groups[i]))
    peaks[0] = rounded(peak_total)
    return settle(&entropy)


cdef void join_all(
    const Cell* cells, Py_ssize_t n, double scale, Group* rows, Group* cols
) noexcept nogil:
    """Cells come row by row, so a row's group can stay in registers."""
    cdef Group row = Group(0, Compensated(0, 0))
    cdef Py_ssize_t i
    for i in range(n):
        join(&row, cells[i].count * scale)
        join(&cols[cells[i].col], cells[i].count * scale)
        if i + 1 == n or cells[i + 1].row != cells[i].row:
            rows[cells[i].row] = row
            row = Group(0, Compensated(0, 0))


cdef Py_ssize_t n_used(const Group* groups, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i, total = 0
    for i in range(n):
        total += groups[i].peak > 0
    return total


cdef int summarize_real(
    const Cell* cells, Py_ssize_t n_cells, Py_ssize_t n_rows, Py_ssize_t n_cols, double total,
    Summary* summary,
) except -1 nogil:
    cdef Group* rows = <Group*>reserve_zeros((n_rows + n_cols) * sizeof(Group))
    cdef Group* cols = rows + n_rows
    cdef Entropy conditional
    cdef const Group* given
    cdef Py_ssize_t i
    cdef int exponent

    # A total near 2^1000 leaves room above for the logarithms, and most room below.
    frexp(total, &exponent)
    cdef double scale = ldexp(1.0, min(1000 - exponent, 1000))
    join_all(cells, n_cells, scale, rows, cols)
    summary.n = total * scale
    summary.true = margin_entropy(rows, n_rows, &summary.row_peaks)
    summary.pred = margin_entropy(cols, n_cols, &summary.col_peaks)
    cdef bint one_per_row = n_cells == n_used(rows, n_rows)
    cdef bint one_per_col = n_cells == n_used(cols, n_cols)

    # I comes from the smaller entropy, so that it is accurate relative to both.
    cdef bint true_is_smaller = summary.true <= summary.pred
    conditional.total, conditional.n_waiting = Compensated(0, 0), 0
    for i in range(n_cells):
        given = &cols[cells[i].col] if true_is_smaller else &rows[cells[i].row]
        add_term(&conditional, given, cells[i].count * scale)
    free(rows)
    summary.shared = max(min(summary.true, summary.pred) - settle(&conditional), 0.0)

    # One cell in each column leaves nothing of true unknown, whatever the rounding says.
    if one_per_col:
        summary.true = summary.shared
    if one_per_row:
        summary.pred = summary.shared
    summary.row_peaks = summary.n if one_per_row else min(summary.row_peaks, summary.n)
    summary.col_peaks = summary.n if one_per_col else min(summary.col_peaks, summary.n)
    summary.true_given_pred = summary.true - summary.shared
    summary.pred_given_true = summary.pred - summary.shared
    return 0
