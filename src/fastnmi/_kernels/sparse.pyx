"""Counts many clusters in linear time: sort the items by row, then count each row in turn."""

from libc.stdint cimport int64_t, uint32_t
from libc.stdlib cimport free

from .codes cimport BLOCK, Codes, block_length, reach, read_wide
from .compensated cimport Compensated, accumulate, rounded
from .machine cimport prefetch
from .memory cimport reserve, reserve_zeros
from .sink cimport sink_end_row, sink_open
from .sums cimport Cell


cdef enum:
    AHEAD = 16


cdef struct Sorted:
    uint32_t* row_ends
    uint32_t* cols
    double* weights


cdef inline void read_positions(
    const Codes* codes, Bounds bounds, Py_ssize_t start, int count, uint32_t* out
) noexcept nogil:
    """Codes less their least. One that has changed since `bounds` were found stays in range."""
    cdef int64_t[BLOCK] block
    cdef uint32_t last = <uint32_t>reach(bounds)
    cdef int i
    read_wide(codes, start, count, block)
    for i in range(count):
        out[i] = min(<uint32_t>block[i] - <uint32_t>bounds.low, last)


cdef void sort_by_row(const Items* items, Bounds rows, Bounds cols, Sorted* out) noexcept nogil:
    cdef uint32_t[BLOCK] row_of
    cdef uint32_t[BLOCK] col_of
    cdef uint32_t* cursors = out.row_ends
    cdef uint32_t size, place, total = 0, last = <uint32_t>items.n - 1
    cdef Py_ssize_t start, row
    cdef int i, count
    start = 0
    while start < items.n:
        count = block_length(start, items.n)
        read_positions(&items.true, rows, start, count, row_of)
        for i in range(count):
            cursors[row_of[i]] += 1
        start += count
    for row in range(<Py_ssize_t>reach(rows) + 1):
        size = cursors[row]
        cursors[row] = total
        total += size
    start = 0
    while start < items.n:
        count = block_length(start, items.n)
        read_positions(&items.true, rows, start, count, row_of)
        read_positions(&items.pred, cols, start, count, col_of)
        # Places first, then stores: the cache misses of each loop overlap.
        for i in range(count):
            place = cursors[row_of[i]]
            cursors[row_of[i]] = place + 1
            row_of[i] = min(place, last)
        for i in range(count):
            prefetch(&out.cols[row_of[min(i + AHEAD, count - 1)]])
            out.cols[row_of[i]] = col_of[i]
        if items.weights != NULL:
            for i in range(count):
                out.weights[row_of[i]] = items.weights[start + i]
        start += count


cdef void count_rows(const Sorted* items, uint32_t n, uint32_t* latest, Sink* sink) noexcept nogil:
    """`latest` holds, for each column, the serial number of its newest cell, from 1."""
    cdef uint32_t row, col, i, begin = 0, end, serial, first, fresh, next_serial = 1
    cdef uint32_t last_col = <uint32_t>sink.n_cols - 1
    cdef const uint32_t* cols = items.cols
    cdef Cell* out
    for row in range(<uint32_t>sink.n_rows):
        end = max(begin, min(items.row_ends[row], n))
        out = sink.cells + sink.length
        first = next_serial
        for i in range(begin, end):
            prefetch(&latest[min(cols[min(i + AHEAD, n - 1)], last_col)])
            col = min(cols[i], last_col)
            serial = latest[col]
            fresh = serial < first
            serial = next_serial if fresh else serial
            latest[col] = serial
            out[next_serial - first] = Cell(row, col, 0)
            out[serial - first].count += 1
            next_serial += fresh
        sink_end_row(sink, sink.length + (next_serial - first))
        begin = end


cdef void weigh_rows(
    const Sorted* items, uint32_t n, Compensated* totals, Sink* sink
) noexcept nogil:
    """`totals` is a zeroed row. The first item in each cell takes the total and clears it."""
    cdef uint32_t row, col, i, begin = 0, end, last_col = <uint32_t>sink.n_cols - 1
    cdef Py_ssize_t length
    for row in range(<uint32_t>sink.n_rows):
        end = max(begin, min(items.row_ends[row], n))
        length = sink.length
        for i in range(begin, end):
            accumulate(&totals[min(items.cols[i], last_col)], items.weights[i])
        for i in range(begin, end):
            col = min(items.cols[i], last_col)
            sink.cells[length] = Cell(row, col, rounded(totals[col]))
            length += totals[col].sum != 0
            totals[col] = Compensated(0, 0)
        sink_end_row(sink, length)
        begin = end


cdef int count_sparse(const Items* items, Bounds rows, Bounds cols, Sink* sink) except -1 nogil:
    """There is at least one item. Memory follows the items and the two ranges of codes."""
    cdef Py_ssize_t n_rows = reach(rows) + 1, n_cols = reach(cols) + 1
    cdef Sorted ordered = Sorted(NULL, NULL, NULL)
    cdef void* scratch = NULL
    try:
        sink_open(sink, n_rows, n_cols, items.n)
        ordered.row_ends = <uint32_t*>reserve_zeros(n_rows * sizeof(uint32_t))
        ordered.cols = <uint32_t*>reserve(items.n * sizeof(uint32_t))
        if items.weights != NULL:
            ordered.weights = <double*>reserve(items.n * sizeof(double))
        sort_by_row(items, rows, cols, &ordered)
        if items.weights != NULL:
            scratch = reserve_zeros(n_cols * sizeof(Compensated))
            weigh_rows(&ordered, <uint32_t>items.n, <Compensated*>scratch, sink)
        else:
            scratch = reserve_zeros(n_cols * sizeof(uint32_t))
            count_rows(&ordered, <uint32_t>items.n, <uint32_t*>scratch, sink)
    finally:
        free(ordered.row_ends)
        free(ordered.cols)
        free(ordered.weights)
        free(scratch)
    return 0
