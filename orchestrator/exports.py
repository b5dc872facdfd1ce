"""What can be exported, and the file that each makes."""

from collections.abc import Callable, Mapping
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np

from facegrid.arrays import Array, Arrays, Points, Triangles
from facegrid.errors import InputError
from facegrid.fields import validated
from facegrid.methods.exports import FeaturePoints, RegisteredScan
from facegrid.methods.interpose import ElasticFit, WalshPackets
from facegrid.methods.method import Method
from facegrid.methods.network_input import NetworkInput
from facegrid.methods.resampling import RangeImage
from facegrid.methods.stages import Fitter, Stage


class Export(StrEnum):
    """Something that `facegrid export` writes. The value names its folder or its CSV file."""

    LANDMARKS = "landmarks"
    FEATURE_POINTS = "feature-points"
    SCANS = "scans"
    MESHES = "meshes"
    RANGE_IMAGES = "range-images"
    GEOMETRY_IMAGES = "geometry-images"
    TEMPLATES = "templates"
    CROPS = "crops"
    POINTS = "points"


_FITTERS: dict[Export, Callable[[], Fitter]] = {
    Export.SCANS: RegisteredScan,
    Export.MESHES: ElasticFit,
    Export.GEOMETRY_IMAGES: ElasticFit,
    Export.RANGE_IMAGES: RangeImage,
}


def stages_for(export: Export, method: Method) -> tuple[Stage, ...]:
    """Return the stages that a scan goes through for this export.

    Templates take all the method's stages for a scan. Other exports take the method's preprocessor, and the fitter
    that makes the export. If the method has such a fitter, its settings are kept.
    """
    if export is Export.TEMPLATES:
        return method.scan_stages
    default_fitter = _FITTERS.get(export, FeaturePoints)()
    fitter = method.fit if isinstance(method.fit, type(default_fitter)) else default_fitter
    return method.preprocess, fitter


def network_input(export: Export, method: Method, changes: Mapping[str, Any]) -> NetworkInput:
    """Return the stage that makes crops or points: the method's own if it makes those, or one with these `changes`."""
    wants_points = export is Export.POINTS
    if isinstance(method.fit, NetworkInput) and (method.fit.input == "points") == wants_points:
        return method.fit
    stage = validated(NetworkInput, {"input": "points" if wants_points else "normals", **changes}, "--set ")
    if (stage.input == "points") != wants_points:
        raise InputError(f"--what {export} cannot be made with the input `{stage.input}`")
    return stage


def write_file(export: Export, fitted: Arrays, stem: Path) -> None:
    """Write one scan's file from its fitted arrays. `stem` is the file's path without a suffix."""
    from facegrid.fitting.face_model import face_model
    from facegrid.fitting.geometry_image import geometry_images
    from facegrid.fitting.range_image import unpacked

    stem.parent.mkdir(parents=True, exist_ok=True)
    match export:
        case Export.SCANS:
            _write_ply(f"{stem}.ply", fitted["points"], fitted["triangles"], fitted.get("colours"))
        case Export.MESHES:
            _write_ply(f"{stem}.ply", fitted["mesh"].reshape(-1, 3), face_model().surface.triangles)
        case Export.RANGE_IMAGES:
            np.save(f"{stem}.npy", unpacked(fitted["range"]))
        case Export.GEOMETRY_IMAGES:
            np.save(f"{stem}.npy", np.dstack(geometry_images(fitted["mesh"], WalshPackets().image_px)))


def _write_ply(path: str, points: Points, triangles: Triangles, colours: Array | None = None) -> None:
    from trimesh import Trimesh

    Trimesh(points, triangles, vertex_colors=colours, process=False).export(path, "ply", include_attributes=False)
