"""Counting sort of items by row.

If another thread changes the codes meanwhile, the order means nothing, but `row_ends` still
rises to at most `n`, and every entry of `cols` is a column.
"""

from libc.stdlib cimport free

from .codes cimport BLOCK, block_length, reach, read_positions
from .machine cimport prefetch
from .memory cimport reserve, reserve_zeros


cdef inline int keep_own(
    uint32_t* rows, uint32_t* cols, int count, uint32_t part, uint32_t n_parts
) noexcept nogil:
    """Parts take turns at 16 rows, which are one cache line of cursors."""
    cdef int i, kept = 0
    cdef uint32_t row
    if n_parts == 1:
        return count
    for i in range(count):
        row = rows[kept] = rows[i]
        if cols != NULL:
            cols[kept] = cols[i]
        kept += (row >> 4) & (n_parts - 1) == part
    return kept


cdef int sort_by_row(
    const Items* items, Bounds rows, Bounds cols, uint32_t part, uint32_t n_parts, Sorted* out
) except -1 nogil:
    """Sort one part's rows. `n_parts` is a power of two, and 1 if there are weights.

    Call sorted_free afterwards, even if this fails.
    """
    cdef uint32_t[BLOCK] row_of
    cdef uint32_t[BLOCK] col_of
    cdef uint32_t row, size, place, total = 0
    cdef Py_ssize_t start = 0
    cdef int i, count, kept
    out[0] = Sorted(0, <uint32_t>reach(rows) + 1, <uint32_t>reach(cols) + 1, NULL, NULL, NULL)
    cdef uint32_t* cursors = <uint32_t*>reserve_zeros(out.n_rows * sizeof(uint32_t))
    out.row_ends = cursors
    while start < items.n:
        count = block_length(start, items.n)
        read_positions(&items.true, rows, start, count, row_of)
        for i in range(keep_own(row_of, NULL, count, part, n_parts)):
            cursors[row_of[i]] += 1
        start += count
    for row in range(out.n_rows):
        size = cursors[row]
        cursors[row] = total
        total += size

    cdef uint32_t* sorted_cols = <uint32_t*>reserve_zeros((<size_t>total + AHEAD) * 4)
    out.n, out.cols = total, sorted_cols
    if items.weights != NULL:
        out.weights = <double*>reserve((<size_t>total + 1) * sizeof(double))
    start = 0
    while start < items.n:
        count = block_length(start, items.n)
        read_positions(&items.true, rows, start, count, row_of)
        read_positions(&items.pred, cols, start, count, col_of)
        kept = keep_own(row_of, col_of, count, part, n_parts)
        # Places first and stores after, so that the cache misses of each loop overlap.
        for i in range(kept):
            place = cursors[row_of[i]]
            cursors[row_of[i]] = place + 1
            row_of[i] = min(place, total)
            prefetch(&sorted_cols[row_of[i]])
        for i in range(kept):
            sorted_cols[row_of[i]] = 2 * col_of[i]
        if items.weights != NULL:
            for i in range(kept):
                out.weights[row_of[i]] = items.weights[start + i]
        start += count
    place = 0
    for row in range(out.n_rows):
        place = cursors[row] = max(place, min(cursors[row], total))
    return 0


cdef void sorted_free(Sorted* items) noexcept nogil:
    free(items.row_ends)
    free(items.cols)
    free(items.weights)
