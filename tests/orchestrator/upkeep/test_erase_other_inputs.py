"""`forget` and what a job is given besides scans: colour files, embeddings and models."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from toy_method import UNTRAINED, ToyFace, ToyFitter

import facegrid
import orchestrator
from orchestrator.commands.forget import forget
from orchestrator.commands.resume import resume
from orchestrator.galleries.storage import GalleryStorage
from orchestrator.jobs.driver import Driver
from orchestrator.jobs.records import load_job, register
from orchestrator.progress import Tracker
from orchestrator.scans.opening import ScanSelection, open_scans
from orchestrator.scans.upload import upload
from orchestrator.workflows.group import GroupJob
from orchestrator.workflows.train import TrainJob
from storage.epochs import ErasedError
from storage.keys import digest_file
from tasks.sources import scan_key
from tests.orchestrator.upkeep.office import TEAM
from tests.orchestrator.upkeep.programs import Program
from tests.orchestrator.upkeep.searching import holding
from workers.errors import JobError
from workers.settings import Settings

MANY = TEAM | {f"Guest {chr(65 + index)}": 10 + index for index in range(20)}  # so that people share packs


@dataclass
class ColouredFace(ToyFace):
    colour: object = None


def write_photograph(path, seed):
    path.write_bytes(cv2.imencode(".png", np.random.default_rng(seed).integers(0, 255, (8, 8, 3), np.uint8))[1])
    return digest_file(path)


def write_embeddings(folder):
    """Returns the bytes of each person's embeddings. None of the bytes is zero, because `holding` skips those."""
    scans = sorted(Path(folder).glob("*/*.npy"))
    letters = np.random.default_rng(0).integers(ord("A"), ord("D"), (len(scans), 32), np.uint8)
    paths = [scan.relative_to(folder).as_posix() for scan in scans]
    np.savez("vectors.npz", paths=paths, embeddings=letters.view(np.float32))
    by_person = {scan.parent.name: [] for scan in scans}
    for scan, row in zip(scans, letters, strict=True):
        by_person[scan.parent.name].append(row.tobytes().decode())
    return by_person


def evaluate_and_upload(office, monkeypatch):
    """As on a cluster, with a method that uses colour."""
    monkeypatch.setattr("toy_method.ToyFace", ColouredFace)
    monkeypatch.setattr(ToyFitter, "uses_colour", True)
    job = office.evaluate("team")
    upload(load_job(office.store, job).scans, office.store, Tracker())
    return job


def test_photographs_go_with_their_person(office, any_store, monkeypatch):
    scans = sorted(Path("team").glob("*/*.npy"))
    photographs = {write_photograph(scan.with_suffix(".png"), seed): scan for seed, scan in enumerate(scans)}
    hers = {digest for digest, scan in photographs.items() if scan.parent.name == "Zoë"}
    job = evaluate_and_upload(office, monkeypatch)
    assert len(office.store.existing(map(scan_key, photographs))) == 10

    forget("Zoë", yes=True)
    assert not holding(office.store, "Zoë", *hers)
    assert len(office.store.existing(map(scan_key, photographs))) == 8
    resume(job)
    assert orchestrator.job_status(job).line() == "finished, 8 scans, 0 failed"


def test_a_colour_file_that_another_person_uses_stays_and_is_named(office, monkeypatch, capsys):
    write_photograph(Path("team/Zoë/face2-0.png"), seed=0)
    shared = write_photograph(Path("team/Bertram/face3-0.png"), seed=0)
    evaluate_and_upload(office, monkeypatch)
    forget("Zoë", yes=True)
    assert "because other people's scans use them too: face2-0.png" in capsys.readouterr().err
    assert office.store.exists(scan_key(shared))


@pytest.mark.parametrize("method", [None, "toy"], ids=["scans are not read", "scans are read"])
def test_given_embeddings_go_with_their_person_and_the_others_stay(office, any_store, method):
    office.add("ours", office.collection("many", MANY))
    embeddings = write_embeddings("many")
    orchestrator.evaluate("many", out="out", method=method, embeddings={"given": "vectors.npz"})
    assert holding(office.store, *embeddings["Zoë"])

    forget("Zoë", yes=True)
    assert not holding(office.store, "Zoë", *embeddings["Zoë"])
    job = office.jobs()[-1].id
    resume(job)
    assert orchestrator.job_status(job).line() == "finished, 48 scans, 0 failed"


