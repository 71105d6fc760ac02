# Used from Cython only; see expected.pxd.
