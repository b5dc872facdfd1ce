"""Where a list's files are: on a disk, or among the names of a bucket."""

import os
from functools import cache
from pathlib import Path
from typing import Protocol

from facegrid.databases.matching import folded


class Files(Protocol):
    root: Path

    def find(self, path: str) -> str | None:
        """The path as it is really spelled, or None. Letter case and a last ".gz" may differ from the list's."""

    def identity(self, path: str) -> str:
        """The same for all the paths that lead to one file."""


class Disk:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._real = cache(os.path.realpath)
        self._entries = cache(_entries)

    def find(self, path: str) -> str | None:
        if os.path.isfile(f"{self.root}/{path}" if not os.path.isabs(path) else path):  # noqa: PTH113, PTH117
            return (os.name == "nt" and self._respelt(path)) or path  # Windows opens it in any letter case
        return self._respelt(path)

    def _respelt(self, path: str) -> str | None:
        found = Path(Path(path).anchor)
        for part in Path(path).parts[bool(found.anchor) :]:
            if not (name := part if part == ".." else _lookup(self._entries(self.root / found), part)):
                return None
            found /= name
        return found.as_posix() if (self.root / found).is_file() else None

    def identity(self, path: str) -> str:
        folder, name = os.path.split(os.path.join(self.root, path.replace("\0", "")))  # noqa: PTH118
        file = f"{self._real(folder)}{os.sep}{name}"
        return os.path.realpath(file) if os.path.islink(file) else file  # noqa: PTH114


class Listing:
    def __init__(self, names: list[str]) -> None:
        self.root = Path()
        self._names = _by_spelling(names)

    def find(self, path: str) -> str | None:
        return _lookup(self._names, path)

    def identity(self, path: str) -> str:
        return path


def _entries(folder: Path) -> dict[str, list[str]]:
    try:
        return _by_spelling([entry.name for entry in folder.iterdir()])
    except (OSError, ValueError):
        return {}


def _by_spelling(names: list[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name in names:
        found.setdefault(folded(name).removesuffix(".gz"), []).append(name)
    return found


def _lookup(names: dict[str, list[str]], name: str) -> str | None:
    alike = names.get(folded(name).removesuffix(".gz"), [])
    return name if name in alike else alike[0] if len(alike) == 1 else None
