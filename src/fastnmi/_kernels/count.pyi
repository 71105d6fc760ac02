from typing import Any

import numpy as np

from .cells import Cells
from .sums import Sums

_Array = np.ndarray[Any, Any]

MOST_ITEMS: int

class RunningGrid:
    def __len__(self) -> int: ...
    def add(self, true: _Array, pred: _Array) -> bool: ...
    def cells(self) -> Cells: ...

def are_plain(true: object, pred: object) -> bool: ...
def count_sums(true: _Array, pred: _Array | None, n_jobs: int | None) -> Sums: ...
def count_weighted_sums(
    true: _Array, pred: _Array | None, weights: _Array, whole_weights: bool, n_jobs: int | None
) -> Sums | None: ...
def count_cells(
    true: _Array,
    pred: _Array | None,
    weights: _Array | None,
    whole_weights: bool,
    n_jobs: int | None,
) -> Cells: ...
