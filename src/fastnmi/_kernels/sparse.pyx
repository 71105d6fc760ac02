"""Counts many clusters in linear time: sort the items by row, then count each row in turn.

If another thread changes the codes meanwhile, the counts mean nothing, but every index is
clamped or still zero, so memory stays safe.
"""

from libc.stdint cimport uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memset

from .codes cimport BLOCK, block_length, reach, read_positions
from .compensated cimport Compensated, accumulate, rounded
from .machine cimport prefetch
from .memory cimport reserve, reserve_zeros
from .sums cimport Cell, Tally, sink_open
from .wide cimport Wide, minus, plus, wide
from .xlogx cimport N_TABULATED, xlogx


cdef enum:
    AHEAD = 24

cdef Wide RISE[N_TABULATED + 1]  # What the c-th item adds to c ln c; past the table, zero.


cdef struct Sorted:
    uint32_t n
    uint32_t n_rows
    uint32_t n_cols
    uint32_t* row_ends
    uint32_t* cols  # Doubled, which frees the low bit to mark the start of a row.
    double* weights


cdef struct Column:
    uint64_t latest  # The number of the last row to reach it, over the count in that row.
    uint32_t size
    uint32_t peak


cdef struct Running:
    uint64_t row
    uint64_t peaks
    uint64_t counts  # 1 + 2 + ... + c for each cell, which gives its pairs.
    Wide xlogx


cdef void sort_by_row(const Items* items, Bounds rows, Bounds cols, Sorted* out) noexcept nogil:
    cdef uint32_t[BLOCK] row_of
    cdef uint32_t[BLOCK] col_of
    cdef uint32_t* cursors = out.row_ends
    cdef uint32_t* sorted_cols = out.cols
    cdef uint32_t row, size, place, total = 0, last = out.n - 1
    cdef Py_ssize_t start = 0
    cdef int i, count
    while start < items.n:
        count = block_length(start, items.n)
        read_positions(&items.true, rows, start, count, row_of)
        for i in range(count):
            cursors[row_of[i]] += 1
        start += count
    for row in range(out.n_rows):
        size = cursors[row]
        cursors[row] = total
        total += size
    start = 0
    while start < items.n:
        count = block_length(start, items.n)
        read_positions(&items.true, rows, start, count, row_of)
        read_positions(&items.pred, cols, start, count, col_of)
        # Places first and stores after, so that the cache misses of each loop overlap.
        for i in range(count):
            place = cursors[row_of[i]]
            cursors[row_of[i]] = place + 1
            row_of[i] = min(place, last)
            prefetch(&sorted_cols[row_of[i]])
        for i in range(count):
            sorted_cols[row_of[i]] = 2 * col_of[i]
        if items.weights != NULL:
            for i in range(count):
                out.weights[row_of[i]] = items.weights[start + i]
        start += count


cdef void scan_items(
    const uint32_t* words, Py_ssize_t n, Column* columns, bint is_large, Running* running
) noexcept nogil:
    """Add the items to their cells one by one, and what each adds to c ln c to the sum.

    Rows are short and of any length, so one loop runs through them all, without a branch.
    """
    cdef Running now = running[0]
    cdef uint64_t latest, count, peak = 0, starts_row
    cdef Column* column
    cdef Py_ssize_t i
    for i in range(n):
        if is_large:
            prefetch(&columns[words[i + AHEAD] >> 1])
        starts_row = words[i] & 1
        now.row += starts_row << 32
        peak &= starts_row - 1
        column = &columns[words[i] >> 1]
        latest = max(column.latest, now.row) + 1
        count = <uint32_t>latest
        column.latest = latest
        column.size += 1
        column.peak = max(column.peak, <uint32_t>count)
        now.peaks += count > peak
        peak = max(peak, count)
        now.counts += count
        now.xlogx = plus(now.xlogx, RISE[min(count, <uint64_t>N_TABULATED)])
    running[0] = now


