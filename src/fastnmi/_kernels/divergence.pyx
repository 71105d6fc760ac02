"""Entropy and divergences of a group of slices.

One sweep over the group finds the totals, and a second adds up the terms of normalised entries.
"""

from libc.math cimport INFINITY, M_LN2, NAN, fabs, log
from libc.stdint cimport uint64_t
from libc.string cimport memset

from .doubles cimport Run, copy_as_doubles, from_bits, to_bits
from .machine cimport (
    AVX2, AVX512, avx2_void, avx512_void, baseline_void, instruction_set, prefetch,
)
from .vector_log cimport atanh_factor, multiply_add, split_ratio


cdef enum:
    SAMPLES = 64  # Entries from which a total is guessed.
    LANES = 32  # Independent sums along one slice.
    PLAIN_ADDITIONS = 64  # How many terms may be added before compensation.

# Slices are normalised to WHOLE instead of 1, and ZERO is added to each entry. If the total is
# from 1 / LIMIT to LIMIT, then even 5e-324 becomes a normal number far above ZERO, so the
# logarithm meets no special case. ENDLESS stands for infinity, which compensation turns to NaN.
cdef const double WHOLE = 2.0 ** 640
cdef const double ZERO = 2.0 ** -940
cdef const double LIMIT = 1e100
cdef const double ENDLESS = 2.0 ** 900


# Term i is rest[i] + p[i] s[i] atanh_factor(s[i]). One loop starts terms and another finishes
# them, because a CPU overlaps too few iterations of a loop with so long a chain of dependent steps.
cdef struct Terms:
    # Padded, since loads wait for stores that lie a multiple of 4,096 bytes away.
    double rest[BLOCK + 168]
    double p[BLOCK + 168]
    double s[BLOCK + 168]


cdef inline void start_terms(
    Measure measure, const double* x, const double* y, Py_ssize_t n, const double* x_scales,
    const double* y_scales, const double* wholes, bint across, Terms* terms, bint has_fma,
) noexcept nogil:
    """For JS these are the terms that x weighs, which are half of them."""
    cdef double p, q, k = 0, s = 0, rest
    cdef Py_ssize_t i, lane
    for i in range(n):
        lane = i if across else 0
        p = multiply_add(x[i], x_scales[lane], ZERO, has_fma)
        q = p if measure == ENTROPY else multiply_add(y[i], y_scales[lane], ZERO, has_fma)
        if measure == JS:
            q = 0.5 * (p + q)
        split_ratio(p if measure >= KL else wholes[lane], q, &k, &s)
        k *= M_LN2
        # q - p sums to zero. With it no term is negative, and errors of normalisation cancel.
        rest = multiply_add(p, k, q - p, has_fma) if measure >= KL else p * k
        if measure == KL or measure == CROSS_ENTROPY:
            rest += ENDLESS if (q == ZERO) & (p != ZERO) else 0
        terms.rest[i], terms.p[i], terms.s[i] = rest, p, s


cdef inline double term(
    Measure measure, const double* x, const Terms* terms, Py_ssize_t i, bint has_fma
) noexcept nogil:
    if measure == TOTAL:
        return from_bits(to_bits(x[i]) | -<uint64_t>(x[i] < 0))  # NaN if it is negative.
    cdef double s = terms.s[i]
    return multiply_add(terms.p[i] * s, atanh_factor(s, has_fma), terms.rest[i], has_fma)


