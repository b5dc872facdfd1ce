"""A database in memory."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from facegrid.arrays import Array
from facegrid.databases.text_columns import TextColumns


@dataclass(frozen=True)
class Database:
    """Scans with their labels, a row a scan.

    Attributes:
        root: the folder that relative paths start from.
        columns: arrays of text under lower-case names, with "" for an empty cell. `path` (with forward slashes)
            and `subject` are always there. Where they are there, `split` is "train" or "test", `date` is ISO 8601,
            `expression` is lower case and "neutral" for a neutral face, and `yaw` is a number of degrees.
        notes: what was assumed in reading it, to be shown to the user.
    """

    root: Path
    columns: Mapping[str, Array]
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len((self.columns.packed if isinstance(self.columns, TextColumns) else self.columns)["path"])

    @property
    def files(self) -> list[Path]:
        return [self.root / path for path in self.columns["path"].tolist()]

    def select(self, rows: Array) -> Self:
        """The rows given by a mask or by their indices."""
        if isinstance(self.columns, TextColumns):
            return replace(self, columns=self.columns.select(rows))
        return replace(self, columns={name: column[rows] for name, column in self.columns.items()})
