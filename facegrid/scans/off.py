"""OFF files: the counts, a line a vertex, then a line a face. Normals and colours end a line, and are passed over."""

import re

from numpy import uint64 as u64

from facegrid.arrays import Array
from facegrid.errors import ScanError
from facegrid.kernels import kernel, step
from facegrid.scans.building import surface_scan
from facegrid.scans.limits import check_counts
from facegrid.scans.options import ScanOptions
from facegrid.scans.polygons import fans
from facegrid.scans.room import check_room, room_for_indices, room_for_points
from facegrid.scans.scan import Scan
from facegrid.scans.text import (
    XYZ,
    as_text,
    bad_line,
    ends_word,
    is_index,
    line_end,
    next_word,
    read_number,
    read_rows,
    skip_blanks,
)
from facegrid.scans.welding import weld_if_loose

_GAP = rb"(?:\s|#[^\r\n]*+)*+"
_HEADER = re.compile(rb"%b(?:ST)?C?N?OFF%b(\d{1,18})[ \t]+(\d{1,18})[^\r\n]*" % (_GAP, _GAP))
_LONGEST_HEADER = 2**16


def decode_off(data: bytes, options: ScanOptions) -> Scan:
    text = as_text(data)
    header = _HEADER.match(text.data, 0, _LONGEST_HEADER)
    if not header:
        raise ScanError("it does not begin with 'OFF' and the numbers of vertices and faces")
    vertices, faces = int(header[1]), int(header[2])
    check_counts(vertices, faces)
    points, indices = room_for_points(vertices)[:vertices], room_for_indices(len(text))
    at, count, sound = read_rows(text, header.end(), XYZ, points)
    if not sound:
        raise bad_line(text, int(at), "a vertex of three numbers")
    if count < vertices:
        raise ScanError(f"it is cut short: {count:,} vertices of {vertices:,}")
    at, count, filled, sound = _read_faces(text, int(at), faces, indices)
    check_room(vertices, filled)
    if not sound:
        raise bad_line(text, int(at), "a face: a count, and as many vertices")
    if count < faces:
        raise ScanError(f"it is cut short: {count:,} faces of {faces:,}")
    return weld_if_loose(surface_scan(points, fans(indices[:filled])))


@kernel
def _read_faces(text: Array, start: int, faces: int, indices: Array) -> tuple[u64, int, int, bool]:
    """Returns the position, how many faces were read and indices filled, and whether all went well."""
    at, count, filled = u64(start), 0, 0
    while count < faces and at < u64(len(text)) and filled < len(indices):
        at, corners = _read_count(text, at)
        if corners < 0:
            return at, count, filled, False
        for _ in range(min(corners, len(indices) - filled - 1)):
            at, index = _read_count(text, at)
            if index < 0:
                return at, count, filled, False
            indices[u64(filled)] = index
            filled += 1
        indices[u64(filled)] = -1
        at, count, filled = next_word(text, line_end(text, at)), count + 1, filled + 1
    return at, count, filled, True


@step
def _read_count(text: Array, at: u64) -> tuple[u64, int]:
    """Negative if the line has no whole number next."""
    value, at = read_number(text, skip_blanks(text, at))
    return at, int(value) if is_index(value) and ends_word(text, at) else -1
