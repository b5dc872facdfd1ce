"""Names for the arrays that the package passes around."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Points: TypeAlias = NDArray[Any]  # (..., 3) floats
Triangles: TypeAlias = NDArray[Any]  # (n, 3) indices into points
Image: TypeAlias = NDArray[Any]  # (rows, columns) floats, top row first; NaN where there is no data
Transform: TypeAlias = NDArray[Any]  # (4, 4), acting on column vectors
MapName: TypeAlias = Literal["range", "SI", "C", "H", "K"]  # the images of a face's shape
Arrays: TypeAlias = Mapping[str, Array]  # what a stage produces and a store keeps
