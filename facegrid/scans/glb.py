"""Binary glTF. The points are those of the whole scene, with its transforms applied."""

import json
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np

from facegrid.arrays import Array, Points, Transform, Triangles
from facegrid.errors import ScanError
from facegrid.scans.blame import blaming_the_file
from facegrid.scans.building import check_some_measured, surface_scan
from facegrid.scans.limits import check_counts
from facegrid.scans.options import ScanOptions
from facegrid.scans.polygons import fans, strips
from facegrid.scans.scan import Scan
from facegrid.scans.welding import weld_if_loose

_Entry = dict[str, Any]
_HEADER = struct.Struct("<4sIII4x")  # "glTF", the version, the bytes of the file and of its description
_CHUNK_HEADER_BYTES = 8
_MOST_PARTS = 10_000  # nodes or primitives; a scan has a few
_MOST_JSON_BYTES = 2**24
_COMPRESSIONS = {"KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"}
_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_POINTS, _TRIANGLES, _STRIP, _FAN = 0, 4, 5, 6  # a primitive's modes; the others are lines


def decode_glb(data: bytes, options: ScanOptions) -> Scan:
    with blaming_the_file("a GLB file"):
        contents, buffer = _chunks(data)
        shown = _primitives(contents)
        _check_sizes(contents["accessors"] if shown else [], [primitive for primitive, _ in shown])
        points, triangles, count = [], [], 0
        for primitive, place in shown:
            own, faces = _read_primitive(contents, buffer, primitive)
            points.append(own if place is None else own @ place[:3, :3].T + place[:3, 3])
            triangles.append(faces + np.int64(count) if count else faces)
            count += len(own)
    check_some_measured(count > 0)
    return weld_if_loose(surface_scan(_stacked(points), _stacked(triangles)))


def _chunks(data: bytes) -> tuple[_Entry, memoryview]:
    """The description of the scene, and the bytes that it refers to."""
    if not data.startswith(b"glTF"):
        raise ScanError("it does not begin with 'glTF'")
    _, version, size, json_bytes = _HEADER.unpack_from(data)
    end = _HEADER.size + json_bytes
    if version != 2:
        raise ScanError(f"it is glTF {version}; export it again as glTF 2")
    if len(data) < max(size, end):
        raise ScanError("it is cut short")
    if json_bytes > _MOST_JSON_BYTES:
        raise ScanError(f"its description is over the limit of {_MOST_JSON_BYTES >> 20} MiB")
    contents = json.loads(data[_HEADER.size : end])
    if _COMPRESSIONS.intersection(contents.get("extensionsRequired", ())):
        raise ScanError("its mesh is compressed (Draco or meshopt); export it again without compression")
    if any("uri" in buffer for buffer in contents.get("buffers", ())):
        raise ScanError("its points are kept in another file; export it again as one .glb")
    return contents, memoryview(data)[end + _CHUNK_HEADER_BYTES :]


def _primitives(contents: _Entry) -> list[tuple[_Entry, Transform | None]]:
    """Each use of a piece of surface in the scene, and where it is placed if it is moved."""
    shown = []
    for visited, (node, place) in enumerate(_nodes(contents)):
        own = contents["meshes"][node["mesh"]]["primitives"] if "mesh" in node else ()
        shown += [(primitive, place) for primitive in own]
        if max(visited, len(shown)) > _MOST_PARTS:
            raise ScanError(f"it has more than {_MOST_PARTS:,} parts, which no scan needs")
    return [each for each in shown if each[0].get("mode", _TRIANGLES) in (_POINTS, _TRIANGLES, _STRIP, _FAN)]


def _nodes(contents: _Entry) -> Iterator[tuple[_Entry, Transform | None]]:
    scene = contents["scenes"][contents.get("scene", 0)] if "scenes" in contents else {}
    waiting: list[tuple[list[int], Transform | None]] = [(scene.get("nodes", []), None)]
    while waiting:
        children, outer = waiting.pop()
        for child in children:
            node = contents["nodes"][child]
            own = _own_transform(node)
            place = outer if own is None else own if outer is None else outer @ own
            yield node, place
            waiting.append((node.get("children", []), place))


def _own_transform(node: _Entry) -> Transform | None:
    if "matrix" in node:
        return np.array(node["matrix"], float).reshape(4, 4).T
    if node.keys().isdisjoint(("translation", "rotation", "scale")):
        return None
    *axis, real = quaternion = np.array(node.get("rotation", (0, 0, 0, 1)), float)
    cross, transform = np.cross(np.eye(3), axis), np.eye(4)
    turn = np.eye(3) + 2 * (real * cross + cross @ cross) / (quaternion @ quaternion or 1)
    transform[:3, :3], transform[:3, 3] = turn * node.get("scale", 1), node.get("translation", 0)
    return transform


def _check_sizes(accessors: list[_Entry], primitives: list[_Entry]) -> None:
    """A small file may show one buffer many times over."""
    points = triangles = 0
    for primitive in primitives:
        position = primitive["attributes"]["POSITION"]
        points += abs(accessors[position]["count"])
        corners = abs(accessors[primitive.get("indices", position)]["count"])
        triangles += corners if primitive.get("mode") in (_STRIP, _FAN) else corners // 3
    check_counts(points, triangles)


def _read_primitive(contents: _Entry, buffer: memoryview, primitive: _Entry) -> tuple[Points, Triangles]:
    points, mode = _read_accessor(contents, buffer, primitive["attributes"]["POSITION"]), primitive.get("mode")
    if points.shape[1] != 3:
        raise ScanError("a vertex does not have three coordinates")
    if mode == _POINTS:
        return points, np.empty((0, 3), np.int32)
    indexed = "indices" in primitive
    indices = _read_accessor(contents, buffer, primitive["indices"]).ravel() if indexed else np.arange(len(points))
    return points, strips(indices) if mode == _STRIP else fans(indices) if mode == _FAN else indices.reshape(-1, 3)


def _read_accessor(contents: _Entry, buffer: memoryview, index: int) -> Array:
    """A view of the buffer, a row an item."""
    accessor = contents["accessors"][index]
    view = contents["bufferViews"][accessor["bufferView"]]
    dtype, width = np.dtype(_TYPES[accessor["componentType"]]), {"SCALAR": 1, "VEC3": 3}[accessor["type"]]
    part = np.frombuffer(buffer, np.uint8, view["byteLength"], view.get("byteOffset", 0))
    strides = view.get("byteStride") or width * dtype.itemsize, dtype.itemsize
    start, count = accessor.get("byteOffset", 0), accessor["count"]
    if min(start, count, strides[0]) < 0 or start + (count - 1) * strides[0] + width * dtype.itemsize > len(part):
        raise ScanError("it is damaged: a list of points or faces runs past its buffer")
    return np.ndarray((count, width), dtype, part, start, strides)


def _stacked(arrays: list[Array]) -> Array:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
