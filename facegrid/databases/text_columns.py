"""Columns of text that use one byte for each character where that is enough. NumPy's own text uses four."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from facegrid.arrays import Array

_PAGE = 1024


class TextColumns(Mapping[str, Array]):
    """A mapping from a column's name to an array of text, (rows,), which is kept in a compact form.

    Looking up a column unpacks all of it. Do that outside loops, or use `cells`.

    Args:
        columns: for each name, either the texts or their packed form.

    Attributes:
        packed: each column's code points, (rows, characters), as big-endian unsigned integers.
    """

    def __init__(self, columns: Mapping[str, Any]) -> None:
        given = columns.packed if isinstance(columns, TextColumns) else columns
        self.packed: dict[str, Array] = {name: _packed(np.asarray(cells)) for name, cells in given.items()}

    def __getitem__(self, name: str) -> Array:
        return _text(self.packed[name])

    def __contains__(self, name: object) -> bool:
        return name in self.packed

    def __iter__(self) -> Iterator[str]:
        return iter(self.packed)

    def __len__(self) -> int:
        return len(self.packed)

    def select(self, rows: Array) -> "TextColumns":
        """Return some of the rows, which are given by a boolean mask or by their indices."""
        return TextColumns({name: points[rows] for name, points in self.packed.items()})

    def cells(self, rows: Array, *names: str) -> Iterator[tuple[str, ...]]:
        """Yield the named columns' cells for each of the given row indices, unpacking only a few rows at a time."""
        for start in range(0, len(rows), _PAGE):
            page = rows[start : start + _PAGE]
            columns = [_text(self.packed[name][page]).tolist() for name in names]
            yield from zip(*columns, strict=True)

    def pages(self, name: str) -> Iterator[Array]:
        """Yield a column's texts in order, as arrays of a few rows each."""
        points = self.packed[name]
        for start in range(0, len(points), _PAGE):
            yield _text(points[start : start + _PAGE])

    def distinct(self, name: str) -> Array:
        """Return a column's different texts, in sorted order."""
        _, rows = np.unique(self.sortable(name), return_index=True)
        return _text(self.packed[name][rows])

    def sortable(self, name: str) -> Array:
        """Return a column as byte strings, (rows,), which sort in the same order as its texts."""
        points = self.packed[name]
        return points.view(f"S{points.shape[1] * points.itemsize}")[:, 0]

    def order(self, *names: str) -> Array:
        """Return the row indices, (rows,), sorted by the first named column and then by the others."""
        return np.asarray(np.lexsort([self.sortable(name) for name in reversed(names)]))


def _packed(cells: Array) -> Array:
    if cells.ndim == 2 and cells.dtype.kind == "u":
        return cells
    text = np.ascontiguousarray(cells, str)
    points = text.view(np.uint32).reshape(len(text), text.itemsize // 4)
    return points.astype(np.min_scalar_type(points.max(initial=0)).newbyteorder(">"))


def _text(points: Array) -> Array:
    return points.astype(np.uint32).view(f"U{points.shape[1]}")[:, 0]
