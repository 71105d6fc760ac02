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
