"""The summing kernel for counts."""

cimport cython
from libc.stdlib cimport free
from libc.string cimport memset

from .machine cimport prefetch
from .memory cimport reserve


cdef int tally_open(Tally* tally, Py_ssize_t n_rows, Py_ssize_t n_cols) except -1 nogil:
    """Start a table. `tally` is zeroed or has been freed."""
    cdef size_t n_bytes = (n_rows + n_cols) * sizeof(Margin)
    if n_rows + n_cols <= INLINE_MARGINS:
        tally.rows = tally.inline_margins
    else:
        tally.rows = <Margin*>reserve(n_bytes)
    memset(tally.rows, 0, n_bytes)
    memset(&tally.exact, 0, sizeof(Exact))
    tally.cols = tally.rows + n_rows
    tally.n_rows, tally.n_cols = n_rows, n_cols
    tally.n = 0
    tally.summary.row_peaks = tally.summary.col_peaks = 0
    return 0


cdef void tally_free(Tally* tally) noexcept nogil:
    if tally.rows != tally.inline_margins:
        free(tally.rows)
    tally.rows = NULL


cdef inline void add_to_margin(Margin* margin, int64_t size, int64_t peak) noexcept nogil:
    margin.size += size
    margin.peak = max(margin.peak, peak)


cdef void tally_cells(Tally* tally, const Cell* cells, Py_ssize_t n_cells) noexcept nogil:
    cdef Totals totals = tally.exact.cells
    cdef Margin* rows = tally.rows
    cdef Margin* cols = tally.cols
    cdef int64_t count, n = 0
    cdef Py_ssize_t i
    for i in range(n_cells):
        if i + 16 < n_cells:
            prefetch(&cols[cells[i + 16].col])
        count = <int64_t>cells[i].count
        n += count
        add_group(&totals, count)
        add_to_margin(&rows[cells[i].row], count, count)
        add_to_margin(&cols[cells[i].col], count, count)
    tally.exact.cells = totals
    tally.n += n


cdef void tally_noise(Tally* tally, Cell cell, bint noise_row, bint noise_col) noexcept nogil:
    """A cell that splits into cells of one item, which add nothing to any Totals."""
    cdef int64_t count = <int64_t>cell.count
    tally.n += count
    if noise_row:
        tally.summary.row_peaks += cell.count
    else:
        add_to_margin(&tally.rows[cell.row], count, 1)
    if noise_col:
        tally.summary.col_peaks += cell.count
    else:
        add_to_margin(&tally.cols[cell.col], count, 1)


cdef inline double sum_margins(const Margin* margins, Py_ssize_t n, Totals* out) noexcept nogil:
    cdef Totals totals = out[0]
    cdef int64_t peaks = 0
    cdef Py_ssize_t i
    for i in range(n):
        add_group(&totals, margins[i].size)
        peaks += margins[i].peak
    out[0] = totals
    return <double>peaks


cdef void tally_finish(Tally* tally) noexcept nogil:
    tally.summary.row_peaks += sum_margins(tally.rows, tally.n_rows, &tally.exact.rows)
    tally.summary.col_peaks += sum_margins(tally.cols, tally.n_cols, &tally.exact.cols)
    tally.exact.items = totals_of(tally.n)
    tally.summary.n = <double>tally.n
    fill_entropies(&tally.exact, &tally.summary)
    fill_pairs(&tally.exact, &tally.summary)


@cython.final
cdef class Sums:
    """What the formulas need to know of one table."""

    def __dealloc__(self):
        tally_free(&self.tally)

    def set_matched(self, double share):
        """Record the share of items in the best matching, which SciPy finds."""
        self.tally.summary.matched = share

    def pair_counts(self):
        """The pair confusion matrix, flattened, as Python integers."""
        cdef Wide[4] pairs
        count_pairs(&self.tally.exact, pairs)
        return [(<object>pairs[i].high << 64) | pairs[i].low for i in range(4)]

    def information_beyond(self, Sums coarser not None):
        """I here less I of a table of the same items with merged columns, in nats."""
        cdef Summary* mine = &self.tally.summary
        if mine.n == 0:
            return 0.0
        if self.whole:
            return information(
                minus(exact_information(&self.tally.exact), exact_information(&coarser.tally.exact))
            ) / mine.n
        return max(mine.shared / mine.n - coarser.tally.summary.shared / coarser.tally.summary.n, 0)
