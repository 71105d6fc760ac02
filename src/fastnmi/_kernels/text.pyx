"""Encodes strings by their bytes, without making Python objects of them."""

cimport cython
cimport numpy as cnp
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy

from .arrow cimport ArrowArray, Chunk
from .hashing cimport Slot, Table, claim, home_slot, mix, next_slot, probe, table_free, table_open
from .vectors cimport new_vector

cnp.import_array()

ctypedef fused offset_t:
    int32_t
    int64_t


cdef struct Text:
    # Up to 16 bytes, the two words and the length say everything.
    uint64_t head
    uint64_t tail
    size_t length
    const char* data


cdef struct View:  # Arrow's string view. Up to 12 bytes lie in place of the last three fields.
    int32_t length
    int32_t prefix
    int32_t buffer
    int32_t offset


cdef inline uint64_t word_at(const char* data) noexcept nogil:
    cdef uint64_t word
    memcpy(&word, data, 8)
    return word


cdef inline uint64_t half_word_at(const char* data) noexcept nogil:
    cdef uint32_t half
    memcpy(&half, data, 4)
    return half


cdef inline Text describe(const char* data, size_t length, uint64_t seed) noexcept nogil:
    cdef Text text = Text(0, 0, length, data)
    cdef size_t start = 0
    if length > 16:
        while start + 16 < length:
            text.head = mix(
                word_at(data + start) ^ seed, word_at(data + start + 8) ^ ~seed ^ text.head
            )
            start += 16
        text.head ^= word_at(data + length - 16)
        text.tail = word_at(data + length - 8)
    elif length >= 8:
        text.head, text.tail = word_at(data), word_at(data + length - 8)
    elif length >= 4:
        text.head, text.tail = half_word_at(data), half_word_at(data + length - 4)
    elif length:
        text.head = <uint8_t>data[0] | <uint8_t>data[length >> 1] << 8
        text.tail = <uint8_t>data[length - 1]
    return text


cdef inline int32_t intern(Table* table, const char* data, size_t length) except -1 nogil:
    cdef Text text = describe(data, length, table.seed)
    cdef uint64_t key = mix(text.head ^ table.seed, text.tail ^ ~table.seed) + length
    cdef Slot* slot = probe(table, home_slot(table, key), key)
    cdef const Text* known
    while slot.code >= 0:
        known = <Text*>table.entries + slot.code
        if known.head == text.head and known.tail == text.tail and known.length == length and (
            length <= 16 or memcmp(known.data, data, length) == 0
        ):
            return slot.code
        slot = probe(table, next_slot(table, slot), key)
    cdef int32_t code = claim(table, slot, key)
    (<Text*>table.entries)[code] = text
    return code


@cython.final
cdef class TextEncoder:
    """Codes in order of first appearance, and -1 for nulls. Each encoder reads one labeling."""

    cdef Table table
    cdef int32_t* out
    cdef object source  # Owns the bytes that the table points to.
    cdef readonly cnp.ndarray codes
    cdef readonly bint has_missing

    def __cinit__(self, Py_ssize_t n):
        self.codes = new_vector(n, cnp.NPY_INT32)
        self.out = <int32_t*>cnp.PyArray_DATA(self.codes)
        table_open(&self.table, sizeof(Text))

    def __dealloc__(self):
        table_free(&self.table)

    def __len__(self):
        return self.table.length

    def read_fixed(self, cnp.ndarray array not None):
        """A `U` or `S` array, whose padding is always zeros."""
        cdef const char* data = cnp.PyArray_BYTES(array)
        cdef Py_ssize_t i, n = len(self.codes), stride = cnp.PyArray_STRIDE(array, 0)
        cdef size_t width = cnp.PyArray_ITEMSIZE(array)
        with nogil:
            for i in range(n):
                self.out[i] = intern(&self.table, data + i * stride, width)

    def read_variable(self, cnp.ndarray array not None):
        """A `StringDType` array."""
        cdef cnp.npy_static_string text
        cdef Py_ssize_t i, n = len(self.codes)
        cdef cnp.npy_string_allocator* allocator = cnp.NpyString_acquire_allocator(
            <cnp.PyArray_StringDTypeObject*>cnp.PyArray_DESCR(array)
        )
        try:
            for i in range(n):
                if cnp.NpyString_load(
                    allocator, <cnp.npy_packed_static_string*>cnp.PyArray_GETPTR1(array, i), &text
                ):
                    self.out[i], self.has_missing = -1, True
                else:
                    self.out[i] = intern(&self.table, text.buf, text.size)
        finally:
            cnp.NpyString_release_allocator(allocator)

    def read_arrow(self, list chunks not None, str layout not None):
        """Chunks of Arrow strings or binaries: "small" or "large" offsets, or "views"."""
        cdef Chunk chunk
        cdef int32_t* out = self.out
        cdef bint small = layout == "small", large = layout == "large"
        self.source = chunks
        for chunk in chunks:
            with nogil:
                if chunk.array.length == 0:
                    pass
                elif small:
                    self.read_offsets(chunk.array, <const int32_t*>chunk.array.buffers[1], out)
                elif large:
                    self.read_offsets(chunk.array, <const int64_t*>chunk.array.buffers[1], out)
                else:
                    self.read_views(chunk.array, out)
            out += chunk.array.length

    cdef inline bint is_null(self, const uint8_t* validity, int64_t i) noexcept nogil:
        if validity == NULL or validity[i >> 3] >> (i & 7) & 1:
            return False
        self.has_missing = True
        return True

    cdef int read_offsets(
        self, const ArrowArray* array, const offset_t* offsets, int32_t* out
    ) except -1 nogil:
        cdef const uint8_t* validity = <const uint8_t*>array.buffers[0]
        cdef const char* data = <const char*>array.buffers[2]
        cdef int64_t i, first = array.offset
        for i in range(first, first + array.length):
            out[i - first] = -1 if self.is_null(validity, i) else intern(
                &self.table, data + offsets[i], offsets[i + 1] - offsets[i]
            )
        return 0

    cdef int read_views(self, const ArrowArray* array, int32_t* out) except -1 nogil:
        cdef const uint8_t* validity = <const uint8_t*>array.buffers[0]
        cdef const View* views = <const View*>array.buffers[1]
        cdef const char* data
        cdef int64_t i, first = array.offset
        for i in range(first, first + array.length):
            if self.is_null(validity, i):
                out[i - first] = -1
                continue
            if views[i].length <= 12:
                data = <const char*>&views[i].prefix
            else:
                data = <const char*>array.buffers[2 + views[i].buffer] + views[i].offset
            out[i - first] = intern(&self.table, data, views[i].length)
        return 0

    def distinct(self, bint decode):
        """The distinct values that `read_arrow` met, as str or as bytes."""
        cdef const Text* texts = <const Text*>self.table.entries
        cdef int32_t i
        if decode:
            return [texts[i].data[:texts[i].length].decode() for i in range(self.table.length)]
        return [texts[i].data[:texts[i].length] for i in range(self.table.length)]
