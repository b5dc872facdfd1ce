"""The default way to find a face: at any pose and in any of the usual units."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from facegrid.arrays import Points, Transform
from facegrid.errors import NoFaceError, ScanError
from facegrid.fitting.face_model import face_model, landmarks_of
from facegrid.fitting.morphing import morph
from facegrid.geometry.grids import RangeGrid
from facegrid.geometry.relief import render_relief
from facegrid.geometry.rigid import motion, move, procrustes
from facegrid.geometry.samples import oriented_samples
from facegrid.landmarks.cleaning import Cleaned
from facegrid.landmarks.face import Face
from facegrid.landmarks.glance import frontal_pose
from facegrid.landmarks.names import LANDMARKS, NOSE_TIP
from facegrid.landmarks.quality import Quality
from facegrid.landmarks.search import CELL_MM, candidate_poses
from facegrid.landmarks.units import extent, likely_units, nearest_unit, other_scales
from facegrid.scans.scan import Scan

_STATED_AXES_DEG = 110  # how far a face may be turned from axes that the user stated
_UNMISTAKABLE_FIT = 150  # of the rigid average face. Hair, cloth and lumps reach 120; a frontal face has about 240
_REACH_MM = 135  # from the nose tip: the whole of the largest face
_SAME_POSE_MM = 9  # between the landmarks that two poses imply


class _Effort(NamedTuple):
    peaks: slice  # which of the samples vote
    poses: int  # how many of their votes are tightened
    fits: int  # and at how many of those the model is fitted,
    least_fit: float  # if the average face fits so well there


# Nine searches in ten need only the first. The last are for faces far from the average, or mostly hidden.
_EFFORTS = (
    _Effort(np.s_[:5], 2, 1, 60),
    _Effort(np.s_[:16], 12, 2, 30),
    _Effort(np.s_[:48], 48, 5, -40),
    _Effort(np.s_[48:128], 60, 3, 0),
    _Effort(np.s_[128:600:6], 60, 2, 30),
)


def find_face(scan: Scan, spike_mm: float = 3, spacing_mm: float = 1.2) -> Face:
    """Raises NoFaceError if there is none, and ScanError if there is one but the unit is not mm, cm or m."""
    clean = partial(Cleaned, scan, spike_mm=spike_mm, spacing_mm=spacing_mm)
    if frame := frame_of_landmarks(scan):
        return settle(scan, clean(frame[0]), frame[1])
    across = extent(scan)
    if not 0 < across < np.inf:
        raise NoFaceError("no face: the scan has no surface")
    best: Face | None = None
    units = [scan.mm_per_unit] if scan.mm_per_unit else likely_units(across)
    for scale in units:
        if face := _at_a_glance(scan, cleaned := clean(scale)):
            return face
        for face, fit in _tries(scan, cleaned, _EFFORTS):
            if not face.quality.doubtful or fit > _UNMISTAKABLE_FIT:
                return face
            best = face if best is None or face.quality.score > best.quality.score else best
    if best is not None and best.quality.is_face:
        return best
    return _at_other_scales(scan, clean, across, units)


def _at_a_glance(scan: Scan, cleaned: Cleaned) -> Face | None:
    pose = frontal_pose(face_model(), cleaned.source) if isinstance(cleaned.source, RangeGrid) else None
    if pose is None or not _keeps_to_axes(scan, pose):
        return None
    face = settle(scan, cleaned, pose)
    return None if face.quality.doubtful else face


def _at_other_scales(scan: Scan, clean: Callable[[float], Cleaned], across: float, units: Sequence[float]) -> Face:
    """Mostly to say whether the unit is wrong or there is no face."""
    for scale in other_scales(across):
        for face, _ in _tries(scan, clean(scale), _EFFORTS[1:2]):
            if face.quality.doubtful:
                continue
            likely = scale * _size(landmarks_of(face_model().mean)) / _size(landmarks_of(face.shape))
            for unit in units:
                if 0.8 < likely / unit < 1.25:  # the unit is a usual one after all, and the first search missed
                    pose = motion(face.pose[:3, :3], face.pose[:3, 3] * unit / scale)
                    return settle(scan, clean(unit), np.linalg.inv(pose))
            raise _wrong_unit(scan, likely)
    stated = "" if scan.axes is None else " that looks along the stated axes"
    raise NoFaceError(f"no face: nothing in it has the shape of a face{stated}, at any size")


def settle(scan: Scan, cleaned: Cleaned, to_face: Transform) -> Face:
    """The face model fitted from a rough pose, which gives the exact pose and the landmarks."""
    model, surface = face_model(), cleaned.surface(to_face, _REACH_MM)
    given = {name: move(point * cleaned.mm_per_unit, to_face) for name, point in given_landmarks(scan).items()}
    fitted = morph(model, render_relief(surface), landmarks=given)
    shape = model.shape(fitted.coefficients)
    nose_tip = landmarks_of(shape)[NOSE_TIP].copy()
    correction = fitted.pose @ motion(shift=nose_tip)
    return Face(
        surface.moved(np.linalg.inv(correction)),
        move(shape, motion(shift=-nose_tip)),
        np.linalg.inv(to_face) @ correction,
        cleaned.mm_per_unit,
        Quality.of(model, fitted, shape),
        scan.axes,
        scan.landmarks,
    )


def given_landmarks(scan: Scan) -> dict[str, Points]:
    """Those of the eight that the user gave."""
    return {name: np.asarray(scan.landmarks[name]) for name in LANDMARKS if name in scan.landmarks}


def frame_of_landmarks(scan: Scan) -> tuple[float, Transform] | None:
    """Millimetres a unit and the motion into the face frame, if the user's landmarks are enough to fix them."""
    if len(given := given_landmarks(scan)) < 3:
        return None
    points, average = np.stack(list(given.values())), np.stack([face_model().landmark(name) for name in given])
    if np.linalg.svdvals(average - average.mean(axis=0))[1] < 15:  # nearly in line, as the eye corners are
        return None
    if not 0 < _size(points) < np.inf:
        raise ScanError("its landmarks all lie at one point, or are not numbers")
    likely = _size(average) / _size(points)
    scale = scan.mm_per_unit or nearest_unit(likely)
    if not 2 / 3 < scale / likely < 3 / 2:
        raise _wrong_unit(scan, likely)
    return scale, procrustes(points * scale, average)


