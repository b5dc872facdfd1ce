"""Text files with a point on each line, perhaps under a header, and perhaps with normals or colours after it."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE

import numpy as np

from facegrid.arrays import Array, Points
from facegrid.errors import ScanError
from facegrid.scans.buffers import check_filled, point_buffer
from facegrid.scans.building import surface_scan
from facegrid.scans.formats import MOST_COLUMNS, POINT_ROW
from facegrid.scans.limits import check_unpacked_size
from facegrid.scans.options import ScanOptions
from facegrid.scans.scan import Scan
from facegrid.scans.text import XYZ, as_text, bad_line, column_axes, read_rows, with_decimal_points

_SAMPLE_BYTES = 2**16
_LINE = re.compile(rb"[^\r\n]+")
_SEPARATED_WITHOUT_A_COMMA = re.compile(rb'\d"?[ \t;]++"?[-+]?\d')  # and so any comma may be a decimal one
_ROW_WITH_A_NUMBER = re.compile(rb"(?!\s*+(?:#|//)).*\d")
_SPACE_WITHIN_TEXT = re.compile(rb"(?<=[A-Za-z]) ++(?=\w)")
_QUOTED_DECIMAL_COMMA = re.compile(rb'"([-+]?\d++),(\d[-+\deE]*+)"')
_UNIT_AFTER_A_NAME = re.compile(r"\s*+[(\[][^)\]]{0,20}[)\]]|_[mc]?m\b")
_PARAVIEW_NAMES = {f"points{mark}{column}": axis for mark in ":_" for column, axis in enumerate("xyz")}
_LEAST_NUMBERED_ROWS = 100  # fewer points could have x = 1, 2, 3 by chance


def decode_point_list(data: bytes, options: ScanOptions) -> Scan:
    """Read the bytes of an .xyz, .xyzrgb, .asc, .pts, .txt or .csv file as a cloud."""
    return surface_scan(PointList(data).points()[0])


class PointList:
    """The rows of numbers in a file's bytes.

    Attributes:
        columns: the number of cells in the first row.
        names: those of the columns, in lower case. It is empty if no header fits the rows.
    """

    def __init__(self, data: bytes) -> None:
        if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):  # Excel's "Unicode text"
            data = data.decode("utf-16", errors="replace").encode()
        data = data.removeprefix(BOM_UTF8)
        self._start, names = _read_header(data)
        first_row = data[self._start : self._start + _SAMPLE_BYTES].splitlines()[0]
        self.columns = len(_separated_by_spaces(first_row.rstrip(b",; \t")).split())
        self.names = names if names and len(column_axes(names)) <= self.columns <= len(names) else []
        rows = data[self._start :]
        separated = _separated_by_spaces(rows)
        self._text = as_text(data if separated is rows else data[: self._start] + separated)

    def points(self) -> tuple[Points, list[int]]:
        """Return the (n, 3) points, and the indices of the three columns that hold them."""
        if not self.names and self.columns > MOST_COLUMNS:
            raise ScanError(f"its rows have {self.columns:,} numbers, and no header says which of them are x, y and z")
        axes = [self.names.index(axis) for axis in "xyz"] if self.names else [0, 1, 2]
        points = self.read(axes)
        if not self.names and self.columns > 3 and _counts_rows(points[:, 0]):
            return self.read([1, 2, 3]), [1, 2, 3]
        return points, axes

    def read(self, columns: list[int]) -> Array:
        """Return the numbers in the three columns with these indices, (n, 3)."""
        axes = np.full(max(columns) + 1, -1)
        axes[columns] = XYZ
        points = point_buffer(len(self._text) // len("0 0 0"))
        at, count, is_valid = read_rows(self._text, self._start, axes, points)
        check_filled(count)
        if not is_valid:
            raise bad_line(self._text, int(at), "a point of three numbers")
        return points[:count]


def _read_header(data: bytes) -> tuple[int, list[str]]:
    """Where the first point begins, and the columns' names if a line before it names x, y and z."""
    names: list[str] = []
    for line in _LINE.finditer(data, 0, _SAMPLE_BYTES):
        # Under names, a row may have text in its other columns.
        may_be_point = POINT_ROW.fullmatch(line[0]) or (names and _ROW_WITH_A_NUMBER.match(line[0]))
        if may_be_point and len(_separated_by_spaces(line[0]).split()) >= 3:
            return line.start(), names
        names = _column_names(line[0]) or names
    raise ScanError("no line near its start has the three numbers of a point")


def _column_names(line: bytes) -> list[str]:
    """The cells of a line in lower case and without units, if x, y and z are among them."""
    plain = _UNIT_AFTER_A_NAME.sub("", line.decode("latin-1").lower()).strip("#/ ")
    for separator in (",", ";", "\t", None):
        cells = [cell.strip('" \t') for cell in plain.split(separator)]
        names = [_PARAVIEW_NAMES.get(cell, cell) for cell in cells]
        if set("xyz") <= set(names):
            return names
    return []


def _counts_rows(column: Array) -> bool:
    """Whether a column holds the rows' numbers, and so is no coordinate."""
    return len(column) >= _LEAST_NUMBERED_ROWS and bool((np.diff(column) == 1).all())


def _separated_by_spaces(rows: bytes) -> bytes:
    """The rows with one word for each cell: with decimal points, without quotation marks, and "nan" if it is empty."""
    if b'"' in rows[:_SAMPLE_BYTES]:
        rows = _QUOTED_DECIMAL_COMMA.sub(rb"\1.\2", rows).replace(b'"', b"")
    sample = rows[:_SAMPLE_BYTES]
    if b"," not in sample and b";" not in sample:
        return rows
    if b"." not in sample and _SEPARATED_WITHOUT_A_COMMA.search(sample):
        rows = with_decimal_points(rows)
    elif _SPACE_WITHIN_TEXT.search(sample):
        rows = _SPACE_WITHIN_TEXT.sub(b"", rows)
    return _with_empty_cells_filled(rows.replace(b";", b",")).replace(b",", b" ")


def _with_empty_cells_filled(rows: bytes) -> bytes:
    """Otherwise the later cells of such a row would move into the wrong columns."""
    rows = b"nan" + rows if rows.startswith(b",") else rows
    if b",," not in rows and b"\n," not in rows:
        return rows
    check_unpacked_size(len(rows) + len("nan") * rows.count(b","))
    for _ in range(2):  # the two pairs in ",,," overlap
        rows = rows.replace(b",,", b",nan,")
    return rows.replace(b"\n,", b"\nnan,").replace(b",\n", b",nan\n").replace(b",\r", b",nan\r")
