"""Templates in the store."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from facegrid.arrays import Array
from facegrid.methods.method import Method
from orchestrator.steps.training import StoredModel
from storage.keys import Key
from storage.store import Store


@dataclass(frozen=True)
class TemplateBlock:
    """`store.read(key).arrays` is a batch of templates, one for each of `rows`, in that order."""

    key: Key
    rows: Array


@dataclass(frozen=True)
class StoredTemplates:
    """One method's templates of some scans, which are numbered from 0. Each scan is in one block or in `failures`.

    Attributes:
        method: made them.
        blocks: hold them.
        failures: the cause, by the scan's number.
        model: what the method learnt.
        failed_rows: the cause by catalogue row, for these scans and for the model's training scans.
    """

    method: Method
    blocks: list[TemplateBlock]
    failures: Mapping[int, str]
    model: StoredModel = field(default_factory=StoredModel)
    failed_rows: Mapping[int, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return sum(len(block.rows) for block in self.blocks) + len(self.failures)

    def read_faces(self, store: Store, names: Collection[str]) -> dict[str, Array]:
        """Read some of the numbers in `Face.summary()`, such as "quality", from the blocks' headers.

        Returns:
            For each of the `names` that the faces have, (scans,) floats with NaN for a scan that failed.
        """
        faces: dict[str, Array] = {}
        for block in self.blocks:
            stored = store.header(block.key).meta["faces"]
            for name in stored.keys() & names:
                if name not in faces:
                    faces[name] = np.full(len(self), np.nan)
                faces[name][block.rows] = np.array(stored[name], float)
        return faces
