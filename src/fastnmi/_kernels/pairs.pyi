# Used from Cython only; see pairs.pxd.