def _tries(scan: Scan, cleaned: Cleaned, efforts: Sequence[_Effort]) -> Iterator[tuple[Face, float]]:
    """The model fitted at each promising pose, and that pose's rigid fit. The effort grows as more are asked for."""
    model, samples = face_model(), oriented_samples(cleaned.points, CELL_MM)
    tried: list[Points] = []
    for effort in efforts:
        if not len(peaks := samples.peaks[effort.peaks]):
            return
        limit = len(tried) + effort.fits
        for pose, fit in zip(*candidate_poses(model, samples, peaks, effort.poses), strict=True):
            if fit < effort.least_fit or len(tried) == limit:
                break
            implied = move(landmarks_of(model.mean), np.linalg.inv(pose))
            new = all(np.linalg.norm(implied - other, axis=1).mean() > _SAME_POSE_MM for other in tried)
            if new and _keeps_to_axes(scan, pose):
                tried.append(implied)
                yield settle(scan, cleaned, pose), fit


def _keeps_to_axes(scan: Scan, to_face: Transform) -> bool:
    return scan.axes is None or np.vdot(to_face[:3, :3], scan.axes) > 1 + 2 * np.cos(np.radians(_STATED_AXES_DEG))


def _size(points: Points) -> float:
    return float(np.linalg.norm(points - points.mean(axis=0)))


def _wrong_unit(scan: Scan, mm_per_unit: float) -> ScanError:
    return ScanError(
        f"it shows a face, but {'not in the stated unit' if scan.mm_per_unit else 'not in mm, cm or m'}. Give the "
        f"millimetres in one unit: for a face of average size, that is --scale {float(f'{mm_per_unit:.3g}'):g}"
    )
