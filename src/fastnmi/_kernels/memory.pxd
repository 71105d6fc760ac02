# Allocation that raises MemoryError, with or without the GIL.

from cpython.exc cimport PyErr_NoMemory
from libc.string cimport memset

from .machine cimport allocate


cdef inline void* reserve(size_t n_bytes) except NULL nogil:
    cdef void* block = allocate(n_bytes)
    if block == NULL:
        with gil:
            PyErr_NoMemory()
    return block


cdef inline void* reserve_zeros(size_t n_bytes) except NULL nogil:
    return memset(reserve(n_bytes), 0, n_bytes)
