"""Joining triangles that were stored apart."""

import numpy as np
from numpy import uint64 as u64

from facegrid.arrays import Array, Points, Triangles
from facegrid.kernels import kernel
from facegrid.scans.scan import Scan

_MINUS_ZERO = np.float32(-0.0).view(np.uint32)


def weld(points: Points, triangles: Triangles) -> tuple[Points, Triangles]:
    """Make vertices at the same place one, keeping their order, so that the seams of a texture are no creases."""
    distinct, renumbered = _distinct(np.asarray(points, np.float32)[:, None], len(points))
    return distinct, renumbered.ravel()[triangles]


def weld_corners(corners: Points) -> tuple[Points, Triangles]:
    """A mesh from the float32 (m, 3, 3) corners of its triangles."""
    return _distinct(corners, len(corners))


def weld_if_loose(scan: Scan) -> Scan:
    """A joined surface has about two triangles a vertex. STL's, each with vertices of its own, have a third of one."""
    if scan.triangles is None or len(scan.triangles) > len(scan.points):
        return scan
    return Scan(*weld(scan.points, scan.triangles))


def _distinct(groups: Points, likely_most: int) -> tuple[Points, Array]:
    """The distinct points of (n, k, 3), and the (n, k) places of all among them. A small table stays in the cache."""
    rows, places = groups.view(np.uint32), np.empty(groups.shape[:2], np.int32)
    distinct, complete = _merge_equal(rows, places, likely_most)
    if not complete:
        distinct, _ = _merge_equal(rows, places, places.size)
    return distinct.view(np.float32), places


@kernel
def _merge_equal(rows: Array, places: Array, room: int) -> tuple[Array, bool]:
    """Fill `places` through a hash table. Returns the distinct rows, and whether there was room for them all."""
    size = room + room // 2 + 1
    table, distinct, count = np.full(size, -1, np.int32), np.empty((room, 3), np.uint32), 0
    for i in range(rows.shape[0]):
        for k in range(rows.shape[1]):
            x, y, z = _plain(rows[i, k, 0]), _plain(rows[i, k, 1]), _plain(rows[i, k, 2])
            mixed = (u64(x) << u64(32) | u64(y)) * u64(0x9E37_79B9_7F4A_7C15)
            mixed = (mixed ^ mixed >> u64(32) ^ u64(z)) * u64(0xD6E8_FEB8_6659_FD93)
            slot = (mixed >> u64(32)) * u64(size) >> u64(32)
            found = table[slot]
            while found >= 0 and (distinct[found, 0], distinct[found, 1], distinct[found, 2]) != (x, y, z):
                slot = slot + u64(1) if slot + u64(1) < u64(size) else u64(0)
                found = table[slot]
            if found < 0:
                if count == room:
                    return distinct, False
                table[slot] = found = count
                distinct[count, 0], distinct[count, 1], distinct[count, 2] = x, y, z
                count += 1
            places[i, k] = found
    return distinct[:count], True


@kernel
def _plain(bits: np.uint32) -> np.uint32:
    return np.uint32(0) if bits == _MINUS_ZERO else bits
