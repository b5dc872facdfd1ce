"""Triangles from polygons or strips that are listed one after another, with -1 between them."""

import numpy as np

from facegrid.arrays import Array, Triangles
from facegrid.kernels import kernel
from facegrid.scans.limits import check_counts


def fans(indices: Array) -> Triangles:
    return _triangles(indices, as_strips=False)


def strips(indices: Array) -> Triangles:
    return _triangles(indices, as_strips=True)


def _triangles(indices: Array, as_strips: bool) -> Triangles:
    indices = np.ascontiguousarray(indices, np.int32)
    room = _count_triangles(indices)
    check_counts(0, room)
    return _triangulate(indices, room, as_strips)


@kernel
def _count_triangles(indices: Array) -> int:
    """One ends at each index that has two more of its list before it."""
    count = 0
    for i in range(len(indices) - 2):
        count += (indices[i] != -1) & (indices[i + 1] != -1) & (indices[i + 2] != -1)
    return count


@kernel
def _triangulate(indices: Array, room: int, as_strips: bool) -> Triangles:
    triangles = np.empty((room, 3), np.int32)
    count = length = a = b = 0
    for c in indices:
        length = 0 if c == -1 else length + 1
        if length >= 3 and a != b and b != c and c != a:  # strips are stitched with triangles of no area
            backwards = as_strips and length % 2 == 0
            triangles[count, 0], triangles[count, 1], triangles[count, 2] = (b, a, c) if backwards else (a, b, c)
            count += 1
        a, b = b if as_strips or length == 2 else a, c
    return triangles[:count]
