"""The stages of Perakis, Passalis, Theoharis, Toderici and Kakadiaris's method, which matches faces across poses."""

from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import Field, PositiveFloat

from facegrid.arrays import Array, Arrays
from facegrid.fields import FrozenSettings
from facegrid.inspection.picture import Picture
from facegrid.methods.stages import Describer, Fitter, Matcher
from facegrid.parameters import FACE_MODEL, parameter_digest

if TYPE_CHECKING:
    from facegrid.landmarks.face import Face

Weight = Annotated[float, Field(ge=0, le=1e4)]
PositiveWeight = Annotated[float, Field(ge=1e-4, le=1e4)]


class ElasticFit(Fitter):
    """Deforms the face model's mesh onto the scan, starting from the finder's fit.

    It makes the `mesh`, (rows, columns, 3) in millimetres, and the mask `seen` of the vertices that found data.
    """

    kind: str = "elastic-fit"
    first_order: Weight = 0.05
    second_order: Weight = 0.5
    spring: Weight = 0.02
    steps: int = Field(default=2, ge=1, le=100)  # after the modes, more only draw the mesh into hair
    reach_mm: PositiveFloat = 2
    symmetric: bool = True

    def makes(self) -> set[str]:
        return {"mesh", "seen"}

    def __call__(self, face: "Face") -> Arrays:
        from facegrid.fitting.elastic import Stiffness, deform

        stiffness = Stiffness(self.first_order, self.second_order, self.spring)
        mesh, seen = deform(face.grid, face.depth_map, stiffness, self.steps, self.reach_mm, self.symmetric)
        return {"mesh": mesh, "seen": seen}

    def pictures(self, face: "Face", fitted: Arrays) -> list[Picture]:
        from facegrid.inspection.meshes import fit_pictures

        return fit_pictures(face, fitted["mesh"])


class WalshPackets(Describer):
    """Level-4 packets of the geometry and normal images, less the average face's. See `descriptors.signature`."""

    kind: str = "walsh-packets"
    image_px: Literal[64, 128, 256, 512] = 256
    packets: int = Field(default=9, ge=2, le=256)  # the smoothest of the 256; the rest are finer than the mesh

    def names(self) -> list[str]:
        return ["geometry", "normals", "seen"]

    def needs(self) -> set[str]:
        return {"mesh", "seen"}

    def parameter_digests(self) -> list[str]:
        return [parameter_digest(FACE_MODEL)]

    def __call__(self, fitted: Arrays) -> Arrays:
        from facegrid.descriptors.signature import signature

        return signature(fitted["mesh"], fitted["seen"], self.image_px, self.packets)

    def pictures(self, fitted: Arrays, features: Arrays) -> list[Picture]:
        from facegrid.inspection.meshes import image_pictures

        return image_pictures(fitted["mesh"], self.image_px)


class AreaWeights(FrozenSettings):
    """The weight of each area of the face in a score. It is low where expressions, hair and beards change a face."""

    nose: PositiveWeight = 2
    eyes: PositiveWeight = 1
    cheeks: PositiveWeight = 0.5
    forehead: PositiveWeight = 0.4
    chin: PositiveWeight = 0.3
    mouth: PositiveWeight = 0.1


class WeightedL1(Matcher):
    """Scores by a weighted L1 distance, from 1 for equal signatures down to 0. Nothing is trained."""

    kind: str = "weighted-l1"
    areas: AreaWeights = AreaWeights()
    normal_mm: Weight = 16  # what a change of 1 in a normal counts for
    limit_mm: PositiveFloat = 0.4  # a coefficient further from the average face's counts as this far

    def parameter_digests(self) -> list[str]:
        return [parameter_digest(FACE_MODEL)]

    def needs(self) -> set[str]:
        return {"geometry", "normals", "seen"}

    def embed(self, features: Arrays, model: Arrays) -> Arrays:
        from facegrid.descriptors.signature import block_weights

        values = np.concatenate([features["geometry"], np.float32(self.normal_mm) * features["normals"]], axis=2)
        levels = np.rint(127 + 127 * np.clip(values / self.limit_mm, -1, 1)).astype(np.uint8)
        return {"signature": levels, "weights": block_weights(features["seen"], self.areas.model_dump())}

    def score(self, queries: Arrays, targets: Arrays) -> Array:
        from facegrid.descriptors.distance import weighted_l1

        return 1 - weighted_l1(queries["signature"], queries["weights"], targets["signature"], targets["weights"]) / 254