def test_embeddings_that_reach_a_bucket_before_their_job_and_after_the_erasure_are_taken_back(office, bucket):
    office.add("ours", "team")
    embeddings = write_embeddings("team")
    office.program = program = Program(lambda: office.evaluate("team", embeddings={"given": "vectors.npz"}))
    assert not program.proceed(lambda key: key.startswith("features/")).has_ended
    office.program = None
    forget("Zoë", yes=True)
    assert isinstance(program.proceed().error, ErasedError)
    assert not holding(office.store, *embeddings["Zoë"])


def test_a_model_that_reaches_a_bucket_before_its_job_and_after_the_erasure_is_taken_back(office, bucket):
    office.add("ours", "team")
    model = facegrid.train(sorted(Path("team").glob("T*/*.npy")), list("aabb"), method="toy", hold_out=0)
    office.program = program = Program(lambda: office.evaluate("team", model=model))
    assert not program.proceed(lambda key: key.startswith("inputs/")).has_ended
    office.program = None
    forget("Tilda", yes=True)
    assert isinstance(program.proceed().error, ErasedError)
    assert not office.traces("Tilda", 0)


def test_the_name_leaves_the_labels_of_other_people_but_not_their_dates(office):
    office.collection("pair", {"May": 7, "Uma": 20})
    rows = ["path,subject,date,remark", "May/face7-0.npy,May,,", "Uma/face20-0.npy,Uma,3 May 2020,sister of May"]
    Path("pair/manifest.csv").write_text("\n".join(rows))
    office.add("ours", "pair")
    forget("May", yes=True)
    assert not holding(office.store, "sister of May")
    assert "erased" not in office.columns("ours")["date"][0]
    assert office.columns("ours")["remark"].tolist() == ["sister of erased"]


@pytest.fixture
def held_out_model(office, monkeypatch):
    """A model whose thresholds come from Zoë and Bertram. Its method learns nothing, so nobody trained it."""
    monkeypatch.setattr(TrainJob, "write_files", lambda job, store, result, out: job.write(store, result.data, out))
    office.add("ours", "team")
    manifest = office.collection("pair", {"Zoë": 2, "Bertram": 3})
    return orchestrator.train(manifest, "model.npz", method=UNTRAINED)


def use_on_strangers(office, model):
    """Returns a job that keeps a copy of the model's thresholds. The gallery `door` keeps another."""
    selection = ScanSelection(database=office.collection("other", {"Uma": 20, "Ulf": 21}))
    orchestrator.Gallery("door", model=model).enrol("Uma", "other/Uma/face20-0.npy")
    settings, store = Settings.load(), office.store
    scans, options = open_scans(selection, settings, store, needs_training=False, tracker=Tracker())
    job = GroupJob.of(model, store, "grouping", scans, options)
    status = register(job, settings, store, Path("groups.csv"))
    Driver(status, settings, store).run(job)
    return status.id


def test_thresholds_from_a_held_out_person_are_erased_or_named(office, any_store, held_out_model, capsys):
    job = use_on_strangers(office, held_out_model)
    forget("Tilda", yes=True)
    assert "The model" not in capsys.readouterr().err
    assert orchestrator.job_status(job).state == "finished"

    with pytest.raises(JobError, match="The model of the gallery door has thresholds from the scores of Zoë"):
        forget("Zoë", yes=True)
    assert office.traces("Zoë", 2) == {f"galleries/door/model.{held_out_model.id}"}
    assert "has thresholds from them" in orchestrator.job_status(job).line()

    GalleryStorage(office.store, "door").delete()
    forget("Bertram", yes=True)  # in a bucket, an old version of the gallery's model is left until now
    assert not office.traces("Bertram", 3)


def test_a_model_that_does_not_list_its_held_out_scans_is_named(office, held_out_model, capsys):
    record = {name: value for name, value in held_out_model.record.items() if name != "held_out"}
    job = use_on_strangers(office, replace(held_out_model, record=record))
    forget("Zoë", yes=True)
    message = capsys.readouterr().err
    assert f"The model of the gallery door, job {job} does not list the scans that were held out" in message
