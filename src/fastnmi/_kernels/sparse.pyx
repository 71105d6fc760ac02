"""Counts many clusters in linear time: sort the items by row, then count each row in turn."""

cimport cython
from libc.stdint cimport uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memset

from .compensated cimport Compensated, accumulate, rounded
from .machine cimport prefetch
from .memory cimport reserve_zeros
from .sorting cimport AHEAD, Sorted, sort_by_row, sorted_free
from .sums cimport Cell, Tally, sink_open
from .wide cimport Wide, minus, plus, wide
from .xlogx cimport N_TABULATED, xlogx

from .._threads import run_parts

cdef Wide RISE[N_TABULATED + 1]  # What the c-th item adds to c ln c; past the table, zero.


cdef struct Column:
    uint64_t latest  # The number of the last row to reach it, over the count in that row.
    uint32_t size
    uint32_t peak


cdef struct Running:
    uint64_t row
    uint64_t peaks
    uint64_t counts  # 1 + 2 + ... + c for each cell, which gives its pairs.
    Wide xlogx


cdef struct Part:  # Some of the rows, and what they add to the sums.
    Sorted items
    Column* columns
    Running running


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


cdef int scan_rows(Part* part) except -1 nogil:
    cdef uint32_t* words = part.items.cols
    cdef uint32_t row, end, begin = 0, scanned = 0
    cdef bint is_large = part.items.n_cols > 1 << 14
    part.columns = <Column*>reserve_zeros(part.items.n_cols * sizeof(Column))
    for row in range(part.items.n_rows):
        end = part.items.row_ends[row]
        words[begin] |= 1
        if end - begin >= N_TABULATED:
            scan_items(words + scanned, end - scanned, part.columns, is_large, &part.running)
            finish_long_row(words + begin, end - begin, part.columns, &part.running)
            scanned = end
        begin = end
    scan_items(words + scanned, part.items.n - scanned, part.columns, is_large, &part.running)
    return 0


cdef void absorb(Part* part, const Part* other) noexcept nogil:
    """Afterwards `part` has the sums and sizes of both, but not the items."""
    cdef uint32_t i
    for i in range(part.items.n_rows):
        part.items.row_ends[i] += other.items.row_ends[i]
    for i in range(part.items.n_cols):
        part.columns[i].size += other.columns[i].size
        part.columns[i].peak = max(part.columns[i].peak, other.columns[i].peak)
    part.items.n += other.items.n
    part.running.peaks += other.running.peaks
    part.running.counts += other.running.counts
    part.running.xlogx = plus(part.running.xlogx, other.running.xlogx)


cdef int fill_tally(const Part* part, Sink* sink) except -1 nogil:
    cdef Tally* tally = sink.tally
    cdef uint32_t i, begin = 0
    cdef uint64_t peaks = 0
    sink_open(sink, part.items.n_rows, part.items.n_cols, part.items.n)
    for i in range(part.items.n_rows):
        tally.rows[i] = part.items.row_ends[i] - begin
        begin = part.items.row_ends[i]
    for i in range(part.items.n_cols):
        tally.cols[i] = part.columns[i].size
        peaks += part.columns[i].peak
    tally.exact.cells.xlogx = part.running.xlogx
    tally.exact.cells.pairs = wide(0, 2 * (part.running.counts - part.items.n))
    tally.summary.row_peaks, tally.summary.col_peaks = part.running.peaks, peaks
    return 0


cdef int keep_rows(const Sorted* items, Sink* sink) except -1 nogil:
    """Add up each row in one scratch row. The first item of a cell takes its total."""
    sink_open(sink, items.n_rows, items.n_cols, items.n)
    cdef Compensated* totals = <Compensated*>reserve_zeros(items.n_cols * sizeof(Compensated))
    cdef uint32_t row, col, i, begin = 0, end
    cdef Py_ssize_t length = 0
    for row in range(items.n_rows):
        end = items.row_ends[row]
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
    """Memory follows the items and the two ranges of codes."""
    cdef Part part
    memset(&part, 0, sizeof(part))
    try:
        sort_by_row(items, rows, cols, 0, 1, &part.items)
        if sink.tally == NULL:
            return keep_rows(&part.items, sink)
        scan_rows(&part)
        return fill_tally(&part, sink)
    finally:
        sorted_free(&part.items)
        free(part.columns)


@cython.final
cdef class RowShare:
    """One thread's rows."""

    cdef Part part
    cdef Items items
    cdef Bounds rows, cols
    cdef uint32_t number, n_parts
    cdef object arrays  # Kept alive for as long as the thread runs.

    def __dealloc__(self):
        sorted_free(&self.part.items)
        free(self.part.columns)

    def scan(self):
        with nogil:
            sort_by_row(
                &self.items, self.rows, self.cols, self.number, self.n_parts, &self.part.items
            )
            scan_rows(&self.part)


cdef int sum_sparse_shared(
    Items* items, arrays, Bounds rows, Bounds cols, int n_threads, Sink* sink
) except -1:
    """`count_sparse` into a tally. Every thread reads every item, so more than four gain little."""
    cdef RowShare share, first
    cdef list shares = []
    cdef uint32_t number, n_parts = 4 if n_threads >= 4 else 2
    for number in range(n_parts):
        share = RowShare.__new__(RowShare)
        share.items, share.arrays, share.rows, share.cols = items[0], arrays, rows, cols
        share.number, share.n_parts = number, n_parts
        shares.append(share)
    run_parts(RowShare.scan, shares)
    first = shares[0]
    for share in shares[1:]:
        absorb(&first.part, &share.part)
    return fill_tally(&first.part, sink)


cdef int size
for size in range(1, N_TABULATED):
    RISE[size] = minus(xlogx(size), xlogx(size - 1))
