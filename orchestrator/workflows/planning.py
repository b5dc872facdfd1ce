"""From what a user asks of `evaluate` to the job that does it: an evaluation, folds, or a study of regions."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from facegrid.errors import InputError
from facegrid.evaluation.settings import Scoring
from facegrid.methods.method import Method
from facegrid.methods.networks import BatchNetwork, GivenEmbeddings
from facegrid.methods.presets import DEFAULT_METHOD
from facegrid.methods.vectors import Cosine
from facegrid.recognition.model import Model
from orchestrator.names import short_name
from orchestrator.progress import Tracker
from orchestrator.scans.catalogue import Catalogue
from orchestrator.scans.opening import open_scans
from orchestrator.steps import evaluation
from orchestrator.steps.given_embeddings import put_embeddings
from orchestrator.steps.pipeline import put_model
from orchestrator.workflows.evaluate import EvaluationJob, ReportJob
from orchestrator.workflows.folds import FoldsJob
from orchestrator.workflows.job_file import JobFile, read_job, repeating_text
from orchestrator.workflows.regions import RegionsJob
from orchestrator.workflows.sweeps import as_tables, choose_methods
from storage.store import Store
from workers.settings import Settings

_THESIS_FOLDS = 11
_MOST_NAMES_IN_TITLE = 5
_FIXED_SETTINGS = "a model's settings are fixed. Change them with `facegrid train --set`."


def evaluation_job(
    settings: Settings, store: Store, tracker: Tracker, *, source: str | Path, options: Mapping[str, Any]
) -> ReportJob:
    """Open the scans, and return the job. `source` and `options` are as for `read_job`.

    Raises:
        InputError: the job cannot be done. All that can be checked is checked before any scan is described.
    """
    asked, scoring, where = read_job(source, options)
    model = Model.load(asked.model) if isinstance(asked.model, str) else asked.model
    others = _methods_to_train(asked, model, where)
    methods = {model.name: model.method, **others} if model else others
    evaluation.check_methods(scoring, list(methods))

    if asked.has_folds:
        needs_training = asked.region_study == "select-on-test" or asked.fold_scans == "train"
    else:
        needs_training = any(method.parts() for method in others.values())
    reads_scans = not all(isinstance(method.describe, GivenEmbeddings) for method in methods.values())
    colour = any(method.fit.uses_colour for method in methods.values())
    scans, scan_options = open_scans(
        asked,
        settings,
        store,
        needs_training=needs_training,
        needs_files=reads_scans,
        needs_colour=colour,
        tracker=tracker,
    )
    job_file = repeating_text(asked, scoring, {name: others.get(name) for name in methods})
    methods, scans = _with_embeddings(methods, asked.embeddings, scans, store)
    names = ", ".join(methods) if len(methods) <= _MOST_NAMES_IN_TITLE else f"{len(methods)} methods"
    fields: dict[str, Any] = {
        "title": f"{asked.experiment or names} on {short_name(asked.database)}",
        "scans": scans,
        "methods": methods,
        "scan_options": scan_options,
        "published": asked.published,
        "job_file": job_file,
    }
    if asked.has_folds:
        return _folds_job(asked, scoring, fields)
    if not len(scans.rows("test")):
        raise InputError(f"{asked.database} has no test scans: its `split` column says `train` in every row")
    fields["scoring"] = evaluation.prepare(scoring, scans.database.select(scans.rows("test")), store, Path())
    if model:
        fields |= _using(model, scans, store)
    if scoring.fuse is True:
        fields |= _for_learning_a_fusion(methods, model, fields["scans"])
    return EvaluationJob.model_validate(fields)


def _folds_job(asked: JobFile, scoring: Scoring, fields: dict[str, Any]) -> FoldsJob:
    fields = {**fields, "scoring": scoring, "folds": asked.folds or _THESIS_FOLDS, "fold_scans": asked.fold_scans}
    if asked.region_study:
        scoring = scoring.model_copy(update={"protocols": scoring.protocols or ("all-vs-all",)})
        fields |= {"study": asked.region_study, "scoring": scoring}
    job = (RegionsJob if asked.region_study else FoldsJob).model_validate(fields)
    job.check()
    return job


def _methods_to_train(asked: JobFile, model: Model | None, where: str) -> dict[str, Method]:
    """All the job's methods but that of the model. Those with given embeddings do not have their digest yet."""
    listed = asked.methods
    if listed is None:
        listed = [model.name] if model else [] if asked.embeddings else [DEFAULT_METHOD]
    if model:
        listed = _without_model(listed, model, asked, where)
    tables = as_tables(listed, where)
    if model and model.name in (*tables, *asked.embeddings):
        raise InputError(f"{where}another method is called {model.name} too. Give it a name of its own.")
    for name in asked.embeddings:
        table = tables.get(name, {})
        if "preset" in table:
            raise InputError(f"{where}{name} names both a method and embeddings. Give the embeddings another name.")
        given = GivenEmbeddings(name=name)
        method = Method(preprocess=given, fit=given, describe=given, match=Cosine())
        if not any(key.startswith(f"{name},") for key in tables):  # else job.toml lists the methods of its sweep
            tables[name] = {"preset": method, **table}
    if model and not tables:
        if asked.set:
            raise InputError(f"{where}{_FIXED_SETTINGS}")
        return {}
    return choose_methods(tables, asked.set, where)


