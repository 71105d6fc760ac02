"""Information measures of one labeling and of three."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np

from ._counts import NAMES, Counts, count, tabulate
from ._kernels.cells import Cells
from ._kernels.codes import bounds
from ._kernels.count import MOST_ITEMS, count_sums
from ._kernels.formulas import Formula
from ._labels.alignment import align
from ._labels.arrays import read_array
from ._labels.column import Array, Column, as_objects, object_array
from ._labels.reading import Labeling, is_lazy, read
from ._labels.weights import Weights
from ._options import (
    LabelOptions,
    Options,
    Side,
    checked_options,
    drop_unwanted,
    noise_masks,
    nothing_left,
)

_THREE = (*NAMES, "given")


def _apply(cells: Cells, sides: Sequence[Side], options: Options) -> list[Array | None]:
    """Drop what the options leave out, and return the noise masks of the first two sides."""
    drop_unwanted(cells, sides, options)
    if not len(cells) and len(sides[0].column.codes):
        raise nothing_left()
    labels = (side.column.labels(side.codes()) for side in sides[:2])
    return noise_masks(options, labels, (side.name for side in sides), cells.whole)


def label_entropy(labels: Labeling, **options: Unpack[LabelOptions]) -> float:
    """The entropy of a labeling's cluster sizes, in nats unless `base` is given.

    Takes the options of `normalized_mutual_info_score`, with `labels` as the true side.

    Examples
    --------
    >>> label_entropy(["a", "a", "b", "b"], base=2)
    1.0
    """
    checked = checked_options(options)
    if checked.ignore_pred:
        raise ValueError("label_entropy has no side for ignore_pred. Use ignore_true.")
    formula = Formula("entropy_true", "arithmetic", 1.0, checked.nats_per_unit)
    if is_lazy(labels):
        from ._dask import count_lazily

        return formula.of(count_lazily(_count_one, {"labels": labels}, checked).sums(checked))
    column, weights = read(labels, "labels"), None
    if checked.sample_weight is not None:
        (column,), weights = align(
            [column], ["labels"], checked.sample_weight, checked.missing == "omit"
        )
    plain = weights is None and column.missing is None and not checked.drops_or_splits
    if plain and len(column.codes) <= MOST_ITEMS:
        return formula.of(count_sums(column.codes, None, checked.n_jobs))
    cells = count(column.codes, None, weights, checked.n_jobs)
    side = Side("labels", column, 0, lambda: cells.row_codes, checked.ignore_true)
    return formula.of(cells.sums(*_apply(cells, [side], checked)))


def _count_one(labels: Labeling, options: Options) -> Counts:
    (column,), weights = align([read(labels, "labels")], ["labels"], options.sample_weight)
    one_cluster = Column(
        np.broadcast_to(np.int8(0), len(column.codes)), lambda codes: np.full(len(codes), None)
    )
    return tabulate(column, one_cluster, weights, options, ("labels", "labels"))


def conditional_mutual_info(
    labels_true: Labeling, labels_pred: Labeling, given: Labeling, **options: Unpack[LabelOptions]
) -> float:
    """I(true; pred | given): the mean mutual information within the clusters of `given`.

    Takes the options of `normalized_mutual_info_score`. `missing` applies to `given` too;
    `noise` does not.

    Examples
    --------
    >>> conditional_mutual_info([0, 0, 1, 1], [0, 1, 0, 1], [0, 1, 1, 0], base=2)
    1.0
    """
    checked = checked_options(options)
    labelings = labels_true, labels_pred, given
    weights: Weights | None
    if is_lazy(*labelings, checked.sample_weight):
        columns, weights = _distinct_triples(labelings, checked)
    else:
        columns, weights = _read_three(labelings, checked)

    # The chain rule: I(true; pred | given) = I(true; pred, given) - I(true; given).
    true, joint = columns[0], _Joint(*columns[1:])
    fine = count(true.codes, joint.codes, weights, checked.n_jobs)
    sides = [
        Side(_THREE[0], true, 0, lambda: fine.row_codes, checked.ignore_true),
        Side(_THREE[1], joint.pred, 1, lambda: joint.split(fine.col_codes)[0], checked.ignore_pred),
        Side(_THREE[2], joint.given, 1, lambda: joint.split(fine.col_codes)[1]),
    ]
    noise_rows, noise_cols = _apply(fine, sides, checked)
    rows, cols, sizes = fine.arrays()
    coarse = count(rows, sides[2].codes()[cols], Weights(sizes, fine.whole), checked.n_jobs)
    coarse_noise = None if noise_rows is None else noise_rows[coarse.row_codes]
    nats = fine.sums(noise_rows, noise_cols).information_beyond(coarse.sums(coarse_noise))
    return nats / checked.nats_per_unit if nats else 0.0


class _Joint:
    """One code for each pair of a cluster and a stratum."""

    def __init__(self, pred: Column, given: Column) -> None:
        self.pred, _, n_clusters = _with_close_codes(pred)
        self.given, self._given_low, self._n_strata = _with_close_codes(given)
        dtype = np.int32 if n_clusters * self._n_strata < 2**29 else np.int64
        self.codes = np.multiply(
            self.pred.signed_codes(), self._n_strata, dtype=dtype, casting="unsafe"
        )
        np.add(self.codes, self.given.signed_codes(), self.codes, dtype=dtype, casting="unsafe")

    def split(self, codes: Array) -> tuple[Array, Array]:
        clusters, strata = np.divmod(codes - self._given_low, self._n_strata)
        return clusters, strata + self._given_low

    def labels(self, codes: Array) -> Array:
        sides = map(Column.labels, (self.pred, self.given), self.split(codes))
        return object_array(list(zip(*map(as_objects, sides), strict=True)))


def _with_close_codes(column: Column) -> tuple[Column, int, int]:
    """The labeling with codes from about 0, their least, and how many values they span."""
    low, high = bounds(column.codes)
    if low < -1 or high >= 2**31:
        column, distinct = column.renumbered()
        low, high = 0, len(distinct)
    low = min(low, 0)
    return column, low, max(high, 0) - low + 1


def _read_three(
    labelings: Sequence[Labeling], options: Options
) -> tuple[Sequence[Column], Weights | None]:
    columns = list(map(read, labelings, _THREE))
    return align(columns, _THREE, options.sample_weight, options.missing == "omit")


def _count_triples(true: Labeling, pred: Labeling, given: Labeling, options: Options) -> Counts:
    (first, *others), weights = _read_three((true, pred, given), options)
    joint = _Joint(*others)
    cells = count(first.codes, joint.codes, weights, options.n_jobs)
    return Counts(cells, first, Column(joint.codes, joint.labels), len(first.codes) > 0)


def _distinct_triples(
    labelings: Sequence[Labeling], options: Options
) -> tuple[Sequence[Column], Weights]:
    """Dask labelings in memory, as one weighted item for each triple of labels."""
    from ._dask import count_lazily

    counts = count_lazily(_count_triples, dict(zip(_THREE, labelings, strict=True)), options)
    if counts.is_emptied:
        raise nothing_left()
    rows, cols, sizes, classes, pairs = counts.entries()
    clusters, strata = (object_array([pair[side] for pair in pairs]) for side in (0, 1))
    columns = [
        read_array(labels, name, categories=True).take(positions)
        for labels, name, positions in zip(
            (classes, clusters, strata), _THREE, (rows, cols, cols), strict=True
        )
    ]
    return columns, Weights(sizes, counts.cells.whole_weights)
