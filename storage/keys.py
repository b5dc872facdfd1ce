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
    return xxh3_128_hexdigest(data)


def digest_file(path: Path) -> str:
    """As `digest_bytes`, without holding the whole file."""
    checksum = xxh3_128()
    with path.open("rb", buffering=0) as file:
        while piece := file.read(1 << 18):
            checksum.update(piece)
    return checksum.hexdigest()


def digest(*values: object) -> str:
    """32 hexadecimal digits that stand for JSON values."""
    return digest_bytes(json.dumps(values, sort_keys=True).encode())


def digest_list(items: Iterable[object]) -> str:
    """As `digest(list(items))`, without holding them."""
    checksum = xxh3_128(b"[[")
    for place, item in enumerate(items):
        checksum.update(f"{', ' if place else ''}{json.dumps(item, sort_keys=True)}".encode())
    checksum.update(b"]]")
    return checksum.hexdigest()


def make_key(kind: str, *dependencies: object) -> Key:
    return f"{kind}/{digest(*dependencies)}"


def kind_of(key: Key) -> str:
    return key.partition("/")[0]


def is_key(text: str) -> bool:
    """No key can lead out of its place in a folder or a bucket."""
    return bool(_KEY.fullmatch(text))


def checked(key: Key) -> Key:
    if not is_key(key):
        raise ValueError(f"{key!r} is not a valid key")
    return key
