from .sums cimport Cell, Summary


cdef int summarize_real(
    const Cell* cells, Py_ssize_t n_cells, Py_ssize_t n_rows, Py_ssize_t n_cols, double total,
    Summary* summary,
) except -1 nogil
