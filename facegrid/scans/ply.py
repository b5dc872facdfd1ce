"""PLY meshes and clouds.

trimesh cannot read all that scanners write: it passes over triangle strips, and takes every list in a binary file
to be as long as the first, which fails on triangles mixed with quads and on Stanford's range grids. So NumPy's
record types do the reading here.
"""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy import uint64 as u64

from facegrid.arrays import Array, Points, Triangles
from facegrid.errors import ScanError
from facegrid.kernels import kernel
from facegrid.scans.blame import blaming_the_file
from facegrid.scans.building import surface_scan
from facegrid.scans.limits import check_counts
from facegrid.scans.options import ScanOptions
from facegrid.scans.polygons import fans, strips
from facegrid.scans.scan import Scan
from facegrid.scans.text import parse_numbers
from facegrid.scans.welding import weld_if_loose

_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "float": "f4"}
_TYPES |= {"double": "f8"} | {
    f"{name}{8 * size}": f"{name[0]}{size}" for name in ("int", "uint", "float") for size in (1, 2, 4, 8)
}
_INDEX_NAMES = ("vertex_indices", "vertex_index")
_TRIANGULATIONS = {"face": fans, "tristrips": strips}
_LONGEST_HEADER = 2**16
_LONGEST_LINE = 2000  # on average
_PADDING_BYTES = 512  # that some programs leave after a binary file's last entry


@dataclass
class _Element:
    name: str
    count: int
    properties: dict[str, list[str]] = field(default_factory=dict)  # a type, or a list's length and item types


def decode_ply(data: bytes, options: ScanOptions) -> Scan:
    end = re.compile(rb"\bend_header[ \t]*\r?\n").search(data, 0, _LONGEST_HEADER)
    if b"ply" not in data[:8].lower() or not end:
        raise ScanError("it has no PLY header, from 'ply' to 'end_header'")
    lines = [line.split() for line in data[: end.start()].decode("latin-1").split("\n")]
    lines = [words for words in lines if words[:1] in (["format"], ["element"], ["property"])]
    with blaming_the_file("a PLY file"):
        order, elements = _ORDERS[lines[0][1]], _elements(lines[1:])
        counts = {element.name: element.count for element in elements}
        check_counts(counts.get("vertex", 0), counts.get("face", 0))
        if not any(element.name == "vertex" and element.properties.keys() >= set("xyz") for element in elements):
            raise ScanError("its header lists no vertices with x, y and z")
        body = np.frombuffer(data, np.uint8, offset=end.end())
        return _read_binary(body, order, elements) if order else _read_text(body, elements)


def _elements(lines: list[list[str]]) -> list[_Element]:
    elements: list[_Element] = []
    for keyword, *words in lines:
        if keyword == "element":
            elements.append(_Element(words[0], abs(int(words[1]))))
        else:
            elements[-1].properties[words[-1]] = words[1:3] if words[0] == "list" else words[:1]
    return elements


def _read_text(body: Array, elements: list[_Element]) -> Scan:
    """As a binary file in which every value has four bytes."""
    if len(body) > _LONGEST_LINE * (1 + sum(element.count for element in elements)):
        raise ScanError("it holds more than its header declares")
    values = parse_numbers(body, np.float64)
    for element in elements:
        kind = "float" if element.name == "vertex" else "int"
        element.properties = {name: [kind] * len(kinds) for name, kinds in element.properties.items()}
    return _read_binary(values.astype("<i4").view(np.uint8), "<", elements, values.astype("<f4").view(np.uint8))


