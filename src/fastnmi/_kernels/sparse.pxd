from .codes cimport Bounds
from .grid cimport Items
from .sums cimport Sink


cdef int count_sparse(const Items* items, Bounds rows, Bounds cols, Sink* sink) except -1 nogil
cdef int count_sparse_shared(
    const Items* items, arrays, Bounds rows, Bounds cols, int n_threads, Sink* sink
) except -1
