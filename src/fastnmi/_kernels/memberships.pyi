from collections.abc import Callable, Iterable
from typing import Any, NoReturn

import numpy as np

_Array = np.ndarray[Any, Any]

def plain_communities(
    cover: Iterable[Any], convert: Callable[[Any, int, str], Any], name: str
) -> list[Any]: ...
def flatten(communities: list[Any]) -> tuple[_Array, _Array | list[Any]]: ...
def group_by_column(rows: _Array, columns: _Array, n_columns: int) -> tuple[_Array, _Array]: ...
def label_members(
    clusters: list[Any], refuse_overlap: Callable[[Any, int, int], NoReturn]
) -> tuple[dict[Any, int], list[Any]]: ...
