from .sums cimport Tally


cpdef bint are_plain(true, pred) noexcept
cdef int tally_codes(true, pred, n_jobs, Tally* tally) except -1
