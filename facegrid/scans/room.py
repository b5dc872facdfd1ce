"""Arrays for a reader to fill when no header says how much will come. Memory that is never written costs nothing.

Each has one place more than a file within the limits can use, so a reader that stops when one is full stops in time.
"""

import numpy as np

from facegrid.arrays import Array, Points
from facegrid.scans.limits import MAX_POINTS, MAX_TRIANGLES, too_many

_MOST_INDICES = 4 * MAX_TRIANGLES  # three corners and the -1 after them


def room_for_points(most: int) -> Points:
    return np.empty((min(most, MAX_POINTS) + 1, 3), np.float32)


def room_for_indices(text_bytes: int) -> Array:
    return np.empty(min((text_bytes + 1) // len("0 "), _MOST_INDICES) + 1, np.int32)


def check_room(points: int, indices: int = 0) -> None:
    """Call this with how much of them was filled."""
    if points > MAX_POINTS:
        raise too_many("points", MAX_POINTS)
    if indices > _MOST_INDICES:
        raise too_many("triangles", MAX_TRIANGLES)
