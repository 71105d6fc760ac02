"""Measures the slices of arrays: broadcasting, axes, missing entries and threads."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from ._checks import check_fits_in_memory
from ._kernels import slices
from ._masses import as_masses, check_entries, check_same_order, mask_of, rescaled
from ._threads import run_parts, thread_count

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import NDArray

    Array = NDArray[Any]
    Axes = int | tuple[int, ...] | None
    Result = np.float64 | NDArray[np.float64]

MOST_PIECES = 16
THREADED_TOTAL_SIZE = 2**20  # Totals are so quick that threads pay off later.
MANY_SLICES = 2**13  # Enough to give each piece a full group of whole slices.


def measure(
    kind: int,
    p: Any,
    q: Any,
    unit: float,
    axis: Axes,
    names: tuple[str, str] = ("p", "q"),
    nan_policy: str = "propagate",
    keepdims: bool = False,
) -> Result:
    """One of the kernel's measures of any input. For entropy, `q` is `p`."""
    check_same_order(p, q, names)
    p_mask, q_mask = mask_of(p), mask_of(q)
    p, q = (as_masses(p, names[0]),) * 2 if q is p else map(as_masses, (p, q), names)
    ndim = max(p.ndim, q.ndim)
    if axis is None and p.shape != q.shape and p.size == q.size:
        p, q, p_mask, q_mask = (a if a is None else a.ravel() for a in (p, q, p_mask, q_mask))
    if p_mask is None and q_mask is None and not keepdims:
        only_axis = 0 if axis is None and ndim == 1 else axis
        if (quick := slices.try_measure(kind, p, q, only_axis, unit)) is not None:
            return quick

    shape = _common_shape(p, q, names)
    axes = _summed_axes(axis, len(shape))
    if len(axes) > 1:  # Entries are summed in memory order, which most often saves a copy.
        strides = np.broadcast_to(p, shape).strides
        axes.sort(key=lambda index: -abs(strides[index]))
    p, q = _on_both(lambda array: _to_last_axis(array, shape, axes), p, q)
    masks = [_to_last_axis(mask, shape, axes) for mask in (p_mask, q_mask) if mask is not None]
    omitted = masks[0] | masks[-1] if masks else None
    result = _measure_present(kind, p, q, omitted, names, nan_policy)
    if unit != 1:
        result = result / unit + 0.0  # Never -0.0.
    if keepdims:
        result = np.expand_dims(result, tuple(range(ndim)) if axis is None else tuple(axes))
    return result[()]


def _common_shape(p: Array, q: Array, names: tuple[str, str]) -> tuple[int, ...]:
    try:
        return p.shape if p.shape == q.shape else np.broadcast_shapes(p.shape, q.shape)
    except ValueError:
        raise ValueError(
            f"{names[0]} has shape {p.shape} and {names[1]} has shape {q.shape}, which do not "
            "broadcast. Give both an entry for every outcome, along the same axis."
        ) from None


def _summed_axes(axis: Axes, ndim: int) -> list[int]:
    try:
        axes = () if axis is None else normalize_axis_tuple(axis, ndim, "axis")
    except (TypeError, OverflowError):
        raise TypeError(
            f"axis must be an integer, a tuple of integers or None, not {axis!r}."
        ) from None
    return list(axes or range(ndim))  # SciPy takes () for every axis.


def _to_last_axis(array: Array, shape: tuple[int, ...], axes: list[int]) -> Array:
    """`array` broadcast to `shape`, with `axes` joined at the end. A view, if strides allow."""
    if array.shape == shape and axes == [len(shape) - 1]:
        return array
    kept = [index for index in range(len(shape)) if index not in axes]
    kept_shape = [shape[index] for index in kept]
    if array.shape != shape:
        copied = math.prod(shape if len(axes) > 1 else kept_shape)
        check_fits_in_memory(8 * copied, f"Broadcasting to {shape}", "Measure it in parts.")
        array = np.broadcast_to(array, shape)
    length = math.prod(shape[index] for index in axes)
    return array.transpose(kept + axes).reshape(*kept_shape, length)


