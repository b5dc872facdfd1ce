"""Hashes scan files, and remembers the hashes of those whose size and times have not changed."""

import os
import sqlite3
import stat
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

from facegrid.databases.database import Database
from facegrid.errors import ScanError
from facegrid.scans.files import read_scan_bytes
from facegrid.scans.formats import scan_suffix
from facegrid.scans.limits import check_file_size
from orchestrator.progress import Progress, Tracker
from orchestrator.scans.catalogue import Catalogue
from storage.keys import digest, digest_bytes, digest_file
from tasks.sources import UNREAD_ORIGIN

_LEAST_AGE_SECONDS = 2.0  # the coarsest clock of a file system: a younger file could change and keep its times
_CHANGES_ARE_DATED = os.name != "nt"  # there, st_ctime is when a file was made, and a copy over it can keep st_mtime
_FILES_PER_COMMIT = 512


def identify_files(database: Database, tracker: Tracker) -> Catalogue:
    """Return the catalogue of a database on this machine, and show the progress of hashing its files."""
    paths = [str((database.root / path).absolute()) for path in database.all_paths()]
    progress = tracker.begin("hash", "scans", len(paths))
    results = [result for chunk in digest_files(paths, progress) for result in chunk]
    digests = [result if isinstance(result, str) else "" for result in results]
    unreadable = {index: str(result) for index, result in enumerate(results) if isinstance(result, ScanError)}
    return Catalogue.of(database, digests, paths, unreadable)


def identify_paths(database: Database) -> Catalogue:
    """Return the catalogue of a database whose files the job does not read. Each is known by its path."""
    digests = [digest(str((database.root / path).absolute())) for path in database.all_paths()]
    return Catalogue.of(database, digests, [UNREAD_ORIGIN] * len(digests), {})


def digest_files(paths: Sequence[str], progress: Progress) -> Iterator[list[str | ScanError]]:
    """Yield each file's digest, or the error that says why it has none, in lists of a few hundred."""
    with _memory() as memory, ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        for start in range(0, len(paths), _FILES_PER_COMMIT):
            chunk = paths[start : start + _FILES_PER_COMMIT]
            stamps = {path: _stamp(path) for path in chunk}
            remembered = _recall(memory, list(stamps.values()))
            unknown = [path for path, stamp in stamps.items() if stamp not in remembered]
            hashed = dict(zip(unknown, pool.map(_digest, unknown), strict=True))
            _remember(memory, {stamps[path]: result for path, result in hashed.items()})
            progress.done += len(chunk)
            yield [hashed[path] if path in hashed else remembered[stamps[path]] for path in chunk]


def _digest(path: str) -> str | ScanError:
    try:
        status = Path(path).stat()
        if not stat.S_ISREG(status.st_mode):
            return ScanError("it is not an ordinary file")
        check_file_size(status.st_size)
        return digest_bytes(read_scan_bytes(path)) if _has_other_files(path) else digest_file(Path(path))
    except ScanError as error:
        return ScanError(str(error).removeprefix(f"{path}: "))
    except OSError as error:
        return ScanError(f"it cannot be read: {error.strerror}")


def _has_other_files(path: str) -> bool:
    """A glTF file may keep its points in a second file, which the digest must cover too."""
    return scan_suffix(path).startswith(".gltf")


def _stamp(path: str) -> str:
    """A text that changes whenever the file does, or "" if that is not sure. It is a hash, since paths name people."""
    if _has_other_files(path):
        return ""
    with suppress(OSError):
        status = Path(path).stat()
        if _CHANGES_ARE_DATED and abs(time.time() - status.st_ctime) > _LEAST_AGE_SECONDS:
            facts = (path, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
            return digest_bytes(ascii(facts).encode())
    return ""


def _recall(memory: sqlite3.Connection, stamps: list[str]) -> dict[str, str]:
    with suppress(sqlite3.Error):
        return dict(memory.execute(f"SELECT * FROM digests WHERE stamp IN ({','.join('?' * len(stamps))})", stamps))
    return {}


def _remember(memory: sqlite3.Connection, by_stamp: dict[str, str | ScanError]) -> None:
    rows = [(stamp, result) for stamp, result in by_stamp.items() if stamp and isinstance(result, str)]
    with suppress(sqlite3.Error), memory:
        memory.executemany("INSERT OR REPLACE INTO digests VALUES (?, ?)", rows)


@contextmanager
def _memory() -> Iterator[sqlite3.Connection]:
    """The cache only saves time, so it is not an error if it cannot be opened or written."""
    try:
        memory = sqlite3.connect(user_cache_path("facegrid", appauthor=False, ensure_exists=True) / "digests.sqlite")
    except (OSError, sqlite3.Error):
        memory = sqlite3.connect(":memory:")
    with closing(memory):
        with suppress(sqlite3.Error):
            memory.execute("PRAGMA synchronous = OFF")
            memory.execute("CREATE TABLE IF NOT EXISTS digests (stamp TEXT PRIMARY KEY, digest TEXT) WITHOUT ROWID")
        yield memory
