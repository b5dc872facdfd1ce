"""From templates to results."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from facegrid.databases.database import Database
from facegrid.errors import InputError
from facegrid.evaluation.labels import Labels
from facegrid.evaluation.masks import read_masks
from facegrid.evaluation.saved import MAX_SAVED_SCANS
from facegrid.evaluation.settings import Scoring
from facegrid.report.findings import Findings, describe_data
from facegrid.report.problems import FACE_NUMBERS, scan_problems
from orchestrator.runner import Runner
from orchestrator.steps.evaluation_inputs import store_cohorts, store_index, store_input, store_labels
from orchestrator.steps.fusion import HeldOutTemplates, fusion_weights
from orchestrator.steps.result import JobResult
from orchestrator.steps.templates import StoredTemplates
from storage.keys import Key, digest, make_key
from storage.objects import StoredObject
from storage.store import Store
from tasks.evaluation import (
    RESULTS,
    Evaluate,
    EvaluationTask,
    MergeCounts,
    PackPartition,
    ScoreGenuinePairs,
    ScorePartitions,
    load_experiment,
)
from tasks.systems import System, SystemInput

PARTITION_SIZE = 8192  # scans; up to this many are evaluated in one task
FUSION = "fusion"


def prepare(scoring: Scoring, test: Database, store: Store, base: Path) -> Scoring:
    """Refuse what cannot be evaluated before any work starts, and put mask files where workers can read them.

    Args:
        scoring: what is to be measured.
        test: the test scans.
        store: receives the masks.
        base: the folder that the masks' relative paths start from.

    Returns:
        `scoring`, with the keys of the stored masks.

    Raises:
        InputError: if a protocol or a breakdown cannot be run on these scans, or if they are too many.
    """
    labels, _ = Labels.sort(test.columns)
    read = read_masks(scoring, labels, base)
    masks = {name: store_input(store, "inputs", StoredObject(dict(mask), None), []) for name, mask in read.items()}
    scoring = scoring.model_copy(update={"stored_masks": masks})
    load_experiment(store, labels, scoring, symmetric=True)[0].check_size()
    labels.groupings(scoring.by)
    if scoring.save_scores and len(test) > MAX_SAVED_SCANS:
        raise InputError(f"scores can be saved for up to {MAX_SAVED_SCANS:,} test scans, and there are {len(test):,}.")
    return scoring


def check_methods(scoring: Scoring, names: list[str]) -> None:
    """Raise InputError if the named methods cannot be fused as asked, or if a derived result needs one's name."""
    derived = {f"{name}+{kind}-norm" for name in names for kind in scoring.normalise}
    if scoring.fuse:
        derived.add(FUSION)
    if taken := sorted(derived.intersection(names)):
        raise InputError(f"the name {taken[0]} is needed for a normalised or fused result. Rename that method.")
    fused = list(scoring.fuse) if isinstance(scoring.fuse, dict) else names
    if scoring.fuse and (len(fused) < 2 or not set(fused) <= set(names)):
        raise InputError(f"fusion needs two or more of the job's methods, which are {', '.join(names)}.")


