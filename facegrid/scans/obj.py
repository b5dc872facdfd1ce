"""Wavefront OBJ: the "v" and "f" lines of all objects and groups. Textures, normals and materials are passed over."""

from numpy import uint64 as u64

from facegrid.arrays import Array, Points
from facegrid.kernels import kernel, step
from facegrid.scans.building import surface_scan
from facegrid.scans.options import ScanOptions
from facegrid.scans.polygons import fans
from facegrid.scans.room import check_room, room_for_indices, room_for_points
from facegrid.scans.scan import Scan
from facegrid.scans.text import (
    ONE,
    XYZ,
    as_text,
    bad_line,
    byte_at,
    ends_line,
    ends_word,
    is_index,
    line_end,
    next_word,
    read_number,
    read_point,
    skip_blanks,
    word_end,
)
from facegrid.scans.welding import weld_if_loose


def decode_obj(data: bytes, options: ScanOptions) -> Scan:
    text = as_text(data)
    points, indices = room_for_points(len(text) // len("v 0 0 0")), room_for_indices(len(text))
    at, count, filled, sound = _read_lines(text, points, indices)
    check_room(count, filled)
    if not sound:
        raise bad_line(text, int(at), "a vertex of three numbers, or a face of vertices that count from 1")
    return weld_if_loose(surface_scan(points[:count], fans(indices[:filled])))


@kernel
def _read_lines(text: Array, points: Points, indices: Array) -> tuple[u64, int, int, bool]:
    """Returns the position, how many points and indices are filled, and whether all went well."""
    at, count, filled, sound = next_word(text, u64(0)), 0, 0, True
    while at < u64(len(text)) and count < len(points) and filled < len(indices):
        if text[at] == ord("v") and ends_word(text, at + ONE):
            at, sound = read_point(text, at + ONE, XYZ, points, count)
            count += 1
        elif text[at] == ord("f") and ends_word(text, at + ONE):
            at, filled, sound = _read_face(text, at + ONE, count, indices, filled)
        if not sound:
            break
        at = next_word(text, line_end(text, at))
    return at, count, filled, sound


@step
def _read_face(text: Array, at: u64, vertices: int, indices: Array, filled: int) -> tuple[u64, int, bool]:
    """Corners are v, v/vt, v//vn or v/vt/vn. A negative v counts back from the `vertices` that came before."""
    at = skip_blanks(text, at)
    while filled < len(indices) - 1 and not ends_line(text, at):
        index, at = read_number(text, at)
        if byte_at(text, at) == ord("/"):
            at = word_end(text, at)
        if not (is_index(index) and index != 0 and index >= -vertices and ends_word(text, at)):
            return at, filled, False
        indices[u64(filled)] = index - 1 if index > 0 else index + vertices
        at, filled = skip_blanks(text, at), filled + 1
    indices[u64(filled)] = -1
    return at, filled + 1, True
