# Used from Cython only; see sorting.pxd.