def _read_binary(body: Array, order: str, elements: list[_Element], floats: Array | None = None) -> Scan:
    """`floats` is a text file's values once more, to take the vertices from."""
    points = np.empty((0, 3), np.float32)
    triangles: Triangles | None = None
    for element in elements:
        if not (element.properties and element.count):
            continue
        types = {name: [order + _TYPES[kind] for kind in kinds] for name, kinds in element.properties.items()}
        index_name = next((name for name in _INDEX_NAMES if len(types.get(name, ())) == 2), "")
        source = floats[len(floats) - len(body) :] if floats is not None and element.name == "vertex" else body
        rows = _even_rows(source, types, element.count)
        if rows is None or element.name == "tristrips":
            if element.name == "vertex":
                raise ScanError("it is cut short, in its vertices")
            indices, size = _uneven_lists(body, order, types, element, index_name)
            if element.name in _TRIANGULATIONS:
                triangles = _TRIANGULATIONS[element.name](indices)
        else:
            size = rows.nbytes
            if element.name == "vertex":
                points = _coordinates(rows)
            elif element.name == "face" and index_name:
                triangles = _packed(rows[index_name]["items"])
        body = body[size:]
    if len(body) > (_PADDING_BYTES if floats is None else 0):
        raise ScanError("it holds more than its header declares")
    return weld_if_loose(surface_scan(points, triangles))


def _even_rows(body: Array, types: dict[str, list[str]], count: int) -> Array | None:
    """The entries as records, if they are all there and any lists in them have three items each."""
    lists = {name: [("length", kinds[0]), ("items", kinds[1], 3)] for name, kinds in types.items() if len(kinds) > 1}
    record = np.dtype([(name, lists.get(name, kinds[0])) for name, kinds in types.items()])
    if count * record.itemsize > len(body):
        return None
    rows = np.frombuffer(body, record, count)
    return rows if all((rows[name]["length"] == 3).all() for name in lists) else None


def _coordinates(rows: Array) -> Points:
    """Without a copy if x, y and z are alike and side by side, as they nearly always are."""
    fields: Any = rows.dtype.fields
    kind, start = fields["x"]
    if [fields["y"], fields["z"]] != [(kind, start + kind.itemsize), (kind, start + 2 * kind.itemsize)]:
        return np.stack([rows[axis] for axis in "xyz"], axis=1)
    return _packed(np.ndarray((len(rows), 3), kind, rows, start, (rows.itemsize, kind.itemsize)))


def _packed(triples: Array) -> Array:
    """The rows with no gaps between them. NumPy copies one item of twelve bytes far faster than three of four."""
    return np.ascontiguousarray(triples.view(f"V{3 * triples.itemsize}")).view(triples.dtype)


def _uneven_lists(
    body: Array, order: str, types: dict[str, list[str]], element: _Element, wanted: str
) -> tuple[Array, int]:
    """The items of one property with -1 after each list, and the size of the entries in bytes."""
    sizes = np.array([[int(kinds[0][2]) * (len(kinds) > 1), int(kinds[-1][2])] for kinds in types.values()])
    column = list(types).index(wanted) if wanted else -1
    size = found = -1
    if element.count <= len(body):
        indices = np.empty(element.count + len(body) // sizes[column, 1] if wanted else 0, np.int32)
        size, found = _walk_lists(body, element.count, sizes, order == ">", column, indices)
    if size < 0:
        raise ScanError(f"it is cut short, in its '{element.name}' entries")
    return indices[:found], size


@kernel
def _walk_lists(
    data: Array, count: int, sizes: Array, big_endian: bool, wanted: int, indices: Array
) -> tuple[int, int]:
    """Pass over entries whose properties have `sizes` (bytes of the length or 0, and of an item).

    The lists of property `wanted` go into `indices`, each ended by -1. Returns where the entries end, or -1 if the
    data ends first, and how many indices were written.
    """
    at = found = 0
    for _ in range(count):
        for p in range(len(sizes)):
            length_size, item_size = sizes[p, 0], sizes[p, 1]
            if at + length_size > len(data):
                return -1, found
            length = _integer(data, at, length_size, big_endian) if length_size else 1
            at += length_size
            if not 0 <= length <= len(data) or at + length * item_size > len(data):
                return -1, found
            if p == wanted:
                for i in range(length):
                    indices[u64(found + i)] = _integer(data, at + i * item_size, item_size, big_endian)
                indices[u64(found + length)] = -1
                found += length + 1
            at += length * item_size
    return at, found


@kernel
def _integer(data: Array, at: int, size: int, big_endian: bool) -> int:
    value: Any = 0
    for k in range(size):
        value = value << 8 | np.int64(data[u64(at + (k if big_endian else size - 1 - k))])
    return int(value)
