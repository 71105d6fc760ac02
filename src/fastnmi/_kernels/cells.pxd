cimport numpy as cnp

from .sums cimport Cell, Sink


cdef class Cells:
    cdef Cell* cells
    cdef Py_ssize_t length
    cdef readonly cnp.ndarray row_codes
    cdef readonly cnp.ndarray col_codes
    cdef readonly double total
    cdef readonly bint whole_weights

    cdef adopt(self, Sink* sink, row_codes, col_codes, bint whole_weights)
    cdef compact(self)
