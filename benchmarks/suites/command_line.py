"""The whole command, from start to exit, against a pandas and scikit-learn script"""

import gzip
import json
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from ..harness import FASTEST, Case
from ..workloads import describe, pair

# The rival lets pandas infer types, which is quickest, though it makes 1.1 and 1.10 one label.
SCRIPT = """
import sys
import pandas as pd
from sklearn.metrics import normalized_mutual_info_score
path = sys.argv[1]
table = pd.read_parquet(path) if path.endswith(".parquet") else pd.read_csv(path{reading})
for name in table.columns[1:]:
    print(normalized_mutual_info_score({true}, {pred}))
"""
PLAIN = "pandas + scikit-learn"
RIVALS = {
    PLAIN: SCRIPT.format(reading="", true="table.true", pred="table[name]"),
    "with PyArrow engine and factorize": SCRIPT.format(
        reading=', engine="pyarrow"',
        true="table.true.factorize()[0]",
        pred="table[name].factorize()[0]",
    ),
}


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], check=True, capture_output=True).stdout


def write(path, n, k, text, n_predictions):
    true, pred = pair(n, k, "skewed")
    names = pa.array([f"cell type {i}" for i in range(k)])
    columns = {"true": names.take(true) if text else true}
    columns |= {f"pred{i}": np.roll(pred, i) for i in range(n_predictions)}
    if path.suffix == ".parquet":
        parquet.write_table(pa.table(columns), path)
    else:
        opener = partial(gzip.open, compresslevel=1) if path.suffix == ".gz" else open
        with opener(path, "wb") as file:
            csv.write_csv(pa.table(columns), file, csv.WriteOptions(quoting_style="none"))
    return str(path)


def file_case(folder, suffix, n, k, text=False, n_predictions=1):
    # Written on the first call, whose time does not count, so that skipped rows cost nothing.
    path = cache(partial(write, folder / f"labels.{suffix}", n, k, text, n_predictions))

    def ours():
        options = ["--truth", "true", "--scores", "nmi", "--format", "json"]
        scores = json.loads(python("-m", "fastnmi", path(), *options))
        return [row["nmi"] for row in scores.values()]

    def rival(script):
        return [float(line) for line in python("-c", script, path()).split()]

    work = f"{suffix}, {'names' if text else 'integers'}, {describe(n, k)}"
    return Case(
        work + (f", {n_predictions} predictions" if n_predictions > 1 else ""),
        ours,
        {name: partial(rival, script) for name, script in RIVALS.items()},
        targets={FASTEST: 2} | ({PLAIN: 5} if (suffix, n) == ("csv", 10**7) else {}),
    )


def cases(data):
    with tempfile.TemporaryDirectory() as name:
        case = partial(file_case, Path(name))
        yield case("csv", 10**7, 100)
        yield case("csv", 10**7, 100, text=True)
        yield case("csv", 10**7, 10**5)
        yield case("csv", 10**6, 30, n_predictions=20)
        yield case("csv", 1000, 10)
        yield case("csv.gz", 10**7, 100)
        yield case("parquet", 10**7, 100)
        yield case("parquet", 10**7, 100, text=True)
