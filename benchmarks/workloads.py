"""Labelings to time on."""

import gzip
from pathlib import Path

import numpy as np

SHAPES = ("uniform", "skewed", "sorted")


def labeling(n, k, shape, rng):
    if shape == "skewed":  # Zipf's law.
        chances = 1 / np.arange(1, k + 1)
        return rng.choice(k, n, p=chances / chances.sum())
    labels = rng.integers(0, k, n)
    return np.sort(labels) if shape == "sorted" else labels


def pair(n, k, shape="uniform", dtype=np.int64, seed=0):
    """Uniform labelings are independent. The others agree on 80% of items, or are both sorted."""
    rng = np.random.default_rng(seed)
    true, pred = labeling(n, k, shape, rng), labeling(n, k, shape, rng)
    if shape == "skewed":
        pred = np.where(rng.random(n) < 0.8, true, pred)
    return true.astype(dtype), pred.astype(dtype)


def describe(n, k):
    return f"n = {number(n)}, k = {number(k)}"


def number(value):
    exponent = len(str(value)) - 1
    return f"10^{exponent}" if value == 10**exponent and exponent > 3 else f"{value:,}"


def mnist_partitions(data: Path):
    """The reference labels of the clustering benchmark suite's digits, and every result."""
    folder = data / "benchmark_suite" / "digits"
    results = []
    for path in sorted((folder / "results").glob("*.gz")):
        with gzip.open(path, "rt") as file:
            results.append(np.loadtxt(file, np.int64, delimiter=",", skiprows=1, ndmin=2).T)
    return np.loadtxt(folder / "digits.labels0.gz", np.int64), np.concatenate(results)
