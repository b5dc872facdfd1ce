"""Each folder of stores/ was written by that release, from the toy scans. Later versions must still open it.

A new release gets a new folder, from `PYTHONPATH=.:tests/cluster/plugin python THIS_FILE FOLDER`.
"""

import shutil
import sys
from contextlib import closing
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from toy_method import write_database

from orchestrator.jobs.status import read_status
from orchestrator.scans.catalogue import Catalogue
from orchestrator.scans.named import load_database, save_database
from storage.objects import FORMAT_VERSION, MAGIC
from tests.cluster.lab import Lab

RELEASES = sorted((Path(__file__).parent / "stores").iterdir())


def test_each_format_and_the_present_release_have_a_store():
    records = [(release / "databases/toy").read_bytes() for release in RELEASES]
    assert {record[len(MAGIC)] for record in records} == set(range(1, FORMAT_VERSION + 1))
    assert version("facegrid") in [release.name for release in RELEASES]


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_a_released_store_still_opens(lab, release):
    shutil.copytree(release, lab.folder / "store")
    assert lab.json("databases", "list") == [{"name": "toy", "scans": 16, "subjects": 4, "training_scans": 8}]
    (job,) = lab.json("jobs")
    stored = lab.json("results", job["id"])
    assert stored["methods"]["toy"]["earliest-gallery"]["rank1"] == 1
    lab.run("resume", job["id"])
    assert lab.json("results", job["id"])["data"] == stored["data"]
    assert lab.json("forget", "person3", "--yes")["objects"]["scans"]["objects"] == 4
    assert lab.json("databases", "list")[0]["scans"] == 12


def write_release(folder):
    """Without the paths of the machine that it is written on."""
    with TemporaryDirectory() as scratch, closing(Lab(Path(scratch))) as lab:
        write_database(lab.folder / "few", 16, training=8)
        lab.run("databases", "add", "toy", "few")
        scans = load_database(lab.store, "toy")
        scans = Catalogue.of(replace(scans.database, root=Path("few")), scans.digests, [""] * len(scans), {})
        save_database(lab.store, "toy", scans)
        lab.evaluate("--method", "toy", database="toy")
        replace(read_status(lab.store, lab.json("jobs")[0]["id"]), out="out").save(lab.store)
        lab.run("store", "prune", "--yes")
        shutil.copytree(lab.folder / "store", folder)


if __name__ == "__main__":
    write_release(Path(sys.argv[1]))
