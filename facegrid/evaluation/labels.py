"""The columns that describe the scans under test."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from facegrid.arrays import Array
from facegrid.databases.text_columns import TextColumns
from facegrid.errors import InputError
from facegrid.evaluation.settings import Condition

_MAX_DEFAULT_GROUPS = 16
_NEVER_GROUPS = ("path", "subject", "split", "date")


class NotApplicableError(InputError):
    """The scans lack what a protocol needs. The message completes "the protocol ..."."""


def codes(values: Array) -> Array:
    """An integer for each value, in the values' order."""
    return np.unique(values, return_inverse=True)[1]


@dataclass(frozen=True)
class Labels:
    """Columns of text, as a Database has them, with a row a scan in order of subject and path."""

    columns: TextColumns

    @classmethod
    def sort(cls, columns: Mapping[str, Array]) -> tuple[Self, Array]:
        """The labels, and the row of `columns` that each of their scans comes from."""
        packed = TextColumns(columns)
        order = packed.order("subject", "path")
        return cls(packed.select(order)), order

    def __len__(self) -> int:
        return len(self.columns.packed["path"])

    def __getitem__(self, name: str) -> Array:
        if not self.has(column := name.strip().lower()):
            raise NotApplicableError(f"needs the column {name}")
        return self.columns[column]

    def has(self, name: str) -> bool:
        return name in self.columns and bool(self.columns.packed[name].any())

    @cached_property
    def subjects(self) -> Array:
        return codes(self.columns.sortable("subject"))

    def everyone(self) -> Array:
        return np.ones(len(self), bool)

    def numbers(self, name: str) -> Array:
        """A column as numbers, with NaN for a cell that is none."""

        def number(text: str) -> float:
            try:
                return float(text)
            except ValueError:
                return np.nan

        values, places = np.unique(self[name], return_inverse=True)
        return np.array([number(value) for value in values.tolist()])[places]

    @cached_property
    def _earliest_first(self) -> Array:
        dates = self.columns.get("date", np.full(len(self), ""))
        return np.lexsort((dates, dates == "", self.subjects))

    def seniority(self, among: Array) -> Array:
        """Each scan's place among its subject's scans, from 0, by date and then by path. -1 if it is not `among`."""
        order = self._earliest_first[among[self._earliest_first]]
        places = np.full(len(self), -1)
        places[order] = np.arange(len(order)) - np.searchsorted(self.subjects[order], self.subjects[order])
        return places

    def matching(self, conditions: Mapping[str, Condition]) -> Array:
        """The scans that meet all the conditions. An empty cell meets none."""
        chosen = self.everyone()
        for name, condition in conditions.items():
            chosen &= self[name] != ""
            if condition.one_of:
                chosen &= np.any([self._compare(name, np.equal, value) for value in condition.one_of], axis=0)
            for value in condition.none_of:
                chosen &= ~self._compare(name, np.equal, value)
            for test, bound in (np.greater_equal, condition.min), (np.less_equal, condition.max):
                if bound is not None:
                    chosen &= self._compare(name, test, bound)
        return chosen

    def _compare(self, name: str, test: np.ufunc, value: float | str) -> Array:
        if isinstance(value, str):
            return np.asarray(test(np.strings.lower(self[name]), value.strip().lower()))
        return np.asarray(test(self.numbers(name), value))

    def groupings(self, asked: tuple[str, ...]) -> dict[str, Array]:
        """The columns to break results down by: those asked for, or else all that hold a few different values."""
        names = [name.strip().lower() for name in asked]
        if missing := [name for name in names if name not in self.columns]:
            raise InputError(
                f"Results cannot be broken down by {', '.join(missing)}: the columns are {', '.join(self.columns)}."
                " Add columns with --labels."
            )
        names = names or [
            name
            for name, values in self.columns.items()
            if name not in _NEVER_GROUPS and 1 < len(np.unique(values)) <= _MAX_DEFAULT_GROUPS
        ]
        return {name: self.columns[name] for name in names}
