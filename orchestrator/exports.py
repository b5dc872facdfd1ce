"""What can be exported, and the file that each makes."""

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path

import numpy as np

from facegrid.arrays import Arrays, Points, Triangles
from facegrid.methods.exports import FeaturePoints, NoFeatures, RegisteredScan
from facegrid.methods.interpose import ElasticFit, WalshPackets
from facegrid.methods.method import Fitter, Method
from facegrid.methods.resampling import RangeImage
from facegrid.methods.subspace import Pca


class Product(StrEnum):
    """Its value names its folder or its CSV file."""

    LANDMARKS = "landmarks"
    FEATURE_POINTS = "feature-points"
    SCANS = "scans"
    MESHES = "meshes"
    RANGE_IMAGES = "range-images"
    GEOMETRY_IMAGES = "geometry-images"
    TEMPLATES = "templates"


_FITTERS: dict[Product, Callable[[], Fitter]] = {
    Product.SCANS: RegisteredScan,
    Product.MESHES: ElasticFit,
    Product.GEOMETRY_IMAGES: ElasticFit,
    Product.RANGE_IMAGES: RangeImage,
}


def maker(product: Product, method: Method) -> Method:
    """The method's finder with a fitting stage that gives the product: the method's own, if that does."""
    if product is Product.TEMPLATES:
        return method
    fit = _FITTERS.get(product, FeaturePoints)()
    fit = method.fit if isinstance(method.fit, type(fit)) else fit
    return Method(preprocess=method.preprocess, fit=fit, describe=NoFeatures(), match=Pca())


def write_file(product: Product, fitted: Arrays, stem: Path) -> None:
    """One scan's file, of a product that has a file a scan."""
    from facegrid.fitting.face_model import face_model
    from facegrid.fitting.geometry_image import geometry_images
    from facegrid.fitting.range_image import unpacked

    stem.parent.mkdir(parents=True, exist_ok=True)
    match product:
        case Product.SCANS:
            _write_ply(f"{stem}.ply", fitted["points"], fitted["triangles"])
        case Product.MESHES:
            _write_ply(f"{stem}.ply", fitted["mesh"].reshape(-1, 3), face_model().surface.triangles)
        case Product.RANGE_IMAGES:
            np.save(f"{stem}.npy", unpacked(fitted["range"]))
        case Product.GEOMETRY_IMAGES:
            np.save(f"{stem}.npy", np.dstack(geometry_images(fitted["mesh"], WalshPackets().image_px)))


def _write_ply(path: str, points: Points, triangles: Triangles) -> None:
    from trimesh import Trimesh

    Trimesh(points, triangles, process=False).export(path, "ply", include_attributes=False)
