"""A store in a folder, with one file for each key."""

import functools
import mmap
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import TypeVar

from storage.errors import LostError, StoreError
from storage.keys import Bytes, Key, checked, is_key
from storage.objects import MAGIC
from storage.permissions import PRIVATE, SHARED, Permissions, is_too_open, permissions_in, set_mode
from storage.store import Credentials, Entry, Store

Value = TypeVar("Value")
Check = Callable[[], None]

PARTIAL = "partial"  # the kind of files that are being written, or whose writer was killed
_MAPPED_BYTES = 1 << 22  # from this size, processes share the page cache's copy
_WINDOWS = os.name == "nt"
_RESERVED = re.compile(r"/(con|prn|aux|nul|com\d|lpt\d)([./]|$)|\.(/|$)")  # devices; and a last dot is dropped
_DIGEST = re.compile(r"[0-9a-f]{32}")
_TRIES, _PAUSE_SECONDS = 1000, 0.005
_REWRITES = 3


class FolderStore(Store):
    """A store in a folder. Only its owner can read it, unless the folder is set up for a group (see `permissions_in`).

    Args:
        root: the folder. It may exist already, and may hold other files.
        credentials: for reading collections that lie in a bucket.
    """

    def __init__(self, root: Path, credentials: Credentials | None = None) -> None:
        self.credentials = credentials or Credentials()
        self.root = root.absolute()
        self.location = str(self.root)
        self._permissions: Permissions | None = None

    def prepare(self) -> None:
        """Create the folder if it is missing, and stop other users from reading what it already stores."""
        with self._explained():
            self._prepare()

    def put(self, key: Key, pieces: Sequence[Bytes], *, durable: bool = False, check: Check = lambda: None) -> None:
        """Store the pieces under the key, by writing a file in `partial/` and then renaming it.

        `check` may raise an error to refuse the write. It is called while that file exists and is still empty. So
        once `purge_old_versions` has returned, every write has either finished or will call `check` again.
        """
        path = self._path(key)
        with self._explained():
            permissions = self._permissions or self._prepare()
            for _ in range(_REWRITES):
                try:
                    return self._write(path, pieces, permissions, durable, check)
                except FileNotFoundError:  # a folder is missing, or `purge` has deleted the unfinished file
                    permissions = self._prepare()
                    self._make_folder(path.parent, permissions)
            return self._write(path, pieces, permissions, durable, check)

    def get(self, key: Key, limit: int | None = None) -> memoryview:
        """Return the object's bytes, or the first `limit` of them."""
        path = self._path(key)
        with self._explained():
            try:
                file = _retry_on_windows(lambda: path.open("rb"))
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
        """Return those of the keys that are stored."""
        return {key for key in keys if os.access(self._file_name(checked(key)), os.F_OK)}

    def entries(self, folder: str = "") -> Iterator[Entry]:
        """Yield every object under the folder, in no fixed order."""
        with self._explained(), suppress(FileNotFoundError), os.scandir(self._file_name(folder)) as listing:
            for item in listing:
                key = f"{folder}/{item.name}".lstrip("/")
                if item.is_dir(follow_symlinks=False):
                    if is_key(f"{key}/name"):  # another folder, such as lost+found, may not even be readable
                        yield from self.entries(key)
                elif is_key(key):
                    with suppress(FileNotFoundError):  # it has just been deleted
                        yield Entry(key, item.stat().st_size, item.stat().st_mtime)

    def delete(self, keys: Iterable[Key]) -> None:
        """Delete the objects' files."""
        with self._explained():
            for key in keys:
                _retry_on_windows(functools.partial(self._path(key).unlink, missing_ok=True))

    def purge_old_versions(self, keys: Iterable[Key]) -> list[str]:
        """Delete every unfinished file, and return a sentence for each one that stays.

        Nothing tells which key an unfinished file was meant for. A writer that is still alive writes its file again.
        """
        sentences = []
        for entry in list(self.entries(PARTIAL)):
            try:
                self.delete([entry.key])
            except StoreError:
                sentences.append(f"The unfinished file {self._path(entry.key)} could not be deleted.")
        return sentences

    def _prepare(self) -> Permissions:
        self.root.mkdir(mode=PRIVATE.folder, parents=True, exist_ok=True)
        permissions = permissions_in(self.root)
        partial = self.root / PARTIAL
        self._make_folder(partial, permissions)
        if is_too_open(partial, permissions.folder):  # release 0.2.0 left the modes to the umask
            for folder in [*filter(self._holds_objects, self.root.iterdir()), partial]:
                set_mode(folder, permissions.folder)
        self._permissions = permissions
        return permissions

    def _holds_objects(self, folder: Path) -> bool:
        """The user's own folders, beside the store's, keep their modes."""
        with suppress(StoreError):
            for entry in islice(self.entries(folder.name), 20):
                if _DIGEST.search(entry.key) or self.get(entry.key, len(MAGIC)) == MAGIC:
                    return True
        return False

    def _make_folder(self, folder: Path, permissions: Permissions) -> None:
        if folder == self.root or folder.is_dir():
            return
        self._make_folder(folder.parent, permissions)
        folder.mkdir(mode=permissions.folder, exist_ok=True)
        set_mode(folder, permissions.folder)  # the umask may have taken the group's rights

    def _write(
        self, path: Path, pieces: Sequence[Bytes], permissions: Permissions, durable: bool, check: Check
    ) -> None:
        partial = Path(f"{self.location}/{PARTIAL}/{os.urandom(16).hex()}")
        try:
            with open(partial, "wb", opener=functools.partial(os.open, mode=permissions.file)) as file:
                if permissions == SHARED:
                    set_mode(partial, permissions.file)
                check()
                file.writelines(pieces)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            _retry_on_windows(lambda: partial.replace(path))
        except BaseException:
            partial.unlink(missing_ok=True)
            raise

    def _path(self, key: Key) -> Path:
        return Path(self._file_name(checked(key)))

    def _file_name(self, name: str) -> str:
        if _WINDOWS and _RESERVED.search(name):
            raise StoreError(f"Windows cannot have a file named {name}; choose another name")
        return f"{self.location}/{name}"

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            problem = f"the store {self.location} cannot be used: {error.strerror}"
            if isinstance(error, PermissionError) and not _WINDOWS:
                problem += ". A store is private to its owner; docs/cluster.md says how to share one with a group"
            raise StoreError(problem) from error


def _retry_on_windows(action: Callable[[], Value]) -> Value:
    """Windows refuses a file for the moment that another process is reading, replacing or deleting it."""
    for _ in range(_TRIES if _WINDOWS else 0):
        with suppress(PermissionError):
            return action()
        time.sleep(_PAUSE_SECONDS)
    return action()
