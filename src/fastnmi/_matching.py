"""The best one-to-one assignment of clusters to classes."""

import math

import numpy as np

from ._counts import Counts
from ._extras import require
from ._labels.column import Array
from ._options import Options

# Up to here the dense solver is the quicker one, and its table takes at most 32 MB.
_MOST_DENSE_CELLS = 1 << 22


def matched_share(counts: Counts, options: Options) -> float:
    """The score `accuracy`."""
    if not len(counts.cells):
        return 1.0
    rows, cols, sizes = counts.cells.arrays()
    rows, cols, sizes, unopposed = split_noise(rows, cols, sizes, *counts.noise(options))
    chosen = best_cells(rows, cols, sizes)
    if len(chosen) == len(sizes) and not options.noise:
        return 1.0  # Real weights would otherwise be at the mercy of rounding.
    return min((math.fsum(sizes[chosen].tolist()) + unopposed) / counts.cells.total, 1.0)


def split_noise(
    rows: Array, cols: Array, sizes: Array, noise_rows: Array | None, noise_cols: Array | None
) -> tuple[Array, Array, Array, float]:
    """Cells in which one stray item stands for all those of a noise cell, as only one can match.

    A stray gets a row or column past the last. Items that are noise on both sides all match
    themselves, and come back as a number.
    """
    if noise_rows is None and noise_cols is None:
        return rows, cols, sizes, 0.0
    stray_row = np.zeros(len(rows), bool) if noise_rows is None else noise_rows[rows]
    stray_col = np.zeros(len(cols), bool) if noise_cols is None else noise_cols[cols]
    new_rows = np.where(stray_row, rows.max() + 1 + cols, rows)
    new_cols = np.where(stray_col, cols.max() + 1 + rows, cols)
    new_sizes = np.where(stray_row | stray_col, 1.0, sizes)
    kept = ~(stray_row & stray_col)
    return new_rows[kept], new_cols[kept], new_sizes[kept], float(sizes[~kept].sum())


def best_cells(rows: Array, cols: Array, sizes: Array) -> Array:
    """Positions of the cells, no two in one row or column, that hold the most items."""
    optimize = require("scipy.optimize", "scipy", "Matching clusters to classes")
    if not len(sizes):
        return np.empty(0, np.intp)
    if rows.max() > cols.max():  # The solvers are quicker with the short side as rows.
        rows, cols = cols, rows
    n_rows, n_cols = int(rows.max()) + 1, int(cols.max()) + 1
    partner = np.empty(n_rows, np.intp)
    if n_rows * n_cols <= min(_MOST_DENSE_CELLS, 64 * len(sizes) + 4096):
        table = np.zeros((n_rows, n_cols))
        table[rows, cols] = sizes
        found = optimize.linear_sum_assignment(table, maximize=True)
    else:
        found = _assign_sparse(rows, cols, sizes, n_rows, n_cols)
    partner[found[0]] = found[1]
    return np.flatnonzero(partner[rows] == cols)


def _assign_sparse(
    rows: Array, cols: Array, sizes: Array, n_rows: int, n_cols: int
) -> tuple[Array, Array]:
    from scipy.sparse import csgraph, csr_array

    # The solver matches every row, so each gets a column of its own to stay unmatched in. It
    # can loop for ever on costs that round, so they are scaled to whole numbers, exactly if
    # they are counts. Zero would mean no edge.
    largest = sizes.max()
    if largest >= 2.0**50 or (sizes != np.rint(sizes)).any():
        sizes = np.rint(np.ldexp(sizes, 50 - math.frexp(largest)[1]))
    spare = np.arange(n_rows)
    costs = sizes.max() + 1 - np.concatenate([sizes, np.zeros(n_rows)])
    edges = [np.concatenate(e).astype(np.int32) for e in ([rows, spare], [cols, n_cols + spare])]
    graph = csr_array((costs, edges), shape=(n_rows, n_cols + n_rows))
    found: tuple[Array, Array] = csgraph.min_weight_full_bipartite_matching(graph)
    return found
