"""A store in a bucket, with one S3 object for each key."""

import os
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, islice

from minio.datatypes import Object
from minio.deleteobjects import DeleteObject

from storage.bucket import Bucket
from storage.connections import BUSY_CODES, RequestError
from storage.errors import LostError, StoreError, UnreachableError
from storage.keys import Bytes, Key, checked, is_key, kind_of
from storage.store import Credentials, Entry, OldVersion, Store

_PAGE = 1000  # keys in one answer to a listing
_PAGE_COST = 80  # this many single look-ups take as long as one page
MINIO_TRASH = (
    "MinIO keeps deleted data in the folder .minio.sys/tmp/.trash on its own disk, which facegrid cannot reach. "
    "MinIO empties that folder by itself while it runs, by default every 5 minutes."
)


class BucketStore(Store):
    """A store in an S3 bucket. See `Store` for what each method takes and returns.

    Args:
        bucket: the bucket's name.
        prefix: the folder in the bucket that holds the store, or "" for the whole bucket.
        credentials: the service's address, and the keys for it. They need no rights outside the prefix.
    """

    is_bucket = True

    def __init__(self, bucket: str, prefix: str, credentials: Credentials) -> None:
        self.location = f"s3://{bucket}/{prefix}".rstrip("/")
        self.credentials = credentials
        self._bucket = Bucket(bucket, credentials)
        self._prefix = f"{prefix.strip('/')}/".lstrip("/")
        self._process = os.getpid()

    @property
    def bucket(self) -> Bucket:
        """The bucket that holds the store."""
        if os.getpid() != self._process:  # sockets shared over a fork give one process the other's answers
            raise RuntimeError("a store cannot be used across a fork; open it again in this process")
        return self._bucket

    def prepare(self) -> None:
        """Create the bucket if it is missing. A listing shows that, and needs no right to the whole bucket."""
        bucket = self.bucket
        try:
            with bucket.explained(bucket.name):
                next(bucket.client.list_objects(bucket.name, f"{self._prefix}partial/"), None)
        except LostError:
            self._create_bucket()

    def put(self, key: Key, pieces: Sequence[Bytes], *, durable: bool = False) -> None:
        """Store the pieces under the key. In a bucket, every object is durable."""
        self.bucket.upload(self._prefix + checked(key), pieces)

    def get(self, key: Key, limit: int | None = None) -> memoryview:
        """Return the object's bytes, or the first `limit` of them."""
        return self.get_range(key, 0, limit)

    def get_range(self, key: Key, start: int, end: int | None) -> memoryview:
        """Return the object's bytes from `start` up to `end`, or all of them if `end` is None."""
        headers = {"Range": f"bytes={start}-{end - 1}"} if end else {}
        try:
            return self.bucket.download(self._prefix + checked(key), headers)
        except LostError:
            raise LostError(key) from None

    def existing(self, keys: Iterable[Key]) -> set[Key]:
        """Return those of the keys that are stored."""
        found: set[Key] = set()
        for folder, group in groupby(sorted(set(keys)), _folder_of):
            listed, undecided = self._listed_among(folder, list(group))
            found.update(listed)
            found.update(key for key in undecided if self.bucket.has(self._prefix + key))
        return found

    def entries(self, folder: str = "") -> Iterator[Entry]:
        """Yield every object under the folder, in the order of the keys."""
        with self.bucket.explained():
            for key, item in self._listing(folder):
                if item.last_modified:
                    yield Entry(key, item.size or 0, item.last_modified.timestamp())

    def delete(self, keys: Iterable[Key]) -> None:
        """Delete the objects. A versioned bucket keeps them as old versions."""
        objects = (DeleteObject(self._prefix + checked(key)) for key in keys)
        with self.bucket.explained():
            refusals = self.bucket.remove(objects)
        if refusals:
            first = refusals[0]
            error = UnreachableError if first.code in BUSY_CODES else StoreError
            raise error(f"{first.name} cannot be deleted from {self.location} ({first.code})")

    def old_versions(self, folder: str = "") -> Iterator[OldVersion]:
        """Yield the old versions under the folder."""
        with self.bucket.explained():
            for key, item in self._history(folder) or []:
                if not item.is_delete_marker:
                    yield OldVersion(key, str(item.version_id), item.size or 0)

    def get_old_version(self, version: OldVersion) -> memoryview:
        """Return the bytes of an old version."""
        return self.bucket.download(self._prefix + checked(version.key), version=version.id)

    def purge_old_versions(self, keys: Iterable[Key]) -> list[str]:
        """Delete the keys' old versions and delete markers, and return a sentence for each thing that stays."""
        keys = set(keys)
        if not keys:
            return []
        is_wanted = self._holds_any(keys)
        with self.bucket.explained():
            histories = [self._history(kind) for kind in sorted({kind_of(key) for key in keys})]
            wanted = [item for history in histories for key, item in history or [] if is_wanted(key)]
            sentences = self._remove_versions(wanted)
        if None in histories:
            sentences.append(
                f"These credentials may not list old versions in {self.location} (s3:ListBucketVersions). "
                "If the bucket is versioned, the old versions of the erased objects are still in it."
            )
        return [*sentences, MINIO_TRASH] if self.bucket.is_minio else sentences

    def _holds_any(self, keys: set[Key]) -> Callable[[Key], bool]:
        """Return a test of whether the S3 object under a key may hold any of these keys' data."""
        return keys.__contains__

    def _create_bucket(self) -> None:
        with self.bucket.explained():
            try:
                self.bucket.client.make_bucket(self.bucket.name)
            except RequestError as error:
                if error.code == "AccessDenied":
                    problem = f"the bucket {self.bucket.name} does not exist, and these credentials may not create it"
                    raise StoreError(problem) from None
                if error.code != "BucketAlreadyOwnedByYou":  # another process was quicker
                    raise

    def _listing(self, folder: str, *, versions: bool = False) -> Iterator[tuple[Key, Object]]:
        prefix = self._prefix + f"{folder}/".lstrip("/")
        for item in self.bucket.listing(prefix, versions=versions):
            key = str(item.object_name).removeprefix(self._prefix)
            if is_key(key):
                yield key, item

    def _listed_among(self, folder: str, wanted: list[Key]) -> tuple[set[Key], list[Key]]:
        """List the folder while that is cheaper than asking for each of the sorted keys.

        Returns:
            The keys that were listed, and the keys that lie beyond the last page.
        """
        found: set[Key] = set()
        listing = self.entries(folder)
        decided = 0
        while len(wanted) - decided >= _PAGE_COST:
            page = [entry.key for entry in islice(listing, _PAGE)]
            start = decided
            decided = bisect_right(wanted, page[-1]) if len(page) == _PAGE else len(wanted)
            found.update(set(page).intersection(wanted[start:decided]))
            if decided - start < _PAGE_COST:
                break
        return found, wanted[decided:]

    def _history(self, folder: str) -> list[tuple[Key, Object]] | None:
        """The old versions and delete markers under a folder, or None if the credentials may not list them."""
        try:
            versions = self._listing(folder, versions=True)
            return [(key, item) for key, item in versions if item.is_delete_marker or item.is_latest != "true"]
        except RequestError as error:
            if error.status == 501:  # a service without versioning
                return []
            if error.code == "AccessDenied":
                return None
            raise

    def _remove_versions(self, items: list[Object]) -> list[str]:
        versions = [item for item in items if not item.is_delete_marker]
        refusals = self.bucket.remove(map(_this_version, versions))
        # Without its delete marker, a version that stays would become the current object again.
        staying = {refusal.name for refusal in refusals}
        markers = [item for item in items if item.is_delete_marker and item.object_name not in staying]
        refusals += self.bucket.remove(map(_this_version, markers))
        counts = Counter(refusal.code for refusal in refusals)
        examples = {refusal.code: refusal.name for refusal in refusals}
        return [
            f"The bucket {self.bucket.name} refused to delete {count:,} old version(s), for example of "
            f"{examples[code]} ({code}). That needs the right s3:DeleteObjectVersion, and no lock on the objects."
            for code, count in counts.items()
        ]


def _folder_of(key: Key) -> str:
    return checked(key).rpartition("/")[0]


def _this_version(item: Object) -> DeleteObject:
    return DeleteObject(str(item.object_name), item.version_id or "null")
