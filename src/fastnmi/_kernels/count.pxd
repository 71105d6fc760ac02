from .codes cimport Bounds
from .grid cimport Items
from .sums cimport Sink, Tally


cpdef bint are_plain(true, pred) noexcept
cdef int tally_codes(true, pred, n_jobs, Tally* tally) except -1
cdef int count_within(const Items* items, Bounds rows, Bounds cols, Sink* sink) except -1 nogil
