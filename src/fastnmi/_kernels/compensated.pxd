# A sum of doubles that keeps what rounding loses (Knuth's two-sum).

cdef struct Compensated:
    double sum
    double error


cdef inline void accumulate(Compensated* total, double term) noexcept nogil:
    cdef double before = total.sum
    cdef double after = before + term
    cdef double added = after - before
    total.error += (before - (after - added)) + (term - added)
    total.sum = after


cdef inline double rounded(Compensated total) noexcept nogil:
    return total.sum + total.error
