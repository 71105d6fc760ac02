"""Counts few clusters in one pass, into a dense table that grows when a code falls outside."""

from libc.stdint cimport int8_t, int16_t, int32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memset

from .codes cimport (
    BLOCK, Bounds, block_bounds, block_length, code_t, enclosing, reach, read_block,
)
from .compensated cimport Compensated, accumulate, rounded
from .machine cimport BASELINE, avx2_void, baseline_void, instruction_set, top_bit
from .memory cimport reserve
from .sink cimport sink_end_row, sink_open
from .sums cimport Cell

ctypedef fused other_code_t:
    int8_t
    int16_t
    int32_t
    int64_t

ctypedef fused cell_t:
    uint32_t
    Compensated


cdef enum:
    MOST_BYTES = 1 << 26
    CELLS_PER_ITEM = 8  # With more, clearing and scanning the table costs more than sorting.
    N_COPIES = 4


cdef inline size_t cell_size(bint weighted) noexcept nogil:
    return sizeof(Compensated) if weighted else sizeof(uint32_t)


cdef inline uint32_t span_for(uint64_t last) noexcept nogil:
    return <uint32_t>2 << top_bit(last) if last else 1


cdef bint grid_suits(Py_ssize_t n_rows, Py_ssize_t n_cols, const Items* items) noexcept nogil:
    """Whether a dense table is the quicker way. Both sizes are between 1 and 2^31."""
    cdef uint64_t size = <uint64_t>span_for(n_rows - 1) * span_for(n_cols - 1)
    if size == 0 or size > MOST_BYTES // cell_size(items.weights != NULL):
        return False
    return size <= <uint64_t>(CELLS_PER_ITEM * items.n + 256)


cdef void grid_init(Grid* grid, const Items* items) noexcept nogil:
    grid.cells = NULL
    grid.rows = grid.cols = Window(0, 0)
    grid.weighted = items.weights != NULL
    grid.n_items = items.n
    grid.n_copies = 1


cdef void grid_free(Grid* grid) noexcept nogil:
    if grid.cells != <void*>grid.inline_cells:
        free(grid.cells)
    grid.cells = NULL


cdef inline Bounds bounds_of(Window window) noexcept nogil:
    return Bounds(window.low, window.low + (window.span - 1))


cdef inline Window window_for(Bounds bounds, int width) noexcept nogil:
    """Spare room goes where labels tend to turn up: down to 0 or -1, or else on both sides."""
    cdef int64_t greatest = <int64_t>((<uint64_t>1 << (8 * width - 1)) - 1)
    cdef int64_t span = span_for(reach(bounds)), spare = span - 1 - <int64_t>reach(bounds)
    cdef int64_t below = spare // 2
    if -1 <= bounds.low <= spare:
        below = min(bounds.low + 1, spare)
    # A window that wrapped round the type's range could not be copied into a larger one.
    cdef int64_t low = max(bounds.low, -greatest - 1 + below) - below
    return Window(min(low, greatest - (span - 1)), <uint32_t>span)


cdef inline void add_cell(cell_t* target, cell_t source) noexcept nogil:
    if cell_t is uint32_t:
        target[0] += source
    else:
        accumulate(target, source.sum)
        target.error += source.error


cdef void add_cells(Grid* grid, const Grid* other, const cell_t* source) noexcept nogil:
    """Add every copy of `other` into the first of `grid`, whose windows enclose its own."""
    cdef cell_t* corner = <cell_t*>grid.cells + (
        (other.rows.low - grid.rows.low) * grid.stride + (other.cols.low - grid.cols.low)
    )
    cdef Py_ssize_t row, col, n_cols = other.cols.span
    cdef Py_ssize_t stride = grid.stride, source_stride = other.stride
    for _ in range(other.n_copies):
        for row in range(other.rows.span):
            for col in range(n_cols):
                add_cell(&corner[row * stride + col], source[row * source_stride + col])
        source += other.size


cdef inline void add_grid(Grid* grid, const Grid* other, const void* source) noexcept nogil:
    if grid.weighted:
        add_cells(grid, other, <const Compensated*>source)
    else:
        add_cells(grid, other, <const uint32_t*>source)


