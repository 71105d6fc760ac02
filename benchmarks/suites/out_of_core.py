"""Dask

Two worker processes of one thread each. Times include generating the labels.
"""

import resource
import sys

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

from fastnmi import nmi

from ..harness import Case
from ..rivals import nmi_of_sizes

K = 100


def generated(n):
    """The prediction is the truth, shifted by 0 to 3."""
    rng = da.random.default_rng(0)
    true = rng.integers(0, K - 3, n, np.uint8, chunks=10**7)
    return true, true + rng.integers(0, 4, n, np.uint8, chunks=10**7)


def histogram_nmi(true, pred):
    table = da.histogram2d(true, pred, bins=(K, K), range=((0, K), (0, K)))[0].compute()
    return nmi_of_sizes(table, table.sum(axis=1), table.sum(axis=0))


def peak_mebibytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 2**20


def cases(data):
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client:
        true, pred = generated(4 * 10**9)
        nmi(true, pred)
        peak = max(client.run(peak_mebibytes).values())
        yield Case(
            f"nmi, n = 4 x 10^9, k = {K}",
            lambda: nmi(true, pred),
            {"dask.array.histogram2d": lambda: histogram_nmi(true, pred)},
            note=f"at most {peak:.0f} MiB a worker",
        )
