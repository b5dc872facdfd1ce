"""VTK's legacy .vtk files, text or binary, of any version."""

import re
from io import BytesIO
from typing import Any

import numpy as np

from facegrid.arrays import Array, Points, Triangles
from facegrid.errors import ScanError
from facegrid.scans.building import surface_scan
from facegrid.scans.damage import reporting_damage
from facegrid.scans.limits import check_counts
from facegrid.scans.options import ScanOptions
from facegrid.scans.polygons import fans, strips
from facegrid.scans.scan import Scan
from facegrid.scans.text import as_text, count_words, with_decimal_points
from facegrid.scans.vtk_triangles import read_triangles
from facegrid.scans.welding import weld_if_unjoined

_HEADER = re.compile(rb"^\s*+(ASCII|BINARY)\s++DATASET\s++(\w+)", re.I | re.M)
_LONGEST_HEADER = 2**12
_COUNTS = re.compile(rb"\n[ \t]*+(POINTS|VERTICES|LINES|POLYGONS|TRIANGLE_STRIPS|CELLS)[ \t]+(\d+)[ \t]+(\d*)", re.I)
_ATTRIBUTES = re.compile(rb"\n[ \t]*+(?:POINT|CELL)_DATA[ \t]+\d")
_TRIANGLE, _STRIP, _POLYGON, _QUAD = 5, 6, 7, 9  # polyxios's numbers for these cell types, which are VTK's too
_HEADER_BYTES = 2**16
_MOST_BYTES_A_VALUE = 40


def decode_vtk(data: bytes, options: ScanOptions) -> Scan:
    """Read a .vtk file's bytes as a mesh, or as a cloud if it has no faces."""
    header = _HEADER.search(data, 0, _LONGEST_HEADER)
    if b"vtk" not in data[:100].lower() or not header:
        raise ScanError("it does not begin with '# vtk DataFile', the encoding and the kind of data set")
    encoding, kind = header[1].upper(), header[2].decode().upper()
    if kind not in ("POLYDATA", "UNSTRUCTURED_GRID"):
        raise ScanError(f"it holds a {kind} data set, not a surface; save the surface as POLYDATA")
    attributes = _ATTRIBUTES.search(data)
    geometry = data[: attributes.start() + 1] if attributes else data  # without the colours and normals after it
    values = _declared_values(geometry)
    if encoding == b"ASCII":
        geometry = with_decimal_points(geometry)
        values = min(values, count_words(as_text(geometry)))
    _check_length(geometry, values)
    usual = read_triangles(geometry[header.end() :], is_binary=encoding == b"BINARY") if kind == "POLYDATA" else None
    return weld_if_unjoined(surface_scan(*(usual or _read_any_cells(geometry))))


def _read_any_cells(geometry: bytes) -> tuple[Points, Triangles]:
    """The points, and the triangles of all polygons and strips."""
    import polyxios  # type: ignore[import-untyped]

    with reporting_damage("a VTK file"):
        mesh = polyxios.read(BytesIO(geometry), fmt=".vtk")
        if len(mesh.connectivity) and not 0 <= mesh.connectivity.min() <= mesh.connectivity.max() < len(mesh.vertices):
            raise ScanError(f"a face refers to a vertex that is not among its {len(mesh.vertices):,} vertices")
        polygons = _cells(mesh, _TRIANGLE, _POLYGON, _QUAD)
        return mesh.vertices, np.concatenate([fans(polygons), strips(_cells(mesh, _STRIP))])


def _cells(mesh: Any, *types: int) -> Array:
    """The vertex indices of the cells of these types, with -1 after each cell."""
    lengths = np.diff(mesh.offsets)
    is_wanted = np.isin(mesh.element_types, types)
    indices = mesh.connectivity[np.repeat(is_wanted, lengths)]
    return np.insert(indices, np.cumsum(lengths[is_wanted]), -1)


def _check_length(data: bytes, values: int) -> None:
    """Raise ScanError if a file is much longer than this many numbers can be. polyxios would hold all its lines."""
    too_long = len(data) > _HEADER_BYTES + _MOST_BYTES_A_VALUE * values
    if too_long or data.count(b"\n") > _HEADER_BYTES + 2 * values:
        raise ScanError("it holds more than its header declares")


def _declared_values(geometry: bytes) -> int:
    """At least as many numbers as the sections declare. Raises ScanError if they are over a limit."""
    points = cells = indices = 0
    for section in _COUNTS.finditer(geometry):
        count, size = int(section[2][:18]), int(section[3][:18] or 0)
        if section[1].upper() == b"POINTS":
            points += count
        else:
            cells, indices = cells + count, indices + size
        check_counts(points, max(cells - 1, indices // 4))  # version 5 counts the offsets, of which there is one more
    return 3 * points + 2 * cells + indices
