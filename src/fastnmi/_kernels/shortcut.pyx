"""The way past the Python facade for arguments that cannot fail its checks.

At n = 100, entering a Python function takes longer than computing the score.
"""

cimport cython
cimport numpy as cnp
from cpython.object cimport PyObject

from .codes cimport is_integer_vector
from .count cimport are_plain, tally_codes
from .expected cimport fill_chance
from .formulas cimport AMI, Formula, evaluate
from .sums cimport Tally, tally_free

from sys import modules

from .numbers import small_whole_numbers
from .objects import read_integers

cnp.import_array()


cdef extern from "Python.h":
    ctypedef struct VectorcallType "PyTypeObject":
        Py_ssize_t tp_vectorcall_offset
        unsigned long tp_flags

    unsigned long Py_TPFLAGS_HAVE_VECTORCALL
    Py_ssize_t PyVectorcall_NARGS(size_t flags)
    object PyVectorcall_Call(function, args, kwargs)
    object PyObject_Vectorcall(function, PyObject** args, size_t flags, PyObject* keywords)


cdef enum:
    MOST_READ_TWICE = 1 << 14


cdef class Encoded:
    """Base of `Labels`. It holds the codes if no entry is missing and none needs aligning."""

    cdef object plain_codes

    def _set_plain_codes(self, plain_codes):
        self.plain_codes = plain_codes


cdef object short_floats_as_codes(cnp.ndarray array):
    if cnp.PyArray_NDIM(array) != 1 or len(array) > MOST_READ_TWICE or (
        cnp.PyArray_TYPE(array) not in (cnp.NPY_FLOAT, cnp.NPY_DOUBLE)
    ):
        return None
    found = small_whole_numbers(array)
    return None if found is None or found[1] else found[0]


cdef inline object unwrapped(labeling):
    if is_integer_vector(labeling):
        return labeling
    if cnp.PyArray_CheckExact(labeling):
        return short_floats_as_codes(<cnp.ndarray>labeling)
    if isinstance(labeling, Encoded):
        return (<Encoded>labeling).plain_codes
    # The facade would read it again if the other side is not plain, so only short ones.
    if type(labeling) is list and len(labeling) <= MOST_READ_TWICE:
        return read_integers(labeling)
    return None


cdef double score_codes(Formula formula, true, pred) except? -9:
    cdef Tally tally
    tally.rows = NULL
    try:
        tally_codes(true, pred, None, &tally)
        if formula.settings.kind == AMI:
            with nogil:
                fill_chance(&tally)
        return evaluate(&formula.settings, &tally.summary)
    finally:
        tally_free(&tally)


cdef tuple plain_series(first, first_codes, second, second_codes):
    """Fill in the values of pandas Series of NumPy types, if no indexes differ."""
    series = getattr(modules.get("pandas"), "Series", None)
    cdef bint first_is = type(first) is series, second_is = type(second) is series
    if first_is and isinstance(first.dtype, cnp.dtype):
        first_codes = first.values
    if second_is and isinstance(second.dtype, cnp.dtype):
        second_codes = second.values
    if first_is and second_is and are_plain(first_codes, second_codes):
        if not (first.index is second.index or first.index.equals(second.index)):
            return None, None
    return first_codes, second_codes


cdef object call(Shortcut self, PyObject** args, size_t flags, PyObject* keywords):
    cdef Formula formula = self.default if keywords == NULL else None
    if PyVectorcall_NARGS(flags) == 2:
        if keywords != NULL and <tuple>keywords == ("average_method",):
            average = <object>args[2]
            formula = self.by_average.get(average) if type(average) is str else None
        if formula is not None:
            true, pred = unwrapped(<object>args[0]), unwrapped(<object>args[1])
            if true is None or pred is None:
                true, pred = plain_series(<object>args[0], true, <object>args[1], pred)
            if are_plain(true, pred):
                return score_codes(formula, true, pred)
    return PyObject_Vectorcall(self.function, args, flags, keywords)


@cython.final
cdef class Shortcut:
    """Calls `function`, unless it is given two plain labelings and at most an `average_method`."""

    cdef void* vectorcall
    cdef object function
    cdef Formula default
    cdef dict by_average
    cdef dict __dict__
    cdef object __weakref__

    def __cinit__(self, function, Formula default not None, dict by_average not None):
        self.vectorcall = <void*>call
        self.function, self.default, self.by_average = function, default, by_average

    def __call__(self, *args, **kwargs):
        return PyVectorcall_Call(self, args, kwargs)

    def __get__(self, instance, owner):
        return self  # Being a descriptor makes help() and inspect treat this as a function.

    def __reduce__(self):
        return self.__qualname__

    def __repr__(self):
        return repr(self.function)


cdef enable_vectorcall(Shortcut example):
    """Cython's own __call__ packs a tuple and a dict, which is a tenth of a small score's time."""
    cdef VectorcallType* cls = <VectorcallType*><PyObject*>Shortcut
    cls.tp_vectorcall_offset = <char*>&example.vectorcall - <char*><PyObject*>example
    cls.tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL


enable_vectorcall(Shortcut(None, Formula("nmi"), {}))
