"""Galleries hold what earlier versions of the stages made. While those are said to serve, they must match today's.

released_templates.npz is from release 0.1.0, by running this file as a script.
"""

from pathlib import Path

import numpy as np

from facegrid import Model
from facegrid.methods.local import Descriptor
from facegrid.methods.presets import preset
from facegrid.simulation import simulate_scan

RECORD = Path(__file__).with_name("released_templates.npz")
SCANS = [simulate_scan(subject, yaw_deg=yaw)[0] for subject, yaw in [(0, 0), (1, 0), (2, 45)]]


def shipped_templates():
    templates = [Model.load("shipped").template(scan).arrays for scan in SCANS]
    return {name: np.concatenate([each[name] for each in templates]) for name in templates[0]}


def sift_features():
    method, describe = preset("uni"), Descriptor(places=153)
    return np.stack([describe(method.fit(method.preprocess(scan)))[describe.names()[0]] for scan in SCANS[:2]])


def test_the_shipped_models_old_templates_score_as_new_ones_do():
    match, new = Model.load("shipped").method.match, shipped_templates()
    with np.load(RECORD) as old:
        assert np.abs(match.score(new, {name: old[name] for name in new}) - match.score(new, new)).max() < 0.03


def test_old_sift_features_differ_far_less_than_people_do():
    new = sift_features().astype(float)
    with np.load(RECORD) as old:
        assert np.linalg.norm(new - old["sift"], axis=1).max() < 0.2 * np.linalg.norm(new[0] - new[1])


if __name__ == "__main__":
    np.savez_compressed(RECORD, **shipped_templates(), sift=sift_features())