cdef int enclose(Grid* grid, Bounds rows, Bounds cols, const Items* items) except -1 nogil:
    """Grow to hold these codes as well. Returns 0 if the table would be too large."""
    cdef Grid old
    old.cells = NULL
    if grid.cells != NULL:
        rows = enclosing(rows, bounds_of(grid.rows))
        cols = enclosing(cols, bounds_of(grid.cols))
        if reach(rows) < grid.rows.span and reach(cols) < grid.cols.span:
            return 1
    if max(reach(rows), reach(cols)) >= <uint64_t>MOST_BYTES:
        return 0
    if not grid_suits(reach(rows) + 1, reach(cols) + 1, items):
        return 0
    if grid.cells != NULL:
        old = grid[0]
        if grid.cells == <void*>grid.inline_cells:
            old.cells = old.inline_cells
        grid.cells = NULL
    grid.rows = window_for(rows, items.true.width)
    grid.cols = window_for(cols, items.pred.width)
    # Padding keeps the cells of one column from sharing a cache set.
    grid.stride = grid.cols.span + (16 if grid.cols.span >= 128 else 0)
    grid.size = <Py_ssize_t>grid.rows.span * grid.stride
    # An increment waits for the last one to the same cell. Copies let four proceed at once.
    grid.n_copies = N_COPIES if grid.size <= 1024 and grid.size * 16 <= items.n else 1
    cdef size_t n_bytes = grid.size * grid.n_copies * cell_size(grid.weighted)
    try:
        if n_bytes <= sizeof(grid.inline_cells) and not grid.weighted:
            grid.cells = grid.inline_cells
        else:
            grid.cells = reserve(n_bytes)
        memset(grid.cells, 0, n_bytes)
        if old.cells != NULL:
            add_grid(grid, &old, old.cells)
    finally:
        grid_free(&old)
    return 1


cdef inline bint locate(
    const code_t* true, const other_code_t* pred, int count, const Grid* grid, uint32_t* places
) noexcept nogil:
    """Write each item's place in the table. False if some item has none."""
    cdef uint32_t stride = grid.stride
    cdef int i
    # Codes that lie in the window never wrap, so narrow ones can be subtracted in 32 bits.
    cdef uint64_t wide_row, wide_col, wide_rows = 0, wide_cols = 0
    cdef uint64_t row_low = grid.rows.low, col_low = grid.cols.low
    cdef uint32_t row, col, rows = 0, cols = 0
    for i in range(count):
        if code_t is int64_t:
            wide_row = <uint64_t>true[i] - row_low
            wide_rows |= wide_row
            row = <uint32_t>wide_row
        else:
            row = <uint32_t>true[i] - <uint32_t>row_low
            rows |= row
        if other_code_t is int64_t:
            wide_col = <uint64_t>pred[i] - col_low
            wide_cols |= wide_col
            col = <uint32_t>wide_col
        else:
            col = <uint32_t>pred[i] - <uint32_t>col_low
            cols |= col
        places[i] = row * stride + col
    return (wide_rows | rows) < grid.rows.span and (wide_cols | cols) < grid.cols.span


cdef inline bint locate_any_pred(
    const code_t* true, const void* pred, int width, int count, const Grid* grid, uint32_t* places
) noexcept nogil:
    if width == 8:
        return locate(true, <const int64_t*>pred, count, grid, places)
    if width == 4:
        return locate(true, <const int32_t*>pred, count, grid, places)
    if width == 2:
        return locate(true, <const int16_t*>pred, count, grid, places)
    return locate(true, <const int8_t*>pred, count, grid, places)


cdef inline bint locate_any(
    const void* true, const void* pred, const Items* items, int count, const Grid* grid,
    uint32_t* places,
) noexcept nogil:
    cdef int width = items.pred.width
    if items.true.width == 8:
        return locate_any_pred(<const int64_t*>true, pred, width, count, grid, places)
    if items.true.width == 4:
        return locate_any_pred(<const int32_t*>true, pred, width, count, grid, places)
    if items.true.width == 2:
        return locate_any_pred(<const int16_t*>true, pred, width, count, grid, places)
    return locate_any_pred(<const int8_t*>true, pred, width, count, grid, places)


