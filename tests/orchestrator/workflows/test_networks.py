"""Networks and embeddings from elsewhere, in jobs."""

import json
import shutil

import numpy as np
import pytest

import facegrid
from facegrid.simulation import write_database
from tests.facegrid.networks.small_networks import write_network

SHAPE = ["n", 3, 16, 16]


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    return write_database(tmp_path_factory.mktemp("faces"), train_subjects=4, test_subjects=3, scans_each=3)


def test_exported_crops_are_exactly_the_networks_inputs(lab, faces):
    write_network(lab.folder / "net.onnx", SHAPE)
    lab.run("export", faces, "--what", "crops", "--what", "points", "--set", "size=16", "--copies", 1, "--out", "out")
    crops = np.load(lab.folder / "out/crops/crops.npy", mmap_mode="r")
    seen = []
    method = facegrid.network_method(lambda batch: seen.append(batch) or batch, size=16)
    database = facegrid.open_database(faces)
    method.describe(method.fit(method.preprocess(database.read(2))))
    np.testing.assert_array_equal(seen[0][0], crops[2])

    lab.run("export", faces, "--what", "templates", "--method", "net.onnx", "--out", "out")
    flat = crops.reshape(len(crops), -1)
    vectors = np.load(lab.folder / "out/templates/vector.npy")
    np.testing.assert_allclose(vectors, flat / np.linalg.norm(flat, axis=1, keepdims=True), atol=1e-7)
    assert np.load(lab.folder / "out/crops/subjects.npy").tolist() == database.columns["subject"].tolist()
    assert np.load(lab.folder / "out/crops/jittered-1-mask.npy").shape == (21, 16, 16)
    assert np.load(lab.folder / "out/points/points.npy").shape == (21, 16, 3)


def test_a_network_travels_through_the_store_and_new_weights_give_new_results(cluster, faces):
    file = write_network(cluster.folder / "net.onnx", SHAPE)
    job = cluster.submit(faces, "--method", "net.onnx", "--save-scores")
    write_network(file, SHAPE, np.arange(768) % 2)
    cluster.run("store", "prune", "--yes")
    cluster.worker()
    cluster.start("scheduler")
    assert cluster.wait_for_status(job, lambda status: not status.active).state == "finished"
    cluster.run("results", job, "--out", "first")
    cluster.evaluate("--method", "net.onnx", "--save-scores", database=faces)
    assert np.nanmax(np.abs(cluster.scores("net") - cluster.scores("net", "first"))) > 1e-3


def test_a_model_holds_its_network_for_compare_and_galleries(lab, faces):
    file = write_network(lab.folder / "net.onnx", SHAPE)
    lab.run("train", faces, "--method", "net.onnx", "--set", "match=plda", "--out", "model.npz")
    file.unlink()
    first, second = (faces.parent / f"00005d{take}.abs.gz" for take in (0, 1))
    score = lab.json("compare", first, second, "--model", "model.npz")["score"]
    lab.run("enrol", "door", "Ann", first, "--model", "model.npz")
    assert lab.json("verify", "door", "Ann", second)["score"] == pytest.approx(score)


def test_a_network_that_gives_nan_fails_the_job_with_that_cause(lab, faces):
    write_network(lab.folder / "net.onnx", SHAPE, np.nan)
    assert "output holds NaN" in lab.evaluate("--method", "net.onnx", database=faces, code=2).stderr


@pytest.fixture
def vectors(lab):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(15, 8)).repeat(4, axis=0) + 0.4 * random.normal(size=(60, 8))
    np.savez(lab.folder / "v.npz", paths=[f"scan{number}.npy" for number in range(59)], embeddings=vectors[:59])
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def test_embeddings_need_no_scans_and_a_missing_row_is_a_failure(lab, vectors):
    (lab.folder / "list").mkdir()
    shutil.copy(lab.folder / "scans/manifest.csv", lab.folder / "list")
    lab.evaluate("--embeddings", "ours=v.npz", "--save-scores", database="list/manifest.csv")
    pairs = ~np.eye(39, dtype=bool)
    np.testing.assert_allclose(
        lab.scores("ours")[:39, :39][pairs], (vectors[20:59] @ vectors[20:59].T)[pairs], atol=1e-6
    )
    assert [(row["path"], row["cause"]) for row in lab.failures()] == [("scan59.npy", "v.npz has no row for this scan")]


def test_embeddings_are_swept_fused_and_repeated_like_any_method(lab, vectors):
    lab.evaluate("--embeddings", "v.npz", "--method", "toy", "--set", "match=cosine,lda,plda", "--fuse")
    first = json.loads((lab.folder / "out/metrics.json").read_text())["methods"]
    assert {"v,match=cosine", "v,match=lda", "v,match=plda", "fusion"} <= first.keys()
    assert all(results["all-vs-all"]["auc"] > 0.8 for name, results in first.items() if name.startswith("v,"))
    assert lab.json("evaluate", "out/job.toml", "--out", "again")["methods"] == first


def test_embeddings_that_know_the_training_people_by_heart_do_not_take_over_a_fusion(lab):
    random = np.random.default_rng(0)
    people = random.normal(size=(15, 16)).repeat(4, axis=0)
    noise = np.where(np.arange(60) < 20, 0.01, 2)  # the first 20 scans are the training scans
    embeddings = people + noise[:, None] * random.normal(size=(60, 16))
    np.savez(lab.folder / "v.npz", paths=[f"scan{number}.npy" for number in range(60)], embeddings=embeddings)
    run = lab.run(
        "evaluate", "scans", "--embeddings", "v.npz", "--method", "toy", "--fuse", "--far", 0.1, "--out", "out"
    )
    metrics = json.loads((lab.folder / "out/metrics.json").read_text())
    assert "If they trained v too" in run.stderr
    assert metrics["fusion_weights"]["v"] <= 1 / 3
    aucs = {name: results["all-vs-all"]["auc"] for name, results in metrics["methods"].items()}
    assert aucs["fusion"] > aucs["toy"] - 0.01 > aucs["v"]


def test_embeddings_alone_upload_nothing_to_a_cluster(cluster, vectors):
    cluster.worker()
    cluster.evaluate("--embeddings", "ours=v.npz")
    assert not list(cluster.store.entries("scans")) and not cluster.calls()
