"""What every store does."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from storage import objects
from storage.errors import LostError
from storage.keys import Bytes, Key
from storage.objects import Header, StoredObject

if TYPE_CHECKING:
    from numpy.typing import NDArray

_USUAL_HEADER_BYTES = 1 << 16


@dataclass(frozen=True)
class Credentials:
    """How to reach an S3 service.

    Attributes:
        endpoint: `http://host:port` or `https://host:port`.
        session_token: the third part of temporary credentials.
        ca_file: the path of a private CA's certificate, or None to trust the system's CAs.
        region: the buckets' region, or None to ask the service.
    """

    endpoint: str = ""
    access_key: str = field(default="", repr=False)
    secret_key: str = field(default="", repr=False)
    session_token: str | None = field(default=None, repr=False)
    ca_file: str | None = None
    region: str | None = None


class Entry(NamedTuple):
    """One object in a listing: its key, its size in bytes, and when it was written, in seconds since 1970."""

    key: Key
    size: int
    modified: float


class OldVersion(NamedTuple):
    """What a versioned bucket keeps of a replaced or deleted object: its key, the version's id, its size in bytes."""

    key: Key
    id: str
    size: int


class Store(ABC):
    """Bytes under keys, each written whole or not at all. Threads may share a store; processes may not.

    Every method raises StoreError if the store refuses, and UnreachableError if waiting may help.

    Attributes:
        location: the folder or the `s3://` URL. It holds no secret, so messages may show it.
        credentials: for the store's bucket, and for collections that lie in other buckets.
        is_bucket: whether it is in a bucket, where each request and each byte costs far more than in a folder.
    """

    location: str
    credentials: Credentials
    is_bucket: bool = False

    @abstractmethod
    def prepare(self) -> None:
        """Make the folder or bucket if it is not there."""

    @abstractmethod
    def put(self, key: Key, pieces: Sequence[Bytes], *, durable: bool = False) -> None:
        """Store the pieces, joined, under the key. A power cut cannot leave a `durable` object damaged."""

    @abstractmethod
    def get(self, key: Key, limit: int | None = None) -> memoryview:
        """Return the object's bytes, or the first `limit` of them. Raises LostError if it is missing."""

    @abstractmethod
    def existing(self, keys: Iterable[Key]) -> set[Key]:
        """Return those of the keys that are stored."""

    @abstractmethod
    def entries(self, folder: str = "") -> Iterator[Entry]:
        """Yield every object under a kind or a "kind/group", or by default in the whole store."""

    @abstractmethod
    def delete(self, keys: Iterable[Key]) -> None:
        """Delete the objects under the keys. A key that is not stored is ignored."""

    @abstractmethod
    def purge_old_versions(self, keys: Iterable[Key]) -> list[str]:
        """Delete the old versions and the unfinished copies of these keys. The current objects stay.

        Call it after replacing an object whose earlier contents must not remain.

        Returns:
            A complete sentence for each thing that could not be reached, for the user to read.
        """

    def purge(self, keys: Iterable[Key]) -> list[str]:
        """Delete the objects, with their old versions and unfinished copies. A key need not be stored any longer.

        Returns:
            A complete sentence for each thing that could not be reached, for the user to read.

        Raises:
            StoreError: a current object could not be deleted.
        """
        keys = list(keys)
        self.delete(keys)
        return self.purge_old_versions(keys)

    def old_versions(self, folder: str = "") -> Iterator[OldVersion]:
        """Yield what a versioned bucket keeps of the replaced and deleted objects under a folder.

        Other stores have none. Credentials that may not list versions also see none, and `purge` reports that.
        """
        return iter(())

    def get_old_version(self, version: OldVersion) -> memoryview:
        """Return the bytes of a version that `old_versions` gave. Raises LostError if it is gone."""
        raise LostError(version.key)

    def get_each(self, keys: Iterable[Key]) -> Iterator[memoryview | None]:
        """Yield the bytes of each object, in the order of the keys, or None for an object that is missing."""
        for key in keys:
            try:
                yield self.get(key)
            except LostError:
                yield None

    def batched(self) -> AbstractContextManager[None]:
        """Return a context in which writes may be held back until its end, and then sent together.

        Only one thread at a time may write per-scan objects while it is open.
        """
        return nullcontext()

    def exists(self, key: Key) -> bool:
        """Return whether an object is stored under the key."""
        return bool(self.existing([key]))

    def write(
        self,
        key: Key,
        arrays: Mapping[str, "NDArray[Any]"] | None = None,
        *,
        meta: Any = None,
        made_from: Iterable[Key],
        durable: bool = False,
    ) -> None:
        """Store arrays and JSON.

        Args:
            key: where to store the object.
            arrays: arrays of numbers or text, of any shape, by name.
            meta: any value that JSON can hold.
            made_from: every stored object that went into this one. Erasing a person follows these names.
            durable: it cannot be computed again, so pruning spares it and the objects that it names.
        """
        self.put(key, objects.encode(key, arrays or {}, meta, made_from, durable), durable=durable)

    def read(self, key: Key) -> StoredObject:
        """Return an object's arrays and JSON. Raises LostError if it is missing or fails its checksum."""
        return objects.decode(key, self.get(key))

    def read_each(self, keys: Iterable[Key]) -> Iterator[StoredObject]:
        """Yield `read` of each key. One LostError at the end names all that is lost, so that one repair is enough."""
        keys = list(keys)
        lost = []
        for key, data in zip(keys, self.get_each(keys), strict=True):
            try:
                stored = objects.decode(key, b"" if data is None else data)
            except LostError:
                lost.append(key)
            if not lost:
                yield stored
        if lost:
            raise LostError(*lost)

    def header(self, key: Key) -> Header:
        """Return an object's header, without fetching its arrays. Raises LostError as `read` does."""
        return objects.decode_header(key, self.header_bytes(key))

    def header_bytes(self, key: Key) -> memoryview:
        """Return the first bytes of an object, enough to hold its whole header."""
        data = self.get(key, _USUAL_HEADER_BYTES)
        size = objects.header_size(key, data)
        return data if size <= len(data) else self.get(key, size)
