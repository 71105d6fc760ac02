# Used from Cython only; see sparse.pxd.
