"""Storing what an evaluation's tasks read: the sorted labels, and indices that say where each template is."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from facegrid.arrays import Array
from facegrid.databases.database import Database
from facegrid.databases.text_columns import TextColumns
from facegrid.errors import InputError
from facegrid.evaluation.labels import Labels, codes
from facegrid.evaluation.settings import Scoring
from orchestrator.steps.templates import StoredTemplates
from storage.keys import Key, digest_bytes, digest_pieces, make_key
from storage.objects import StoredObject
from storage.store import Store
from tasks.evaluation import (
    load_experiment,
)
from tasks.systems import index_of

_COHORT_SIZE = 1000


class StoredLabels(NamedTuple):
    """What a job keeps of the test scans' sorted labels while they are in the store.

    Attributes:
        key: of the labels.
        order: (scans,) the row of the test set that each sorted scan comes from.
        subjects: (scans,) an integer for each sorted scan's subject.
        partition_count: the number of partitions that the scans to be scored fill.
        skipped: by name, why a standard protocol is not run.
    """

    key: Key
    order: Array
    subjects: Array
    partition_count: int
    skipped: dict[str, str]


def store_labels(
    store: Store, scoring: Scoring, test: Database, templates: Mapping[str, StoredTemplates], partition_size: int
) -> StoredLabels:
    """Sort and store the test scans' labels, and count the partitions of about `partition_size` scans."""
    labels, order = Labels.sort(test.columns)
    # The labels go when any of the templates is erased, and the results with them.
    made_from = [block.key for each in templates.values() for block in each.blocks]
    key = _labels_key(labels.columns)
    store.write(key, labels.columns.packed, made_from=made_from)
    experiment, skipped = load_experiment(store, labels, scoring, symmetric=True)
    return StoredLabels(key, order, labels.subjects, len(experiment.partitions(partition_size)), skipped)


def store_cohorts(
    store: Store, training: Database, templates: Callable[[], Mapping[str, StoredTemplates]]
) -> dict[str, Key]:
    """Store for each method an index of training scans, spread evenly over the subjects, and return the keys.

    Args:
        store: receives the indices.
        training: the scans that the job learnt from.
        templates: returns their templates, by method.

    Raises:
        InputError: the usable scans are of fewer than two subjects.
    """
    subjects = codes(training.columns["subject"]) if len(training) else np.empty(0, int)
    chosen = np.argsort(subjects, kind="stable")[:: len(subjects) // _COHORT_SIZE + 1]
    numbers = np.full(len(subjects), -1)
    numbers[chosen] = chosen
    found = templates() if len(training) else {}
    usable = [np.setdiff1d(chosen, list(each.failures)) for each in found.values()]
    if not usable or any(len(set(subjects[rows])) < 2 for rows in usable):
        raise InputError(
            "normalisation and fusion learn from training scans of two subjects or more. Give some with --train."
        )
    return {name: store_index(store, each, numbers, subjects) for name, each in found.items()}


def store_index(
    store: Store, templates: StoredTemplates, numbers: Array, subjects: Array, quality: Array | None = None
) -> Key:
    """Store the index of some templates, and return its key.

    Args:
        store: receives the index.
        templates: of some scans.
        numbers: (scans,) the number that each scan gets in the index, or -1 to leave it out.
        subjects: (scans,) an integer for the subject of each number.
        quality: (scans,) the quality of each scan's face. It can be given only if no scan is left out.
    """
    keys = [block.key for block in templates.blocks]
    scans = [numbers[block.rows] for block in templates.blocks]
    quality_by_number = np.full(len(subjects), np.nan)
    if quality is not None:
        quality_by_number[numbers] = quality
    return store_input(store, "index", index_of(keys, scans, subjects, quality_by_number), keys)


def store_input(store: Store, kind: str, content: StoredObject, made_from: list[Key]) -> Key:
    """Store a small object under a key of this kind that hashes its content, and return the key."""
    parts = []
    for name, array in content.arrays.items():
        checksum = digest_bytes(array.ravel().view("u1").data)
        parts.append([name, array.dtype.str, array.shape, checksum])
    key = make_key(kind, parts, content.meta)
    store.write(key, content.arrays, meta=content.meta, made_from=made_from)
    return key


def _labels_key(columns: TextColumns) -> Key:
    """The key that `store_input` would give the unpacked text. Reports of different releases are compared by it."""
    parts = []
    for name, points in columns.packed.items():
        rows, width = points.shape
        checksum = digest_pieces(page.tobytes() for page in columns.pages(name))
        parts.append([name, f"<U{width}", [rows], checksum])
    return make_key("labels", parts, None)
