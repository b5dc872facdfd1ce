"""OFF files: the counts, a line for each vertex, then a line for each face. Normals and colours are passed over."""

import re

from numpy import uint64 as u64

from facegrid.arrays import Array
from facegrid.errors import ScanError
from facegrid.kernels import kernel, step
from facegrid.scans.buffers import check_filled, index_buffer, point_buffer
from facegrid.scans.building import surface_scan
from facegrid.scans.limits import check_counts
from facegrid.scans.options import ScanOptions
from facegrid.scans.polygons import fans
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
    with_decimal_points,
)
from facegrid.scans.welding import weld_if_unjoined

_SPACE = rb"(?:\s|#[^\r\n]*+)*+"
_HEADER = re.compile(rb"%b(?:ST)?C?N?OFF%b(\d{1,18})[ \t]+(\d{1,18})[^\r\n]*" % (_SPACE, _SPACE))
_LONGEST_HEADER = 2**16


def decode_off(data: bytes, options: ScanOptions) -> Scan:
    """Read an OFF file's bytes as a mesh, or as a cloud if it has no faces."""
    text = as_text(with_decimal_points(data))
    header = _HEADER.match(text.data, 0, _LONGEST_HEADER)
    if not header:
        raise ScanError("it does not begin with 'OFF' and the numbers of vertices and faces")
    vertices, faces = int(header[1]), int(header[2])
    check_counts(vertices, faces)

    points = point_buffer(vertices)[:vertices]
    at, count, is_valid = read_rows(text, header.end(), XYZ, points)
    if not is_valid:
        raise bad_line(as_text(data), int(at), "a vertex of three numbers")
    if count < vertices:
        raise ScanError(f"it is cut short: {count:,} vertices of {vertices:,}")

    indices = index_buffer(len(text))
    at, count, filled, is_valid = _read_faces(text, int(at), faces, indices)
    check_filled(vertices, filled)
    if not is_valid:
        raise bad_line(as_text(data), int(at), "a face: a count, and as many vertices")
    if count < faces:
        raise ScanError(f"it is cut short: {count:,} faces of {faces:,}")
    return weld_if_unjoined(surface_scan(points, fans(indices[:filled])))


@kernel
def _read_faces(text: Array, start: int, faces: int, indices: Array) -> tuple[u64, int, int, bool]:
    """Fill `indices`, with -1 after each face. Returns the position, the numbers of faces and indices, and success."""
    at, count, filled = u64(start), 0, 0
    while count < faces and at < u64(len(text)) and filled < len(indices):
        at, corners = _read_whole_number(text, at)
        if corners < 0:
            return at, count, filled, False
        for _ in range(min(corners, len(indices) - filled - 1)):
            at, index = _read_whole_number(text, at)
            if index < 0:
                return at, count, filled, False
            indices[u64(filled)] = index
            filled += 1
        indices[u64(filled)] = -1
        at, count, filled = next_word(text, line_end(text, at)), count + 1, filled + 1
    return at, count, filled, True


@step
def _read_whole_number(text: Array, at: u64) -> tuple[u64, int]:
    """The number is negative if the line has no whole number next."""
    value, at = read_number(text, skip_blanks(text, at))
    return at, int(value) if is_index(value) and ends_word(text, at) else -1
