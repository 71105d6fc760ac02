cdef tuple plain_pair(true, pred)
