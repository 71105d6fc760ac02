"""Chooses how to count two arrays of codes, and on how many threads."""

cimport cython
cimport numpy as cnp
from libc.stdint cimport int64_t, uint64_t

from .cells cimport Cells
from .codes cimport Bounds, Codes, all_zeros, codes_of, find_bounds, is_integer_vector, reach
from .grid cimport Grid, Items, grid_emit, grid_fill, grid_free, grid_init, grid_merge
from .sink cimport Sink, sink_drain, sink_free, sink_init
from .sparse cimport count_sparse
from .sums cimport Sums, tally_finish
from .vectors cimport new_vector

from .._threads import run_parts, thread_count
from .numbers import renumber

cnp.import_array()


cdef enum:
    ITEMS_WORTH_RELEASING_THE_GIL = 1 << 12
    ITEMS_PER_THREAD = 1 << 18
    MOST = 0x7fffffff  # Counters are 32 bits wide. Longer input is counted in pieces and merged.

MOST_ITEMS = MOST


cdef class Encoded:
    """Base of `Labels`, which lets `sum_plain` reach codes that need no checks."""

    cdef object plain_codes

    def _set_plain_codes(self, plain_codes):
        self.plain_codes = plain_codes


cdef Items items_of(cnp.ndarray true, cnp.ndarray pred, cnp.ndarray weights) except *:
    cdef Items items
    items.true = codes_of(true)
    items.pred = all_zeros() if pred is None else codes_of(pred)
    items.n = cnp.PyArray_DIM(true, 0)
    items.weights = NULL if weights is None else <double*>cnp.PyArray_DATA(weights)
    if (
        items.n > MOST
        or (pred is not None and cnp.PyArray_DIM(pred, 0) != items.n)
        or (weights is not None and cnp.PyArray_DIM(weights, 0) != items.n)
    ):
        raise ValueError("codes and weights must have one length, below 2^31")
    return items


@cython.final
cdef class Share:
    """One thread's items and private table."""

    cdef Grid grid
    cdef Items items
    cdef Py_ssize_t start, stop
    cdef object arrays  # Kept alive for as long as the thread runs.

    def __dealloc__(self):
        grid_free(&self.grid)

    def fill(self):
        cdef bint fits
        with nogil:
            fits = grid_fill(&self.grid, &self.items, self.start, self.stop)
        return fits


cdef int fill_on_threads(Grid* grid, Items* items, arrays, int n_threads) except -1:
    cdef Share share
    cdef list shares = []
    cdef Py_ssize_t i
    for i in range(n_threads):
        share = Share.__new__(Share)
        share.items, share.arrays = items[0], arrays
        share.start, share.stop = items.n * i // n_threads, items.n * (i + 1) // n_threads
        grid_init(&share.grid, items)
        shares.append(share)
    if not all(run_parts(Share.fill, shares)):
        return 0
    for share in shares:
        if not grid_merge(grid, &share.grid, items):
            return 0
    return 1


cdef struct Origin:  # The codes of row 0 and column 0.
    int64_t row
    int64_t col


