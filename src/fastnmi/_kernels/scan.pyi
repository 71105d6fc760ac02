# Used from Cython only; see scan.pxd.
