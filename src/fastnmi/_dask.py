"""Counts Dask arrays and Series: one table for each block, merged as a tree."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import dask
import dask.array as da
import numpy as np

from ._counts import Counts, merge
from ._labels.reading import is_lazy
from ._labels.refusals import unequal_lengths
from ._options import Options

_TABLES_PER_MERGE = 8

# Takes a block of each labeling, and then the options with that block's weights.
CountBlock = Callable[..., Counts]


class _Misaligned(Exception):
    """Partitions that were taken to correspond differ in length."""


def count_lazily(count_block: CountBlock, labelings: dict[str, Any], options: Options) -> Counts:
    """Run `count_block` on every block, with Dask's current scheduler."""
    weighted = options.sample_weight is not None
    arguments = {**labelings, "sample_weight": options.sample_weight} if weighted else labelings
    # Dask already has a thread on every core.
    per_block = options.replace(sample_weight=None, n_jobs=options.n_jobs or 1)
    work = partial(_count, count_block, per_block, weighted)
    if all(isinstance(argument, (da.Array, np.ndarray)) for argument in arguments.values()):
        return _merged(_count_arrays(work, arguments))

    arguments = {name: _as_vector(argument, name) for name, argument in arguments.items()}
    if len({getattr(argument, "npartitions", None) for argument in arguments.values()}) == 1:
        # Columns of one frame line up, and measuring their partitions would read them twice.
        blocks = [list(argument.to_delayed()) for argument in arguments.values()]
        try:
            return _merged([dask.delayed(work)(*block) for block in zip(*blocks, strict=True)])
        except _Misaligned:
            pass
    return _merged([dask.delayed(work)(*block) for block in _cut_alike(arguments)])


def _count(count_block: CountBlock, options: Options, weighted: bool, *blocks: Any) -> Counts:
    flat = [block.ravel() if isinstance(block, np.ndarray) else block for block in blocks]
    if len(set(map(len, flat))) > 1:
        raise _Misaligned
    if weighted:
        options = options.replace(sample_weight=flat.pop())
    return count_block(*flat, options).detached()


def _merged(tables: Sequence[Any]) -> Counts:
    while len(tables) > 1:
        starts = range(0, len(tables), _TABLES_PER_MERGE)
        tables = [dask.delayed(merge)(tables[i : i + _TABLES_PER_MERGE]) for i in starts]
    counts: Counts = tables[0].compute()
    return counts


def _with_known_chunks(array: Any) -> Any:
    return array.copy().compute_chunk_sizes() if np.isnan(array.size) else array


def _count_arrays(work: Callable[..., Counts], arguments: dict[str, Any]) -> list[Any]:
    arrays = {
        name: _with_known_chunks(array[:, 0] if array.shape[1:] == (1,) else array)
        for name, array in arguments.items()
    }
    (first_name, first), *others = arrays.items()
    for name, array in others:
        if array.shape != first.shape:
            raise ValueError(
                f"{first_name} has shape {first.shape} and {name} has shape {array.shape}. "
                "With Dask arrays, give them the same shape, with one entry for each item."
            )
    chunks = next(array.chunks for array in arrays.values() if isinstance(array, da.Array))
    axes = tuple(range(first.ndim))
    indexed = []
    for array in arrays.values():
        lazy = array if isinstance(array, da.Array) else da.from_array(array, chunks, name=False)
        indexed += [lazy, axes]
    # Blockwise work is fused with the tasks that make its blocks, so only tables travel.
    tables = da.blockwise(work, axes, *indexed, meta=np.empty((0,) * first.ndim, object))
    return list(tables.to_delayed().ravel())


def _as_vector(argument: Any, name: str) -> Any:
    if getattr(argument, "ndim", 1) == 2 and argument.shape[1] == 1:
        return argument.iloc[:, 0] if hasattr(argument, "iloc") else argument[:, 0]
    is_sliceable = hasattr(argument, "__getitem__") and not isinstance(argument, (str, Mapping))
    if getattr(argument, "ndim", 1) != 1 or not is_sliceable:
        raise ValueError(
            f"{name} cannot be cut into blocks beside a Dask labeling. Pass a 1-D array, a "
            "Series or a list, or arrays of one shape throughout."
        )
    return argument


def _slice(block: Any, start: int, stop: int) -> Any:
    return getattr(block, "iloc", block)[start:stop]


def _cut_alike(arguments: dict[str, Any]) -> list[list[Any]]:
    """For each stretch that no argument's partitions divide, that stretch of each argument."""
    blocks = [list(a.to_delayed()) if is_lazy(a) else [a] for a in arguments.values()]
    (lengths,) = dask.compute(
        [
            [dask.delayed(len)(b) if dask.is_dask_collection(b) else len(b) for b in side]
            for side in blocks
        ]
    )
    edges = [[0, *accumulate(side)] for side in lengths]
    names = list(arguments)
    for name, side in zip(names, edges, strict=True):
        if side[-1] != edges[0][-1]:
            raise unequal_lengths(names[0], edges[0][-1], name, side[-1])

    def stretch(side: int, start: int, stop: int) -> Any:
        position = min(int(np.searchsorted(edges[side], start, "right")), len(blocks[side])) - 1
        block, offset = blocks[side][position], edges[side][position]
        if dask.is_dask_collection(block):
            return dask.delayed(_slice)(block, start - offset, stop - offset)
        return dask.delayed(_slice(block, start, stop), traverse=False)

    cuts = list(pairwise(sorted(set().union(*edges)))) or [(0, 0)]
    return [[stretch(side, *cut) for side in range(len(blocks))] for cut in cuts]
