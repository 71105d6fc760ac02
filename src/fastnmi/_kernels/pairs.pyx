"""Fills the dense table of two members of a batch, whose codes are private and need no checks."""

from libc.stdint cimport uint8_t, uint16_t, uint64_t
from libc.string cimport memset

from .codes cimport BLOCK, block_length
from .machine cimport BASELINE, avx2_void, baseline_void, instruction_set, popcount
from .members cimport MOST_BITSET_CLUSTERS, words_per_bitset
from .places cimport increment


cdef uint32_t most_bitset_clusters(uint32_t k) noexcept nogil:
    """Against k clusters, up to how many are quicker to count as bitsets than as bytes."""
    cdef uint32_t most_intersections = 9 if instruction_set == BASELINE else 36
    if k > MOST_BITSET_CLUSTERS:
        return 0
    return min(most_intersections // max(k - 1, 1) + 1, <uint32_t>MOST_BITSET_CLUSTERS)


cdef inline uint32_t intersect(const uint64_t* a, const uint64_t* b, Py_ssize_t n) noexcept nogil:
    cdef uint64_t even = 0, odd = 0
    cdef Py_ssize_t i
    for i in range(0, n, 4):
        even += popcount(a[i] & b[i]) + popcount(a[i + 2] & b[i + 2])
        odd += popcount(a[i + 1] & b[i + 1]) + popcount(a[i + 3] & b[i + 3])
    return <uint32_t>(even + odd)


cdef inline void intersect_all(
    const Member* a, const Member* b, Py_ssize_t n, uint32_t* table
) noexcept nogil:
    """The last row and column follow from the cluster sizes."""
    cdef Py_ssize_t row, col, n_words = words_per_bitset(n), last_col = b.k - 1
    cdef uint32_t* last_row = table + (a.k - 1) * b.k
    cdef uint32_t count, rest
    for col in range(b.k):
        last_row[col] = <uint32_t>b.sizes[col]
    for row in range(a.k - 1):
        rest = <uint32_t>a.sizes[row]
        for col in range(last_col):
            count = intersect(a.bits + row * n_words, b.bits + col * n_words, n_words)
            table[row * b.k + col] = count
            last_row[col] -= count
            rest -= count
        table[row * b.k + last_col] = rest
        last_row[last_col] -= rest


cdef avx2_void intersect_avx2(
    const Member* a, const Member* b, Py_ssize_t n, uint32_t* table
) noexcept nogil:
    intersect_all(a, b, n, table)


cdef void count_bits(
    const Member* a, const Member* b, Py_ssize_t n, uint32_t* table
) noexcept nogil:
    if instruction_set == BASELINE:
        intersect_all(a, b, n, table)
    else:
        intersect_avx2(a, b, n, table)


cdef inline void add_items(
    const Member* a, const Member* b, const Member* c, Py_ssize_t n, uint32_t* table
) noexcept nogil:
    cdef uint16_t[BLOCK] places
    cdef uint16_t n_b = <uint16_t>b.k, n_c = 1 if c == NULL else <uint16_t>c.k
    cdef const uint8_t* first
    cdef const uint8_t* second
    cdef Py_ssize_t start = 0
    cdef int i
    memset(table, 0, a.k * b.k * n_c * sizeof(uint32_t))
    while start < n:
        first, second = a.bytes + start, b.bytes + start
        # The bytes are padded to whole blocks, and a loop of constant length has no tail.
        for i in range(BLOCK):
            places[i] = <uint16_t>first[i] * n_b + second[i]
        if c != NULL:
            first = c.bytes + start
            for i in range(BLOCK):
                places[i] = places[i] * n_c + first[i]
        increment(table, 0, places, block_length(start, n), NULL, 0)
        start += BLOCK


cdef baseline_void add_items_baseline(
    const Member* a, const Member* b, const Member* c, Py_ssize_t n, uint32_t* table
) noexcept nogil:
    add_items(a, b, c, n, table)


cdef avx2_void add_items_avx2(
    const Member* a, const Member* b, const Member* c, Py_ssize_t n, uint32_t* table
) noexcept nogil:
    add_items(a, b, c, n, table)


cdef void count_bytes(
    const Member* a, const Member* b, const Member* c, Py_ssize_t n, uint32_t* table
) noexcept nogil:
    """The table of a and b or, given c, of all three: then one increment serves two pairs."""
    if instruction_set == BASELINE:
        add_items_baseline(a, b, c, n, table)
    else:
        add_items_avx2(a, b, c, n, table)


cdef void split_joint(
    const uint32_t* joint, Py_ssize_t n_a, Py_ssize_t n_b, Py_ssize_t n_c, uint32_t* with_b,
    uint32_t* with_c,
) noexcept nogil:
    cdef Py_ssize_t a, b, c
    cdef uint32_t total
    memset(with_c, 0, n_a * n_c * sizeof(uint32_t))
    for a in range(n_a):
        for b in range(n_b):
            total = 0
            for c in range(n_c):
                total += joint[c]
                with_c[a * n_c + c] += joint[c]
            with_b[a * n_b + b] = total
            joint += n_c
