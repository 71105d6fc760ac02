"""The summing kernel for real-valued tables.

Entropies are sums of c ln(size / c), in which no term is negative, so nothing cancels. Where
one c holds most of its group, size - c is known from the other members, not by subtraction.
"""

from libc.math cimport INFINITY, frexp, ldexp, log, log1p
from libc.stdlib cimport free

from .compensated cimport Compensated, accumulate, rounded
from .memory cimport reserve_zeros


cdef struct Group:
    double peak
    Compensated rest


cdef inline void join(Group* group, double member) noexcept nogil:
    accumulate(&group.rest, min(member, group.peak))
    group.peak = max(member, group.peak)


cdef inline double size_of(const Group* group) noexcept nogil:
    return group.peak + rounded(group.rest)


cdef inline double entropy_term(const Group* group, double member) noexcept nogil:
    cdef double rest = rounded(group.rest), size = group.peak + rest
    if member > rest and member == group.peak:
        return rest if rest < member * 1e-17 else member * log1p(rest / member)
    if size / member < INFINITY:
        return member * log(size / member)
    return member * (log(size) - log(member)) if member > 0 else 0.0


cdef double margin_entropy(const Group* groups, Py_ssize_t n, double* peaks) noexcept nogil:
    cdef Group everything = Group(0, Compensated(0, 0))
    cdef Compensated entropy = Compensated(0, 0), peak_total = Compensated(0, 0)
    cdef Py_ssize_t i
    for i in range(n):
        join(&everything, size_of(&groups[i]))
        accumulate(&peak_total, groups[i].peak)
    for i in range(n):
        accumulate(&entropy, entropy_term(&everything, size_of(&groups[i])))
    peaks[0] = rounded(peak_total)
    return rounded(entropy)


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
    cdef Compensated conditional = Compensated(0, 0)
    cdef const Group* given
    cdef Py_ssize_t i
    cdef int exponent

    # A total near 2^1000 leaves room above for the logarithms, and most room below.
    frexp(total, &exponent)
    cdef double scale = ldexp(1.0, min(1000 - exponent, 1000))
    for i in range(n_cells):
        join(&rows[cells[i].row], cells[i].count * scale)
        join(&cols[cells[i].col], cells[i].count * scale)
    summary.n = total * scale
    summary.true = margin_entropy(rows, n_rows, &summary.row_peaks)
    summary.pred = margin_entropy(cols, n_cols, &summary.col_peaks)
    cdef bint one_per_row = n_cells == n_used(rows, n_rows)
    cdef bint one_per_col = n_cells == n_used(cols, n_cols)

    # I comes from the smaller entropy, so that it is accurate relative to both.
    cdef bint true_is_smaller = summary.true <= summary.pred
    for i in range(n_cells):
        given = &cols[cells[i].col] if true_is_smaller else &rows[cells[i].row]
        accumulate(&conditional, entropy_term(given, cells[i].count * scale))
    free(rows)
    summary.shared = max(min(summary.true, summary.pred) - rounded(conditional), 0.0)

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
