from libc.stdint cimport uint64_t

from .wide cimport Wide


cdef extern from * nogil:
    bint likely(bint condition)  # Defined by Cython.


cdef enum:
    N_TABULATED = 4096

cdef Wide TABULATED[N_TABULATED]
cdef Wide compute_xlogx(uint64_t count) noexcept nogil


cdef inline Wide xlogx(uint64_t count) noexcept nogil:
    """count * ln(count) in 64.64 fixed point, for counts below 2^53."""
    if likely(count < <uint64_t>N_TABULATED):
        return TABULATED[count]
    return compute_xlogx(count)
