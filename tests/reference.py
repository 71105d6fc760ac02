"""Every label score from its definition, slowly, in 50-digit arithmetic and exact fractions.

A table here is a dict from (class, cluster) to a count or weight.
"""

from collections import Counter
from fractions import Fraction
from itertools import permutations

from mpmath import mp

mp.dps = 50
AVERAGES = {
    "arithmetic": lambda a, b: (a + b) / 2,
    "geometric": lambda a, b: mp.sqrt(a * b),
    "min": min,
    "max": max,
}


def table_of(true, pred, weights=None, *, missing="raise", noise=None, **ignored):
    """Apply the options item by item. None stands for a missing label."""
    table = Counter()
    weights = [1] * len(true) if weights is None else weights
    for item, (a, b, weight) in enumerate(zip(true, pred, weights, strict=True)):
        if not weight or a in ignored.get("ignore_true", ()) or b in ignored.get("ignore_pred", ()):
            continue
        if (a is None or b is None) and missing != "label":
            assert missing == "omit"
            continue
        if noise is not None and noise in (a, b):
            for copy in range(int(weight)):
                alone = ("noise", item, copy)
                table[alone if a == noise else a, alone if b == noise else b] += 1
        else:
            table[a, b] += Fraction(weight)
    return table


def table_from_matrix(matrix):
    return {
        (i, j): Fraction(cell) for i, row in enumerate(matrix) for j, cell in enumerate(row) if cell
    }


def real(number):
    number = Fraction(number)
    return mp.mpf(number.numerator) / number.denominator


def margin(table, axis):
    sizes = Counter()
    for cell, count in table.items():
        sizes[cell[axis]] += count
    return list(sizes.values())


def entropy(sizes):
    n = sum(sizes)
    return sum((real(Fraction(c, n)) * mp.log1p(real(Fraction(n - c, c))) for c in sizes), mp.zero)


def expected_mi(row_sizes, col_sizes):
    n = int(sum(row_sizes))
    total = mp.zero
    for a, a_times in Counter(map(int, row_sizes)).items():
        for b, b_times in Counter(map(int, col_sizes)).items():
            mean = a * b // n
            spread = 200 + 16 * int(mp.sqrt(mp.mpf(a) * b * (n - a) * (n - b) / mp.mpf(n) ** 3))
            low, high = max(1, a + b - n, mean - spread), min(a, b, mean + spread)
            with mp.workdps(80):
                chance = mp.binomial(a, low) * mp.binomial(n - a, b - low) / mp.binomial(n, b)
            for x in range(low, high + 1):
                total += a_times * b_times * chance * x / n * mp.log(mp.mpf(n) * x / (a * b))
                chance *= mp.mpf((a - x) * (b - x)) / ((x + 1) * (n - a - b + x + 1))
    return total


def pair_counts(table):
    """Ordered pairs together in neither, pred only, true only, and both."""

    def together(sizes):
        return int(sum(c * (c - 1) for c in sizes))

    both = together(table.values())
    true_only, pred_only = (together(margin(table, axis)) - both for axis in (0, 1))
    return (
        together([sum(table.values())]) - both - true_only - pred_only,
        pred_only,
        true_only,
        both,
    )


def accuracy(table):
    """By trying every assignment, so for a handful of clusters only."""
    rows, cols = ({cell[axis] for cell in table} for axis in (0, 1))
    if len(rows) > len(cols):
        return accuracy({(b, a): count for (a, b), count in table.items()})
    best = max(
        sum(table.get(cell, 0) for cell in zip(rows, chosen, strict=True))
        for chosen in permutations(cols, len(rows))
    )
    return float(Fraction(best) / sum(table.values()))


def purity(table, axis):
    peaks = Counter()
    for cell, count in table.items():
        peaks[cell[axis]] = max(peaks[cell[axis]], count)
    return Fraction(sum(peaks.values())) / sum(table.values())


def scores(table, average_method="arithmetic", beta=1, counts=True):
    """Every score but accuracy, of a table that is not empty."""
    rows, cols = margin(table, 0), margin(table, 1)
    true, pred, joint = entropy(rows), entropy(cols), entropy(list(table.values()))
    equal = len(table) == len(rows) == len(cols)
    mi = true + pred - joint
    mi = mi if mi > 1e9 * mp.eps * joint else 0
    mean = joint if average_method == "joint" else AVERAGES[average_method](true, pred)
    h, c = mi / true if true else 1, mi / pred if pred else 1
    found = {
        "nmi": 1 if equal else mi / mean if mi else 0,
        "mi": mi,
        "vi": joint - mi,
        "nvi": 0 if equal else 1 - mi / joint,
        "entropy_true": true,
        "entropy_pred": pred,
        "joint_entropy": joint,
        "true_given_pred": joint - pred,
        "pred_given_true": joint - true,
        "homogeneity": h,
        "completeness": c,
        "v_measure": h if beta == 0 else (1 + beta) * h * c / (beta * h + c) if h + c else 0,
        "purity": purity(table, 1),
        "inverse_purity": purity(table, 0),
    }
    if counts:
        tn, fp, fn, tp = pair_counts(table)
        spread = (tp + fn) * (fn + tn) + (tp + fp) * (fp + tn)
        found["rand"] = 1 if equal else Fraction(tp + tn, tp + tn + fp + fn)
        found["ari"] = 1 if equal else Fraction(2 * (tp * tn - fn * fp), spread)
        found["fmi"] = tp / mp.sqrt((tp + fp) * (tp + fn)) if tp else 0
        if average_method != "joint":
            chance = expected_mi(rows, cols)
            room = mean - chance
            found["ami"] = 1 if equal else (mi - chance) / room if room > 1e-40 else 0
    return {name: float(value) for name, value in found.items()}


def conditional_mi(table):
    """`table` maps ((class, stratum), (cluster, stratum)) to a count."""
    strata = Counter()
    for ((_, stratum), _), count in table.items():
        strata[stratum] += count
    joint, given = entropy(list(table.values())), entropy(list(strata.values()))
    return float(entropy(margin(table, 0)) + entropy(margin(table, 1)) - joint - given)
