"""Names: of the files that are written for each scan, of what users store, and of databases in titles."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path, PurePath, PurePosixPath

from facegrid.errors import InputError
from facegrid.scans.formats import scan_suffix

STORED_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]{0,63}")


def stored_name(name: str, of: str) -> str:
    """Return the name under which a gallery or a database is stored.

    It is in lower case, because some file systems cannot tell names apart by their case.

    Args:
        name: as the user wrote it.
        of: what is named, such as "gallery", for the error message.

    Raises:
        InputError: the name is too long, or has a character that is not allowed.
    """
    if not STORED_NAME.fullmatch(name.lower()):
        raise InputError(f"{name!r} cannot name a {of}: use up to 64 letters, digits and . _ -")
    return name.lower()


def short_name(database: str | PurePath) -> str:
    """Return the last two parts of a database's path, for the title of a job."""
    path = PurePath(database)
    if not path.name.strip("."):  # "." and ".." say nothing in a title
        path = Path(path).resolve()
    return "/".join(path.parts[-2:])


def file_stems(paths: Iterable[str]) -> list[str]:
    """Return a relative path without a suffix for each scan's path, to name the files that are written for it.

    No stem leads out of a folder. Stems that would be the same, apart from letter case, get "~2", "~3" and so on.
    """
    stems = []
    uses = Counter[str]()
    for path in paths:
        stem = wanted = _relative_stem(path)
        while uses[stem.casefold()]:
            uses[wanted.casefold()] += 1
            stem = f"{wanted}~{uses[wanted.casefold()]}"
        uses[stem.casefold()] += 1
        stems.append(stem)
    return stems


def _relative_stem(path: str) -> str:
    """Remove the suffix, the colon of a drive or a URL, a leading slash, and every ".."."""
    without_suffix = path[: len(path) - len(scan_suffix(path))]
    parts = PurePosixPath(without_suffix.replace(":", "")).parts
    return "/".join(part for part in parts if part.strip("/.")) or "scan"
