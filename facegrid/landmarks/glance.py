"""A guess at where the face is in a range grid, which spares most scans the search: upright, and looking along z."""

import numpy as np

from facegrid.arrays import Points, Transform
from facegrid.fitting.face_model import FaceModel
from facegrid.geometry.grids import RangeGrid
from facegrid.geometry.rigid import motion
from facegrid.geometry.surface import grid_normals
from facegrid.kernels import kernel
from facegrid.landmarks.icp import tightened

_BESIDE_MM, _BESIDE_DROP_MM = 22, 20  # a nose tip stands out so far from the cheeks, this far away,
_ALONG_MM, _ALONG_DROP_MM = 15, 8  # and from its bridge and the lip. Edges of hair and cloth get no credit for more
_NEARNESS = 0.1  # against those drops
_LEAST_FIT = 70  # in coarse points, of which a frontal face has about 130. Anything less is left to the search


def frontal_pose(model: FaceModel, grid: RangeGrid) -> Transform | None:
    """The motion into the face frame, or None if the average face does not fit there."""
    points = grid.coarse
    nose_tip = _most_like_a_nose(points, round(_BESIDE_MM / grid.coarse_mm), round(_ALONG_MM / grid.coarse_mm))
    normals = grid_normals(points).reshape(-1, 3)
    points = points.reshape(-1, 3)
    seen = np.isfinite(points[:, 2] + normals[:, 2])
    poses, fits = tightened(model, motion(shift=-nose_tip)[None], points.compress(seen, 0), normals.compress(seen, 0))
    return poses[0] if fits[0] > _LEAST_FIT else None


@kernel
def _most_like_a_nose(grid: Points, beside: int, along: int) -> Points:
    best, tip = -np.inf, np.zeros(3)
    for r in range(along, len(grid) - along):
        for c in range(beside, grid.shape[1] - beside - 1):
            own = grid[r, c, 2]
            if not abs(own - grid[r, c + 1, 2]) < _ALONG_DROP_MM:  # a spike, or missing
                continue
            left, right = grid[r, c - beside, 2], grid[r, c + beside, 2]
            above, below = grid[r - along, c, 2], grid[r + along, c, 2]
            merit = _NEARNESS * own + min(_drop(own, left, _BESIDE_DROP_MM), _drop(own, right, _BESIDE_DROP_MM))
            merit += _drop(own, above, _ALONG_DROP_MM) + _drop(own, below, _ALONG_DROP_MM)
            if merit > best:
                best, tip[0], tip[1], tip[2] = merit, grid[r, c, 0], grid[r, c, 1], own
    return tip


@kernel
def _drop(own: float, other: float, most: float) -> float:
    return 0.0 if np.isnan(other) else min(own - other, most)
