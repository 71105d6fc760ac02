<<<<<<< HEAD
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from .codes cimport Bounds, Codes
from .sums cimport Totals


cdef enum:
    MOST_BITSET_CLUSTERS = 8
    # What the options say of a cluster.
    DROP = 1
    NOISE = 2
    REFUSE = 4


cdef struct Member:  # One labeling of a batch. Its clusters are its codes less the least.
    Codes codes
    Bounds bounds
    uint32_t k
    uint8_t* bytes  # A private copy, if k <= 256.
    uint64_t* bits  # One bitset for each cluster but the last, if k is small.
    int64_t* sizes  # And their totals, where summing them once pays.
    Totals totals
    const uint8_t* flags[2]  # For each cluster, as the true side and as pred. NULL for none.


cdef class Members:
    cdef Member* members
    cdef Py_ssize_t length
    cdef readonly Py_ssize_t n_items
    cdef list owners

    cdef int load(self, Py_ssize_t i, bint reused, uint32_t most_bitsets) except -1 nogil
    cdef void unload(self, Py_ssize_t i) noexcept nogil


cdef inline Py_ssize_t words_per_bitset(Py_ssize_t n_items) noexcept nogil:
    return (n_items + 255) // 256 * 4
=======
# The items of each cluster, as doubly linked lists. Only merges need them, so they are threaded
# at the first merge: until then moves skip them, and their memory is never touched.

from libc.stdint cimport int32_t
from libc.stdlib cimport free

from .memory cimport reserve


cdef struct Link:
    int32_t previous
    int32_t next


cdef struct Members:
    # A link for each item, then one for each cluster, which starts and ends that cluster's ring.
    Link* links
    int32_t n_items
    bint threaded


cdef inline int members_open(Members* members, size_t n_items, size_t n_clusters) except -1:
    members.n_items = <int32_t>n_items
    members.links = <Link*>reserve((n_items + n_clusters) * sizeof(Link))
    return 0


cdef inline void members_free(Members* members) noexcept nogil:
    free(members.links)


cdef inline int32_t first_member(const Members* members, int32_t cluster) noexcept nogil:
    """The list has ended at a value of n_items or more."""
    return members.links[members.n_items + cluster].next


cdef inline void clear_cluster(Members* members, int32_t cluster) noexcept nogil:
    cdef int32_t ring = members.n_items + cluster
    members.links[ring] = Link(ring, ring)


cdef inline void join(Members* members, int32_t item, int32_t cluster) noexcept nogil:
    cdef int32_t ring = members.n_items + cluster, first = members.links[ring].next
    members.links[item] = Link(ring, first)
    members.links[first].previous = members.links[ring].next = item


cdef inline void leave(Members* members, int32_t item) noexcept nogil:
    cdef Link link = members.links[item]
    members.links[link.previous].next = link.next
    members.links[link.next].previous = link.previous
>>>>>>> moves
