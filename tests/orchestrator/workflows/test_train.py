import shutil

import numpy as np
import pytest
from toy_method import Trick

import orchestrator
from facegrid import InputError, Model
from facegrid.parameters import FACE_MODEL, parameter_file
from tests.cluster.harness import wait_for
from tests.orchestrator.upkeep.searching import holding

TRAIN = ("train", "scans", "--method", "toy", "--out", "toy.npz")


@pytest.fixture
def here(lab, monkeypatch):
    """The lab's folder and settings, for the Python API."""

    def enter():
        monkeypatch.chdir(lab.folder)
        for name, value in lab.env.items():
            monkeypatch.setenv(name, value)

    enter()
    return enter


def test_thresholds_come_from_people_who_were_not_trained_on(lab, here):
    lab.write_scans(dict.fromkeys(range(0, 20, 4), Trick.NO_FACE))
    printed = lab.json(*TRAIN)
    counts = {"scans": 9, "subjects": 3, "held_out_scans": 6, "held_out_subjects": 2, "impostor_pairs": 9}
    assert (printed["training"], len(printed["failures"])) == (counts, 5)
    assert [(row["far"], row["reliable"]) for row in printed["thresholds"]] == [(1e-4, False)]
    assert set(lab.calls()) == set(range(20))

    model = Model.load("toy.npz")
    templates = {number: model.template(f"scans/scan{number}.npy") for number in range(20) if number % 4}
    unseen = [number for number, each in templates.items() if each.digest.encode() not in model.trained_on]
    assert model.record["held_out"] == sorted(templates[number].digest for number in unseen)
    scores = [model.compare(templates[a], templates[b]).score for a in unseen[:3] for b in unseen[3:]]
    np.testing.assert_allclose(model.calibration.impostor, sorted(scores, reverse=True), atol=1e-6)
    assert b"person" not in (lab.folder / "toy.npz").read_bytes().replace(b"\0", b"")  # NumPy pads its text


def test_a_model_is_evaluated_and_exported_as_it_is(lab, here):
    model = orchestrator.train("scans", "toy.npz", method="toy")
    lab.forget_calls()
    (lab.folder / "scans/job.toml").write_text('database = "."\nmodel = "../toy.npz"\nsave_scores = true')
    metrics = orchestrator.evaluate("scans/job.toml", "out")
    assert (list(metrics["methods"]), metrics["data"]["training_scans"]) == (["toy"], 0)
    lab.run("export", "scans", "--model", "toy.npz", "--what", "templates", "--out", "exported")
    assert not lab.calls("train")
    score = model.compare("scans/scan20.npy", "scans/scan21.npy").score
    vectors = np.load("exported/templates/vector.npy")
    assert [lab.scores()[0, 1], vectors[20] @ vectors[21]] == pytest.approx([score, score], abs=1e-5)

    manifest = lab.folder / "scans/manifest.csv"
    manifest.write_text(manifest.read_text().replace(",train,", ",test,"))
    for options, cause in [
        ({}, "trained on 12 of the test scans"),
        ({"methods": ["uni"]}, "one of toy"),
        ({"set": {"power": 2}}, "fixed"),
        ({"folds": 2}, "no --model"),
    ]:
        with pytest.raises(InputError, match=cause):
            orchestrator.evaluate("scans", "out", model="toy.npz", **options)


def test_bad_requests_are_refused_before_any_work(lab, here):
    (lab.folder / "few.csv").write_text("path,subject\nscans/scan0.npy,a\nscans/scan4.npy,b\nscans/scan8.npy,c\n")
    shutil.copy(parameter_file(FACE_MODEL), lab.folder / "face_model.npz")
    for database, out, options, cause in [
        ("scans", "face_model.npz", {}, "would be overwritten"),
        ("scans", "scans/manifest.csv", {}, "would be overwritten"),
        ("scans", "scans", {}, "would be overwritten"),
        ("scans", "toy.npz", {"set": {"power": [1, 2]}}, "one value for each"),
        ("scans", "toy.npz", {"hold_out": 1}, "hold_out"),
        ("few.csv", "toy.npz", {}, "4 people or more"),
    ]:
        with pytest.raises(InputError, match=cause):
            orchestrator.train(database, out, method="toy", **options)
    assert not lab.calls()


def test_a_database_is_enrolled_once_and_forgetting_reaches_it(lab, here):
    lab.write_scans({59: Trick.NO_FACE})
    gallery = orchestrator.Gallery("door", model=orchestrator.train("scans", "toy.npz", method="toy"))
    gallery.enrol("alias", "scans/scan0.npy")
    gallery.enrol("person9", "scans/scan36.npy")
    done = orchestrator.enrol_database(gallery, "scans")
    assert (done["added"], done["already_enrolled"]) == (57, 1)
    assert [each["cause"] for each in done["failures"]] == [
        "this very scan is already enrolled as alias",
        "it shows no face",
    ]
    assert all(gallery.identify(f"scans/scan{n}.npy").candidates[0].subject == f"person{n // 4}" for n in range(1, 59))
    assert orchestrator.enrol_database(gallery, "scans")["added"] == 0

    lab.run("store", "prune", "--yes", "--jobs")
    assert len(lab.json("forget", "person9", "--yes")["rows"]["galleries/door"]) == 4
    assert len(gallery.people()) == 15
    assert not holding(lab.store, "person9")
    digests = {number: gallery.model.template(f"scans/scan{number}.npy").digest.encode() for number in range(4, 20)}
    trained = next(number for number, digest in digests.items() if digest in gallery.model.trained_on)
    assert "was trained on" in lab.run("forget", f"person{trained // 4}", "--dry-run").stderr


def test_the_cluster_trains_enrols_and_evaluates(lab, here, minio):
    local = orchestrator.train("scans", "local.npz", method="toy")
    lab.join(minio).worker()
    lab.start("scheduler")
    here()
    model = orchestrator.train("scans", "toy.npz", method="toy")
    assert model.id == local.id
    assert orchestrator.enrol_database(orchestrator.Gallery("door", model=model), "scans")["added"] == 60
    assert lab.json("identify", "door", "scans/scan21.npy")["subject"] == "person5"
    job = orchestrator.submit("scans", model="toy.npz")
    wait_for(lambda: not orchestrator.job_status(job).active)
    assert orchestrator.job_results(job)["methods"]["toy"]["earliest-gallery"]["rank1"] > 0.8
