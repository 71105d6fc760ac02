"""Reads a filled dense table: straight into sums, or into a list of its non-empty cells."""

from libc.stdint cimport int32_t, uint32_t
from libc.stdlib cimport free

from .compensated cimport Compensated, rounded
from .grid cimport grid_fold
from .machine cimport BASELINE, avx2_void, instruction_set
from .memory cimport reserve
from .sums cimport Cell, Tally, Totals, add_counters, sink_open, totals_of

ctypedef fused cell_t:
    uint32_t
    Compensated


cdef enum:
    INLINE_COLUMNS = 256
    STRETCH = 64


cdef struct Margins:
    uint32_t* col_sizes
    uint32_t* col_peaks
    uint32_t row_size
    uint32_t row_peak


cdef inline uint32_t add_to_margins(
    const uint32_t* row, Py_ssize_t start, Py_ssize_t n, Margins* margins
) noexcept nogil:
    """Returns the largest of these cells."""
    cdef uint32_t* sizes = margins.col_sizes + start
    cdef uint32_t* peaks = margins.col_peaks + start
    cdef uint32_t count, total = 0, peak = 0
    cdef Py_ssize_t i
    for i in range(n):
        count = row[start + i]
        total += count
        peak = max(peak, count)
        sizes[i] += count
        peaks[i] = max(peaks[i], count)
    margins.row_size += total
    margins.row_peak = max(margins.row_peak, peak)
    return peak


cdef inline bint is_empty(const uint32_t* cells) noexcept nogil:
    cdef uint32_t bits = 0
    cdef Py_ssize_t i
    for i in range(STRETCH):
        bits |= cells[i]
    return bits == 0


cdef inline void sum_rows(
    const Grid* grid, Py_ssize_t width, Tally* tally, uint32_t* sizes, uint32_t* peaks
) noexcept nogil:
    cdef const uint32_t* row = <const uint32_t*>grid.cells
    cdef Margins margins = Margins(sizes, peaks, 0, 0)
    cdef Totals totals = totals_of(0)
    cdef int64_t row_peaks = 0, col_peaks = 0
    cdef Py_ssize_t i, start
    for i in range(width):
        sizes[i] = peaks[i] = 0
    for i in range(grid.rows.span):
        start = margins.row_size = margins.row_peak = 0
        while start + STRETCH <= width:  # Related labelings leave most of a wide table empty.
            if not is_empty(row + start) and add_to_margins(row, start, STRETCH, &margins) > 1:
                add_counters(&totals, row + start, STRETCH)
            start += STRETCH
        if add_to_margins(row, start, width - start, &margins) > 1 and width >= STRETCH:
            add_counters(&totals, row + start, width - start)
        tally.rows[i] = margins.row_size
        row_peaks += margins.row_peak
        row += width
    if width < STRETCH:  # Short rows are quicker to take as one.
        add_counters(&totals, <const uint32_t*>grid.cells, grid.rows.span * width)
    for i in range(grid.cols.span):
        tally.cols[i] = sizes[i]
        col_peaks += peaks[i]
    tally.exact.cells = totals
    tally.summary.row_peaks, tally.summary.col_peaks = row_peaks, col_peaks


cdef inline void sum_grid(const Grid* grid, Tally* tally, uint32_t* scratch) noexcept nogil:
    """A short row's loop starts sooner if the compiler knows that it is whole vectors."""
    cdef uint32_t[STRETCH] sizes, peaks
    if grid.stride == 2:
        sum_rows(grid, 2, tally, sizes, peaks)
    elif grid.stride & (STRETCH - 8) == grid.stride:
        sum_rows(grid, grid.stride & (STRETCH - 8), tally, sizes, peaks)
    else:
        sum_rows(grid, grid.stride, tally, scratch, scratch + grid.stride)


cdef avx2_void sum_grid_avx2(const Grid* grid, Tally* tally, uint32_t* scratch) noexcept nogil:
    sum_grid(grid, tally, scratch)


cdef inline double count_in(cell_t cell) noexcept nogil:
    if cell_t is uint32_t:
        return <int32_t>cell
    else:
        return rounded(cell)


cdef inline bint is_used(cell_t cell) noexcept nogil:
    if cell_t is uint32_t:
        return cell != 0
    else:
        return cell.sum != 0


cdef void list_cells(const Grid* grid, const cell_t* cells, Sink* sink) noexcept nogil:
    cdef Py_ssize_t length = 0
    cdef uint32_t row, col, group, n_cols = grid.stride  # Padding holds zeros.
    cdef Cell* out = sink.cells
    for row in range(grid.rows.span):
        group = 0
        while group < n_cols:
            if group + 4 > n_cols or (
                is_used(cells[group]) | is_used(cells[group + 1])
                | is_used(cells[group + 2]) | is_used(cells[group + 3])
            ):
                for col in range(group, min(group + 4, n_cols)):
                    out[length] = Cell(row, col, count_in(cells[col]))
                    length += is_used(cells[col])
            group += 4
        cells += grid.stride
    sink.length = length


cdef int scan_grid(Grid* grid, int64_t n_items, Sink* sink) except -1 nogil:
    cdef uint32_t[2 * INLINE_COLUMNS] inline_scratch
    cdef uint32_t* scratch = inline_scratch
    sink_open(sink, grid.rows.span, grid.cols.span, n_items)
    if grid.cells == NULL:
        return 0
    if grid.n_copies > 1:
        grid_fold(grid)
    if grid.weighted:
        list_cells(grid, <Compensated*>grid.cells, sink)
    elif sink.tally == NULL:
        list_cells(grid, <uint32_t*>grid.cells, sink)
    else:
        if grid.stride > INLINE_COLUMNS:
            scratch = <uint32_t*>reserve(2 * sizeof(uint32_t) * grid.stride)
        if instruction_set == BASELINE:
            sum_grid(grid, sink.tally, scratch)
        else:
            sum_grid_avx2(grid, sink.tally, scratch)
        if scratch != inline_scratch:
            free(scratch)
    return 0