cdef inline bint is_one_run(const uint32_t* places, int count) noexcept nogil:
    cdef uint32_t first = places[0], different = 0
    cdef int i
    if places[count - 1] != first or places[count // 2] != first or places[count // 4] != first:
        return False
    for i in range(count):
        different |= places[i] ^ first
    return different == 0


cdef inline void increment(Grid* grid, const uint32_t* places, int count) noexcept nogil:
    cdef Py_ssize_t i, step = grid.size if grid.n_copies > 1 else 0
    cdef uint32_t* first = <uint32_t*>grid.cells
    cdef uint32_t* second = first + step
    cdef uint32_t* third = second + step
    cdef uint32_t* fourth = third + step
    if is_one_run(places, count):  # Sorted labels and images.
        first[places[0]] += count
        return
    for i in range(0, count - 3, 4):
        first[places[i]] += 1
        second[places[i + 1]] += 1
        third[places[i + 2]] += 1
        fourth[places[i + 3]] += 1
    for i in range(count & ~3, count):
        first[places[i]] += 1


cdef inline void add_weights(
    Grid* grid, const uint32_t* places, const double* weights, int count
) noexcept nogil:
    cdef Py_ssize_t i, step = grid.size if grid.n_copies > 1 else 0
    cdef Compensated* cells = <Compensated*>grid.cells
    for i in range(count):
        accumulate(&cells[places[i] + (i & (N_COPIES - 1)) * step], weights[i])


cdef inline void count_blocks(
    Grid* grid, const Items* items, Py_ssize_t* position, Py_ssize_t stop
) noexcept nogil:
    """Advance `position` to `stop`, or to the first block that does not fit the table."""
    cdef int64_t[BLOCK] true_buffer
    cdef int64_t[BLOCK] pred_buffer
    cdef uint32_t[BLOCK] places
    cdef Py_ssize_t start = position[0]
    cdef int count
    while start < stop:
        count = block_length(start, stop)
        if not locate_any(
            read_block(&items.true, start, count, true_buffer),
            read_block(&items.pred, start, count, pred_buffer),
            items, count, grid, places,
        ):
            break
        if grid.weighted:
            add_weights(grid, places, items.weights + start, count)
        else:
            increment(grid, places, count)
        start += count
    position[0] = start


cdef baseline_void count_baseline(
    Grid* grid, const Items* items, Py_ssize_t* position, Py_ssize_t stop
) noexcept nogil:
    count_blocks(grid, items, position, stop)


cdef avx2_void count_avx2(
    Grid* grid, const Items* items, Py_ssize_t* position, Py_ssize_t stop
) noexcept nogil:
    count_blocks(grid, items, position, stop)


cdef inline Bounds bounds_at(const Codes* codes, Py_ssize_t start, int count) noexcept nogil:
    cdef int64_t[BLOCK] buffer
    return block_bounds(read_block(codes, start, count, buffer), codes.width, count)


cdef int grid_fill(
    Grid* grid, const Items* items, Py_ssize_t start, Py_ssize_t stop
) except -1 nogil:
    """Count items start .. stop - 1. Returns 0 if they need too large a table."""
    cdef Bounds rows, cols
    cdef int count
    while start < stop:
        count = block_length(start, stop)
        rows = bounds_at(&items.true, start, count)
        cols = bounds_at(&items.pred, start, count)
        if start + count < stop:  # Sorted labels would otherwise outgrow one table after another.
            rows = enclosing(rows, bounds_at(&items.true, stop - 1, 1))
            cols = enclosing(cols, bounds_at(&items.pred, stop - 1, 1))
        if not enclose(grid, rows, cols, items):
            return 0
        if instruction_set == BASELINE:
            count_baseline(grid, items, &start, stop)
        else:
            count_avx2(grid, items, &start, stop)
    return 1


cdef int grid_merge(Grid* grid, const Grid* other, const Items* items) except -1 nogil:
    """Add a table of other items. Returns 0 if the two need too large a table."""
    if not enclose(grid, bounds_of(other.rows), bounds_of(other.cols), items):
        return 0
    add_grid(grid, other, other.cells)
    return 1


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


cdef void emit_cells(Grid* grid, cell_t* cells, Sink* sink) noexcept nogil:
    cdef Py_ssize_t i, length
    cdef uint32_t row, col, group, n_cols = grid.cols.span
    cdef uint32_t group_size = min(n_cols, <uint32_t>4)
    cdef Cell* out = sink.cells
    cdef cell_t* line
    cdef int copy
    for copy in range(1, grid.n_copies):
        for i in range(grid.size):
            add_cell(&cells[i], cells[copy * grid.size + i])
    for row in range(grid.rows.span):
        line = cells + <size_t>row * grid.stride
        length = sink.length
        group = 0
        while group < n_cols:
            if group_size < 4 or (
                is_used(line[group]) | is_used(line[group + 1])
                | is_used(line[group + 2]) | is_used(line[group + 3])
            ):
                for col in range(group, group + group_size):
                    out[length] = Cell(row, col, count_in(line[col]))
                    length += is_used(line[col])
            group += 4
        sink_end_row(sink, length)


cdef int grid_emit(Grid* grid, Sink* sink) except -1 nogil:
    """Hand over the non-empty cells. The table is of no use afterwards."""
    sink_open(sink, grid.rows.span, grid.cols.span, grid.n_items)
    if grid.cells == NULL:
        return 0
    if grid.weighted:
        emit_cells(grid, <Compensated*>grid.cells, sink)
    else:
        emit_cells(grid, <uint32_t*>grid.cells, sink)
    return 0