def plan_evaluation(
    runner: Runner,
    scoring: Scoring,
    test: Database,
    templates: Mapping[str, StoredTemplates],
    *,
    training: Database,
    training_templates: Callable[[], Mapping[str, StoredTemplates]],
    about: dict[str, Any],
    held_out_templates: HeldOutTemplates | None = None,
    trained_elsewhere: Collection[str] = (),
) -> JobResult:
    """Score and evaluate the test scans' templates.

    Args:
        runner: runs the tasks.
        scoring: what `prepare` returned.
        test: the test scans.
        templates: their templates, by method.
        training: the scans that the job learnt from.
        training_templates: returns those scans' templates by method. It is called only to normalise or fuse.
        about: what the report says of the job. It needs "data_digest". Under "given_models" it may have, for each
            method whose model was trained before, the number of test subjects who trained it, or None if unknown.
        held_out_templates: trains the methods on some rows of `training`, and returns the templates of other rows.
            A fusion learns its weights from those. Without it, they are equal unless `scoring` states them.
        trained_elsewhere: the methods that may have been trained on the people of `training` before this job.

    Returns:
        The data for `evaluation_files`, and the keys of the stored objects that it refers to.
    """
    check_methods(scoring, list(templates))
    store = runner.store
    labels = store_labels(store, scoring, test, templates, PARTITION_SIZE)
    inputs, problems = {}, {}
    for name, each in templates.items():
        faces = each.read_faces(store, FACE_NUMBERS)  # one method's at a time, since a sweep may have hundreds
        problems[name] = scan_problems(test, each.failures, faces)
        index = store_index(store, each, np.argsort(labels.order), labels.subjects, faces.get("quality"))
        inputs[name] = SystemInput(method=each.method, index=index)
    cohorts = store_cohorts(store, training, training_templates) if scoring.normalise or scoring.fuse else {}
    shared: dict[str, Any] = {
        "labels": labels.key,
        "scoring": scoring,
        "partition_size": PARTITION_SIZE,
        "partition_count": labels.partition_count,
    }
    weights = scoring.fuse if isinstance(scoring.fuse, dict) else dict.fromkeys(inputs if scoring.fuse else (), 1.0)
    if scoring.fuse is True and held_out_templates:
        subjects = training.columns["subject"]
        weights = fusion_weights(store, subjects, held_out_templates, scoring.far[0], trained_elsewhere)
    systems = _systems(scoring, inputs, cohorts, weights)
    finals = _run(runner, [{"title": name, "system": system, **shared} for name, system in systems.items()])
    result_keys = [task.key(RESULTS) for task in finals]
    data_digest = digest(about["data_digest"], labels.key)
    findings = Findings.gather(
        {name: each.meta for name, each in zip(systems, store.read_each(result_keys), strict=True)},
        skipped=labels.skipped,
        data=describe_data(test, training, data_digest, templates, about.get("given_models")),
        problems=problems,
        job={**about, "seconds": dict(runner.seconds), "computed": dict(runner.computed)},
    )
    if weights:
        findings.metrics["fusion_weights"] = weights
    order_key = store_input(store, "labels", StoredObject({"rows": labels.order}, None), [labels.key])
    details_key = make_key("details", findings.details["job"], result_keys)
    store.write(details_key, meta=findings.details, made_from=[labels.key, *result_keys])
    scores = {task.title: task.score_keys(task.partition_pairs()) for task in finals if scoring.save_scores}
    data = {
        "metrics": findings.metrics,
        "details": details_key,
        "scores": scores,
        "labels": labels.key,
        "order": order_key,
    }
    return JobResult(data, [details_key, labels.key, order_key, *(key for keys in scores.values() for key in keys)])


def _run(runner: Runner, each_system: list[dict[str, Any]]) -> list[EvaluationTask]:
    """Compute each system's results, and return the tasks that name them."""
    if each_system[0]["partition_count"] == 1:
        whole: list[EvaluationTask] = [Evaluate(**fields) for fields in each_system]
        runner.run("evaluate", whole)
        return whole
    merges: list[EvaluationTask] = [MergeCounts(**fields) for fields in each_system]
    packs, diagonals, blocks = [], [], []
    for merge, fields in zip(merges, each_system, strict=True):
        outputs = [*merge.outputs(), *merge.score_keys(merge.partition_pairs())]
        if runner.store.existing(outputs).issuperset(outputs):
            continue
        packs += [PackPartition(**fields, partition=number) for number in range(merge.partition_count)]
        diagonals += [ScoreGenuinePairs(**fields, partition=number) for number in range(merge.partition_count)]
        blocks += [ScorePartitions(**fields, first=first, second=second) for first, second in merge.partition_pairs()]
    runner.run("pack templates", packs)
    runner.run("score genuine pairs", diagonals)
    runner.run("score", blocks)
    runner.run("evaluate", merges)
    return merges


def _systems(
    scoring: Scoring, inputs: Mapping[str, SystemInput], cohorts: Mapping[str, Key], weights: Mapping[str, float]
) -> dict[str, System]:
    systems = {}
    for name, plain in inputs.items():
        systems[name] = System(methods=(plain,))
        for kind in scoring.normalise:
            normalised = plain.model_copy(update={"cohort": cohorts[name]})
            systems[f"{name}+{kind}-norm"] = System(methods=(normalised,), normalisation=kind)
    if weights:
        fused = [inputs[name].model_copy(update={"cohort": cohorts[name], "weight": weights[name]}) for name in weights]
        systems[FUSION] = System(methods=tuple(fused))
    return systems
