"""Other scores, tables and options"""

import itertools
from functools import partial

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import cluster

import fastnmi
from fastnmi import ContingencyTable, compare, nmi

from ..harness import FASTEST, Case
from ..rivals import bincount_nmi, nmi_of_sizes, unique_nmi
from ..workloads import describe, pair

AMI_TARGETS = {
    (100, 10): 100,
    (10**4, 2): 100,
    (10**4, 100): 100,
    (10**6, 10): 100,
    (10**5, 100): 1000,
    (10**5, 1000): 1000,
    (60_502, 11_316): 20_000,
}
OTHER_SCORES = [
    "mutual_info_score",
    "homogeneity_completeness_v_measure",
    "rand_score",
    "adjusted_rand_score",
    "fowlkes_mallows_score",
    "pair_confusion_matrix",
    "contingency_matrix",
]


def against_scikit_learn(name, n, k, target, tolerance=1e-9):
    labelings = pair(n, k)
    return Case(
        f"{name}, {describe(n, k)}",
        partial(getattr(fastnmi, name), *labelings),
        {"scikit-learn": partial(getattr(cluster, name), *labelings)},
        {FASTEST: target},
        tolerance=tolerance,
    )


def accuracy_case(n, k):
    true, pred = pair(n, k, "skewed")

    def by_hand():
        table = cluster.contingency_matrix(true, pred)
        return table[linear_sum_assignment(table, maximize=True)].sum() / n

    ours = partial(fastnmi.clustering_accuracy, true, pred)
    rivals = {"scikit-learn + SciPy": by_hand}
    return Case(f"clustering_accuracy, {describe(n, k)}", ours, rivals, {FASTEST: 50})


def compare_case(n, k):
    true, pred = pair(n, k)
    names = [name for name in compare([0], [0]) if name != "ami"]
    return Case(
        f"compare without ami, {describe(n, k)}",
        lambda: compare(true, pred, names)["nmi"],
        {"fastnmi.nmi alone": lambda: nmi(true, pred)},
        {FASTEST: 1 / 1.3},
    )


def update_case(size, k, n=2_048_000):
    true, pred = pair(n, k)
    batches = [(true[i : i + size], pred[i : i + size]) for i in range(0, n, size)]

    def ours():
        table = ContingencyTable()
        for batch in batches:
            table.update(*batch)
        return table.score("nmi")

    def by_hand():
        table = np.zeros((k, k), np.int64)
        for batch in batches:
            np.add.at(table, batch, 1)
        return nmi_of_sizes(table, table.sum(axis=1), table.sum(axis=0))

    work = f"update in batches of {size:,}, then score, {describe(n, k)}"
    return Case(work, ours, {"np.add.at": by_hand})


def option_cases(n, k):
    true, pred = pair(n, k)
    rng = np.random.default_rng(1)
    weights = rng.random(n)
    repeats, skewed = np.ceil(9 * weights), pair(n, k, "skewed")
    noisy = np.where(rng.random(n) < 0.1, -1, pred)
    gappy = np.where(noisy < 0, np.nan, pred)

    def ignore():
        kept = true != 0
        return bincount_nmi(true[kept], pred[kept])

    def omit():
        kept = ~np.isnan(gappy)
        return bincount_nmi(true[kept], gappy[kept].astype(np.intp))

    def split_by_relabeling():
        labels, is_noise = noisy.copy(), noisy == -1
        labels[is_noise] = k + np.arange(np.count_nonzero(is_noise))
        return unique_nmi(true, labels)

    def split_in_the_table():
        table = np.bincount(true * (k + 1) + noisy + 1, minlength=k * (k + 1)).reshape(k, k + 1)
        return nmi_of_sizes(table[:, 1:], table.sum(axis=1), table[:, 1:].sum(axis=0))

    for option, ours, rivals in [
        (
            "sample_weight",
            lambda: nmi(true, pred, sample_weight=weights),
            {"NumPy": lambda: bincount_nmi(true, pred, weights)},
        ),
        (
            "sample_weight, whole",
            lambda: nmi(true, pred, sample_weight=repeats),
            {"NumPy": lambda: bincount_nmi(true, pred, repeats)},
        ),
        (
            "sample_weight, skewed",
            lambda: nmi(*skewed, sample_weight=weights),
            {"NumPy": lambda: bincount_nmi(*skewed, weights)},
        ),
        ("ignore_true", lambda: nmi(true, pred, ignore_true=[0]), {"NumPy": ignore}),
        ("missing", lambda: nmi(true, gappy, missing="omit"), {"NumPy": omit}),
        (
            "noise",
            lambda: nmi(true, noisy, noise=-1),
            {"NumPy, relabeling": split_by_relabeling, "NumPy, in the table": split_in_the_table},
        ),
    ]:
        yield Case(f"{option}, {describe(n, k)}", ours, rivals)


def cases(data):
    for (n, k), target in AMI_TARGETS.items():
        # scikit-learn's expected MI loses digits.
        yield against_scikit_learn("adjusted_mutual_info_score", n, k, target, tolerance=1e-7)
    for name, (n, k) in itertools.product(OTHER_SCORES, [(100, 10), (10**4, 30), (10**6, 100)]):
        yield against_scikit_learn(name, n, k, 50)
    for n, k in (10**6, 100), (60_502, 11_316):
        yield accuracy_case(n, k)
    for n, k in (10**5, 10), (10**5, 1000), (10**7, 100):
        yield compare_case(n, k)
    for size, k in itertools.product((256, 10**5), (10, 1000)):
        yield update_case(size, k)
    for n, k in (100, 10), (10**4, 30), (10**6, 30), (10**6, 1000):
        yield from option_cases(n, k)