cdef void finish_long_row(
    const uint32_t* words, Py_ssize_t n, Column* columns, Running* running
) noexcept nogil:
    """Add the rest of c ln c for the cells of the last row that outgrew RISE."""
    cdef Column* column
    cdef Py_ssize_t i
    for i in range(n):
        column = &columns[words[i] >> 1]
        if <uint32_t>column.latest >= N_TABULATED:
            running.xlogx = plus(
                running.xlogx, minus(xlogx(<uint32_t>column.latest), xlogx(N_TABULATED - 1))
            )
            column.latest = 0


cdef int sum_rows(const Sorted* items, Tally* tally) except -1 nogil:
    cdef Column* columns = <Column*>reserve_zeros(items.n_cols * sizeof(Column))
    cdef uint32_t* words = items.cols
    cdef uint32_t i, end, begin = 0, scanned = 0
    cdef bint is_large = items.n_cols > 1 << 14
    cdef uint64_t peaks = 0
    cdef Running running
    memset(&running, 0, sizeof(running))
    for i in range(items.n_rows):
        end = max(begin, min(items.row_ends[i], items.n))
        words[begin] |= 1
        tally.rows[i] = end - begin
        if end - begin >= N_TABULATED:
            scan_items(words + scanned, end - scanned, columns, is_large, &running)
            finish_long_row(words + begin, end - begin, columns, &running)
            scanned = end
        begin = end
    scan_items(words + scanned, items.n - scanned, columns, is_large, &running)
    for i in range(items.n_cols):
        tally.cols[i] = columns[i].size
        peaks += columns[i].peak
    free(columns)
    tally.exact.cells.xlogx = running.xlogx
    tally.exact.cells.pairs = wide(0, 2 * (running.counts - items.n))
    tally.summary.row_peaks, tally.summary.col_peaks = running.peaks, peaks
    return 0


cdef int keep_rows(const Sorted* items, Sink* sink) except -1 nogil:
    """Add up each row in one scratch row. The first item of a cell takes its total."""
    cdef Compensated* totals = <Compensated*>reserve_zeros(items.n_cols * sizeof(Compensated))
    cdef uint32_t row, col, i, begin = 0, end
    cdef Py_ssize_t length = 0
    for row in range(items.n_rows):
        end = max(begin, min(items.row_ends[row], items.n))
        for i in range(begin, end):
            prefetch(&totals[items.cols[i + AHEAD] >> 1])
            accumulate(
                &totals[items.cols[i] >> 1], 1 if items.weights == NULL else items.weights[i]
            )
        for i in range(begin, end):
            col = items.cols[i] >> 1
            sink.cells[length] = Cell(row, col, rounded(totals[col]))
            length += totals[col].sum != 0
            totals[col] = Compensated(0, 0)
        begin = end
    sink.length = length
    free(totals)
    return 0


cdef int count_sparse(const Items* items, Bounds rows, Bounds cols, Sink* sink) except -1 nogil:
    """There is at least one item. Memory follows the items and the two ranges of codes."""
    cdef Sorted ordered = Sorted(
        <uint32_t>items.n, <uint32_t>reach(rows) + 1, <uint32_t>reach(cols) + 1, NULL, NULL, NULL
    )
    try:
        sink_open(sink, ordered.n_rows, ordered.n_cols, items.n)
        ordered.row_ends = <uint32_t*>reserve_zeros(ordered.n_rows * sizeof(uint32_t))
        ordered.cols = <uint32_t*>reserve_zeros((items.n + AHEAD) * sizeof(uint32_t))
        if items.weights != NULL:
            ordered.weights = <double*>reserve(items.n * sizeof(double))
        sort_by_row(items, rows, cols, &ordered)
        return keep_rows(&ordered, sink) if sink.tally == NULL else sum_rows(&ordered, sink.tally)
    finally:
        free(ordered.row_ends)
        free(ordered.cols)
        free(ordered.weights)


cdef int size
for size in range(1, N_TABULATED):
    RISE[size] = minus(xlogx(size), xlogx(size - 1))
