"""Many scans' features as one batch."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from facegrid.arrays import Array, Arrays
from storage.keys import Key
from storage.store import Store


def read_batch(store: Store, features: Sequence[Key]) -> tuple[dict[str, Array], dict[str, Any]]:
    """The usable scans' features, a row a scan, and what a plan needs to know of all of them.

    That is `members` (the keys), `errors` (a cause or None for each), and `faces` (for each number in a
    face's summary, its value for the usable scans).
    """
    batch: dict[str, Array] = {}
    errors: list[str | None] = []
    faces: list[dict[str, Any]] = []
    for arrays, meta in store.read_each(features):
        errors.append(meta.get("error"))
        if errors[-1] is None:
            batch = batch or {name: np.empty((len(features), *a.shape), a.dtype) for name, a in arrays.items()}
            for name, rows in batch.items():
                rows[len(faces)] = arrays[name]
            faces.append(meta["face"])
    numbers = {name for face in faces for name, value in face.items() if isinstance(value, int | float)}
    columns = {name: [face.get(name) for face in faces] for name in sorted(numbers)}
    usable = {name: rows[: len(faces)] for name, rows in batch.items()}
    return usable, {"members": list(features), "errors": errors, "faces": columns}


def joined(store: Store, keys: Sequence[Key]) -> Arrays:
    """Stored batches, one after another."""
    blocks = [stored.arrays for stored in store.read_each(keys) if stored.arrays]
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
