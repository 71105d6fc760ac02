"""Awkward inputs

scikit-learn and igraph are far behind on all of these, and are not timed here.
"""

import itertools

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

import fastnmi
from fastnmi import Labels, nmi

from ..harness import Case
from ..rivals import MOST_DENSE_CELLS, factorize, numba_nmi, unique_nmi, xlogx
from ..workloads import number, pair


def giant(labels):
    return np.where(np.random.default_rng(len(labels)).random(len(labels)) < 0.97, 0, labels)


def singletons(n):
    rng = np.random.default_rng(0)
    return rng.permutation(n), rng.permutation(n)


def near_the_switch(share):
    """The dense table gives way to sorting at 16 cells an item, or at 2^24 cells."""
    return lambda n: pair(n, int(share * min(16 * n, 2**24) ** 0.5))


def each(change, k=20):
    return lambda n: tuple(map(change, pair(n, k)))


def small_integers(true, pred):
    rivals = {"np.unique": lambda: unique_nmi(true, pred)}
    if (int(true.max()) + 1) * (int(pred.max()) + 1) <= MOST_DENSE_CELLS:
        rivals["numba"] = lambda: numba_nmi(true, pred)
    return rivals


def converted(name, convert):
    return lambda true, pred: {f"{name} + numba": lambda: numba_nmi(convert(true), convert(pred))}


def shuffled_mappings(n):
    true, pred = pair(n, 20)
    order = np.random.default_rng(0).permutation(n)
    return dict(enumerate(true.tolist())), dict(zip(order.tolist(), pred.tolist(), strict=True))


def by_key(true, pred):
    def aligned():
        matched = map(pred.__getitem__, true)
        return numba_nmi(*(np.fromiter(side, int, len(true)) for side in (true.values(), matched)))

    return {"fromiter + numba": aligned}


CORNERS = {
    "one giant cluster": (each(giant), small_integers),
    "all singletons": (singletons, small_integers),
    "k just below the switch": (near_the_switch(0.95), small_integers),
    "k just above the switch": (near_the_switch(1.05), small_integers),
    "k = 3 against n / 10": (lambda n: (pair(n, 3)[0], pair(n, n // 10)[1]), small_integers),
    "strided": (lambda n: tuple(np.stack(pair(n, 20), axis=1).T), small_integers),
    "uint8 against int64": (lambda n: (pair(n, 20, dtype="u1")[0], pair(n, 20)[1]), small_integers),
    "bool": (each(lambda x: x.astype(bool), 2), converted("view", lambda x: x.view(np.uint8))),
    "negative ids": (each(lambda x: x - 7), converted("shift", lambda x: x - x.min())),
    "ids that share low bits": (each(lambda x: x << 40), converted("factorize", factorize)),
    "float64": (each(lambda x: x.astype(float)), converted("astype", lambda x: x.astype("i4"))),
    "pandas int64": (each(pd.Series), converted("to_numpy", pd.Series.to_numpy)),
    "pandas Int64": (
        each(lambda x: pd.Series(x, dtype="Int64")),
        converted("to_numpy", lambda x: x.to_numpy("int64")),
    ),
    "pandas category": (
        each(lambda x: pd.Series(x, dtype="category")),
        converted("codes", lambda x: x.array.codes),
    ),
    "polars Int64": (each(pl.Series), converted("to_numpy", pl.Series.to_numpy)),
    "polars Categorical": (
        each(lambda x: pl.Series(x).cast(pl.String).cast(pl.Categorical)),
        converted("to_physical", lambda x: x.to_physical().to_numpy()),
    ),
    "Arrow dictionary": (
        each(lambda x: pa.array(x).cast("string").dictionary_encode()),
        converted("indices", lambda x: x.indices.to_numpy()),
    ),
    "Arrow decimal": (
        each(lambda x: pa.array(x).cast(pa.decimal128(20))),
        converted("factorize", factorize),
    ),
    "mappings": (each(lambda x: dict(enumerate(x.tolist()))), by_key),
    "mappings in another order": (shuffled_mappings, by_key),
}


def corner_case(name, n):
    make, rivals_for = CORNERS[name]
    true, pred = make(n)
    return Case(f"nmi, {name}, n = {number(n)}", lambda: nmi(true, pred), rivals_for(true, pred))


def other_functions(n):
    (x, y), (z, _) = pair(n, 20), pair(n, 5, seed=1)
    encoded = Labels(x), Labels(y)
    narrow = x.astype(np.uint8), y.astype(np.uint8)

    def conditional():
        table = np.bincount((x * 20 + y) * 5 + z, minlength=2000).reshape(20, 20, 5)
        sums = [xlogx(table.sum(axis)) for axis in ((), (0, 1), 0, 1)]
        return (sums[0] + sums[1] - sums[2] - sums[3]) / n

    for name, ours, rivals in [
        ("nmi, Labels", lambda: nmi(*encoded), {"numba on uint8": lambda: numba_nmi(*narrow)}),
        (
            "nmi, with keywords",
            lambda: nmi(labels_true=x, labels_pred=y, average_method="arithmetic"),
            {"numba": lambda: numba_nmi(x, y)},
        ),
        (
            "label_entropy",
            lambda: fastnmi.label_entropy(x),
            {"np.bincount": lambda: np.log(n) - xlogx(np.bincount(x)) / n},
        ),
        (
            "conditional_mutual_info",
            lambda: fastnmi.conditional_mutual_info(x, y, z),
            {"np.bincount": conditional},
        ),
    ]:
        yield Case(f"{name}, n = {number(n)}", ours, rivals)


def cases(data):
    sizes = 100, 10**4, 10**7
    for name, n in itertools.product(CORNERS, sizes):
        yield corner_case(name, n)
    for n in sizes:
        yield from other_functions(n)
