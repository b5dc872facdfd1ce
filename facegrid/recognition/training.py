"""Training a model in memory, and the rules that the training job shares with it."""

import json
import os
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from xxhash import xxh3_128_hexdigest

from facegrid.arrays import Array, Arrays
from facegrid.errors import InputError, ScanError
from facegrid.methods.method import Method
from facegrid.methods.presets import DEFAULT_METHOD, MethodLike, named_method
from facegrid.pipeline import BLOCK_SIZE, concatenate, subject_numbers, train_matcher
from facegrid.recognition.calibration import Calibration
from facegrid.recognition.model import Model
from facegrid.recognition.templates import Template, describe_scan, listed, subject_names
from facegrid.scans.options import ScanOptions

if TYPE_CHECKING:
    from facegrid.scans.scan import Scan

HOLD_OUT = 0.25
_MOST_HELD_OUT = 8000  # scans, whose 32 million scores one process sorts


def train(
    scans: Iterable["Scan | str | os.PathLike[str]"],
    subjects: Iterable[object],
    method: MethodLike = DEFAULT_METHOD,
    *,
    hold_out: float = HOLD_OUT,
    simulated: bool = False,
    options: ScanOptions | None = None,
) -> Model:
    """Train a method in this process, with no store. `orchestrator.train` makes the same model as a job.

    A scan that cannot be read or shows no face is left out, with a warning.

    Args:
        scans: Scan objects, or paths of scan files.
        subjects: a name or a number for each scan, which says whom it shows.
        method: the name of a method, a Method, an ONNX file, or a function as for `network_method`.
        hold_out: the share of the people who are not trained on, so that their scores can set the thresholds. With 0,
            everybody is trained on, as in `facegrid evaluate`, and the model has only its method's own thresholds.
        simulated: whether the scans are not of real people. Every verdict then says so.
        options: the unit, axes and camera of the files.

    Returns:
        The model, which makes templates, scores and verdicts.

    Raises:
        InputError: the arguments do not fit together, or too few people have usable scans.
    """
    name, method = named_method(method)
    scans, names = listed(scans), np.array(subject_names(subjects), str)
    if len(scans) != len(names):
        raise InputError(f"there are {len(scans):,} scans but {len(names):,} subjects; give one subject for each scan")
    training, held = split_people(names, name, method, hold_out)
    described, failures = _describe(method, scans, [*training, *held], options or ScanOptions())

    def usable(rows: Array) -> list[int]:
        """In the order that a job takes them in."""
        return sorted(described.keys() & set(rows.tolist()), key=lambda row: (described[row].digest, row))

    def features(rows: Sequence[int], wanted: Sequence[str]) -> Arrays:
        return {each: np.concatenate([described[row].arrays[each] for row in rows]) for each in wanted}

    trained_on, measured = usable(training), usable(held)
    if method.parts():
        require_two_people(f"the training of {name}", names[trained_on], failures)
    parts = [partial(features, trained_on, part) for part in method.parts()]
    arrays = train_matcher(method.match, parts, subject_numbers(names[trained_on]))

    calibration = Calibration.unmeasured()
    if len(held):
        require_two_people("measuring the thresholds", names[measured], failures)
        blocks = [measured[start : start + BLOCK_SIZE] for start in range(0, len(measured), BLOCK_SIZE)]
        templates = concatenate(
            [method.match.embed(features(rows, method.describe.names()), arrays) for rows in blocks]
        )
        calibration = Calibration.from_templates(method.match, templates, names[measured])
    if failures:
        warnings.warn(f"{len(failures):,} scan(s) were left out, such as {failures[0]}", stacklevel=2)
    counts = training_counts(names[trained_on], names[measured], calibration)
    facts: dict[str, Any] = {"training": counts, "simulated": bool(simulated)}
    if measured:
        facts["held_out"] = sorted({described[row].digest for row in measured})
    digests = [described[row].digest for row in trained_on]
    return Model.of(name, method, arrays, calibration, digests, **facts)


def split_people(subjects: Array, name: str, method: Method, hold_out: float) -> tuple[Array, Array]:
    """Choose the scans to train on and the scans to measure thresholds on. People are drawn by a hash of their names.

    Args:
        subjects: (scans,) names.
        name: of the method, for messages.
        method: if it learns nothing, everybody is held out.
        hold_out: the share of the people to hold out, from 0 to below 1.

    Returns:
        The rows for training, and the rows that are held out.
    """
    if not (isinstance(hold_out, int | float | np.floating) and 0 <= hold_out < 1):
        raise InputError(f"hold_out is a share of the people from 0 to below 1, such as 0.25, and not {hold_out!r}")
    rows = np.arange(len(subjects))
    if method.parts() and not hold_out:
        return rows, rows[:0]
    scan_counts = Counter(subjects.tolist())
    people = sorted(scan_counts, key=lambda person: xxh3_128_hexdigest(json.dumps([person]).encode()))
    least_trained = 2 if method.parts() else 0
    if len(people) < least_trained + 2:
        raise InputError(f"a model of {name} needs scans of {least_trained + 2} people or more, not of {len(people)}")
    wanted = min(round(hold_out * len(people)), len(people) - least_trained) if least_trained else len(people)
    within_limit = int(np.sum(np.cumsum([scan_counts[person] for person in people]) <= _MOST_HELD_OUT))
    is_held = np.isin(subjects, people[: max(2, min(wanted, within_limit))])
    return rows[~is_held] if least_trained else rows[:0], rows[is_held]


def require_two_people(purpose: str, subjects: Array, failures: Collection[str]) -> None:
    """Raise InputError unless the usable scans, whose `subjects` are given, show two people or more.

    Args:
        purpose: what needs them, for the message.
        subjects: (usable scans,) names.
        failures: the cause for each scan that could not be used.
    """
    people = len(set(subjects.tolist()))
    if people < 2:
        raise InputError(
            f"{purpose} needs usable scans of two people or more, but the {len(subjects):,} usable scans show {people}."
            + (f" {commonest_cause(failures)}" if failures else "")
        )


def commonest_cause(failures: Collection[str]) -> str:
    """Return a sentence that counts the failed scans, given the cause for each, and names the commonest cause."""
    ((cause, count),) = Counter(failures).most_common(1)
    return f"{len(failures):,} scan(s) failed. The commonest cause, for {count:,} of them, is: {cause}"


def training_counts(trained_on: Array, held_out: Array, calibration: Calibration) -> dict[str, int]:
    """Return what a model records of its training, from the subjects of the scans that were trained on and held out."""
    return {
        "scans": len(trained_on),
        "subjects": len(set(trained_on.tolist())),
        "held_out_scans": len(held_out),
        "held_out_subjects": len(set(held_out.tolist())),
        "impostor_pairs": calibration.pairs,
    }


def _describe(
    method: Method, scans: Sequence["Scan | str | os.PathLike[str]"], rows: Iterable[int], options: ScanOptions
) -> tuple[dict[int, Template], list[str]]:
    described, failures = {}, []
    for row in map(int, rows):
        try:
            described[row] = describe_scan(method, scans[row], options, row)
        except ScanError as error:
            failures.append(str(error))
    return described, failures
