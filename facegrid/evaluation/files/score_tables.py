"""A score file in text or a workbook, read column by column without holding its text in memory."""

import gzip
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from operator import itemgetter
from pathlib import Path
from typing import IO, NamedTuple, Self, cast

import numpy as np

from facegrid.arrays import Array
from facegrid.databases.names import clean_name
from facegrid.databases.raw_tables import (
    MAX_CELL_CHARACTERS,
    WHITE_SPACE,
    Opener,
    RawTable,
    Row,
    clean_cell,
    read_raw_tables,
)
from facegrid.databases.tables import column_name
from facegrid.errors import InputError
from facegrid.evaluation.files.numbers import has_decimal_commas, is_failure, is_fraction, is_number, to_number
from facegrid.evaluation.files.regular_text import read_regular_text
from facegrid.evaluation.files.table_tops import SAMPLE_COLUMNS, TableTop, data_cells, examine_top
from facegrid.unpacking import check_growth

_SEPARATORS = ("\t", ";", "|", ",", WHITE_SPACE)  # of two that fit equally well, the earlier is taken
_ALWAYS_UNPACKED_BYTES = 64 * 2**20
_BATCH_CELLS = 2000


class NameColumn(NamedTuple):
    """A column of text.

    Attributes:
        values: its different values, cleaned by `clean_name` and sorted.
        codes: (rows,), the index of each row's value.
    """

    values: Array
    codes: Array


