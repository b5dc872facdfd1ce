import json

import numpy as np
import pytest
from PIL import Image
from toy_method import Trick

from facegrid.databases.landmark_files import write_landmarks
from facegrid.methods.presets import preset
from facegrid.recognition.inspection import inspect_scan
from facegrid.scans.options import ScanOptions
from facegrid.simulation import simulate_scan

SCAN, TRUTH = simulate_scan(3, yaw_deg=45)


def test_a_line_and_a_picture_for_every_scan_in_order(lab):
    np.save(lab.folder / "metres.npy", SCAN.points / 1000)
    np.save(lab.folder / "wall.npy", np.random.default_rng(0).uniform(0, [200, 200, 1], (500, 3)))
    printed = lab.run("inspect", "wall.npy", "metres.npy", "absent.ply", "--json", "--out", "pictures")
    wall, face, absent = lines = [json.loads(line) for line in printed.stdout.splitlines()]
    assert [line["ok"] for line in lines] == [False, True, False]
    assert "no face" in wall["error"] and "no such file" in absent["error"] and wall["landmarks"] is None
    assert face["error"] is None and face["unit"] == "m" and face["yaw"] == pytest.approx(45, abs=9)
    assert face["landmarks"]["nose_tip"] == pytest.approx(TRUTH["nose_tip"] / 1000, abs=0.003)
    heights = [Image.open(lab.folder / line["picture"]).height for line in lines]
    assert heights[2] < heights[0] < heights[1]
    assert "2 of 3 scan(s) failed" in printed.stderr


def test_the_table_of_a_folder_shows_the_users_landmarks(lab):
    (lab.folder / "mine").mkdir()
    np.save(lab.folder / "mine/one.npy", SCAN.points)
    nose_tip = np.round(TRUTH["nose_tip"]) + 0.25
    write_landmarks(lab.folder / "marks.csv", {"one.npy": {"nose_tip": nose_tip}})
    lines = lab.run("inspect", "mine", "--landmarks", "marks.csv").stdout.splitlines()
    assert lines[1].split()[0] == "mine/one.npy" and "mm" in lines[1].split()
    assert ["nose_tip", *(f"{value:g}" for value in nose_tip)] in [line.split() for line in lines]


def test_a_scan_that_kills_its_process_gets_its_line_too(lab):
    lab.write_scans({0: Trick.CRASH})
    first = sorted((lab.folder / "scans").glob("**/*.np*"))[:2]
    lines = map(json.loads, lab.run("inspect", *first, "--method", "toy", "--json").stdout.splitlines())
    assert ["died" in (line["error"] or "") for line in lines] == [True, False]


@pytest.mark.parametrize(
    ("method", "titles"),
    [
        ("uni", ["Candidates", "Landmarks", "Fitted face model", "Residuals", "Range", "(SI)", "(C)", "(H)", "(K)"]),
        ("afm-wavelet-paper", ["candidate tips", "consistent sets", "elastic", "Geometry image", "Normal image"]),
    ],
)
def test_every_stage_is_drawn(method, titles, tmp_path, monkeypatch):
    drawn = []
    monkeypatch.setattr("facegrid.inspection.sheet.write_sheet", lambda path, heading, pictures: drawn.extend(pictures))
    np.save(path := tmp_path / "scan.npy", SCAN.points)
    inspect_scan(str(path), preset(method), ScanOptions(), {}, tmp_path / "sheet.png")
    assert [title for title in titles if not any(title in picture.title for picture in drawn)] == []
    assert all(np.nanstd(picture.image) > 0 for picture in drawn)


def test_a_failed_scan_has_its_row_in_the_table(lab):
    (lab.folder / "bad.ply").write_text("not a scan")
    assert "FAILED" in lab.run("inspect", "bad.ply").stdout


def test_a_setting_can_be_changed(lab):
    np.save(lab.folder / "scan.npy", SCAN.points)
    usual, coarse = (lab.json("inspect", "scan.npy", *flags) for flags in ([], ["--set", "spacing_mm=3"]))
    assert usual["landmarks"] != coarse["landmarks"] and coarse["yaw"] == pytest.approx(usual["yaw"], abs=3)


@pytest.mark.parametrize("source", ["mine", "mine/manifest.csv"])
def test_a_manifests_scans_are_read_with_their_own_options(lab, source):
    (lab.folder / "mine").mkdir()
    np.save(lab.folder / "mine/large.npy", SCAN.points / 250)
    np.save(lab.folder / "mine/usual.npy", SCAN.points)
    (lab.folder / "mine/manifest.csv").write_text("path,scale\nusual.npy,\nlarge.npy,250\ngone.npy,\n")
    printed = lab.run("inspect", source, "--json", "--concurrency", 1).stdout
    usual, large, gone = map(json.loads, printed.splitlines())
    assert (usual["path"], usual["mm_per_unit"]) == ("mine/usual.npy", 1)
    assert (large["path"], large["mm_per_unit"]) == ("mine/large.npy", 250)
    assert "no such file" in gone["error"]
