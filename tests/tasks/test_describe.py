import json

import pytest
from toy_method import TOY, ToyDescriber, ToyFitter, Trick, write_scan

from facegrid.databases.file_options import FileOptions
from facegrid.scans.options import ScanOptions
from storage.folder import FolderStore
from storage.keys import digest_file
from tasks.describe import DescribeScans
from tasks.sources import ScanFile
from tasks.task import Task

SCAN = ScanFile("a.obj", "0" * 32, ".obj", "", {})


def task(scan=SCAN, method=TOY, **options):
    return DescribeScans(scans=[scan], options=ScanOptions(**options), chains=[method.scan_stages])


def test_a_key_covers_all_that_changes_the_features(monkeypatch):
    variants = [
        task(),
        task(SCAN._replace(digest="1" * 32)),
        task(SCAN._replace(suffix=".xyz")),
        task(SCAN._replace(landmarks={"nose_tip": (0.0, 0.0, 1.0)})),
        task(unit="m"),
        task(method=TOY.model_copy(update={"describe": ToyDescriber(power=2)})),
    ]
    keys = [each.outputs()[0] for each in variants]
    monkeypatch.setattr(ToyFitter, "version", 2)
    keys += task().outputs()
    monkeypatch.setattr("tasks.describe.READER_VERSION", 1000)
    keys += task().outputs()
    assert len(set(keys)) == len(keys)


def test_a_key_owes_nothing_to_a_scans_name_or_place():
    assert task(SCAN._replace(name="../../b.obj", origin="/b.obj")).outputs() == task().outputs()


def test_a_files_own_options_travel_whole_and_take_no_room_where_there_are_none():
    own = FileOptions(listed=ScanOptions(unit="cm"), default=ScanOptions(intrinsics=(580, 580.5, 320, 240)))
    scan = SCAN._replace(options=own, later_files=(SCAN, SCAN._replace(options=own)))
    assert Task.from_message(json.loads(json.dumps(task(scan).to_message()))).scans == [scan]
    assert len(json.dumps(task().to_message()["fields"]["scans"])) < 100


def test_only_tasks_are_made_from_messages():
    assert Task.from_message(task().to_message()).outputs() == task().outputs()
    for name in ("subprocess:Popen", "tasks.describe:ScanFile"):
        with pytest.raises(ValueError, match="not a task"):
            Task.from_message({"type": name, "fields": {}})


@pytest.mark.parametrize(
    ("is_bucket", "is_large", "powers", "is_kept"),
    [
        (True, True, [1], False),
        (True, True, [1, 2], True),
        (True, True, [1, None], True),
        (True, False, [1], True),
        (False, True, [1], True),
    ],
)
def test_a_fitted_face_is_stored_if_that_is_cheap_or_it_is_needed(
    tmp_path, monkeypatch, is_bucket, is_large, powers, is_kept
):
    """The power None stands for a chain that ends with the fitted face, as in an export."""
    monkeypatch.setenv("TOY_LOG", str(log := tmp_path / "calls"))
    if is_large:
        monkeypatch.setattr("tasks.describe._SMALL_FITTED_BYTES", 10)
    write_scan(file := tmp_path / "a.npy", 0, 1)
    scan = ScanFile(file.name, digest_file(file), ".npy", str(file), {})
    store = FolderStore(tmp_path / "store")
    store.is_bucket = is_bucket
    for each in (powers, [3]):
        fitting = TOY.scan_stages[:2]
        chains = [(*fitting, ToyDescriber(power=power)) if power else fitting for power in each]
        task = DescribeScans(scans=[scan], options=ScanOptions(), chains=chains)
        task.run(store)
        assert store.existing(task.outputs()) == set(task.outputs())
    assert len(list(store.entries("fitted"))) == is_kept
    assert log.read_text().count("preprocess") == (1 if is_kept else 2)


def test_a_scan_is_refused_once_for_all_methods(tmp_path, monkeypatch):
    monkeypatch.setenv("TOY_LOG", str(log := tmp_path / "calls"))
    write_scan(file := tmp_path / "wall.npy", 0, 1, Trick.NO_FACE)
    methods = [TOY.model_copy(update={"describe": ToyDescriber(power=power)}) for power in (1, 2, 3)]
    scan = ScanFile(file.name, digest_file(file), ".npy", str(file), {})
    task = DescribeScans(scans=[scan], options=ScanOptions(), chains=[method.scan_stages for method in methods])
    task.run(store := FolderStore(tmp_path / "store"))
    assert [store.read(key).meta["error"] for key in task.outputs()] == ["it shows no face"] * 3
    assert len(log.read_text().splitlines()) == 1
