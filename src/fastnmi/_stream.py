"""The changing contents of a table. Not thread-safe; its owner holds a lock."""

import numpy as np

from ._counts import Counts, count, merge
from ._labels.column import Array, Column

# Counting a batch and merging it costs microseconds plus a pass over the table's cells, so both
# wait until enough has arrived to pay for that. What waits stays in proportion to the cells.
_LEAST_WAITING_ITEMS = 1 << 18
_WAITING_ITEMS_PER_CELL = 8
_ITEMS_PER_BATCH = 32  # What an array's own overhead weighs.
_LEAST_WAITING_CELLS = 1 << 14
_CELLS_PER_TABLE = 64


class Stream:
    """Tables and batches of integer labels, merged when they pile up or are read."""

    def __init__(self, counts: Counts) -> None:
        self._restart(counts)

    def _restart(self, counts: Counts) -> None:
        n_cells = len(counts.cells)
        self._tables, self._batches = [counts], list[tuple[Array, Array]]()
        self.total = counts.cells.total  # Of the tables alone.
        self._cell_room = max(n_cells, _LEAST_WAITING_CELLS)
        self._item_limit = max(n_cells * _WAITING_ITEMS_PER_CELL, _LEAST_WAITING_ITEMS)
        self._item_room = self._item_limit
        self._dtypes: tuple[np.dtype, np.dtype] | None = None

    def offer_batch(self, true: Array, pred: Array) -> bool:
        """Keep a copy of two integer arrays, unless they are long enough to count at once."""
        if 2 * len(true) > self._item_limit:
            return False
        dtypes = true.dtype, pred.dtype
        if self._item_room < 0 or (dtypes != self._dtypes and self._batches):
            self.merged()
        self._dtypes = dtypes
        self._item_room -= len(true) + _ITEMS_PER_BATCH
        self._batches.append((true.copy(), pred.copy()))
        return True

    def add_table(self, counts: Counts) -> None:
        if self._cell_room < len(counts.cells) or self.total + counts.cells.total > 1e300:
            self._restart(merge([*self._parts(), counts]))  # Raises now if the total overflows.
        else:
            self._cell_room -= len(counts.cells) + _CELLS_PER_TABLE
            self.total += counts.cells.total
            self._tables.append(counts)

    def merged(self) -> Counts:
        if self._batches or len(self._tables) > 1:
            self._restart(merge(self._parts()))
        return self._tables[0]

    def _parts(self) -> list[Counts]:
        if not self._batches:
            return self._tables
        true, pred = map(np.concatenate, zip(*self._batches, strict=True))
        batch = Counts(count(true, pred, None, 1), Column(true), Column(pred), len(true) > 0)
        return [*self._tables, batch.detached()]
