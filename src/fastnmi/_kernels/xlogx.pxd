from libc.stdint cimport uint64_t

from .wide cimport Wide


cdef enum:
    N_TABULATED = 4096

cdef Wide TABULATED[N_TABULATED]
cdef Wide compute_xlogx(uint64_t count) noexcept nogil


cdef inline Wide xlogx(uint64_t count) noexcept nogil:
    """count * ln(count) in 64.64 fixed point, for counts below 2^53."""
    return TABULATED[count] if count < <uint64_t>N_TABULATED else compute_xlogx(count)
