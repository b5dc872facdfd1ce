"""Where a scan's bytes come from: the store, a file on this machine, or a collection in a bucket."""

import re
import struct
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple, TypeAlias

import numpy as np
from pydantic import BeforeValidator, PlainSerializer

from facegrid.databases.captures import read_capture
from facegrid.databases.file_options import NO_FILE_OPTIONS, FileOptions, file_options_from
from facegrid.errors import ScanError
from facegrid.methods.stages import Stage, uses_colour
from facegrid.scans.coloured_surfaces import Colour
from facegrid.scans.files import read_scan_bytes
from facegrid.scans.limits import MAX_FILE_BYTES
from facegrid.scans.options import ScanOptions
from facegrid.scans.scan import Scan
from storage.errors import LostError
from storage.keys import Bytes, Key, digest, digest_bytes
from storage.location import S3_SCHEME, split_url
from storage.store import Credentials, Store
from tasks.task import FatalTaskError, UnreadableFileError

if TYPE_CHECKING:
    from storage.bucket import Bucket

SCANS = "scans"  # the only kind of object that is stored unchanged. Its key is its checksum
UNREAD_ORIGIN = "not-read:"  # of a file that its job does not read. Its digest is that of its path
_SCANS_AHEAD = 16
_SMALL_SCAN_BYTES = 4 << 20
_ONE_ETAG = re.compile(r'[^\s"*,]+')  # a wildcard or a list would match an object that the sender does not know
_LENGTH = struct.Struct("<Q")  # precedes each file in the bytes of a scan that has several

# In a task's message, a file's options are one text. It is usually empty, which makes the message a third as long.
_ShortOptions: TypeAlias = Annotated[
    FileOptions,
    PlainSerializer(FileOptions.as_text, when_used="json"),
    BeforeValidator(lambda given: file_options_from(given) if isinstance(given, str) else given),
]


class ScanFile(NamedTuple):
    """One scan, as a task needs it. For a capture of several files, the fields describe the first file.

    Attributes:
        name: the file's path, for people to read. No stage sees it.
        digest: of the file's bytes. For a file in a bucket, it is the digest of its ETag and its size.
        suffix: says in which format the bytes are.
        origin: a path, `s3://bucket/name#etag`, or "" for the store's copy.
        landmarks: the user's own, in the file's frame and unit.
        options: the file's own scan options.
        later_files: the other files of a capture.
        colour_files: the first file's material files and textures, or its photograph, if the job uses colour. Each has
            the name under which `read_colour` asks for it. Several scans may share one.
    """

    name: str
    digest: str
    suffix: str
    origin: str
    landmarks: dict[str, tuple[float, float, float]]
    options: _ShortOptions = NO_FILE_OPTIONS
    later_files: tuple["ScanFile", ...] = ()
    colour_files: tuple["ScanFile", ...] = ()

    @property
    def files(self) -> list["ScanFile"]:
        """Each of the files that hold the scan's points, by itself."""
        if not (self.later_files or self.colour_files):
            return [self]
        return [self._replace(later_files=(), colour_files=()), *self.later_files]

    @property
    def all_files(self) -> list["ScanFile"]:
        """The `files`, and then the `colour_files`."""
        return [*self.files, *self.colour_files]

    @property
    def keys(self) -> list[Key]:
        """The store's key for the bytes of each file. Whatever is computed from the scan records them as its inputs."""
        return [scan_key(file.digest) for file in self.all_files]

    @property
    def object_name(self) -> str:
        """The name of what is computed from the scan. It changes with all its files, its landmarks and its options.

        It begins with the first file's digest, so that an object can be traced to its scan without being read.
        """
        details: list[object] = [self.landmarks] if self.landmarks else []
        if self.later_files or self.options.as_text():
            details += [[file.digest, file.suffix, file.options.as_text()] for file in self.files]
        details += [["colour", file.name, file.digest] for file in self.colour_files]
        return f"{self.digest}{self.suffix}" + (f".{digest(*details)}" if details else "")

    @property
    def is_in_bucket(self) -> bool:
        """Whether the original is in a bucket, where all workers can read it, so that it is never uploaded."""
        return self.origin.startswith(S3_SCHEME)

    @property
    def is_uploadable(self) -> bool:
        """Whether workers need a copy of the file in the store."""
        return not self.is_in_bucket and self.origin != UNREAD_ORIGIN

    def in_store(self) -> "ScanFile":
        """Return the same scan, to be fetched from the store's copies. Files in a bucket are still read from there."""
        later_files = tuple(file.in_store() for file in self.later_files)
        colour_files = tuple(file.in_store() for file in self.colour_files)
        origin = self.origin if self.is_in_bucket else ""
        return self._replace(origin=origin, later_files=later_files, colour_files=colour_files)

    def for_stages(self, stages: Iterable[Stage]) -> "ScanFile":
        """Return the scan as these stages see it: without its colour files, unless one of the stages uses colour."""
        return self._replace(colour_files=()) if self.colour_files and not uses_colour(stages) else self


def scan_key(digest: str) -> Key:
    """Return the key under which the store keeps the file with this digest."""
    return f"{SCANS}/{digest}"


