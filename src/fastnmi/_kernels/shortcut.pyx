"""The way past the Python facade for arguments that cannot fail its checks.

At n = 100, entering a Python function takes longer than computing the score.
"""

cimport cython
cimport numpy as cnp
from cpython.object cimport PyObject

from .count cimport are_plain, tally_codes
from .expected cimport fill_chance
from .formulas cimport AMI, Formula, evaluate
from .sums cimport Tally, tally_free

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


cdef class Encoded:
    """Base of `Labels`. It holds the codes if no entry is missing and none needs aligning."""

    cdef object plain_codes

    def _set_plain_codes(self, plain_codes):
        self.plain_codes = plain_codes


cdef inline object unwrapped(labeling):
    if cnp.PyArray_CheckExact(labeling):
        return labeling
    if isinstance(labeling, Encoded):
        return (<Encoded>labeling).plain_codes
    # The facade would read a list again if the other side is not plain, so only short ones.
    return read_integers(labeling) if type(labeling) is list and len(labeling) <= 2048 else None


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


cdef object call(Shortcut self, PyObject** args, size_t flags, PyObject* keywords):
    cdef Formula formula = self.default if keywords == NULL else None
    if PyVectorcall_NARGS(flags) == 2:
        if keywords != NULL and <tuple>keywords == ("average_method",):
            average = <object>args[2]
            formula = self.by_average.get(average) if type(average) is str else None
        true, pred = unwrapped(<object>args[0]), unwrapped(<object>args[1])
        if formula is not None and are_plain(true, pred):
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
