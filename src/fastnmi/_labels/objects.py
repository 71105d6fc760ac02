"""Lists, tuples and arrays of Python objects."""

import sys
from collections.abc import Set
from typing import Any

import numpy as np

from .._kernels.objects import encode_objects, read_integers
from .column import Array, Column, object_array
from .refusals import not_one_dimensional, not_whole

Objects = list[Any] | tuple[Any, ...] | Array


def is_missing(label: Any) -> bool:
    if label is None or label is getattr(sys.modules.get("pandas"), "NA", None):
        return True
    unequal = label != label  # NaN and NaT, of any type.
    return unequal is True or unequal is np.True_


def read_objects(items: Objects, name: str, categories: bool = False) -> Column:
    """Floats need not be whole if they are `categories`."""
    try:
        integers = read_integers(items)
        if integers is not None:
            return Column(integers)
        codes, distinct, has_missing, doubtful = encode_objects(items)
    except TypeError:
        return _read_unwrapped(items, name, categories)
    except IndexError as error:
        raise RuntimeError(f"{name} shrank while it was being read. Pass a copy.") from error

    missing = []
    for code in doubtful:
        label = distinct[code]
        if _is_tensor(label):  # They hash by address, so equal ones have not been matched.
            return _read_unwrapped(items, name, categories)
        if is_missing(label):
            missing.append(code)
        elif not categories and isinstance(label, (float, np.floating)) and not label.is_integer():
            raise not_whole(name, label)
    column = Column(codes, lambda found: object_array(distinct)[found], -1 if has_missing else None)
    return column.masked(np.isin(codes, missing)) if missing else column


def _is_tensor(label: Any) -> bool:
    return hasattr(label, "__dlpack__") and not isinstance(label, np.generic)


def _read_unwrapped(items: Objects, name: str, categories: bool) -> Column:
    """Take labels out of 0-D arrays and tensors, and refuse what still cannot be hashed."""
    labels = []
    for position, label in enumerate(items):
        if _is_tensor(label) and label.ndim == 0:
            label = None if getattr(label, "mask", False) else np.asarray(label.item())[()]
        elif isinstance(label, list) or _is_tensor(label):
            raise not_one_dimensional(name, (len(items), len(label)))
        try:
            hash(label)
        except TypeError as error:
            remedy = "strings, numbers or tuples"
            if isinstance(label, Set):
                remedy += ", or use labels_from_clusters if these are clusters of items"
            raise ValueError(
                f"{name} has an unhashable label at position {position} ({error}). "
                f"Convert the labels to {remedy}."
            ) from None
        labels.append(label)
    if all(new is old for new, old in zip(labels, items, strict=False)):
        raise ValueError(
            f"{name} has labels that cannot be compared with ==. Convert them to strings, "
            "numbers or tuples of those."
        )
    return read_objects(labels, name, categories)