@dataclass(frozen=True)
class ScoreTable:
    """An opened score file. Columns are counted from 0 here, and from 1 in messages.

    Attributes:
        path: the file.
        raw: its rows.
        top: what its first rows show.
    """

    path: Path
    raw: RawTable
    top: TableTop

    @classmethod
    def open(cls, path: Path, separators: Sequence[str] = _SEPARATORS) -> Self:
        """Open text, gzipped text or a workbook, and choose the separator or the sheet.

        Raises:
            InputError: if the file holds no numbers, is damaged, is over a limit, or has several sheets of numbers.
        """
        readings = [cls(path, raw, examine_top(raw)) for raw in read_raw_tables(_opener(path), str(path), separators)]
        first_text = "".join("".join(row) for table in readings[-1:] for row in table.raw.top[:10])
        if "\0" in first_text.rstrip("\0") and not readings[-1].raw.sheet:
            raise InputError(
                f"{path} is not text, because it holds NUL bytes, nor a workbook, NumPy file or BEE matrix."
            )
        readings = [table for table in readings if table.top.sample]
        if not readings:
            raise InputError(f"{path} holds no scores.")
        best = max(readings, key=lambda table: table.top.fit)
        sheets = [table.raw.sheet for table in readings if table.raw.sheet and table.top.fit[0] == best.top.fit[0]]
        if len(sheets) > 1:
            raise InputError(f"{path}: several sheets hold scores ({', '.join(sheets)}). Keep one, or save it as CSV.")
        return best

    @property
    def columns(self) -> list[int]:
        """The columns that are not empty."""
        return [k for k in range(self.top.width) if k >= SAMPLE_COLUMNS or self.name(k) or any(self.sample(k))]

    def name(self, column: int) -> str:
        """Return a column's name in the header, or "" if it has none."""
        return self.top.header[column] if self.top.header else ""

    def describe(self, *columns: int) -> str:
        """Return the words for columns in a message, such as "column 3 ('score')"."""
        names = [f" ({self.name(column)[:40]!r})" if self.name(column) else "" for column in columns]
        return " and ".join(f"column {column + 1}{name}" for column, name in zip(columns, names, strict=True))

    def find(self, wanted: str) -> int:
        """Return the column with this name or number, or raise InputError with the choices."""
        named = [column for column in self.columns if column_name(self.name(column)) == column_name(wanted)]
        if len(named) == 1:
            return named[0]
        if wanted.strip().isdecimal() and 1 <= int(wanted) <= self.top.width:
            return int(wanted) - 1
        raise InputError(f"{self.path} has no single column {wanted!r}. {self.choices()}")

    def choices(self) -> str:
        """Return a sentence that lists the columns, each with its name or its first value."""
        shown = [f"{k + 1} {(self.name(k) or self.sample(k)[0])[:40]!r}" for k in self.columns[:12]]
        return f"Its columns are {', '.join(shown)}{', and more' if len(self.columns) > 12 else ''}."

    def sample(self, column: int) -> list[str]:
        """Return a column's first cells."""
        return [row[column] if column < len(row) else "" for row in self.top.sample]

    def holds_numbers(self, column: int) -> bool:
        """Return whether at least half of a column's first cells are numbers, failures aside."""
        cells = [cell for cell in self.sample(column) if not is_failure(cell)]
        return 2 * sum(map(is_number, cells)) >= len(cells)

    def holds_fractions(self, column: int) -> bool:
        """Return whether a column's first cells are numbers, not all of them whole."""
        return self.holds_numbers(column) and any(map(is_fraction, self.sample(column)))

    def decimal_comma(self, columns: Sequence[int], stated: bool | None) -> bool:
        """Return whether these columns have decimal commas, or raise InputError if neither they nor the user tell."""
        cells = [cell for column in columns[:SAMPLE_COLUMNS] for cell in self.sample(column)]
        found = has_decimal_commas(cells) if stated is None else stated
        if found is None:
            example = next(cell for cell in cells if "," in cell)
            raise InputError(
                f"{self.path}: the comma in {example!r} may be a decimal comma, or may separate thousands. "
                "Give --decimal-comma or --decimal-point."
            )
        return found

    def notes(self, *, decimal_comma: bool) -> list[str]:
        """Return sentences for the user on the title and on the decimal mark."""
        notes = ["Commas in the scores are read as decimal commas."] if decimal_comma else []
        if self.top.title_rows:
            notes.append(f"{self.top.title_rows} row(s) at the top are read as a title, and are left out.")
        return notes

    def read(
        self, score_columns: Sequence[int], name_columns: Sequence[int] = (), *, decimal_comma: bool
    ) -> tuple[Array, dict[int, NameColumn]]:
        """Read all rows.

        Returns:
            The scores, (rows, len(score_columns)) with NaN for a failure, and each of the `name_columns`.

        Raises:
            InputError: with the line, if a score is not a number or a row has too few or too many cells.
        """
        if not decimal_comma and (regular := self._read_regular(score_columns, name_columns)):
            return regular
        scores = []
        numbering: dict[int, dict[str, int]] = {column: defaultdict(count().__next__) for column in name_columns}
        codes: dict[int, list[Array]] = {column: [] for column in name_columns}
        for first_line, rows in self._batches():
            batch = None if decimal_comma else self._plain_scores(rows, score_columns)
            if batch is None:
                rows, batch = self._checked_scores(rows, first_line, score_columns, decimal_comma)
            scores.append(batch.reshape(-1, len(score_columns)))
            for column, numbers in numbering.items():
                cells = map(itemgetter(column), rows)
                codes[column].append(np.fromiter(map(numbers.__getitem__, cells), np.int32, len(rows)))
        if not sum(map(len, scores)):
            raise InputError(f"{self.path} holds no scores.")
        names = {k: self._name_column(list(numbering[k]), np.concatenate(codes[k])) for k in numbering}
        return np.concatenate(scores), names

    def _read_regular(
        self, score_columns: Sequence[int], name_columns: Sequence[int]
    ) -> tuple[Array, dict[int, NameColumn]] | None:
        """The result of `read` for regular text of which every column is wanted, or else None."""
        if self.raw.sheet or sorted([*score_columns, *set(name_columns)]) != list(range(self.top.width)):
            return None
        found = read_regular_text(_opener(self.path), self.raw.separator, self.top.start, name_columns)
        if not found or found[0].shape[1] != self.top.width:
            return None
        numbers, cells = found
        names = {k: self._name_column(cells[k], numbers[:, k].astype(np.int32)) for k in cells}
        return numbers.take(score_columns, axis=1), names

    def _batches(self) -> Iterator[tuple[int, list[Row]]]:
        rows = islice(self.raw.rows(), self.top.start, None)
        first_line = self.top.start + 1
        while batch := list(islice(rows, _BATCH_CELLS // self.top.width + 1)):
            yield first_line, batch
            first_line += len(batch)

    def _plain_scores(self, rows: list[Row], columns: Sequence[int]) -> Array | None:
        """The quick way, for rows that are all regular. It gives None for any others."""
        if set(map(len, rows)) != {self.top.width} or "#" in "".join(map(itemgetter(0), rows)):
            return None
        try:
            return np.array(list(map(itemgetter(*columns), rows)), float)
        except ValueError:
            return None

    def _checked_scores(
        self, rows: list[Row], first_line: int, columns: Sequence[int], decimal_comma: bool
    ) -> tuple[list[Row], Array]:
        """The rows that hold data, and their scores."""
        width, separator = self.top.width, self.raw.separator
        kept, scores = [], []
        for line, row in enumerate(rows, first_line):
            cells = data_cells(row, separator) if row else row
            if not cells or cells == self.top.header:
                continue
            # A workbook stores no empty cells at the end of a row. In CSV they are there, or the row is cut short.
            stored = {"": width, WHITE_SPACE: len(cells)}.get(separator, len(row))
            if len(cells) > width or stored <= max(columns):
                raise InputError(f"{self.path}, line {line}: it has {len(cells)} column(s), and the table has {width}.")
            cells += [""] * (width - len(cells))
            kept.append(cells)
            try:
                scores += [to_number(cells[column], decimal_comma=decimal_comma) for column in columns]
            except ValueError as error:
                raise InputError(f"{self.path}, line {line}: {_not_a_number(str(error), decimal_comma)}") from None
        return kept, np.array(scores, float)

    def _name_column(self, cells: list[str], codes: Array) -> NameColumn:
        if max(map(len, cells)) > MAX_CELL_CHARACTERS:
            raise InputError(f"{self.path}: a cell is over the limit of {MAX_CELL_CHARACTERS} characters.")
        values, cleaned = np.unique([clean_name(clean_cell(cell)) for cell in cells], return_inverse=True)
        return NameColumn(values, cleaned.astype(np.int32)[codes])


def _not_a_number(cell: str, decimal_comma: bool) -> str:
    if is_number(cell):
        return f"{cell!r} does not have the decimal {'comma' if decimal_comma else 'point'} of the other scores."
    return f"{cell[:40]!r} is no number. Write nan for a failed score, and put # before a title."


def _opener(path: Path) -> Opener:
    """Gzipped text is unpacked once beforehand, which is far quicker than reading it, to check its size."""
    with path.open("rb") as file:
        if file.read(2) != b"\x1f\x8b":
            return lambda: path.open("rb")
    try:
        with gzip.open(path) as stream:
            while stream.read(2**22):
                check_growth(str(path), path.stat().st_size, stream.tell(), _ALWAYS_UNPACKED_BYTES)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise InputError(f"{path} is a gzip file that is damaged or cut short.") from None
    return lambda: cast(IO[bytes], gzip.open(path))
