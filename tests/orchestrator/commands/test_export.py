import csv

import numpy as np
import pytest
import trimesh

from facegrid.databases.landmark_files import read_landmark_table
from facegrid.errors import InputError
from facegrid.methods.presets import preset
from facegrid.simulation import simulate_scan
from orchestrator.export_folder import RECORD, check_folder
from orchestrator.exports import Export

EVERYTHING = ["export", "faces", "--method", "afm-wavelet", *(f"--what={export}" for export in Export)]
SCANS = {"front": simulate_scan(1), "other": simulate_scan(2), "side": simulate_scan(1, take=1, yaw_deg=60)}


def write_faces(lab):
    """Their names do not say whose they are."""
    (lab.folder / "faces").mkdir()
    for name, (scan, _) in SCANS.items():
        np.save(lab.folder / f"faces/{name}.npy", scan.points)
    (lab.folder / "faces/damaged.npy").write_text("not an array")


def check_export(lab):
    out = lab.folder / "out"
    assert [failure["path"] for failure in lab.failures()] == ["damaged.npy"]
    with (out / "scans.csv").open(newline="", encoding="utf-8-sig") as file:
        assert [row["file"] for row in csv.DictReader(file)] == list(SCANS)
    eight, fifty = (read_landmark_table(out / f"{name}.csv")["side.npy"] for name in ("landmarks", "feature-points"))
    assert (len(eight), len(fifty)) == (8, 50)
    for points in (eight, fifty):
        assert points["nose_tip"] == pytest.approx(SCANS["side"][1]["nose_tip"], abs=3)

    front, other, side = (trimesh.load(out / f"meshes/{name}.ply", process=False) for name in SCANS)
    assert (front.faces == other.faces).all() and front.face_normals[:, 2].mean() > 0.5
    same, different = (np.linalg.norm(front.vertices - each.vertices, axis=1).mean() for each in (side, other))
    assert same < different
    assert np.linalg.norm(trimesh.load(out / "scans/side.ply").vertices, axis=1).min() < 2  # the nose tip
    depth, images = np.load(out / "range-images/front.npy"), np.load(out / "geometry-images/front.npy")
    assert depth.shape == (400, 320) and abs(depth[200, 159]) < 2
    assert images.shape == (256, 256, 6) and images[128, 128, 5] > 0.5

    templates = {file.stem: np.load(file) for file in (out / "templates").iterdir()}
    scores = preset("afm-wavelet").match.score(templates, templates)
    assert scores[0, 2] > max(scores[0, 1], scores[1, 2])


def test_every_product_and_a_second_export_that_computes_only_what_was_lost(lab):
    write_faces(lab)
    lab.run(*EVERYTHING, "--out", "out", "--concurrency", 1)
    check_export(lab)
    lab.store.delete([next(entry.key for entry in lab.store.entries("fitted"))])
    lab.run(*EVERYTHING, "--out", "out", "--concurrency", 1)
    assert lab.status().computed["describe"] == 1
    check_export(lab)


def test_on_a_cluster(cluster):
    write_faces(cluster)
    cluster.worker()
    cluster.run(*EVERYTHING, "--out", "out")
    check_export(cluster)


@pytest.mark.parametrize("saved", [False, True])
def test_templates_of_both_splits_from_training_or_a_saved_model(lab, saved):
    if saved:
        lab.run("train", "scans", "--method", "toy", "--out", "toy.npz", "--store", "elsewhere")
        lab.forget_calls()
    lab.run("export", "scans", "--model=toy.npz" if saved else "--method=toy", "--what", "templates", "--out", "out")
    vectors = np.load(lab.folder / "out/templates/vector.npy")
    same = np.equal.outer(*[np.arange(60) // 4] * 2)
    assert (vectors @ vectors.T)[same].min() > (vectors @ vectors.T)[~same].mean()
    assert bool(lab.calls("train")) != saved


def test_arrays_stay_beside_the_list_of_scans_that_their_rows_follow(lab):
    write_faces(lab)
    out = lab.folder / "out"
    lab.run("export", "faces", "--what", "crops", "--out", "out")
    lab.run("export", "faces", "--what", "landmarks", "--out", "out")
    assert len(np.load(out / "crops/crops.npy")) == 3 and not (out / "earlier").exists()

    scan_list = (out / "scans.csv").read_text()
    (lab.folder / "faces/front.npy").unlink()
    assert "earlier" in lab.run("export", "faces", "--what", "landmarks", "--out", "out").stderr
    assert not list((out / "crops").iterdir())
    assert len(np.load(out / "earlier/1/crops/crops.npy")) == 3
    assert (out / "earlier/1/scans.csv").read_text() == scan_list != (out / "scans.csv").read_text()


def test_the_users_own_files_are_never_overwritten(tmp_path):
    (tmp_path / "landmarks.csv").write_text("mine")
    check_folder(tmp_path, [Export.MESHES])
    with pytest.raises(InputError, match="not from an earlier export"):
        check_folder(tmp_path, [Export.LANDMARKS])
    (tmp_path / RECORD).touch()
    check_folder(tmp_path, [Export.LANDMARKS])
    with pytest.raises(InputError, match="is read by this export"):
        check_folder(tmp_path, [Export.LANDMARKS], [tmp_path / "landmarks.csv"])


def test_the_training_scans_may_be_in_a_bucket(lab):
    arguments = ["export", "scans", "--method", "toy", "--what", "templates", "--out", "out"]
    refused = lab.run(*arguments, "--train", "s3://lab/manifest.csv", code=2)
    assert "a bucket needs FACEGRID_S3_ENDPOINT" in refused.stderr
