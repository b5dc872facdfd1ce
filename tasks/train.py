"""Training, a part of the features at a time, so that no process holds them all."""

from typing import ClassVar

import numpy as np

from facegrid.methods.method import AnyMatcher
from storage.keys import Key, digest, make_key
from storage.store import Store
from tasks.batches import joined, read_batch
from tasks.task import Task


class SplitFeatures(Task):
    """Reads the `features` of a block of scans, and stores one object for each of the `parts`."""

    name: ClassVar[str] = "split features"

    features: list[Key]
    parts: list[tuple[str, ...]]

    def outputs(self) -> list[Key]:
        """Return the key of each part's columns, and then that of an index whose `meta` is that of `read_batch`."""
        scans = digest(self.features)
        return [*(make_key("columns", scans, part) for part in self.parts), make_key("columns", scans)]

    def subject(self) -> str:
        return f"{len(self.features)} scans into {len(self.parts)} part(s)"

    def run(self, store: Store) -> None:
        batch, about = read_batch(store, self.features)
        *keys, index = self.outputs()
        for key, part in zip(keys, self.parts, strict=True):
            store.write(key, {name: batch[name] for name in part if batch}, made_from=self.features)
        store.write(index, meta=about, made_from=self.features)


class TrainPart(Task):
    """Stores `Matcher.train_part` of one part, given its blocks of `columns` and a number for each scan's subject."""

    name: ClassVar[str] = "train part"

    matcher: AnyMatcher
    columns: list[Key]
    subjects: list[int]

    def outputs(self) -> list[Key]:
        return [
            make_key(
                "statistics", self.matcher.part_fingerprint(), self.columns, self.subjects, *self.matcher.identity()
            )
        ]

    def subject(self) -> str:
        return f"{len(self.subjects)} scans"

    def run(self, store: Store) -> None:
        statistics = self.matcher.train_part(joined(store, self.columns), np.array(self.subjects))
        store.write(self.outputs()[0], statistics, made_from=self.columns)


class TrainMerge(Task):
    """Stores `Matcher.train_merge` of the stored `statistics` of all parts."""

    name: ClassVar[str] = "merge training"

    matcher: AnyMatcher
    statistics: list[Key]
    subjects: list[int]

    def outputs(self) -> list[Key]:
        return [make_key("models", self.matcher.fingerprint(), self.statistics, self.subjects)]

    def subject(self) -> str:
        return f"{len(self.statistics)} part(s)"

    def run(self, store: Store) -> None:
        statistics = (stored.arrays for stored in store.read_each(self.statistics))
        merged = self.matcher.train_merge(statistics, np.array(self.subjects))
        store.write(self.outputs()[0], merged, made_from=self.statistics)


class TrainFinish(Task):
    """Stores `Matcher.train_finish` of one part, given its blocks of `columns` and the `merged` object."""

    name: ClassVar[str] = "finish part"

    matcher: AnyMatcher
    columns: list[Key]
    merged: Key

    def outputs(self) -> list[Key]:
        return [make_key("models", self.matcher.fingerprint(), self.columns, self.merged)]

    def run(self, store: Store) -> None:
        share = self.matcher.train_finish(joined(store, self.columns), store.read(self.merged).arrays)
        store.write(self.outputs()[0], share, made_from=[*self.columns, self.merged])
