"""The folder store under Windows's rules. Elsewhere, its refusals are acted."""

import errno
import mmap
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

from storage import folder
from storage.errors import StoreError


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "_WINDOWS", True)
    store = folder.FolderStore(tmp_path)
    store.put("jobs/one", [b"old"])
    return store


def refuse(monkeypatch, method, when):
    real, calls = getattr(Path, method), count()

    def refusing(*arguments, **options):
        if when(next(calls)):
            raise PermissionError(errno.EACCES, "Access is denied")
        return real(*arguments, **options)

    monkeypatch.setattr(Path, method, refusing)


def test_a_file_in_use_is_waited_for(store, monkeypatch):
    for method in "replace", "unlink":
        refuse(monkeypatch, method, lambda call: call < 3)
    store.put("jobs/one", [b"new"])
    refuse(monkeypatch, "open", lambda call: call < 3)
    assert store.get("jobs/one") == b"new"
    store.delete(["jobs/one"])
    assert not list(store.entries())


def test_a_lasting_refusal_is_reported_and_spoils_nothing(store, monkeypatch):
    monkeypatch.setattr(folder, "_TRIES", 3)
    refuse(monkeypatch, "replace", lambda _: True)
    with pytest.raises(StoreError, match="Access is denied"):
        store.put("jobs/one", [b"new"])
    assert [store.get(entry.key) for entry in store.entries()] == [b"old"]


def test_what_was_read_does_not_hold_its_file(store):
    store.put("models/large", [large := bytes(folder._MAPPED_BYTES)])
    held = store.get("models/large")
    assert not isinstance(held.obj, mmap.mmap)
    store.delete(["models/large"])
    assert held == large


def test_readers_and_writers_of_one_object_see_it_whole(store):
    def use(turn):
        store.put("jobs/one", [b"abcd"[turn % 4 :][:1] * 999])
        return bytes(store.get("jobs/one"))

    with ThreadPoolExecutor(4) as pool:
        assert {(len(data), len(set(data))) for data in pool.map(use, range(200))} == {(999, 1)}


@pytest.mark.parametrize("name", ["nul", "aux.2", "com1", "door."])
def test_names_that_windows_takes_for_others_are_refused(store, name):
    store.put("galleries/console.nul/model", [b"."])
    for use in (
        lambda: store.put(f"galleries/{name}/model", [b"."]),
        lambda: list(store.entries(f"galleries/{name}")),
        lambda: store.exists(f"databases/{name}"),
    ):
        with pytest.raises(StoreError, match="another name"):
            use()
