"""Galleries hold what earlier versions of the stages made. While those are said to serve, they must match today's.

released/templates-VERSION.npz is from that release, by running this file as a script. released/model-0.1.0.npz is the
shipped model of 0.1.0 and 0.2.0, without the covariances and the digests that only training used.
"""

from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest

from facegrid import InputError, Model, Template
from facegrid.methods.local import Descriptor
from facegrid.methods.presets import preset
from facegrid.simulation import simulate_scan
from orchestrator import Gallery
from tests.facegrid.defects import blurred, child_sized

RELEASED = Path(__file__).with_name("released")
RECORD = RELEASED / "templates-0.1.0.npz"
MODEL = Model.load(RELEASED / "model-0.1.0.npz")
SCANS = [simulate_scan(subject, yaw_deg=yaw)[0] for subject, yaw in [(0, 0), (1, 0), (2, 45)]]


def templates_by(model):
    templates = [model.template(scan).arrays for scan in SCANS]
    return {name: np.concatenate([each[name] for each in templates]) for name in templates[0]}


def sift_features():
    method, describe = preset("uni"), Descriptor(places=153)
    return np.stack([describe(method.fit(method.preprocess(scan)))[describe.names()[0]] for scan in SCANS[:2]])


def test_the_shipped_models_old_templates_score_as_new_ones_do():
    match, new = MODEL.method.match, templates_by(MODEL)
    with np.load(RECORD) as old:
        assert np.abs(match.score(new, {name: old[name] for name in new}) - match.score(new, new)).max() < 0.03


def test_the_templates_of_0_3_0_score_as_new_ones_do():
    model = Model.load()
    match, new = model.method.match, templates_by(model)
    with np.load(RELEASED / "templates-0.3.0.npz") as old:
        assert old["model"] == model.id, "keep the shipped model of 0.3.0 in released/, and load it here"
        scores = match.score(new, {name: old[name] for name in new})
    np.testing.assert_allclose(scores, match.score(new, new), rtol=0.05, atol=1)


@pytest.mark.parametrize("defect", [blurred, child_sized])
def test_an_old_model_no_longer_takes_two_people_for_one(defect):
    first, again, other = (MODEL.template(defect(simulate_scan(*each)[0])) for each in [(1, 0), (1, 1), (2, 0)])
    different = MODEL.compare(first, other, far=1e-3)
    assert MODEL.threshold(1e-3) > MODEL.calibration.threshold(1e-3) + 0.2
    assert (MODEL.compare(first, again).match, different.match) == (True, False)
    assert any("0.2.0 or earlier" in note for note in different.notes)


def test_an_old_gallery_knows_its_people_and_no_stranger(tmp_path):
    gallery = Gallery("door", tmp_path, MODEL)
    with np.load(RECORD) as old:
        for person in range(3):
            arrays = {name: old[name][[person]] for name in ("vector", "trust", "bias")}
            gallery.enrol(f"p{person}", Template(arrays, MODEL.id, {}))
    found = [gallery.identify(simulate_scan(person, take=1)[0]).subject for person in range(5)]
    assert found == ["p0", "p1", "p2", None, None]


def test_the_old_matcher_trains_no_new_model():
    with pytest.raises(InputError, match="--method mosaic"):
        MODEL.method.match.train_merge([], np.arange(3))


def test_old_sift_features_differ_far_less_than_people_do():
    new = sift_features().astype(float)
    with np.load(RECORD) as old:
        assert np.linalg.norm(new - old["sift"], axis=1).max() < 0.2 * np.linalg.norm(new[0] - new[1])


if __name__ == "__main__":
    shipped = Model.load()
    np.savez_compressed(RELEASED / f"templates-{version('facegrid')}.npz", **templates_by(shipped), model=shipped.id)
