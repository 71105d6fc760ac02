from libc.stdint cimport int64_t

from .grid cimport Grid
from .sums cimport Sink


cdef int scan_grid(Grid* grid, int64_t n_items, Sink* sink) except -1 nogil
