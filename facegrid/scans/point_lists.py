"""XYZ and ASC files: a point a line, perhaps under a header, and perhaps with normals or colours after it."""

import re
from codecs import BOM_UTF8

import numpy as np

from facegrid.arrays import Array
from facegrid.errors import ScanError
from facegrid.scans.building import surface_scan
from facegrid.scans.options import ScanOptions
from facegrid.scans.room import check_room, room_for_points
from facegrid.scans.scan import Scan
from facegrid.scans.text import XYZ, bad_line, read_rows

_NUMBER = rb"[-+]?+(?:[\d.]++(?:e[-+]?\d++)?|nan|inf)"
_FIRST_POINT = re.compile(rb"^[ \t]*+%b(?:[ \t,;]++%b)*+[ \t,;]*+\r?$" % (_NUMBER, _NUMBER), re.I | re.M)
_PARTED_WITHOUT_A_COMMA = re.compile(rb"\d[ \t;]++[-+]?\d")  # and so any comma may be a decimal one
_SAMPLE_BYTES = 2**16


def decode_point_list(data: bytes, options: ScanOptions) -> Scan:
    data = data.removeprefix(BOM_UTF8)
    lines = (line for line in _FIRST_POINT.finditer(data, 0, _SAMPLE_BYTES) if len(_fields(line[0])) >= 3)
    first = next(lines, None)
    if not first:
        raise ScanError("no line near its start has the three numbers of a point")
    axes = _named_axes(data[: first.start()], len(_fields(first[0])))
    text = np.frombuffer(_parted_by_spaces(data, data[first.start() : first.start() + _SAMPLE_BYTES]), np.uint8)
    points = room_for_points(len(text) // len("0 0 0"))
    at, count, sound = read_rows(text, first.start(), axes, points)
    check_room(count)
    if not sound:
        raise bad_line(text, int(at), "a point of three numbers")
    return surface_scan(points[:count])


def _named_axes(header: bytes, columns: int) -> Array:
    """Each column's axis or -1, up to the last that has one. Without names, x, y and z come first."""
    names = _fields(header.rstrip().rpartition(b"\n")[2].lower().strip(b"#/ ").replace(b'"', b""))
    if len(names) != columns or not {b"x", b"y", b"z"} <= set(names):
        return XYZ
    named = [names.index(axis) for axis in (b"x", b"y", b"z")]
    axes = np.full(max(named) + 1, -1)
    axes[named] = XYZ
    return axes


def _parted_by_spaces(data: bytes, sample: bytes) -> bytes:
    if b"," not in sample and b";" not in sample:
        return data
    comma = b"." if b"." not in sample and _PARTED_WITHOUT_A_COMMA.search(sample) else b" "
    return data.translate(bytes.maketrans(b",;", comma + b" "))


def _fields(line: bytes) -> list[bytes]:
    return line.replace(b",", b" ").replace(b";", b" ").split()
