"""Measuring a model's thresholds."""

from dataclasses import asdict
from typing import ClassVar

import numpy as np

from facegrid.methods.method import AnyMatcher
from facegrid.recognition.calibration import Calibration
from storage.keys import Key, make_key
from storage.store import Store
from tasks.batches import joined
from tasks.task import Task

_VERSION = 1


class Calibrate(Task):
    """Writes the arrays of a `Calibration`. `subjects` has a number for each template in the blocks."""

    name: ClassVar[str] = "measure thresholds"

    matcher: AnyMatcher
    templates: list[Key]
    subjects: list[int]

    def outputs(self) -> list[Key]:
        """Return the key of the thresholds."""
        return [make_key("thresholds", _VERSION, self.matcher.fingerprint(), self.templates, self.subjects)]

    def subject(self) -> str:
        """Return the number of scans, for Flower."""
        return f"{len(self.subjects)} scans"

    def run(self, store: Store) -> None:
        """Score every pair of the templates, and write the calibration to the store."""
        found = Calibration.from_templates(self.matcher, joined(store, self.templates), np.array(self.subjects))
        store.write(self.outputs()[0], asdict(found), made_from=self.templates)
