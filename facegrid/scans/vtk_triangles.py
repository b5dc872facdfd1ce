"""A quick reader for the usual .vtk file: POLYDATA with points, and with triangles as its only cells."""

import re

import numpy as np

from facegrid.arrays import Array, Points, Triangles
from facegrid.scans.building import checked_triangles
from facegrid.scans.polygons import fans
from facegrid.scans.text import as_text, parse_numbers

_SECTION = re.compile(
    rb"\n[ \t]*+(POINTS|VERTICES|LINES|POLYGONS|TRIANGLE_STRIPS|OFFSETS|CONNECTIVITY|METADATA|FIELD)\b([^\n]*+)", re.I
)
_BINARY_TYPES = {b"float": ">f4", b"double": ">f8", b"int": ">i4", b"vtktypeint32": ">i4", b"vtktypeint64": ">i8"}


def read_triangles(body: bytes, *, is_binary: bool) -> tuple[Points, Triangles | None] | None:
    """Return the (n, 3) points and the (m, 3) triangles, or None if the file has anything else or is irregular.

    Args:
        body: the file from the end of the words DATASET POLYDATA, without its attributes.
        is_binary: whether the numbers are binary or text.
    """
    headings = list(_SECTION.finditer(body))
    ends = [heading.start() for heading in headings[1:]] + [len(body)]
    sections = [(heading, end) for heading, end in zip(headings, ends, strict=False) if heading[1] != b"METADATA"]

    def numbers(section: int, count: int, kind: bytes) -> Array:
        heading, end = sections[section]
        block = body[heading.end() + 1 : end]
        if is_binary:
            return np.frombuffer(block, _BINARY_TYPES[kind], count)
        return parse_numbers(as_text(block), np.int32 if section else np.float64).reshape(count)

    try:
        match [[heading[1], *heading[2].split()] for heading, _ in sections]:
            case [[b"POINTS", count, kind], *cells]:
                points = numbers(0, 3 * int(count), kind).reshape(-1, 3)
            case _:
                return None
        match cells:
            case []:
                return points, None
            case [[b"POLYGONS", count, size]]:
                rows = numbers(1, int(size), b"int").reshape(int(count), 4)
                return (points, _mesh(rows[:, 1:], len(points))) if (rows[:, 0] == 3).all() else None
            case [[b"POLYGONS", count, size], [b"OFFSETS", offset_kind], [b"CONNECTIVITY", kind]]:  # version 5
                offsets = numbers(2, int(count), offset_kind)
                triangles = numbers(3, int(size), kind).reshape(len(offsets) - 1, 3)
                are_triangles = np.array_equal(offsets, 3 * np.arange(len(offsets)))
                return (points, _mesh(triangles, len(points))) if are_triangles else None
    except (ValueError, KeyError, OverflowError):
        return None
    return None


def _mesh(corners: Array, points: int) -> Triangles:
    """The triangles that have three different corners. Raises ScanError if a corner is not one of so many points."""
    return fans(np.pad(checked_triangles(corners, points), [(0, 0), (0, 1)], constant_values=-1).ravel())