cdef inline double block_sum(
    Measure measure, const double* x, const Terms* terms, Py_ssize_t n, bint has_fma
) noexcept nogil:
    cdef double lanes[LANES]
    cdef double rest = 0
    cdef Py_ssize_t i, j
    if n < LANES:
        for i in range(n):
            rest += term(measure, x, terms, i, has_fma)
        return rest
    for j in range(LANES):
        lanes[j] = term(measure, x, terms, j, has_fma)
    for i in range(1, n // LANES):
        for j in range(LANES // 8):  # What follows is most often the next block.
            prefetch(<const void*>(<size_t>x + 8 * (BLOCK + i * LANES + 8 * j)))
        for j in range(LANES):
            lanes[j] += term(measure, x, terms, i * LANES + j, has_fma)
    for i in range(n - n % LANES, n):
        rest += term(measure, x, terms, i, has_fma)
    for j in range(8):
        lanes[j] = (lanes[j] + lanes[j + 8]) + (lanes[j + 16] + lanes[j + 24])
    for j in range(2):
        lanes[j] = (lanes[j] + lanes[j + 2]) + (lanes[j + 4] + lanes[j + 6])
    return lanes[0] + lanes[1] + rest


cdef inline void add_block(
    Measure measure, Group* group, Side* first, Side* second, const double* x, const double* y,
    Py_ssize_t n, Py_ssize_t index, bint across, bint has_fma,
) noexcept nogil:
    """Add n terms: one to each of group.recent, or else all to the sum of slice `index`."""
    cdef Terms terms
    cdef Py_ssize_t i
    if measure != TOTAL:
        start_terms(
            measure, x, y, n, &first.scales[index], &second.scales[index], &group.wholes[index],
            across, &terms, has_fma,
        )
    if across:
        for i in range(n):
            group.recent[i] += term(measure, x, &terms, i, has_fma)
    else:
        add_compensated(group, index, block_sum(measure, x, &terms, n, has_fma))
        if measure == ENTROPY and group.is_guessing:
            add_compensated(group, 1, block_sum(TOTAL, terms.p, NULL, n, has_fma))


cdef inline void visit(
    Measure measure, Group* group, Side* side, Py_ssize_t index, Py_ssize_t position, Py_ssize_t n,
    bint across, bint has_fma,
) noexcept nogil:
    cdef Side* q = &group.q
    cdef const double* x = read(side, index, position, n, across, side.buffer)
    cdef const double* y = read(q, index, position, n, across, q.buffer) if measure > ENTROPY else x
    add_block(measure, group, side, q, x, y, n, index, across, has_fma)
    if measure == JS:
        add_block(measure, group, q, side, y, x, n, index, across, has_fma)


cdef inline void add_compensated(Group* group, Py_ssize_t index, double value) noexcept nogil:
    cdef double corrected = value - group.errors[index]
    cdef double total = group.sums[index] + corrected
    group.errors[index] = (total - group.sums[index]) - corrected
    group.sums[index] = total


cdef inline bint is_plain(const Run* run) noexcept nogil:
    return run.stride == 8 and run.width == 8 and run.kind == c"f"


cdef inline const double* read(
    Side* side, Py_ssize_t index, Py_ssize_t position, Py_ssize_t n, bint across, double* buffer
) noexcept nogil:
    """n doubles, across or along slices: in place if they are there, or else in `buffer`."""
    cdef Run run = side.along
    run.start += index * side.slice_stride + position * run.stride
    if across:
        run.stride = side.slice_stride
    if is_plain(&run):
        return <const double*>run.start
    copy(&run, n, buffer)
    return buffer


cdef inline void move_to_tile(Group* group, Side* side) noexcept nogil:
    """Convert a small group once for both sweeps, in the order in which they read it."""
    cdef Py_ssize_t i, n = group.n_slices, length = group.length
    cdef Run first = side.along
    if group.across:
        first.stride = side.slice_stride
    if is_plain(&first):
        return
    if group.across:
        for i in range(length):
            read(side, 0, i, n, True, &side.buffer[i * n])
    else:
        for i in range(n):
            read(side, i, 0, length, False, &side.buffer[i * length])
    side.along = Run(<const char*>side.buffer, 8 * n if group.across else 8, c"f", 8)
    side.slice_stride = 8 if group.across else 8 * length


cdef inline void sweep_across(
    Measure measure, Group* group, Side* side, bint has_fma
) noexcept nogil:
    cdef Py_ssize_t i, j, n, position = 0, steps = 0, n_slices = group.n_slices
    cdef double* recent = group.recent
    if measure != TOTAL:
        for i in range(n_slices, n_slices * group.fold):
            group.p.scales[i] = group.p.scales[i - n_slices]
            group.wholes[i] = group.wholes[i - n_slices]
            if measure > ENTROPY:
                group.q.scales[i] = group.q.scales[i - n_slices]
    memset(recent, 0, n_slices * group.fold * sizeof(double))
    while position < group.length:
        n = n_slices * min(group.fold, group.length - position)
        visit(measure, group, side, 0, position, n, True, has_fma)
        position += group.fold
        steps += 1
        if steps % PLAIN_ADDITIONS == 0 or position >= group.length:
            for j in range(group.fold):
                for i in range(n_slices):
                    add_compensated(group, i, recent[j * n_slices + i])
            memset(recent, 0, n_slices * group.fold * sizeof(double))


cdef inline void sweep_along(
    Measure measure, Group* group, Side* side, bint has_fma
) noexcept nogil:
    cdef Py_ssize_t index, n, position = 0
    cdef Py_ssize_t most = TILE if measure == TOTAL and group.n_slices == 1 else BLOCK
    while position < group.length:
        n = min(group.length - position, most)
        # Slices take turns, because those that are interleaved share cache lines.
        for index in range(group.n_slices):
            visit(measure, group, side, index, position, n, False, has_fma)
        position += n


cdef inline void sweep(Measure measure, Group* group, Side* side, bint has_fma) noexcept nogil:
    memset(group.sums, 0, group.n_slices * sizeof(double))
    memset(group.errors, 0, group.n_slices * sizeof(double))
    if group.across:
        sweep_across(measure, group, side, has_fma)
    else:
        sweep_along(measure, group, side, has_fma)


cdef inline bint normalise(Group* group, Side* side, bint has_fma) noexcept nogil:
    """Set the side's scales, NaN where there is none. Return whether any slice is irregular."""
    cdef Py_ssize_t i
    cdef double total
    cdef long long irregular = 0
    if group.n_slices * group.length <= TILE and group.fold == 1:
        move_to_tile(group, side)
    if side.totals:
        for i in range(group.n_slices):
            group.sums[i] = side.totals[i * side.totals_stride]
    else:
        sweep(TOTAL, group, side, has_fma)
    for i in range(group.n_slices):
        total = group.sums[i]
        side.scales[i] = WHOLE / total if (total >= 1 / LIMIT) & (total <= LIMIT) else NAN
        irregular |= (total != 0) & (side.scales[i] != side.scales[i])
        group.wholes[i] = multiply_add(total, side.scales[i], ZERO, has_fma)
    return irregular != 0


cdef inline bint entropy_in_one_sweep(Group* group, bint has_fma) noexcept nogil:
    """Normalise one long slice by a guess at its total, and correct for that afterwards.

    Return False if the correction would cancel digits, or if the slice is irregular.
    """
    cdef Run sample = group.p.along
    cdef double guess, correction
    sample.stride *= group.length // SAMPLES
    copy(&sample, SAMPLES, group.recent)
    guess = block_sum(TOTAL, group.recent, NULL, SAMPLES, has_fma) * group.length / SAMPLES
    if not 1 / LIMIT <= guess <= LIMIT:
        return False
    group.p.scales[0], group.wholes[0] = WHOLE / guess, WHOLE
    group.sums[1] = group.errors[1] = 0
    group.is_guessing = True
    sweep(ENTROPY, group, &group.p, has_fma)
    group.is_guessing = False
    group.wholes[0] = group.sums[1]
    correction = log(group.sums[1] / WHOLE)
    group.sums[0] = group.sums[0] / group.sums[1] + correction
    return fabs(correction) < 30 * group.sums[0] and group.sums[0] > 0.01


cdef inline void measure_all(
    Measure measure, Group* group, bint* irregular, bint has_fma
) noexcept nogil:
    cdef Py_ssize_t i
    cdef double value, highest = M_LN2 if measure == JS else INFINITY
    cdef double per_whole = (0.5 if measure == JS else 1.0) / WHOLE
    if measure == TOTAL:
        sweep(TOTAL, group, &group.p, has_fma)
        return
    group.is_guessing = False
    if measure == ENTROPY and group.n_slices == 1 and group.length > TILE and not group.p.totals:
        if not group.across and entropy_in_one_sweep(group, has_fma):
            return
    irregular[0] |= normalise(group, &group.p, has_fma)
    if measure > ENTROPY:
        irregular[0] |= normalise(group, &group.q, has_fma)

    # A constant `measure` gives each its own loops.
    if measure == ENTROPY:
        sweep(ENTROPY, group, &group.p, has_fma)
    elif measure == CROSS_ENTROPY:
        sweep(CROSS_ENTROPY, group, &group.p, has_fma)
    elif measure == KL:
        sweep(KL, group, &group.p, has_fma)
    else:
        sweep(JS, group, &group.p, has_fma)

    for i in range(group.n_slices):
        value = INFINITY if group.sums[i] >= ENDLESS / 2 else group.sums[i] * per_whole
        value = 0 if value < 0 else highest if value > highest else value
        group.sums[i] = value if group.p.scales[i] > 0 else NAN


cdef baseline_void copy_baseline(const Run* run, Py_ssize_t n, double* out) noexcept nogil:
    copy_as_doubles(run, n, out)


cdef avx2_void copy_avx2(const Run* run, Py_ssize_t n, double* out) noexcept nogil:
    copy_as_doubles(run, n, out)


cdef baseline_void measure_baseline(Measure measure, Group* group, bint* irregular) noexcept nogil:
    measure_all(measure, group, irregular, False)


cdef avx2_void measure_avx2(Measure measure, Group* group, bint* irregular) noexcept nogil:
    measure_all(measure, group, irregular, True)


cdef avx512_void measure_avx512(Measure measure, Group* group, bint* irregular) noexcept nogil:
    measure_all(measure, group, irregular, True)


# Called through a pointer, so that its twenty loops are not inlined into every sweep.
cdef void (*copy)(const Run*, Py_ssize_t, double*) noexcept nogil
copy = copy_baseline
if instruction_set >= AVX2:
    copy = copy_avx2


cdef bint measure_group(Measure measure, Group* group) noexcept nogil:
    cdef bint irregular = False
    if instruction_set == AVX512:
        measure_avx512(measure, group, &irregular)
    elif instruction_set == AVX2:
        measure_avx2(measure, group, &irregular)
    else:
        measure_baseline(measure, group, &irregular)
    return irregular
