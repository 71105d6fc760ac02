# Used from Cython only; see xlogx.pxd.
