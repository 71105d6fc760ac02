# What one more item adds to a sum over groups, by the size of the group that it joins.
# For c ln c that takes logarithms, so a step is worked out when it is first met, and kept.

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free

from .memory cimport reserve, reserve_zeros
from .wide cimport Wide, minus, product
from .xlogx cimport likely, xlogx


cdef enum:
    STEPS_AT_ONCE = 16  # A count that moves will soon meet its neighbours.


cdef struct Steps:
    Wide* values
    uint8_t* known  # For each run of STEPS_AT_ONCE.
    bint of_pairs  # The sum is of c (c - 1), and not of c ln c.


cdef inline int steps_open(Steps* steps, size_t n_items, bint of_pairs) except -1:
    steps.values = <Wide*>reserve((n_items + STEPS_AT_ONCE) * sizeof(Wide))
    steps.known = <uint8_t*>reserve_zeros(n_items // STEPS_AT_ONCE + 1)
    steps.of_pairs = of_pairs
    return 0


cdef inline void steps_free(Steps* steps) noexcept nogil:
    free(steps.values)
    free(steps.known)


cdef inline uint8_t is_known(const Steps* steps, uint32_t count) noexcept nogil:
    return steps.known[count // <uint32_t>STEPS_AT_ONCE]


cdef inline Wide term_of(const Steps* steps, uint64_t size) noexcept nogil:
    return product(size, size - 1) if steps.of_pairs else xlogx(size)


cdef inline void learn_run(Steps* steps, uint64_t run) noexcept nogil:
    cdef uint64_t c, first = run * STEPS_AT_ONCE
    cdef Wide below = term_of(steps, first), above
    for c in range(first, first + STEPS_AT_ONCE):
        above = term_of(steps, c + 1)
        steps.values[c] = minus(above, below)
        below = above
    steps.known[run] = True


cdef inline void learn(Steps* steps, uint32_t count) noexcept nogil:
    if not likely(is_known(steps, count)):
        learn_run(steps, count // <uint32_t>STEPS_AT_ONCE)


cdef inline Wide step(Steps* steps, uint32_t count) noexcept nogil:
    learn(steps, count)
    return steps.values[count]
