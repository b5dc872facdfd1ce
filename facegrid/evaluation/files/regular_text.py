"""The quick way to read a table of scores: UTF-8 text with rows of equal length, no comments and no quotation marks."""

from collections.abc import Sequence
from io import TextIOWrapper
from typing import Any

import numpy as np

from facegrid.arrays import Array
from facegrid.databases.raw_tables import WHITE_SPACE, Opener


class _Numbering(dict[str, int]):
    """Gives each new cell the next number."""

    def __missing__(self, cell: str) -> int:
        if "#" in cell or '"' in cell:
            raise ValueError(cell)
        return self.setdefault(cell, len(self))


def read_regular_text(
    open_file: Opener, separator: str, start: int, name_columns: Sequence[int]
) -> tuple[Array, dict[int, list[str]]] | None:
    """Read a table whose columns hold plain numbers, apart from those that hold names.

    Args:
        open_file: opens the file's bytes.
        separator: the character between the cells, or WHITE_SPACE.
        start: the number of lines before the first row.
        name_columns: the columns that hold text.

    Returns:
        The (rows, columns) numbers, and the different cells of each name column. In such a column, a number is an
        index into those cells. The result is None if the text is not regular.
    """
    numberings = {column: _Numbering() for column in name_columns}
    converters: dict[Any, Any] = {column: numbering.__getitem__ for column, numbering in numberings.items()}
    delimiter = None if separator == WHITE_SPACE else separator
    try:
        with TextIOWrapper(open_file(), "utf-8-sig") as text:
            numbers = np.loadtxt(
                text, comments=None, delimiter=delimiter, converters=converters, skiprows=start, ndmin=2
            )
    except ValueError:
        return None
    return numbers, {column: list(numbering) for column, numbering in numberings.items()}
