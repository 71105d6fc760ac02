from typing import Any

import numpy as np

from .sums import Sums

_Array = np.ndarray[Any, Any]

class Cells:
    row_codes: _Array
    col_codes: _Array
    total: float
    whole_weights: bool
    @property
    def whole(self) -> bool: ...
    def __len__(self) -> int: ...
    def drop(self, row_mask: _Array | None, col_mask: _Array | None) -> None: ...
    def arrays(self) -> tuple[_Array, _Array, _Array]: ...
    def sums(self, noise_rows: _Array | None = None, noise_cols: _Array | None = None) -> Sums: ...