cdef int count_dense(true, pred, weights, n_jobs, Sink* sink, Origin* origin) except -1:
    """Returns 0, with nothing in the sink, if the codes span too much for a dense table."""
    cdef Items items = items_of(true, pred, weights)
    cdef Grid grid
    cdef int fits, n_threads = 1
    if items.n >= 2 * ITEMS_PER_THREAD:
        n_threads = thread_count(n_jobs, items.n // ITEMS_PER_THREAD)
    grid_init(&grid, &items)
    try:
        if items.n < ITEMS_WORTH_RELEASING_THE_GIL:
            fits = grid_fill(&grid, &items, 0, items.n) and grid_emit(&grid, sink) == 0
        else:
            fits = n_threads == 1 or fill_on_threads(
                &grid, &items, (true, pred, weights), n_threads
            )
            with nogil:
                if n_threads == 1:
                    fits = grid_fill(&grid, &items, 0, items.n)
                if fits:
                    grid_emit(&grid, sink)
    finally:
        grid_free(&grid)
    origin[0] = Origin(grid.rows.low, grid.cols.low)
    return fits


def close_up(cnp.ndarray array):
    """The codes, their bounds, and the value behind each if they were renumbered to close gaps."""
    if array is None:
        return None, 0, 0, None
    cdef Codes codes = codes_of(array)
    cdef Py_ssize_t n = len(array), most = -1
    cdef Bounds bounds
    with nogil:
        bounds = find_bounds(&codes, n)
    if reach(bounds) < <uint64_t>min(2 * n + 1024, <Py_ssize_t>MOST):
        # The range will do as it is, so hashing pays only if very few of its values are used.
        most = min(<Py_ssize_t>reach(bounds) // 4, n // 256, 2048)
    renumbered = renumber(array, most) if most < 0 or most > 1 else None
    if renumbered is None:
        return array, bounds.low, bounds.high, None
    numbers, values = renumbered
    return numbers, 0, len(values) - 1, values


cdef tuple count_spread(true, pred, weights, n_jobs, Sink* sink, Origin* origin):
    """Count codes that span too much for a dense table. Returns the values of renumbered sides."""
    cdef Bounds rows, cols
    if thread_count(n_jobs, len(true) // (ITEMS_PER_THREAD // 8)) > 1:
        true_side, pred_side = run_parts(close_up, (true, pred))
    else:
        true_side, pred_side = close_up(true), close_up(pred)
    true, rows.low, rows.high, row_values = true_side
    pred, cols.low, cols.high, col_values = pred_side
    cdef Items items = items_of(true, pred, weights)
    cdef bint renumbered = row_values is not None or col_values is not None
    if not (renumbered and count_dense(true, pred, weights, n_jobs, sink, origin)):
        origin[0] = Origin(rows.low, cols.low)
        with nogil:
            count_sparse(&items, rows, cols, sink)
    return row_values, col_values


cpdef Sums count_sums(true, pred, n_jobs):
    """Sum the table of two arrays of codes without keeping it. No `pred` means one cluster."""
    cdef Sums sums = Sums.__new__(Sums)
    cdef Sink sink
    cdef Origin origin
    sums.whole = True
    sink_init(&sink, &sums.tally)
    try:
        if not count_dense(true, pred, None, n_jobs, &sink, &origin):
            count_spread(true, pred, None, n_jobs, &sink, &origin)
        sink_drain(&sink)
    finally:
        sink_free(&sink)
    tally_finish(&sums.tally)
    return sums


cpdef bint are_plain(true, pred) noexcept:
    """Whether two labelings are integer arrays of one length, and so codes as they stand."""
    if not (is_integer_vector(true) and is_integer_vector(pred)):
        return False
    cdef Py_ssize_t n = cnp.PyArray_DIM(<cnp.ndarray>true, 0)
    return n == cnp.PyArray_DIM(<cnp.ndarray>pred, 0) and n <= MOST


def sum_plain(true, pred):
    """`count_sums` of two labelings that need no reading or checks, or else None."""
    if not cnp.PyArray_CheckExact(true) and isinstance(true, Encoded):
        true = (<Encoded>true).plain_codes
    if not cnp.PyArray_CheckExact(pred) and isinstance(pred, Encoded):
        pred = (<Encoded>pred).plain_codes
    return count_sums(true, pred, None) if are_plain(true, pred) else None


cdef cnp.ndarray codes_from(int64_t first, Py_ssize_t n, cnp.ndarray values):
    """The original code of each row or column. Those that hold no item get an arbitrary one."""
    cdef cnp.ndarray codes = new_vector(n, cnp.NPY_INT64)
    cdef int64_t* out = <int64_t*>cnp.PyArray_DATA(codes)
    cdef Py_ssize_t i, n_values = 0 if values is None else len(values)
    for i in range(n):
        out[i] = first + i
        if 0 <= out[i] < n_values:
            out[i] = (<int64_t*>cnp.PyArray_DATA(values))[out[i]]
    return codes


def count_cells(true, pred, weights, bint whole_weights, n_jobs):
    """The table of two arrays of codes. `weights` is None or contiguous float64."""
    cdef Cells cells = Cells.__new__(Cells)
    cdef Sink sink
    cdef Origin origin
    row_values = col_values = None
    sink_init(&sink, NULL)
    try:
        if not count_dense(true, pred, weights, n_jobs, &sink, &origin):
            row_values, col_values = count_spread(true, pred, weights, n_jobs, &sink, &origin)
        cells.adopt(
            &sink,
            codes_from(origin.row, sink.n_rows, row_values),
            codes_from(origin.col, sink.n_cols, col_values),
            whole_weights,
        )
    finally:
        sink_free(&sink)
    return cells
