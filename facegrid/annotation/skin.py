"""A scan's photograph, texture or colours. Only the annotation page looks at them."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from facegrid.arrays import Array, Points, Triangles
from facegrid.databases.layouts import without_suffix
from facegrid.geometry.surface import Surface
from facegrid.landmarks.units import extent
from facegrid.scans.bnt import read_planes
from facegrid.scans.formats import scan_suffix
from facegrid.scans.packing import unpack
from facegrid.scans.polygons import fans
from facegrid.scans.scan import Scan
from facegrid.scans.text import as_text, parse_numbers

_PHOTOGRAPH_SUFFIXES = (".ppm", ".png", ".jpg", ".jpeg", ".bmp")
_OTHER_WORDS = {"range": ["portrait"], "depth": ["color", "colour", "rgb"]}


@dataclass(frozen=True)
class Skin:
    """A surface in the scan's frame with a value a point: its place in `image` from 0 to 1, or else its colour."""

    points: Points
    triangles: Triangles | None
    values: Array  # (n, 2) rightwards and downwards, or (n, 3) red, green and blue from 0 to 1
    image: Array | None = None


def skin_of(file: Path, scan: Scan) -> Skin | None:
    """None if there is none, or it cannot be read: the shaded view is then all that is offered."""
    suffix = scan_suffix(file.name)
    with suppress(Exception):
        if scan.is_grid:
            return _photographed(file, scan)
        if suffix == ".wrl":
            return _from_vrml(file, scan)
        if suffix in (".obj", ".ply", ".glb"):
            return _from_mesh_file(file)
    return None


def surface_of(scan: Scan) -> Surface | None:
    """The scan as it was measured, with its holes. A cloud has none."""
    if scan.is_grid:
        return Surface.from_grid(scan.points, extent(scan) / 25)
    return None if scan.triangles is None else Surface(scan.points, scan.triangles)


def _photographed(file: Path, scan: Scan) -> Skin | None:
    """The photograph lies pixel on pixel with the grid, but for Bosphorus, which says where each point is in it."""
    photograph, surface = _photograph(file), surface_of(scan)
    if not photograph or not surface:
        return None
    image, (rows, columns) = _read_image(photograph), scan.points.shape[:2]
    places = (np.dstack(np.meshgrid(np.arange(columns), np.arange(rows))) + 0.5) / [columns, rows]
    measured = np.isfinite(scan.points[..., 2])
    if scan_suffix(file.name).startswith(".bnt"):
        stated = read_planes(unpack(file.read_bytes()))[0][3:].transpose(1, 2, 0)
        if np.ptp(stated[measured], axis=0).all():
            upwards = np.corrcoef(stated[measured, 1], places[measured, 1])[0, 1] < 0
            places = np.where([False, upwards], 1 - stated, stated)
    elif abs(image.shape[0] / image.shape[1] - rows / columns) > 0.01:
        return None
    return Skin(surface.points, surface.triangles, places.reshape(-1, 2), image)


def _photograph(file: Path) -> Path | None:
    stem = without_suffix(file.name).lower()
    stems = [stem, *(stem.replace(word, other) for word, others in _OTHER_WORDS.items() for other in others)]
    if frgc := re.fullmatch(r"(\d{5}d)(\d+)", stem):  # whose photographs have the next recording number
        stems.append(f"{frgc[1]}{int(frgc[2]) + 1}")
    beside = {other.name.lower(): other for other in file.parent.iterdir() if other != file}
    return next(filter(None, (beside.get(stem + suffix) for stem in stems for suffix in _PHOTOGRAPH_SUFFIXES)), None)


def _from_vrml(file: Path, scan: Scan) -> Skin | None:
    text = unpack(file.read_bytes())

    def numbers(opening: bytes, dtype: type) -> Array:
        found = re.search(opening + rb"\s*\[([^\]]*)", text)
        return parse_numbers(as_text(re.sub(rb"#.*|,", b" ", found[1]) if found else b""), dtype)

    url = re.search(rb'\burl\s*\[?\s*"([^"]+)"', text)
    if not url or scan.triangles is None:
        colours = numbers(rb"\bColor\s*\{\s*color", np.float32).reshape(-1, 3)
        return Skin(scan.points, scan.triangles, colours) if len(colours) == len(scan.points) else None
    image = _read_image(file.with_name(re.split(r"[/\\]", url[1].decode())[-1]))  # never outside the scan's folder
    places = _from_the_top(numbers(rb"\bTextureCoordinate\s*\{\s*point", np.float32).reshape(-1, 2))
    indices = numbers(rb"\btexCoordIndex", np.int32)
    corners = fans(indices) if len(indices) else scan.triangles
    if corners.shape != scan.triangles.shape:
        return None
    apart = np.arange(corners.size, dtype=np.int32).reshape(-1, 3)
    return Skin(scan.points[scan.triangles.ravel()], apart, places[corners.ravel()], image)


def _from_mesh_file(file: Path) -> Skin | None:
    import trimesh

    shape = trimesh.load_scene(file, process=False).to_geometry()
    points, visual = np.float32(shape.vertices), shape.visual  # type: ignore[attr-defined]
    triangles = np.array(shape.faces, np.int32) if isinstance(shape, trimesh.Trimesh) else None
    if visual.kind == "texture":
        image = getattr(visual.material, "baseColorTexture", None) or visual.material.image
        if min(image.size) > 2:  # trimesh puts a grey square in the place of a missing file
            return Skin(np.asarray(points), triangles, _from_the_top(visual.uv), np.asarray(image.convert("RGB")))
    elif visual.kind == "vertex" and len(visual.vertex_colors) == len(shape.vertices):  # type: ignore[attr-defined]
        return Skin(np.asarray(points), triangles, visual.vertex_colors[:, :3] / 255)
    return None


def _from_the_top(places: Array) -> Array:
    return np.column_stack([places[:, 0], 1 - places[:, 1]])


def _read_image(file: Path) -> Array:
    with Image.open(file, formats=["PPM", "PNG", "JPEG", "BMP", "TIFF"]) as image:
        return np.asarray(image.convert("RGB"))
