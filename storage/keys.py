"""Keys. The key of anything computed hashes all that it depends on, so a stored object is never stale."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

from xxhash import xxh3_128, xxh3_128_hexdigest

Key: TypeAlias = str  # "kind/name" or "kind/group/name"
Bytes: TypeAlias = bytes | bytearray | memoryview

_KEY = re.compile(r"[a-z-]+(/[a-z0-9][a-z0-9_.-]*)+")


def digest_bytes(data: Bytes) -> str:
    """Return the checksum of the bytes, as 32 hexadecimal digits."""
    return xxh3_128_hexdigest(data)


def digest_pieces(pieces: Iterable[Bytes]) -> str:
    """Return `digest_bytes` of the pieces joined together, without holding them all in memory."""
    checksum = xxh3_128()
    for piece in pieces:
        checksum.update(piece)
    return checksum.hexdigest()


def digest_file(path: Path) -> str:
    """Return `digest_bytes` of a file's contents, without holding the whole file in memory."""
    with path.open("rb", buffering=0) as file:
        return digest_pieces(iter(lambda: file.read(1 << 18), b""))


def digest(*values: object) -> str:
    """Return the checksum of values that JSON can hold, as 32 hexadecimal digits."""
    return digest_bytes(json.dumps(values, sort_keys=True).encode())


def digest_list(items: Iterable[object]) -> str:
    """Return `digest(list(items))`, without holding all the items in memory."""
    checksum = xxh3_128(b"[[")
    separator = b""
    for item in items:
        checksum.update(separator + json.dumps(item, sort_keys=True).encode())
        separator = b", "
    checksum.update(b"]]")
    return checksum.hexdigest()


def make_key(kind: str, *dependencies: object) -> Key:
    """Return the key of an object of this kind that depends on exactly these JSON values."""
    return f"{kind}/{digest(*dependencies)}"


def kind_of(key: Key) -> str:
    """Return the first part of a key, such as "scans"."""
    return key.partition("/")[0]


def is_key(text: str) -> bool:
    """Return whether the text is a valid key. No valid key can lead out of the store's folder or prefix."""
    return bool(_KEY.fullmatch(text))


def checked(key: Key) -> Key:
    """Return the key unchanged, or raise ValueError if it is not valid."""
    if not is_key(key):
        raise ValueError(f"{key!r} is not a valid key")
    return key
