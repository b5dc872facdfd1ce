"""Hashing scan files, and remembering the hashes of those whose size and times have not changed."""

import os
import sqlite3
import stat
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

from facegrid.errors import ScanError
from facegrid.scans.limits import check_file_size
from orchestrator.progress import Progress
from storage.keys import digest_bytes, digest_file

_SETTLED_SECONDS = 2.0  # the coarsest clock of a file system: a younger file could change and keep its times
_CHANGES_ARE_DATED = os.name != "nt"  # there, st_ctime is when a file was made, and a copy over it can keep st_mtime
_FILES_A_COMMIT = 512


def digest_files(paths: Sequence[str], progress: Progress) -> Iterator[list[str | ScanError]]:
    """Each file's digest, or why it has none, some hundreds at a time."""
    with _memory() as memory, ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        for start in range(0, len(paths), _FILES_A_COMMIT):
            chunk = paths[start : start + _FILES_A_COMMIT]
            stamps = [_stamp(path) for path in chunk]
            known = _recall(memory, stamps)
            new = pool.map(_digest, [path for path, stamp in zip(chunk, stamps, strict=True) if stamp not in known])
            results = [known.get(stamp) or next(new) for stamp in stamps]
            learnt = [(s, r) for s, r in zip(stamps, results, strict=True) if s and s not in known and type(r) is str]
            with suppress(sqlite3.Error), memory:
                memory.executemany("INSERT OR REPLACE INTO digests VALUES (?, ?)", learnt)
            progress.done += len(chunk)
            yield results


def _digest(path: str) -> str | ScanError:
    try:
        status = Path(path).stat()
        if not stat.S_ISREG(status.st_mode):
            return ScanError("it is not an ordinary file")
        check_file_size(status.st_size)
        return digest_file(Path(path))
    except ScanError as error:
        return error
    except OSError as error:
        return ScanError(f"it cannot be read: {error.strerror}")


def _stamp(path: str) -> str:
    """Changes whenever the file does, or is "" if that is not sure. Hashed, since paths name people."""
    with suppress(OSError):
        status = Path(path).stat()
        if _CHANGES_ARE_DATED and abs(time.time() - status.st_ctime) > _SETTLED_SECONDS:
            facts = (path, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
            return digest_bytes(ascii(facts).encode())
    return ""


def _recall(memory: sqlite3.Connection, stamps: list[str]) -> dict[str, str]:
    with suppress(sqlite3.Error):
        return dict(memory.execute(f"SELECT * FROM digests WHERE stamp IN ({','.join('?' * len(stamps))})", stamps))
    return {}


@contextmanager
def _memory() -> Iterator[sqlite3.Connection]:
    """Only a saving of time, so a cache that cannot be opened or written is no error."""
    try:
        memory = sqlite3.connect(user_cache_path("facegrid", appauthor=False, ensure_exists=True) / "digests.sqlite")
    except (OSError, sqlite3.Error):
        memory = sqlite3.connect(":memory:")
    with closing(memory):
        with suppress(sqlite3.Error):
            memory.execute("PRAGMA synchronous = OFF")
            memory.execute("CREATE TABLE IF NOT EXISTS digests (stamp TEXT PRIMARY KEY, digest TEXT) WITHOUT ROWID")
        yield memory
