import csv
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from toy_method import UNTRAINED, Trick, write_scan

from facegrid import Model, network_method, open_database, read_scan
from facegrid.geometry.rigid import from_angles
from facegrid.recognition.calibration import Calibration
from facegrid.simulation import write_database
from orchestrator import Gallery
from orchestrator.workflows.audit import AuditJob
from storage.keys import digest_bytes
from tests.facegrid.networks.small_networks import write_network
from tests.orchestrator.test_manuals import examples, run
from tests.orchestrator.workflows.test_colour import write_faces

TOY = ("--model", "toy.npz")
CALIBRATION = Calibration.from_scores(np.array([0.4]), np.random.default_rng(0).normal(0, 1 / 8, 100_000))


def table(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture(params=["local", "cluster"])
def site(request, lab):
    """Twelve people with four scans each. Scan 47 shows no face."""
    if request.param == "cluster":
        request.getfixturevalue("cluster").worker()
    Model.of("toy", UNTRAINED, {}, CALIBRATION, []).save(lab.folder / "toy.npz")
    (lab.folder / "faces").mkdir()
    for number in range(48):
        write_scan(lab.folder / f"faces/{number}.npy", number, number // 4, Trick.NO_FACE * (number == 47))
    return lab


def test_an_audit_writes_its_findings_and_a_manifest_that_is_right(site):
    names = [f"p{number // 4}" for number in range(48)]
    names[0], names[8] = "p5", "=<b>alias"
    names[24:26] = ["second"] * 2
    rows = [f"{n}.npy,{name},{'train' if n == 8 else 'test'},{'mm' * (n == 3)}" for n, name in enumerate(names)]
    shutil.copy(site.folder / "faces/20.npy", site.folder / "faces/copy.npy")
    manifest = "\n".join(["path,subject,split,unit", *rows, "copy.npy,p5,train,"])
    (site.folder / "faces/manifest.csv").write_text(manifest)

    printed = site.run("audit", "faces", *TOY, "--out", "out").stdout
    out = site.folder / "out"
    assert "0.npy is labelled p5" in printed
    assert [list(row.values())[:3] for row in table(out / "mislabelled.csv")] == [["0.npy", "p5", "p0"]]
    merges = [({row["subject"], row["other"]}, row["sure"]) for row in table(out / "merges.csv")]
    assert merges == [({"p6", "second"}, "True"), ({"p2", "'=<b>alias"}, "False")]  # one toy scan is weak evidence
    assert [{row["subject"], row["other"]} for row in table(out / "leaks.csv")] == [{"p2", "'=<b>alias"}]
    assert [{row["path"], row["other"]} for row in table(out / "duplicates.csv")] == [{"20.npy", "copy.npy"}]
    assert [row["path"] for row in table(out / "failures.csv")] == ["47.npy"]
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;alias" in page
    assert "the corrected manifest does not merge them" in page
    assert "<img" not in page
    assert (site.folder / "faces/manifest.csv").read_text() == manifest

    corrected = open_database(out / "corrected_manifest.csv", needs_training=False)
    assert corrected.columns["subject"].tolist() == [names[8] if n == 8 else f"p{n // 4}" for n in range(48)]
    assert [options.listed.unit for options in corrected.options.values()] == ["mm"]
    assert "would overwrite" in site.run("audit", "out/corrected_manifest.csv", *TOY, "--out", "out", code=2).stderr
    assert site.json("results", site.last_job())["mislabelled"][0]["suggested"] == "p0"

    site.run("audit", "faces", *TOY, "--out", "out")
    assert not (out / "earlier").exists()
    (out / "corrected_manifest.csv").write_text("edited")
    site.run("audit", "faces", *TOY, "--out", "out")
    assert (out / "earlier/1/corrected_manifest.csv").read_text() == "edited"
    assert {path.name for path in (out / "earlier/1").iterdir()} == {path.name for path in out.glob("*.*")}


def test_grouping_ignores_names_and_keeps_the_users_edits(site):
    for number in range(40):  # folders that look like subjects, and eight files that are in none
        (site.folder / f"faces/s{number % 3}").mkdir(exist_ok=True)
        (site.folder / f"faces/{number}.npy").rename(site.folder / f"faces/s{number % 3}/{number}.npy")
    assert site.json("group", "faces", *TOY, "--out", "found/people.csv")["people"] == 12
    file, people = site.folder / "found/people.csv", {}
    for row in table(file):
        assert (file.parent / row["path"]).is_file()
        number = int(row["path"].rpartition("/")[2].removesuffix(".npy"))
        people.setdefault(row["subject"], set()).add(number)
        assert float(row["confidence"]) > 0.5 or (number, row["confidence"]) == (47, "0.0")
    expected = [*(list(range(start, start + 4)) for start in range(0, 44, 4)), [44, 45, 46], [47]]
    assert sorted(map(sorted, people.values())) == expected

    regrouped = file.read_text().replace("person-02", "person-03")
    file.write_text(regrouped)
    site.run("group", "faces", *TOY, "--out", file)
    assert (file.parent / "earlier/1/people.csv").read_text() == regrouped
    file.write_text(file.read_text().replace("person-01", "Ann"))
    assert "your own labels" in site.run("group", "faces", *TOY, "--out", file, code=2).stderr


@pytest.mark.parametrize("site", ["local"], indirect=True)
def test_forget_leaves_nothing_of_a_person_in_what_these_jobs_stored(site):
    rows = [f"{number}.npy,{'Zebedee' if number < 4 else f'p{number // 4}'}" for number in range(48)]
    (site.folder / "faces/manifest.csv").write_text("\n".join(["path,subject", *rows]))
    for number in range(4):
        shutil.copy(site.folder / f"faces/{number}.npy", site.folder / f"scans/copy{number}.npy")
        write_scan(site.folder / f"scans/scan{number}.npy", 100 + number, 100)
    model = Model.load(site.folder / "toy.npz")
    theirs = [site.folder / f"faces/{number}.npy" for number in range(4)]
    Gallery("door", site.store, model).enrol("Zebedee", theirs[0])
    Gallery("door", site.store).enrol("p1", site.folder / "faces/4.npy")
    site.run("audit", "faces", *TOY, "--out", "out")
    site.run("group", "faces", *TOY, "--out", "people.csv")
    assert "Zebedee" in site.run("identify", "door", "scans").stdout
    site.run("galleries", "move", "door", "gate", *TOY)
    traces = [b"Zebedee", *(digest_bytes(file.read_bytes()).encode() for file in theirs)]
    traces += [vector.tobytes() for vector in model.templates(theirs).arrays["vector"]]

    def kinds_with_traces():
        root = Path(site.store.location)
        files = [file for file in root.rglob("*") if file.is_file()]
        holding = [file for file in files if any(trace in file.read_bytes() for trace in traces)]
        return {file.relative_to(root).parts[0] for file in holding}

    def about_everybody():
        return [entry.key for kind in ("neighbours", "audits", "groups") for entry in site.store.entries(kind)]

    assert kinds_with_traces() >= {"templates", "residuals", "galleries", "job-outcomes"}
    assert len(about_everybody()) >= 3
    site.run("forget", "Zebedee", "--yes")
    assert not kinds_with_traces()
    assert not about_everybody()
    assert list(Gallery("gate", site.store).people()) == ["p1"]


def test_a_model_that_needs_colour_gets_it_in_every_job(lab):
    write_network(lab.folder / "net.onnx", ["n", 3, 16, 16])
    faces = write_faces(lab.folder / "faces")
    method = network_method(lab.folder / "net.onnx", input="colour")
    Model.of("net", method, {}, CALIBRATION, []).save(lab.folder / "net.npz")
    flags = ("--model", "net.npz", "--concurrency", 1)
    assert lab.json("audit", faces, *flags, "--out", "out")["scans"] == 4
    assert lab.json("group", faces, *flags, "--out", "people.csv")["scans"] == 4
    Gallery("door", lab.store).enrol("p0", faces / "p0/0/a.obj")
    assert lab.json("galleries", "move", "door", "gate", *flags)["added"] == 1
    answers = map(json.loads, lab.run("identify", "gate", faces, "--json").stdout.splitlines())
    assert [answer["ok"] for answer in answers] == [True] * 4


def test_the_shipped_model_finds_a_cropped_copy_and_the_page_shows_faces_on_request(lab):
    manifest = write_database(lab.folder / "heads", train_subjects=0, test_subjects=3, scans_each=3)
    grid = read_scan(lab.folder / "heads/00001d0.abs.gz").points
    np.save(lab.folder / "heads/crop.npy", grid[:165, 85:] @ from_angles(20, 0, 90)[:3, :3] / 1000)
    listed = manifest.read_text().replace("00002d2.abs.gz,00002", "00002d2.abs.gz,00000")
    manifest.write_text(listed + "crop.npy,00001,test,Fall2003,2003-10-01,neutral\n")
    found = json.loads(lab.run("audit", "heads", "--faces", "--out", "out", "--json", "--concurrency", 1).stdout)
    assert [(row["path"], row["suggested"]) for row in found["mislabelled"]] == [("00002d2.abs.gz", "00002")]
    assert [{row["path"], row["other"]} for row in found["duplicates"]] == [{"00001d0.abs.gz", "crop.npy"}]
    assert (lab.folder / "out/report.html").read_text(encoding="utf-8").count("<img") == 5


def test_the_examples_in_the_manual(lab):
    write_database(lab.folder / "facegrid-demo/scans", train_subjects=1, test_subjects=2, scans_each=2)
    printed = run(lab, "sh", "-ec", "".join(examples("audit.md", "sh")))
    assert "Scans with a wrong label: 0" in printed
    assert "6 scans show 3 people" in printed
    assert run(lab, sys.executable, "-c", *examples("audit.md", "python")) == "[] [] []\n[0 0 1 1 2 2]\n"


def test_a_stored_audit_from_before_merges_were_graded_opens_with_its_merges_made():
    empty = {name: [] for name in ("mislabelled", "splits", "duplicates", "leaks", "copies")}
    stored = empty | {"merges": [["a", "b", 9.0, 2, 1, "0.npy", "2.npy"]], "corrections": {"2": "a"}, "threshold": 3.0}
    (merge,) = AuditJob.model_construct().summary({"audit": stored, "rows": [0, 1, 2]})["merges"]
    assert (merge["other"], merge["sure"]) == ("b", True)
