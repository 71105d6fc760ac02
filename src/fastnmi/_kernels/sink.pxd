# Where a counting kernel puts its non-empty cells, a row at a time. With a tally, they are
# summed while still in the cache, and forgotten. Without one, they are all kept.

from libc.stdlib cimport free

from .memory cimport reserve
from .sums cimport Cell, Tally, tally_cells, tally_open


cdef enum:
    DRAIN_AT = 384
    INLINE_CELLS = 512


cdef struct Sink:
    Tally* tally
    Cell* cells
    Py_ssize_t length
    Py_ssize_t n_rows
    Py_ssize_t n_cols
    Cell[INLINE_CELLS] inline_cells


cdef inline void sink_init(Sink* sink, Tally* tally) noexcept nogil:
    sink.tally = tally
    sink.cells = NULL
    sink.length = 0


cdef inline int sink_open(
    Sink* sink, Py_ssize_t n_rows, Py_ssize_t n_cols, Py_ssize_t n_items
) except -1 nogil:
    """There is always room for one more cell, so that kernels can write without a branch."""
    cdef Py_ssize_t capacity = min(n_items, n_rows * n_cols) + 1
    sink.n_rows, sink.n_cols = n_rows, n_cols
    if sink.tally != NULL:
        tally_open(sink.tally, n_rows, n_cols)
        capacity = min(capacity, DRAIN_AT + n_cols)
        if capacity <= INLINE_CELLS:
            sink.cells = sink.inline_cells
            return 0
    sink.cells = <Cell*>reserve(capacity * sizeof(Cell))
    return 0


cdef inline void sink_drain(Sink* sink) noexcept nogil:
    tally_cells(sink.tally, sink.cells, sink.length)
    sink.length = 0


cdef inline void sink_end_row(Sink* sink, Py_ssize_t length) noexcept nogil:
    sink.length = length
    if length >= DRAIN_AT and sink.tally != NULL:
        sink_drain(sink)


cdef inline void sink_free(Sink* sink) noexcept nogil:
    if sink.cells != sink.inline_cells:
        free(sink.cells)
    sink.cells = NULL
