"""Cuts a matrix of pairs into tiles, and reports progress through them."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from .._extras import require

SECONDS_PER_THREAD = 2e-4
_SECONDS_PER_TILE = 1e-2  # Long beside taking the GIL, short beside the whole batch.
_TILES_PER_THREAD = 16


class Tile(NamedTuple):
    top: int
    bottom: int
    left: int
    right: int


def tiles(
    n_rows: int, n_cols: int, upper_only: bool, seconds_per_pair: float, n_threads: int
) -> Iterator[Tile]:
    """Tiles are square where they can be, so that their labelings stay in the cache."""
    size = _SECONDS_PER_TILE / seconds_per_pair
    if n_threads > 1:
        share = n_rows * n_cols / (n_threads * _TILES_PER_THREAD)
        size = min(size, max(share, SECONDS_PER_THREAD / seconds_per_pair))
    height = min(n_rows, 2 * math.ceil(math.sqrt(size) / 2))
    width = height if upper_only else 2 * math.ceil(size / height / 2)  # Columns go two by two.
    for top in range(0, n_rows, height):
        for left in range(top if upper_only else 0, n_cols, width):
            yield Tile(top, min(top + height, n_rows), left, min(left + width, n_cols))


def n_pairs(tile: Tile, upper_only: bool) -> int:
    height = tile.bottom - tile.top
    if upper_only and tile.left == tile.top:
        return height * (height + 1) // 2
    return height * (tile.right - tile.left)


@contextmanager
def progress_bar(shown: bool, total: int) -> Iterator[Callable[[int], None]]:
    """Yields a function that any thread may call with the number of pairs it has finished."""
    if not shown:
        yield lambda _: None
        return
    lock = threading.Lock()
    with require("tqdm.auto", "progress", "progress=True").tqdm(total=total, unit="pair") as bar:

        def advance(n_done: int) -> None:
            with lock:
                bar.update(n_done)

        yield advance