def _measure_present(
    kind: int, p: Array, q: Array, omitted: Array | None, names: tuple[str, str], nan_policy: str
) -> Array:
    """Measure along the last axis, leaving out the `omitted` entries of both arrays."""
    if nan_policy == "omit":
        missing = np.isnan(p) if q is p else np.isnan(p) | np.isnan(q)
        if missing.any():
            omitted = missing if omitted is None else omitted | missing
    if omitted is not None:
        p, q = _on_both(lambda array: np.where(omitted, 0, array), p, q)

    result, irregular = measure_in_pieces(kind, p, q)
    if irregular:
        # Only the slices without a result need a second look.
        unsettled = np.asarray(np.isnan(result))
        p, q = _on_both(lambda array: array[unsettled], p, q)
        has_nan = np.zeros(len(p), bool)
        for array, name in zip((p,) if q is p else (p, q), names, strict=False):
            check_entries(array, name)
            has_nan |= np.isnan(array).any(axis=-1)
            if nan_policy == "raise" and has_nan.any():
                raise ValueError(f'{name} contains NaN. Use nan_policy="omit" to leave those out.')
        if not has_nan.all():
            unsettled[unsettled.copy()] = ~has_nan
            result[unsettled] = measure_extremes(kind, p[~has_nan], q[~has_nan])
    if omitted is not None:
        result[omitted.all(axis=-1)] = 0  # As for an empty slice.
    return result


def measure_extremes(kind: int, p: Array, q: Array, weights: Array | None = None) -> Array:
    """Measure finite entries, times `weights`, whatever their range."""
    (p, _), (q, raised) = rescaled(p, weights), rescaled(q, weights)
    result, _ = slices.measure_last_axis(kind, p, q)
    if kind in (slices.KL, slices.CROSS_ENTROPY):  # The two in which a tiny q matters.
        with np.errstate(invalid="ignore", under="ignore"):
            result += (p * raised).sum(axis=-1) / p.sum(axis=-1)
    return result


def measure_in_pieces(kind: int, p: Array, q: Array) -> tuple[Array, bool]:
    """The kernel, on threads. The pieces, and so the bits, do not depend on how many there are."""
    if not (slices.is_readable(p) and slices.is_readable(q)):  # Long doubles.
        return np.full(p.shape[:-1], np.nan if p.size else 0), p.size > 0
    if p.size < slices.THREADED_SIZE:
        return slices.measure_last_axis(kind, p, q)

    # Cut where memory is not shared: across the axis with the widest stride.
    cuttable = [index for index, size in enumerate(p.shape) if size >= MOST_PIECES]
    cut = max(cuttable or [int(np.argmax(p.shape))], key=lambda index: abs(p.strides[index]))
    if cut == p.ndim - 1 and p.size >= MANY_SLICES * p.shape[cut]:
        cut = int(np.argmax(p.shape[:-1]))
    size = p.shape[cut]
    n_pieces = min(2 * (p.size // slices.THREADED_SIZE), MOST_PIECES, size)
    pieces = [
        (slice(None),) * cut + (slice(size * i // n_pieces, size * (i + 1) // n_pieces),)
        for i in range(n_pieces)
    ]
    n_threads = thread_count(None, n_pieces)
    shares = [
        pieces[n_pieces * i // n_threads : n_pieces * (i + 1) // n_threads]
        for i in range(n_threads)
    ]

    def each_piece(
        kind: int, p: Array, q: Array, totals: Array | None = None
    ) -> tuple[tuple[Array, ...], bool]:
        done = run_parts(
            lambda share: [slices.measure_last_axis(kind, p[at], q[at], totals) for at in share],
            shares,
        )
        results, irregular = zip(*(outcome for share in done for outcome in share), strict=True)
        return results, any(irregular)

    if cut < p.ndim - 1:
        results, irregular = each_piece(kind, p, q)
        return np.concatenate(results, axis=cut), irregular

    def total(array: Array) -> Array:
        if array.size < THREADED_TOTAL_SIZE:
            return slices.measure_last_axis(slices.TOTAL, array, array)[0]
        with np.errstate(over="ignore", invalid="ignore"):
            return sum(each_piece(slices.TOTAL, array, array)[0], np.zeros(()))

    results, irregular = each_piece(kind, p, q, np.array(_on_both(total, p, q)))
    result = sum(results[1:], results[0])
    return np.asarray(np.minimum(result, math.log(2)) if kind == slices.JS else result), irregular


def _on_both(change: Callable[[Array], Array], p: Array, q: Array) -> tuple[Array, Array]:
    changed = change(p)
    return changed, changed if q is p else change(q)