def fetch(source: ScanFile, store: Store) -> Bytes:
    """Return exactly the bytes that the scan's digests stand for, in the form that `decode` takes.

    Colour files that would go over the size limit are left out, so that the scan's shape can still be used.

    Raises:
        LostError: the store's copy is missing or damaged.
        FatalTaskError: an original was changed after the job began.
        UnreadableFileError: this machine cannot read an original.
        ScanError: the files of a capture are too large together.
    """
    if len(source.all_files) == 1:
        return _fetch_file(source, store)
    joined = bytearray()
    for index, file in enumerate(source.all_files):
        data = _fetch_file(file, store)
        if len(joined) + len(data) > MAX_FILE_BYTES:
            if index >= len(source.files):
                break
            raise ScanError(f"the capture's files together are over the limit of {MAX_FILE_BYTES >> 20} MiB")
        joined += _LENGTH.pack(len(data))
        joined += data
    return joined


def decode(source: ScanFile, data: bytes, options: ScanOptions, *, colour: bool = False) -> Scan:
    """Read a scan, each of its files with its own options.

    Args:
        source: the scan.
        data: what `fetch` returned for it.
        options: the job's flags. `FileOptions` says how they combine with a file's own options.
        colour: whether to read its colour too. If it has none, `Scan.colour` says why.

    Raises:
        ScanError: the scan cannot be read. The message does not name the file, because it is stored and reused.
    """
    contents = _split(data) if len(source.all_files) > 1 else [data]
    files = list(zip(source.all_files, contents, strict=False))
    frames, colour_files = files[: len(source.files)], files[len(source.files) :]
    scan = read_capture(frames, lambda file: _decode_file(*file, options))
    if colour and len(files) < len(source.all_files):
        cause = f"it is over the limit of {MAX_FILE_BYTES >> 20} MiB together with its colour files"
        scan = replace(scan, colour=Colour(missing=cause))
    elif colour:
        from facegrid.scans.colour.reading import read_colour

        by_name = {file.name: content for file, content in colour_files}
        scan = replace(scan, colour=read_colour(contents[0], f"scan{source.suffix}", scan, by_name))
    if source.landmarks:
        return replace(scan, landmarks={name: np.array(point) for name, point in source.landmarks.items()})
    return scan


def fetch_ahead(sources: Iterable[ScanFile | None], store: Store) -> Iterator[Callable[[], bytes]]:
    """Fetch scans in a second thread, a few ahead of their use. After a large scan, only one is fetched ahead.

    Args:
        sources: the scans, with None for each one whose bytes will not be needed.
        store: holds the uploaded scans.

    Yields:
        For each source, a function that returns what `fetch` returns, or raises what it raises.
    """

    def fetch_one(source: ScanFile | None) -> bytes:
        return bytes(fetch(source, store)) if source else b""

    with ThreadPoolExecutor(1) as pool:
        not_started = (pool.submit(fetch_one, source) for source in sources)
        started = deque(islice(not_started, 1))
        while started:
            current = started.popleft()
            size = 0 if current.exception() else len(current.result())
            is_small = 0 < size < _SMALL_SCAN_BYTES
            wanted = _SCANS_AHEAD if is_small else max(len(started), 1)
            started.extend(islice(not_started, wanted - len(started)))
            yield current.result


@cache
def open_bucket(name: str, credentials: Credentials) -> "Bucket":
    """Return this process's one client for a bucket."""
    from storage.bucket import Bucket

    return Bucket(name, credentials)


def _fetch_file(file: ScanFile, store: Store) -> Bytes:
    """The origin may come from the broker. So no error quotes the file's bytes or its real digest."""
    if not file.origin:
        data = store.get(scan_key(file.digest))
        if digest_bytes(data) != file.digest:
            raise LostError(scan_key(file.digest))
        return data
    changed = FatalTaskError(f"{file.name} was changed or removed after the job began; start a new job")
    if file.is_in_bucket:
        url, _, etag = file.origin.rpartition("#")
        bucket, name = split_url(url)
        if not _ONE_ETAG.fullmatch(etag):
            raise changed
        try:
            return open_bucket(bucket, store.credentials).download(name, {"If-Match": f'"{etag}"'})
        except LostError:
            raise changed from None
    try:
        content = read_scan_bytes(file.origin)
    except ScanError as error:
        cause = str(error).removeprefix(f"{file.origin}: ")
        raise UnreadableFileError(file.origin, cause, _is_removed(Path(file.origin))) from error
    if digest_bytes(content) != file.digest:
        raise changed
    return content


def _is_removed(file: Path) -> bool:
    """The folder of a disk that is not mounted is missing or empty."""
    with suppress(OSError):
        return not file.exists() and any(file.parent.iterdir())
    return False


def _split(data: bytes) -> list[bytes]:
    contents = []
    start = 0
    while start < len(data):
        (length,) = _LENGTH.unpack_from(data, start)
        start += _LENGTH.size
        contents.append(data[start : start + length])
        start += length
    return contents


def _decode_file(file: ScanFile, data: bytes, flags: ScanOptions) -> Scan:
    from facegrid.scans.read import decode_scan

    neutral_name = f"scan{file.suffix}"
    try:
        return decode_scan(data, neutral_name, file.options.applied(flags))
    except ScanError as error:
        raise type(error)(str(error).removeprefix(f"{neutral_name}: ")) from error
