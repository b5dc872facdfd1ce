"""A scan from one side: its picture, and the way between its pixels and the file's coordinates."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from facegrid.annotation.skin import Skin
from facegrid.arrays import Array, Image, Points, Transform
from facegrid.geometry.filters import close_holes, fill_holes, median, smooth
from facegrid.geometry.raster import lit, rasterise, rasterise_points
from facegrid.geometry.rigid import from_angles, motion, move
from facegrid.geometry.surface import Surface, unit

SIDE_PX = 800
MISSING_COLOUR = (16, 24, 96)  # dark blue, as in the thesis's tool
_ON_SURFACE = 0.025  # of the picture's side: how far behind the surface a point may lie, and count as seen


def camera(frame: Transform, centre: Points, width: float, yaw_deg: float, pitch_deg: float) -> Transform:
    """From the file's coordinates to column, row and nearness, all in pixels. `centre` and `width` are in `frame`."""
    turn = from_angles(0, pitch_deg) @ from_angles(yaw_deg) @ motion(shift=-centre) @ frame
    scale = np.diag([SIDE_PX / width, -SIDE_PX / width, SIDE_PX / width, 1])
    return np.asarray(motion(shift=np.array([SIDE_PX / 2, SIDE_PX / 2, 0])) @ scale @ turn)


@dataclass(frozen=True)
class View:
    """`surface` may have no triangles, and is then drawn as dots."""

    surface: Surface
    camera: Transform

    @cached_property
    def nearness(self) -> Image:
        pixels = move(self.surface.points, self.camera)
        if len(self.surface.triangles):
            return rasterise(pixels, self.surface.triangles, SIDE_PX, SIDE_PX)
        return _dots(pixels)

    def point_at(self, column: float, row: float) -> Points | None:
        """The surface under a pixel, in the file's frame, or None where nothing was measured."""
        if not (0 <= column <= SIDE_PX - 1 and 0 <= row <= SIDE_PX - 1):
            return None
        r, c = round(row), round(column)
        if np.isnan(self.nearness[r, c]):
            return None
        around = self.nearness[max(r - 4, 0) : r + 5, max(c - 4, 0) : c + 5]  # wider than a spike
        return np.asarray(np.linalg.solve(self.camera, [column, row, np.nanmedian(around), 1])[:3])

    def place_of(self, point: Points) -> tuple[float, float, bool]:
        """A point's column and row, and whether it is on the surface that this view shows there."""
        column, row, nearness, _ = (self.camera @ [*point, 1]).tolist()
        r, c = round(row), round(column)
        around = self.nearness[max(r - 3, 0) : max(r + 4, 0), max(c - 3, 0) : max(c + 4, 0)]
        return column, row, bool((np.abs(around - nearness) < _ON_SURFACE * SIDE_PX).any())

    def picture(self, skin: Skin | None = None) -> bytes:
        """A PNG file: shaded, or under the skin."""
        missing = np.isnan(self.nearness)
        image = np.zeros((SIDE_PX, SIDE_PX, 3), np.uint8)
        if not missing.all():
            image[:] = self._shaded()[..., None]
            if skin:
                colours = self._painted(skin)
                np.copyto(image, np.nan_to_num(colours), "unsafe", where=np.isfinite(colours))
        image[missing] = MISSING_COLOUR
        return cv2.imencode(".png", image[..., ::-1])[1].tobytes()

    def _shaded(self) -> Image:
        down, across = np.gradient(smooth(median(fill_holes(self.nearness)), 2.5))
        normals = unit(np.dstack([-across, down, np.ones_like(down)]))
        return np.asarray(45 + 200 * lit(normals) ** 1.5)

    def _painted(self, skin: Skin) -> Array:
        pixels = move(skin.points, self.camera)
        values = self._nearest(pixels, skin) if skin.triangles is None else _interpolated(pixels, skin)
        if skin.image is None:
            return np.asarray(255 * values.clip(0, 1))
        places = np.float32(np.nan_to_num(values) % 1 * skin.image.shape[1::-1] - 0.5)
        colours = cv2.remap(skin.image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
        return np.where(np.isnan(values[..., :1]), np.nan, colours)

    def _nearest(self, pixels: Array, skin: Skin) -> Array:
        from scipy.spatial import KDTree

        values = np.full((SIDE_PX, SIDE_PX, skin.values.shape[1]), np.nan)
        seen, measured = np.isfinite(self.nearness), np.isfinite(pixels).all(axis=1)
        rows, columns = np.nonzero(seen)
        nearest = KDTree(pixels[measured]).query(np.column_stack([columns, rows, self.nearness[seen]]), eps=0.5)[1]
        values[seen] = skin.values[measured][nearest]
        return values


def _interpolated(pixels: Array, skin: Skin) -> Array:
    """Each value rides on the nearness, as up to one pixel more of it: too little to change what hides what."""
    assert skin.triangles is not None
    images = []
    for extra in [0, *skin.values.T]:
        raised = pixels.copy()
        raised[:, 2] += extra
        images.append(rasterise(raised, skin.triangles, SIDE_PX, SIDE_PX))
    return np.asarray(np.dstack(images[1:]) - images[0][..., None])


def _dots(pixels: Array) -> Image:
    """Drawn at a size at which neighbours touch."""
    pixels = pixels[((pixels[:, :2] >= 0) & (pixels[:, :2] < SIDE_PX)).all(axis=1)]
    cell = int(np.clip(SIDE_PX / np.sqrt(len(pixels) + 1), 2, 16))
    coarse = rasterise_points(pixels / (cell, cell, 1), -(-SIDE_PX // cell))
    coarse = close_holes(coarse, 3) if len(pixels) else coarse
    return coarse.repeat(cell, axis=0).repeat(cell, axis=1)[:SIDE_PX, :SIDE_PX]
