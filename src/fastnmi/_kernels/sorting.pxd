from libc.stdint cimport uint32_t

from .codes cimport Bounds
from .grid cimport Items


cdef enum:
    AHEAD = 24  # How far a reader of `cols` may look past its end, to prefetch.


cdef struct Sorted:
    uint32_t n
    uint32_t n_rows
    uint32_t n_cols
    uint32_t* row_ends
    uint32_t* cols  # Doubled, which leaves the low bit free to mark the start of a row.
    double* weights


cdef int sort_by_row(
    const Items* items, Bounds rows, Bounds cols, uint32_t part, uint32_t n_parts, Sorted* out
) except -1 nogil
cdef void sorted_free(Sorted* items) noexcept nogil
