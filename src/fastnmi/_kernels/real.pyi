# Used from Cython only; see real.pxd.
