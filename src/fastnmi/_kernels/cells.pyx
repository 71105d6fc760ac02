"""The non-empty cells of a table, for the routes that edit, keep or merge them."""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.stdlib cimport free, realloc

from .compensated cimport Compensated, accumulate, rounded
from .memory cimport reserve_zeros
from .real cimport summarize_real
from .sums cimport Sums, are_counts, is_set, tally_cells, tally_finish, tally_open
from .vectors cimport new_vector

cnp.import_array()


cdef const uint8_t* flags_of(cnp.ndarray mask, cnp.ndarray codes) except? NULL:
    if mask is None:
        return NULL
    if cnp.PyArray_TYPE(mask) != cnp.NPY_BOOL or not cnp.PyArray_ISCARRAY_RO(mask):
        raise TypeError("a mask must be a contiguous boolean array")
    if cnp.PyArray_SIZE(mask) != len(codes):
        raise ValueError("a mask must have one entry for each label")
    return <const uint8_t*>cnp.PyArray_DATA(mask)


cdef cnp.ndarray keep_used(cnp.ndarray codes, uint32_t* used):
    """The codes that are marked in `used`, which then holds their new positions."""
    cdef const int64_t* source = <const int64_t*>cnp.PyArray_DATA(codes)
    cdef Py_ssize_t i, n = len(codes), n_used = 0
    for i in range(n):
        n_used += used[i]
    if n_used == n:
        return codes
    cdef cnp.ndarray kept = new_vector(n_used, cnp.NPY_INT64)
    cdef int64_t* out = <int64_t*>cnp.PyArray_DATA(kept)
    n_used = 0
    for i in range(n):
        if used[i]:
            out[n_used] = source[i]
            used[i] = <uint32_t>n_used
            n_used += 1
    return kept


@cython.final
cdef class Cells:
    """Cells in row order. Every row and column has one; `row_codes` and `col_codes` name them."""

    def __dealloc__(self):
        free(self.cells)

    def __len__(self):
        return self.length

    @property
    def whole(self):
        """Whether the cells count items, as opposed to being real-valued."""
        return are_counts(self.whole_weights, self.total)

    cdef adopt(self, Sink* sink, row_codes, col_codes, bint whole_weights):
        cdef Cell* trimmed = <Cell*>realloc(sink.cells, (sink.length + 1) * sizeof(Cell))
        self.cells = trimmed if trimmed != NULL else sink.cells
        self.length = sink.length
        sink.cells = NULL
        self.row_codes, self.col_codes, self.whole_weights = row_codes, col_codes, whole_weights
        self.compact()

    cdef compact(self):
        """Remove empty rows and columns, and find the total."""
        cdef Py_ssize_t i, n_rows = len(self.row_codes), n_cols = len(self.col_codes)
        cdef uint32_t* rows = <uint32_t*>reserve_zeros((n_rows + n_cols) * sizeof(uint32_t))
        cdef uint32_t* cols = rows + n_rows
        cdef Cell* cells = self.cells
        cdef double least = 0
        cdef Compensated total = Compensated(0, 0)
        try:
            for i in range(self.length):
                rows[cells[i].row] = cols[cells[i].col] = 1
                accumulate(&total, cells[i].count)
                least = min(least, cells[i].count)
            if least < 0:
                raise RuntimeError("sample_weight changed while it was being read. Pass a copy.")
            self.total = rounded(total)
            self.row_codes = keep_used(self.row_codes, rows)
            self.col_codes = keep_used(self.col_codes, cols)
            if len(self.row_codes) < n_rows:
                for i in range(self.length):
                    cells[i].row = rows[cells[i].row]
            if len(self.col_codes) < n_cols:
                for i in range(self.length):
                    cells[i].col = cols[cells[i].col]
        finally:
            free(rows)

    def drop(self, row_mask, col_mask):
        """Remove the marked rows and columns, in place. Either mask may be None."""
        cdef const uint8_t* rows = flags_of(row_mask, self.row_codes)
        cdef const uint8_t* cols = flags_of(col_mask, self.col_codes)
        cdef Py_ssize_t i, length = 0
        cdef Cell cell
        for i in range(self.length):
            cell = self.cells[i]
            self.cells[length] = cell
            length += not (is_set(rows, cell.row) | is_set(cols, cell.col))
        self.length = length
        self.compact()

    def arrays(self):
        """Each cell's row and column, as positions, and its count."""
        cdef cnp.ndarray rows = new_vector(self.length, cnp.NPY_INT64)
        cdef cnp.ndarray cols = new_vector(self.length, cnp.NPY_INT64)
        cdef cnp.ndarray counts = new_vector(self.length, cnp.NPY_FLOAT64)
        cdef Py_ssize_t i
        for i in range(self.length):
            (<int64_t*>cnp.PyArray_DATA(rows))[i] = self.cells[i].row
            (<int64_t*>cnp.PyArray_DATA(cols))[i] = self.cells[i].col
            (<double*>cnp.PyArray_DATA(counts))[i] = self.cells[i].count
        return rows, cols, counts

    def sums(self, noise_rows=None, noise_cols=None):
        """Sum the table. On counts, each item in a marked row or column is a cluster of its own."""
        cdef const uint8_t* rows = flags_of(noise_rows, self.row_codes)
        cdef const uint8_t* cols = flags_of(noise_cols, self.col_codes)
        cdef Py_ssize_t n_rows = len(self.row_codes), n_cols = len(self.col_codes)
        cdef Sums sums = Sums.__new__(Sums)
        sums.whole = self.whole or self.length == 0
        with nogil:
            if not sums.whole:
                summarize_real(
                    self.cells, self.length, n_rows, n_cols, self.total, &sums.tally.summary
                )
            else:
                tally_open(&sums.tally, n_rows, n_cols, <int64_t>self.total)
                tally_cells(&sums.tally, self.cells, self.length, rows, cols)
                tally_finish(&sums.tally)
        return sums
