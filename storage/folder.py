"""A store in a folder: a file an object."""

import functools
import mmap
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from storage.errors import LostError, StoreError
from storage.keys import Bytes, Key, checked, is_key
from storage.store import Credentials, Entry, Store

Value = TypeVar("Value")

PARTIAL = "partial"  # the kind of files that are being written, or whose writer was killed
_MAPPED_BYTES = 1 << 22  # from this size, processes share the page cache's copy
_WINDOWS = os.name == "nt"
_RESERVED = re.compile(r"/(con|prn|aux|nul|com\d|lpt\d)([./]|$)|\.(/|$)")  # devices; and a last dot is dropped
_TRIES, _PAUSE_SECONDS = 1000, 0.005


class FolderStore(Store):
    def __init__(self, root: Path, credentials: Credentials | None = None) -> None:
        self.credentials = credentials or Credentials()
        self.root = root.absolute()
        self.location = str(self.root)

    def prepare(self) -> None:
        with self._explained():
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.root / PARTIAL).mkdir(exist_ok=True)

    def put(self, key: Key, pieces: Sequence[Bytes], *, durable: bool = False) -> None:
        path = Path(self._place(checked(key)))
        with self._explained():
            try:
                self._write(path, pieces, durable)
            except FileNotFoundError:
                self.prepare()
                path.parent.mkdir(parents=True, exist_ok=True)
                self._write(path, pieces, durable)

    def _write(self, path: Path, pieces: Sequence[Bytes], durable: bool) -> None:
        partial = Path(f"{self.location}/{PARTIAL}/{os.urandom(16).hex()}")
        try:
            with partial.open("wb") as file:
                file.writelines(pieces)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            _patiently(lambda: partial.replace(path))
        except BaseException:
            partial.unlink(missing_ok=True)
            raise

    def get(self, key: Key, limit: int | None = None) -> memoryview:
        path = Path(self._place(checked(key)))
        with self._explained():
            try:
                file = _patiently(lambda: path.open("rb"))
            except FileNotFoundError:
                raise LostError(key) from None
            with file:
                size = os.fstat(file.fileno()).st_size
                size = size if limit is None else min(size, limit)
                if size >= _MAPPED_BYTES and not _WINDOWS:  # there, a mapped file cannot be replaced or deleted
                    return memoryview(mmap.mmap(file.fileno(), size, access=mmap.ACCESS_COPY))
                data = bytearray(size)
                return memoryview(data)[: file.readinto(data)]

    def existing(self, keys: Iterable[Key]) -> set[Key]:
        return {key for key in keys if os.access(self._place(checked(key)), os.F_OK)}

    def entries(self, folder: str = "") -> Iterator[Entry]:
        with self._explained(), suppress(FileNotFoundError), os.scandir(self._place(folder)) as listing:
            for item in listing:
                key = f"{folder}/{item.name}".lstrip("/")
                if item.is_dir(follow_symlinks=False):
                    yield from self.entries(key)
                elif is_key(key):
                    with suppress(FileNotFoundError):  # just deleted
                        yield Entry(key, item.stat().st_size, item.stat().st_mtime)

    def delete(self, keys: Iterable[Key]) -> None:
        with self._explained():
            for key in keys:
                _patiently(functools.partial(Path(self._place(checked(key))).unlink, missing_ok=True))

    def _place(self, name: str) -> str:
        if _WINDOWS and _RESERVED.search(name):
            raise StoreError(f"Windows cannot have a file named {name}; choose another name")
        return f"{self.location}/{name}"

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(f"the store {self.location} cannot be used: {error.strerror}") from error


def _patiently(action: Callable[[], Value]) -> Value:
    """Windows refuses a file for the moment that another process is reading, replacing or deleting it."""
    for _ in range(_TRIES if _WINDOWS else 0):
        with suppress(PermissionError):
            return action()
        time.sleep(_PAUSE_SECONDS)
    return action()
