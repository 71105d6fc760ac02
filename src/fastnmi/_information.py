"""Information measures of one labeling and of three."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np

from ._counts import NAMES, count
from ._kernels.cells import Cells
from ._kernels.count import MOST_ITEMS, count_sums
from ._kernels.formulas import Formula
from ._labels.alignment import align
from ._labels.column import Array
from ._labels.reading import Labeling, read
from ._labels.weights import Weights
from ._options import (
    DEFAULT_OPTIONS,
    LabelOptions,
    Options,
    Side,
    drop_unwanted,
    marked,
    needs_counts,
    nothing_left,
)


def _apply(cells: Cells, sides: Sequence[Side], options: Options) -> list[Array | None]:
    """Drop what the options leave out, and return the noise masks of the first two sides."""
    drop_unwanted(cells, sides, options)
    if not len(cells) and len(sides[0].column.codes):
        raise nothing_left()
    if not options.noise:
        return [None, None]
    if not cells.whole:
        raise needs_counts("noise")
    return [marked(s.column.labels(s.codes()), options.noise, "noise", s.name) for s in sides[:2]]


def label_entropy(labels: Labeling, **options: Unpack[LabelOptions]) -> float:
    """The entropy of a labeling's cluster sizes, in nats unless `base` is given.

    Takes the options of `normalized_mutual_info_score`, with `labels` as the true side.

    Examples
    --------
    >>> label_entropy(["a", "a", "b", "b"], base=2)
    1.0
    """
    checked = Options(**options) if options else DEFAULT_OPTIONS
    if checked.ignore_pred:
        raise ValueError("label_entropy has no side for ignore_pred. Use ignore_true.")
    formula = Formula("entropy_true", "arithmetic", 1.0, checked.nats_per_unit)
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
    checked = Options(**options)
    names = (*NAMES, "given")
    columns = list(map(read, (labels_true, labels_pred, given), names))
    (true, pred, strata), weights = align(
        columns, names, checked.sample_weight, checked.missing == "omit"
    )

    # The chain rule: I(true; pred | given) = I(true; pred, given) - I(true; given).
    pred, _ = pred.renumbered()
    strata, stratum_codes = strata.renumbered()
    n_strata = max(len(stratum_codes), 1)
    joint = np.multiply(pred.codes, n_strata, dtype=np.int64)
    joint += strata.codes
    fine = count(true.codes, joint, weights, checked.n_jobs)
    sides = [
        Side(names[0], true, 0, lambda: fine.row_codes, checked.ignore_true),
        Side(names[1], pred, 1, lambda: fine.col_codes // n_strata, checked.ignore_pred),
        Side(names[2], strata, 1, lambda: fine.col_codes % n_strata),
    ]
    noise_rows, noise_cols = _apply(fine, sides, checked)
    rows, cols, sizes = fine.arrays()
    coarse = count(rows, sides[2].codes()[cols], Weights(sizes, fine.whole), checked.n_jobs)
    coarse_noise = None if noise_rows is None else noise_rows[coarse.row_codes]
    nats = fine.sums(noise_rows, noise_cols).information_beyond(coarse.sums(coarse_noise))
    return nats / checked.nats_per_unit if nats else 0.0
