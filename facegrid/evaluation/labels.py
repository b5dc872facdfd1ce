"""The columns that describe the scans under test."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from facegrid.arrays import Array
from facegrid.databases.text_columns import TextColumns
from facegrid.errors import InputError
from facegrid.evaluation.bins import MAX_BINS, as_numbers, binned
from facegrid.evaluation.settings import Condition

_MAX_DEFAULT_GROUPS = 16
_NEVER_GROUPS = ("path", "subject", "split", "date", "intrinsics")
_AGE = re.compile(r"(?<![a-z])age(?![a-z])")


class NotApplicableError(InputError):
    """The scans lack what a protocol needs. The message completes the sentence "The protocol NAME ..."."""


def codes(values: Array) -> Array:
    """Return an integer from 0 for each of the values. Equal values get the same one, and larger values a larger."""
    return np.unique(values, return_inverse=True)[1]


@dataclass(frozen=True)
class Labels:
    """The test scans' columns. `labels[name]` gives one of them as (scans,) text.

    Attributes:
        columns: text by column name, with a row for each scan, in order of subject and path.
    """

    columns: TextColumns

    @classmethod
    def sort(cls, columns: Mapping[str, Array]) -> tuple[Self, Array]:
        """Return the labels of columns in any order, and the row of `columns` that each scan comes from."""
        packed = TextColumns(columns)
        order = packed.order("subject", "path")
        return cls(packed.select(order)), order

    def __len__(self) -> int:
        return len(self.columns.packed["path"])

    def __getitem__(self, name: str) -> Array:
        column = name.strip().lower()
        if not self.has(column):
            raise NotApplicableError(f"needs the column {name}")
        return self.columns[column]

    def has(self, name: str) -> bool:
        """Tell whether the column exists and has a cell that is not empty."""
        return name in self.columns and bool(self.columns.packed[name].any())

    @cached_property
    def subjects(self) -> Array:
        """(scans,) an integer for each scan's subject, ascending from 0."""
        names = self.columns.sortable("subject")
        return np.asarray(np.cumsum(np.append(False, names[1:] != names[:-1])[: len(names)]))

    def everyone(self) -> Array:
        """Return (scans,) bool, true for every scan."""
        return np.ones(len(self), bool)

    def numbers(self, name: str) -> Array:
        """Return a column as (scans,) floats, with NaN for a cell that is not a number."""
        return as_numbers(self[name])

    @cached_property
    def _earliest_first(self) -> Array:
        dates = self.columns.get("date", np.full(len(self), ""))
        return np.lexsort((dates, dates == "", self.subjects))

    def order_in_time(self, among: Array) -> Array:
        """Number each subject's scans from 0, by date and then by path.

        Args:
            among: (scans,) bool, true for the scans to number.

        Returns:
            (scans,) integers, with -1 for a scan that is not `among`.
        """
        order = self._earliest_first[among[self._earliest_first]]
        subjects = self.subjects[order]
        numbers = np.full(len(self), -1)
        numbers[order] = np.arange(len(order)) - np.searchsorted(subjects, subjects)
        return numbers

    def matching(self, conditions: Mapping[str, Condition]) -> Array:
        """Return (scans,) bool, true where a scan meets the condition on every column. An empty cell meets none."""
        chosen = self.everyone()
        for name, condition in conditions.items():
            chosen &= self[name] != ""
            if condition.one_of:
                chosen &= np.any([self._compare(name, np.equal, value) for value in condition.one_of], axis=0)
            for value in condition.none_of:
                chosen &= ~self._compare(name, np.equal, value)
            if condition.min is not None:
                chosen &= self._compare(name, np.greater_equal, condition.min)
            if condition.max is not None:
                chosen &= self._compare(name, np.less_equal, condition.max)
        return chosen

    def _compare(self, name: str, test: np.ufunc, value: float | str) -> Array:
        if isinstance(value, str):
            return np.asarray(test(np.strings.lower(self[name]), value.strip().lower()))
        return np.asarray(test(self.numbers(name), value))

    def groupings(self, asked: tuple[str, ...]) -> dict[str, Array]:
        """Choose the columns to break results down by.

        Args:
            asked: the columns' names. With none, ages and all columns with a few different values are chosen.

        Returns:
            By column, (scans,) the name of each scan's group. Many different numbers are put into ranges.

        Raises:
            InputError: if there is no such column.
        """
        names = [name.strip().lower() for name in asked]
        if missing := [name for name in names if name not in self.columns]:
            raise InputError(
                f"Results cannot be broken down by {', '.join(missing)}: the columns are {', '.join(self.columns)}."
                " Add columns with --labels."
            )
        groupings = {}
        for name in names or [name for name in self.columns if name not in _NEVER_GROUPS]:
            groups = self.columns[name]
            if _AGE.search(name):
                groups = binned(groups, above=MAX_BINS)
            elif asked and name not in _NEVER_GROUPS:
                groups = binned(groups, above=_MAX_DEFAULT_GROUPS)
            if asked or 1 < len(np.unique(groups)) <= _MAX_DEFAULT_GROUPS:
                groupings[name] = groups
        return groupings

    def qualities(self, asked: tuple[str, ...]) -> dict[str, Array]:
        """Choose the orders in which to discard scans, for curves of error against discard.

        Args:
            asked: names of columns. Those that hold numbers are used, and so is a column named quality.

        Returns:
            By the curve's name, (scans,) floats. The scan with the lowest is discarded first.
        """
        qualities = {}
        for name in ["quality", *(name.strip().lower() for name in asked)]:
            if name in _NEVER_GROUPS or not self.has(name):
                continue
            numbers = self.numbers(name)
            known = numbers[np.isfinite(numbers)]
            if 2 * len(known) > np.count_nonzero(self[name] != "") and np.ptp(known) > 0:
                qualities[f"{name}, lowest first"] = numbers
                qualities[f"{name}, highest first"] = -numbers
        return qualities
