"""Each folder of released/ holds a model and a gallery of the toy method, as that release wrote them.

A new release gets a new folder, from `PYTHONPATH=tests/cluster/plugin python THIS_FILE FOLDER`.
"""

import shutil
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from toy_method import write_database

import orchestrator
from facegrid import Model
from orchestrator.galleries.gallery_file import export_gallery, import_gallery

RELEASES = sorted((Path(__file__).parent / "released").iterdir())
EXPORT = "door.npz"  # since 0.3.0


def check_gallery(gallery, model, scans):
    assert gallery.model.id == model.id
    assert gallery.people() == {f"person{n // 4}": [f"scan{n}.npy", f"scan{n + 1}.npy"] for n in (20, 28)}
    assert gallery.identify(scans / "scan22.npy").candidates[0].subject == "person5"
    assert gallery.enrol("person5", scans / "scan21.npy", scans / "scan22.npy") == 1
    assert gallery.remove("person5") == 3


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_a_released_model_and_gallery_still_open(tmp_path, release):
    scans = write_database(tmp_path / "scans").parent
    shutil.copytree(release, tmp_path / "store")
    model = Model.load(release / "model.npz")
    assert model.compare(scans / "scan20.npy", scans / "scan21.npy").score == pytest.approx(0.580714, abs=1e-5)
    assert model.threshold(0.1) == pytest.approx(0.470604, abs=1e-5)
    check_gallery(orchestrator.Gallery("door", tmp_path / "store"), model, scans)


@pytest.mark.parametrize("release", RELEASES[2:], ids=lambda folder: folder.name)
def test_a_gallery_that_a_release_exported_is_imported_with_the_paths_of_its_scans(tmp_path, release):
    assert import_gallery(release / EXPORT, store=tmp_path / "store")["added"] == 4
    gallery = orchestrator.Gallery("door", tmp_path / "store")
    origins = {entry.origin for entry in gallery.storage.contents().entries}
    assert origins == {f"/scans/scan{number}.npy" for number in (20, 21, 28, 29)}
    check_gallery(gallery, Model.load(release / "model.npz"), write_database(tmp_path / "scans").parent)


def write_release(folder):
    """Without the paths of the machine that it is written on."""
    with TemporaryDirectory() as scratch, chdir(scratch):
        model = orchestrator.train(write_database(Path()), folder / "model.npz", method="toy", store="store", broker="")
        gallery = orchestrator.Gallery("door", folder, model)
        for number in (20, 24, 28):
            gallery.enrol(f"person{number // 4}", f"scan{number}.npy", f"scan{number + 1}.npy")
        gallery.storage.rewrite(lambda entry: entry._replace(origin=f"/scans/{entry.scan}"))
        gallery.remove("person6")
        export_gallery(gallery, folder / EXPORT)
    (folder / "partial").rmdir()


if __name__ == "__main__":
    write_release(Path(sys.argv[1]).absolute())
