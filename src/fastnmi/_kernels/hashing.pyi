# Used from Cython only; see hashing.pxd.
