"""A training set for a database that names none."""

import hashlib
from collections import Counter
from dataclasses import replace

import numpy as np

from facegrid.databases.database import Database
from facegrid.errors import InputError

_TRAINING_SHARE = 1 / 3
_ENOUGH_SUBJECTS = 30  # until there are this many for training, it takes half


def with_split(database: Database, needs_training: bool = True, name: str = "The database") -> Database:
    """With a `split` column. If training is needed and no row is for it, some subjects are set aside."""
    splits = database.columns.get("split", np.full(len(database), "test"))
    notes = database.notes
    if needs_training and "train" not in splits:
        chosen, note = _subject_disjoint_split(database.columns["subject"].tolist(), name)
        splits, notes = np.array(chosen), (*notes, note)
    return replace(database, columns={**database.columns, "split": splits}, notes=notes)


def lot(subject: str) -> bytes:
    """People are drawn in the order of this, so that the order of rows does not matter, and a few more hardly do."""
    return hashlib.sha256(subject.encode(errors="replace")).digest()


def _subject_disjoint_split(subjects: list[str], name: str) -> tuple[list[str], str]:
    """Each scan's split, and a note that says so. Only people with several scans can teach how a face varies."""
    scans = Counter(subjects)
    repeated = [subject for subject, count in scans.items() if count > 1]
    repeated.sort(key=lot)
    chosen = set(repeated[: max(2, min(len(repeated) // 2, _ENOUGH_SUBJECTS), round(_TRAINING_SHARE * len(repeated)))])
    if len(chosen) == len(repeated) or len(scans) - len(chosen) < 2:
        raise InputError(
            f"{name} has no training split, and too few people to set some aside ({len(repeated)} of its "
            f"{len(scans)} have two scans or more); give --train DATABASE or --model shipped"
        )
    note = (
        f"{name} has no training split, so {len(chosen):,} of its {len(scans):,} subjects "
        f"({sum(scans[subject] for subject in chosen):,} scans) are used for training and only the others for the "
        "test. No subject is in both. To choose otherwise, add a `split` column, or give --train or --model."
    )
    if len(chosen) < _ENOUGH_SUBJECTS:
        note += " So few people teach a method little: expect better rates with --model shipped."
    return ["train" if subject in chosen else "test" for subject in subjects], note
