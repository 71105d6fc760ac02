"""NMI as users can install it, or write it by hand."""

import igraph
import numba
import numpy as np
import pandas as pd
from sklearn.metrics import normalized_mutual_info_score

MOST_DENSE_CELLS = 10**8


@numba.njit(cache=True)
def numba_table_nmi(table, n):
    rows, cols = np.zeros(table.shape[0]), np.zeros(table.shape[1])
    cells = 0.0
    for i in range(table.shape[0]):
        for j in range(table.shape[1]):
            count = table[i, j]
            if count > 0:
                rows[i] += count
                cols[j] += count
                cells += count * np.log(count)
    margins = 0.0
    for sizes in (rows, cols):
        for size in sizes:
            if size > 0:
                margins += size * np.log(size)
    items = n * np.log(n)
    return 2 * (cells - margins + items) / (2 * items - margins) if margins < 2 * items else 1.0


@numba.njit(cache=True)
def numba_nmi(true, pred):
    last_row, last_col = 0, 0
    for i in range(len(true)):
        last_row = max(last_row, true[i])
        last_col = max(last_col, pred[i])
    table = np.zeros((last_row + 1, last_col + 1), np.int64)
    for i in range(len(true)):
        table[true[i], pred[i]] += 1
    return numba_table_nmi(table, len(true))


def xlogx(sizes):
    sizes = sizes[sizes > 0]
    return np.dot(sizes, np.log(sizes))


def nmi_of_sizes(cells, rows, cols):
    n = rows.sum()
    items, margins = n * np.log(n), xlogx(rows) + xlogx(cols)
    return 2 * (xlogx(cells) - margins + items) / (2 * items - margins)


def bincount_nmi(true, pred, weights=None):
    n_rows, n_cols = int(true.max()) + 1, int(pred.max()) + 1
    packed = true.astype(np.intp, copy=False) * n_cols + pred.astype(np.intp, copy=False)
    table = np.bincount(packed, weights, n_rows * n_cols).reshape(n_rows, n_cols)
    return nmi_of_sizes(table, table.sum(axis=1), table.sum(axis=0))


def unique_nmi(true, pred):
    true, pred = true.astype(np.intp, copy=False), pred.astype(np.intp, copy=False)
    _, cells = np.unique(true * (int(pred.max()) + 1) + pred, return_counts=True)
    return nmi_of_sizes(cells, np.bincount(true), np.bincount(pred))


def factorize(labels):
    if isinstance(labels, list):
        labels = np.array(labels, object)
    elif hasattr(labels, "to_arrow"):
        labels = pd.arrays.ArrowExtensionArray(labels.to_arrow())
    elif hasattr(labels, "null_count"):
        labels = pd.arrays.ArrowExtensionArray(labels)
    return pd.factorize(labels)[0]


def for_integers(true, pred):
    """The rivals for arrays of small integers. igraph is handed lists, which it reads quickest."""
    rivals = {
        "scikit-learn": lambda: normalized_mutual_info_score(true, pred),
        "np.unique": lambda: unique_nmi(true, pred),
    }
    largest = max(int(true.max()), int(pred.max()))
    if largest < len(true):  # igraph refuses other labels.
        lists = true.tolist(), pred.tolist()
        rivals["igraph"] = lambda: igraph.compare_communities(*lists, "nmi")
    if (largest + 1) ** 2 <= MOST_DENSE_CELLS:
        rivals["np.bincount"] = lambda: bincount_nmi(true, pred)
        rivals["numba"] = lambda: numba_nmi(true, pred)
    return rivals


def for_any_labels(true, pred, k):
    count, name = (numba_nmi, "numba") if k * k <= MOST_DENSE_CELLS else (unique_nmi, "np.unique")
    rivals = {f"factorize + {name}": lambda: count(factorize(true), factorize(pred))}
    if len(true) <= 10**5:  # It sorts the labels, which takes up to a minute for more.
        rivals["scikit-learn"] = lambda: normalized_mutual_info_score(true, pred)
    return rivals
