from libc.stdint cimport int64_t, uint32_t

from .codes cimport Codes
from .sink cimport Sink


cdef enum:
    INLINE_COUNTERS = 1024


cdef struct Window:  # The codes low .. low + span - 1, where span is a power of two.
    int64_t low
    uint32_t span


cdef struct Grid:
    void* cells  # uint32_t, or Compensated where there are weights.
    Window rows
    Window cols
    uint32_t stride
    Py_ssize_t size  # Of one copy.
    int n_copies
    bint weighted
    Py_ssize_t n_items
    uint32_t[INLINE_COUNTERS] inline_cells


cdef struct Items:  # Fewer than 2^31.
    Codes true
    Codes pred
    const double* weights
    Py_ssize_t n


cdef void grid_init(Grid* grid, const Items* items) noexcept nogil
cdef int grid_fill(
    Grid* grid, const Items* items, Py_ssize_t start, Py_ssize_t stop
) except -1 nogil
cdef int grid_merge(Grid* grid, const Grid* other, const Items* items) except -1 nogil
cdef int grid_emit(Grid* grid, Sink* sink) except -1 nogil
cdef void grid_free(Grid* grid) noexcept nogil
cdef bint grid_suits(Py_ssize_t n_rows, Py_ssize_t n_cols, const Items* items) noexcept nogil
