"""From templates and their neighbours to people, and to the faults in their labels.

A scan's row here is its position among the templates of all the blocks.
"""

from typing import ClassVar

import numpy as np

from facegrid.audit.collection import Collection
from facegrid.audit.duplicates import similar_pairs
from facegrid.audit.grouping import confidences, group_collection
from facegrid.audit.labels import check_labels
from facegrid.audit.neighbours import Neighbours
from facegrid.methods.method import Method
from facegrid.recognition.model import Model
from facegrid.scans.options import ScanOptions
from storage.keys import Key, make_key
from storage.store import Store
from tasks.neighbours import read_rows
from tasks.sources import ScanFile, decode, fetch
from tasks.task import Queue, Task, sign_of_life

_VERSION = 8


class _CollectionTask(Task):
    """Works on a whole collection.

    Attributes:
        method: made the templates.
        thresholds: holds the model's record and calibration.
        templates, neighbours: their blocks, which have `count` rows in all.
    """

    method: Method
    thresholds: Key
    templates: list[Key]
    neighbours: list[Key]
    count: int

    def subject(self) -> str:
        return f"{self.count} scans"

    @property
    def _inputs(self) -> list[Key]:
        return [self.thresholds, *self.templates, *self.neighbours]

    def _collection(self, store: Store) -> Collection:
        model = Model.from_arrays(store.read(self.thresholds).arrays, self.thresholds).using(self.method)
        neighbours = Neighbours(**read_rows(store, self.neighbours, self.count))
        return Collection(model, read_rows(store, self.templates, self.count), neighbours)


class GroupScans(_CollectionTask):
    """Stores each scan's `person` and `confidence`, with the `threshold` as JSON."""

    name: ClassVar[str] = "group scans"

    def outputs(self) -> list[Key]:
        return [make_key("groups", _VERSION, self._inputs)]

    def run(self, store: Store) -> None:
        collection = self._collection(store)
        grouping = group_collection(collection)
        arrays = {"person": grouping.people, "confidence": confidences(collection, grouping)}
        store.write(self.outputs()[0], arrays, meta={"threshold": grouping.threshold}, made_from=self._inputs)


class CheckLabels(_CollectionTask):
    """Stores as JSON the `threshold`, the `LabelFindings` as `labels`, and the `pairs` that may be duplicates.

    Attributes:
        subjects: a number from 0 for each scan.
    """

    name: ClassVar[str] = "check labels"

    subjects: list[int]

    def outputs(self) -> list[Key]:
        return [make_key("audits", _VERSION, self._inputs, self.subjects)]

    def run(self, store: Store) -> None:
        collection = self._collection(store)
        grouping = group_collection(collection)
        found = {
            "threshold": grouping.threshold,
            "labels": check_labels(collection, grouping, np.array(self.subjects)),
            "pairs": similar_pairs(collection, grouping),
        }
        store.write(self.outputs()[0], meta=found, made_from=self._inputs)


class ComparePoints(Task):
    """Stores `residual_to_noise` for pairs of scans, as a JSON list.

    Attributes:
        scans: the first pair's two scans, then the second pair's, and so on.
        features: the key of each one's stored features, which say where its face is.
        options: how the scans are read.
    """

    name: ClassVar[str] = "compare points"
    queue: ClassVar[Queue] = "scans"

    scans: list[ScanFile]
    features: list[Key]
    options: ScanOptions

    def outputs(self) -> list[Key]:
        return [make_key("residuals", _VERSION, self.features)]

    def subject(self) -> str:
        return f"{len(self.scans) // 2} pairs"

    def run(self, store: Store) -> None:
        from facegrid.audit.same_capture import face_points, residual_to_noise

        faces = {}
        for key, file in dict(zip(self.features, self.scans, strict=True)).items():  # each scan once
            sign_of_life()
            scan = decode(file, bytes(fetch(file, store)), self.options)
            faces[key] = face_points(scan, store.header(key).meta["face"])
        pairs = zip(self.features[::2], self.features[1::2], strict=True)
        residuals = [residual_to_noise(faces[first], faces[second]) for first, second in pairs]
        store.write(self.outputs()[0], meta=residuals, made_from=list(faces))
