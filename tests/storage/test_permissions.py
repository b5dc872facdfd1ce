"""Who can read a folder store, and what purging one leaves."""

import errno
import os

import pytest

from storage.folder import FolderStore
from storage.keys import digest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="Windows has no modes")
SCAN = f"scans/{digest(1)}"


@pytest.fixture(params=[0o022, 0o002, 0o077], ids=oct)
def umask(request):
    before = os.umask(request.param)
    yield
    os.umask(before)


def modes(folder):
    return {path.stat().st_mode & 0o777 for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("mode", "expected"),
    [*((mode, {0o600, 0o700}) for mode in (0o755, 0o775, 0o1777, 0o2755)), (0o2775, {0o660, 0o770})],
)
def test_a_store_in_an_existing_folder_is_private_unless_that_is_a_groups(tmp_path, umask, mode, expected):
    tmp_path.chmod(mode)
    store = FolderStore(tmp_path)
    store.put(SCAN, [b"a face"])
    store.write("galleries/door/part", made_from=[])
    assert modes(tmp_path) == expected
    assert tmp_path.stat().st_mode & 0o7777 == mode


def test_an_open_store_is_closed_and_the_users_own_folders_are_left(tmp_path):
    FolderStore(tmp_path).put(SCAN, [b"a face"])
    FolderStore(tmp_path).write("databases/study", made_from=[])
    (tmp_path / "papers").mkdir()
    for name in ("papers/draft.txt", "notes.txt"):
        (tmp_path / name).write_text("the user's own")
    for path in tmp_path.rglob("*"):
        path.chmod(0o755)
    FolderStore(tmp_path).put("jobs/one", [b"."])
    assert {path.name for path in tmp_path.iterdir() if path.stat().st_mode & 0o077} == {"papers", "notes.txt"}


def test_purging_deletes_unfinished_files_and_a_living_writer_loses_nothing(tmp_path):
    store = FolderStore(tmp_path)
    store.put(SCAN, [b"a face"])
    (tmp_path / "partial" / digest(2)).write_bytes(b"a fa")
    purges = []

    class Interrupted(list):
        def __iter__(self):
            if not purges:
                purges.append(store.purge([SCAN]))
            return super().__iter__()

    store.put("scans/other", Interrupted([b"another face"]))
    assert purges == [[]]
    assert {entry.key: bytes(store.get(entry.key)) for entry in store.entries()} == {"scans/other": b"another face"}


def test_a_store_at_the_root_of_a_disk_is_listed_without_entering_lost_and_found(tmp_path, monkeypatch):
    store = FolderStore(tmp_path)
    store.put(SCAN, [b"a face"])
    (tmp_path / "lost+found").mkdir()
    scandir = os.scandir

    def as_an_ordinary_user(path):
        if "lost+found" in path:
            raise PermissionError(errno.EACCES, "Permission denied")
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", as_an_ordinary_user)
        assert [entry.key for entry in store.entries()] == [SCAN]
