# Used from Cython only; see grid.pxd.
