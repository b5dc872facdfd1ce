"""VRML's face sets and point sets, as in BU-3DFE, CASIA and GavabDB."""

import re
from dataclasses import dataclass, field

import numpy as np
from numpy import uint64 as u64

from facegrid.arrays import Array, Points, Triangles
from facegrid.errors import ScanError
from facegrid.kernels import kernel, step
from facegrid.scans.blame import blaming_the_file
from facegrid.scans.building import check_some_measured, surface_scan
from facegrid.scans.limits import check_counts
from facegrid.scans.options import ScanOptions
from facegrid.scans.polygons import fans
from facegrid.scans.scan import Scan
from facegrid.scans.text import ONE, SPACE, byte_at, count_words, is_break, line_end, parse_numbers

# A word with what follows it: a node's brace, a list of numbers, or a few numbers. Or else the end of a node.
_TOKEN = re.compile(rb"\b([A-Za-z]\w*+)\s*+(?:(\{)|(\[)(?=\s*+[-+.\d\]nN])|([-+.\d][-+.\deE\s]{0,200}))?|\}")
_MOST_TOKENS = 50_000  # outside lists of numbers; a scan has a few dozen
_DEEPEST = 50


@dataclass
class _Node:
    kind: bytes
    first_part: int  # of those that lie inside it
    fields: dict[bytes, Array] = field(default_factory=dict)


def decode_vrml(data: bytes, options: ScanOptions) -> Scan:
    if b"#vrml" not in data[:100].lower():
        raise ScanError("it does not begin with '#VRML'")
    with blaming_the_file("a VRML file"):
        parts, faces = _read_parts(data)
    check_some_measured(bool(parts))
    starts = np.cumsum([0, *map(len, parts)])
    return surface_scan(
        np.concatenate(parts), np.concatenate([start + each for start, each in zip(starts[:-1], faces, strict=True)])
    )


def _read_parts(data: bytes) -> tuple[list[Points], list[Triangles]]:
    """Each list of coordinates where the file places it, and the triangles on it."""
    text = bytearray(data)
    codes = np.frombuffer(text, np.uint8)
    _blank_asides(codes)
    parts: list[Points] = []
    faces: list[list[Triangles]] = []
    nodes, at, points, triangles = [_Node(b"", 0)], 0, 0, 0
    for _ in range(_MOST_TOKENS):
        token = _TOKEN.search(text, at)
        if not token:
            if len(nodes) > 1:
                raise ScanError("it is cut short")
            return parts, [np.concatenate(each) for each in faces]
        word, brace, bracket, numbers = token.groups()
        node, at = nodes[-1], token.end()
        if brace:
            nodes.append(_Node(word, len(parts)))
            if len(nodes) > _DEEPEST:
                raise ScanError(f"its nodes are nested more than {_DEEPEST} deep")
        elif bracket:
            start, at = at, text.find(b"]", at)
            if at < 0:
                raise ScanError("it is cut short")
            if word == b"point" and node.kind in (b"Coordinate", b"Coordinate3"):
                points += count_words(codes[start:at]) // 3
                check_counts(points)
                parts.append(parse_numbers(codes[start:at], np.float32).reshape(-1, 3))
                faces.append([np.empty((0, 3), np.int32)])
            elif word == b"coordIndex" and node.kind == b"IndexedFaceSet":
                triangles += count_words(codes[start:at]) // 4
                check_counts(points, triangles)
                node.fields[word] = parse_numbers(codes[start:at], np.int32)
        elif numbers and node.kind == b"Transform" and word in (b"translation", b"rotation", b"scale", b"center"):
            node.fields[word] = parse_numbers(codes[token.start(4) :][: len(numbers.split(b"\n")[0])], np.float64)
        elif not word and len(nodes) > 1:
            nodes.pop()
            if b"coordIndex" in node.fields:
                faces[-1].append(_triangles(node.fields[b"coordIndex"], len(parts[-1])))
            elif node.fields:
                parts[node.first_part :] = _placed(parts[node.first_part :], node.fields)
    raise ScanError(f"it has more than {_MOST_TOKENS:,} nodes and fields, which no scan needs")


@kernel
def _blank_asides(text: Array) -> None:
    """Put spaces in the place of commas, comments and strings, which may hold brackets of their own."""
    at = u64(0)
    while at < u64(len(text)):
        if text[at] == ord("#") or text[at] == ord('"'):
            end = line_end(text, at) if text[at] == ord("#") else _string_end(text, at)
            text[at:end], at = SPACE, end
        else:
            text[at] = SPACE if text[at] == ord(",") else text[at]
            at += ONE


@step
def _string_end(text: Array, start: u64) -> u64:
    """A quotation mark that its line does not close stands alone."""
    at = start + ONE
    while not is_break(byte_at(text, at)):
        if text[at] == ord('"'):
            return at + ONE
        at += ONE
    return start + ONE


def _triangles(indices: Array, points: int) -> Triangles:
    if len(indices) and not -1 <= indices.min() <= indices.max() < points:
        raise ScanError(f"a face refers to a vertex that is not among its {points:,}")
    return fans(indices)


def _placed(parts: list[Points], transform: dict[bytes, Array]) -> list[Points]:
    centre = transform.get(b"center", np.zeros(3))
    *direction, angle = transform.get(b"rotation", (0, 0, 1, 0))
    cross = np.cross(np.eye(3), np.divide(direction, np.linalg.norm(direction) or 1))
    turn = np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross  # Rodrigues's formula
    linear = (turn * transform.get(b"scale", 1)).T
    shift = centre + transform.get(b"translation", 0) - centre @ linear
    return [part @ linear + shift for part in parts]
