"""Training, a part of the features at a time, so that no process holds them all."""

from typing import ClassVar

import numpy as np

from facegrid.methods.method import Method
from storage.keys import Key, digest, make_key
from storage.store import Store
from tasks.batches import joined, read_batch
from tasks.task import Task


class SplitFeatures(Task):
    """Turns an object a scan into an object a part, so that each part's tasks fetch only what they use."""

    name: ClassVar[str] = "split features"

    features: list[Key]
    parts: list[tuple[str, ...]]

    def outputs(self) -> list[Key]:
        """Each part's columns, then an index whose `meta` is that of `read_batch`."""
        scans = digest(self.features)
        return [*(make_key("columns", scans, part) for part in self.parts), make_key("columns", scans)]

    def subject(self) -> str:
        return f"{len(self.features)} scans into {len(self.parts)} parts"

    def run(self, store: Store) -> None:
        batch, about = read_batch(store, self.features)
        *keys, index = self.outputs()
        for key, part in zip(keys, self.parts, strict=True):
            store.write(key, {name: batch[name] for name in part if batch}, made_from=self.features)
        store.write(index, meta=about, made_from=self.features)


class TrainPart(Task):
    name: ClassVar[str] = "train part"

    method: Method
    columns: list[Key]
    subjects: list[int]

    def outputs(self) -> list[Key]:
        return [make_key("statistics", self.method.match.part_fingerprint(), self.columns, self.subjects)]

    def subject(self) -> str:
        return f"{len(self.subjects)} scans"

    def run(self, store: Store) -> None:
        statistics = self.method.match.train_part(joined(store, self.columns), np.array(self.subjects))
        store.write(self.outputs()[0], statistics, made_from=self.columns)


class TrainMerge(Task):
    name: ClassVar[str] = "merge training"

    method: Method
    statistics: list[Key]
    subjects: list[int]

    def outputs(self) -> list[Key]:
        return [make_key("models", self.method.match.fingerprint(), self.statistics, self.subjects)]

    def subject(self) -> str:
        return f"{len(self.statistics)} parts"

    def run(self, store: Store) -> None:
        statistics = (stored.arrays for stored in store.read_each(self.statistics))
        merged = self.method.match.train_merge(statistics, np.array(self.subjects))
        store.write(self.outputs()[0], merged, made_from=self.statistics)


class TrainFinish(Task):
    name: ClassVar[str] = "finish part"

    method: Method
    columns: list[Key]
    merged: Key

    def outputs(self) -> list[Key]:
        return [make_key("models", self.method.match.fingerprint(), self.columns, self.merged)]

    def run(self, store: Store) -> None:
        share = self.method.match.train_finish(joined(store, self.columns), store.read(self.merged).arrays)
        store.write(self.outputs()[0], share, made_from=[*self.columns, self.merged])