def _without_model(listed: list[Any] | dict[str, Any], model: Model, asked: JobFile, where: str) -> Any:
    if asked.has_folds:
        raise InputError(f"{where}folds and region studies train models of their own, so they take no --model")
    if model.name not in listed:
        raise InputError(f"{where}the model is one of {model.name}: add that to the methods, or name none")
    if isinstance(listed, list):
        return [each for each in listed if each != model.name]
    if listed[model.name]:
        raise InputError(f"{where}{_FIXED_SETTINGS}")
    return {name: table for name, table in listed.items() if name != model.name}


def _with_embeddings(
    methods: dict[str, Method], files: Mapping[str, str | Path], scans: Catalogue, store: Store
) -> tuple[dict[str, Method], Catalogue]:
    """Store the embeddings in each file. Returns the methods with their digests, and the scans with more notes."""
    stages = {}
    for name, file in files.items():
        stages[name], notes = put_embeddings(store, scans, name, Path(file))
        scans = scans.with_notes(*notes)
    completed = dict(methods)
    for name, method in methods.items():
        if isinstance(method.describe, GivenEmbeddings) and method.describe.name in stages:
            stage = stages[method.describe.name]
            completed[name] = method.replace(preprocess=stage, fit=stage, describe=stage)
    return completed, scans


def _for_learning_a_fusion(methods: Mapping[str, Method], model: Model | None, scans: Catalogue) -> dict[str, Any]:
    """The fields that name the methods whose scores on the training scans may be too good, and tell the user."""
    names = [name for name, method in methods.items() if isinstance(method.describe, BatchNetwork | GivenEmbeddings)]
    if model and model.name not in names:
        trained_on = set(model.trained_on.astype(str).tolist())
        if any(file.digest in trained_on for file in scans.scan_files(scans.rows("train"))):
            names.append(model.name)
    if not names:
        return {}
    note = (
        f"The fusion's weights are learnt from the training people. If they trained {', '.join(names)} too, "
        "the weights may be poor. Then give other people with --train, or state the weights in a job file."
    )
    return {"scans": scans.with_notes(note), "trained_elsewhere": names}


def _using(model: Model, scans: Catalogue, store: Store) -> dict[str, Any]:
    """The fields of a job that uses this model as it is. A test scan that trained it is refused."""
    columns, test = scans.database.columns, scans.rows("test")
    trained_on = set(model.trained_on.astype(str).tolist())
    did_train = np.array([any(file.digest in trained_on for file in scan.files) for scan in scans.originals()])
    seen = test[did_train[test]]
    if len(seen):
        raise InputError(
            f"the model was trained on {len(seen):,} of the test scans, such as {columns['path'][seen[0]]}. "
            "Test it on other scans, or mark those as `train` in `split`."
        )
    # A model holds no names. So its people are known only where this database lists its training scans.
    in_both = len(np.intersect1d(columns["subject"][did_train], columns["subject"][test]))
    is_known = trained_on <= scans.all_digests()
    learnt_from = "simulated scans" if model.simulated else "other scans"
    notes = [f"{model.name} is not trained here: it uses the model {model.id[:8]}, which comes from {learnt_from}."]
    if not is_known:
        found = f"At least {in_both:,} of the test subjects trained that model. " if in_both else ""
        notes.append(
            f"{found}This database does not list all of the model's training scans, so the number of test subjects "
            "who trained it is unknown. To count them, give those scans with --train."
        )
    return {
        "scans": scans.with_notes(*notes),
        "models": {model.name: put_model(store, model)},
        "subjects_trained_on": {model.name: in_both if is_known else None},
    }
