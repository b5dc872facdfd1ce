"""Jobs from Python. An argument has the name and the meaning of the same key in a job file, or of the same flag."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from facegrid.errors import InputError
from facegrid.evaluation.settings import Normalisation
from facegrid.methods.presets import DEFAULT_METHOD, MethodLike
from facegrid.recognition.model import Model
from facegrid.recognition.training import HOLD_OUT
from facegrid.report.findings import Findings
from facegrid.report.notebook import JobMetrics
from facegrid.scans.options import ScanOptions
from orchestrator.galleries.gallery import Gallery
from orchestrator.jobs import submission
from orchestrator.jobs.driver import Driver
from orchestrator.jobs.records import JobMaker, connect, fetch_result, new_job, register
from orchestrator.jobs.status import Status, read_status
from orchestrator.progress import Tracker
from orchestrator.steps.result import JobResult
from orchestrator.workflows.enrol import enrolment_job
from orchestrator.workflows.folds import FoldScans
from orchestrator.workflows.job import Job
from orchestrator.workflows.job_file import scan_selection, stated
from orchestrator.workflows.planning import evaluation_job
from orchestrator.workflows.regions import RegionStudy
from orchestrator.workflows.sweeps import MethodChoice
from orchestrator.workflows.train import training_job
from storage.store import Store
from workers.settings import Settings

Location: TypeAlias = str | PathLike[str]

log = logging.getLogger(__name__)


def evaluate(
    database: Location,
    out: Location,
    *,
    method: MethodLike | None = None,
    methods: str | MethodChoice | None = None,
    embeddings: Mapping[str, Location] | None = None,
    set: Mapping[str, Any] | None = None,
    model: Model | Location | None = None,
    train: Location | None = None,
    probes: Location | None = None,
    labels: Location | None = None,
    pattern: str | None = None,
    landmarks: Location | None = None,
    scans: ScanOptions | Mapping[str, Any] | None = None,
    experiment: Location | None = None,
    folds: int | None = None,
    fold_scans: FoldScans | None = None,
    region_study: RegionStudy | None = None,
    published: Mapping[str, Any] | None = None,
    protocols: str | Sequence[str | Mapping[str, Any]] | None = None,
    far: float | Sequence[float] | None = None,
    by: str | Sequence[str] | None = None,
    normalise: Normalisation | Sequence[Normalisation] | None = None,
    fuse: bool | Mapping[str, float] | None = None,
    save_scores: bool | None = None,
    store: Location | None = None,
    broker: str | None = None,
    in_place: bool | None = None,
    concurrency: int | None = None,
) -> JobMetrics:
    """Measure recognition rates on a database, and write a report.

    Args:
        database: a folder, a manifest, a stored database's name, an s3:// URL, or a TOML job file.
        out: the folder for the report.
        method: one method: a name, a Method, an ONNX file, or a function from crops to vectors. By default "mosaic".
        methods: several methods, in a list or by name. A stage may be defined in the calling script or notebook.
        embeddings: by name, files of embeddings that were computed elsewhere. Each is one more method.
        set: changed settings of the methods, such as {"shrinkage": 0.2}. A list of values is a sweep.
        model: a Model, its file, or "shipped". Its method is then not trained.
        train: another database to train on.
        probes: another database, whose scans are identified with `database` as the gallery.
        labels: a table that adds columns by file name.
        pattern: how a folder's files are named, such as "{subject}/{session}.ply".
        landmarks: a file or folder of your own landmarks.
        scans: the unit, axes and camera of the files.
        experiment: the name of one of the thesis's experiments, or a job file, to run on `database`.
        folds: cross-validate over this number of folds of subjects.
        fold_scans: the split to make the folds of.
        region_study: rate the face's 26 regions, or select among them.
        published: a paper's figures, to show beside the results.
        protocols: names, or tables that define them. By default all that the database's columns allow.
        far: false accept rates to report. The first is the headline.
        by: columns to break the results down by.
        normalise: also evaluate each method's z-, t- or s-normalised scores.
        fuse: also evaluate the fusion of the methods' scores. A mapping gives their weights.
        save_scores: also write each method's score matrix.
        store: a folder or s3://bucket. By default FACEGRID_STORE.
        broker: a redis:// URL, or "" for this machine. By default FACEGRID_BROKER.
        in_place: workers read the scans from a shared disk, and nothing is uploaded. By default FACEGRID_IN_PLACE.
        concurrency: the number of processes on this machine. By default what it allows.

    Returns:
        The content of metrics.json, as a dictionary. A notebook shows its main tables, and `facegrid.report.plot_roc`
        draws its ROC.

    Raises:
        InputError: an argument or a file cannot be used. A scan that fails is counted and listed, and raises nothing.
    """
    make_job = partial(evaluation_job, source=_path(database, "database"), options=_job_file_keys(locals()))
    _run(make_job, out, _settings(store, broker, concurrency, in_place))
    return JobMetrics(Findings.read(Path(_path(out, "out"))))


def submit(
    database: Location,
    *,
    method: MethodLike | None = None,
    methods: str | MethodChoice | None = None,
    embeddings: Mapping[str, Location] | None = None,
    set: Mapping[str, Any] | None = None,
    model: Model | Location | None = None,
    train: Location | None = None,
    probes: Location | None = None,
    labels: Location | None = None,
    pattern: str | None = None,
    landmarks: Location | None = None,
    scans: ScanOptions | Mapping[str, Any] | None = None,
    experiment: Location | None = None,
    folds: int | None = None,
    fold_scans: FoldScans | None = None,
    region_study: RegionStudy | None = None,
    published: Mapping[str, Any] | None = None,
    protocols: str | Sequence[str | Mapping[str, Any]] | None = None,
    far: float | Sequence[float] | None = None,
    by: str | Sequence[str] | None = None,
    normalise: Normalisation | Sequence[Normalisation] | None = None,
    fuse: bool | Mapping[str, float] | None = None,
    save_scores: bool | None = None,
    store: Location | None = None,
    broker: str | None = None,
    in_place: bool | None = None,
) -> str:
    """Queue an evaluation for the cluster, and return the job's id. The arguments are those of `evaluate`."""
    make_job = partial(evaluation_job, source=_path(database, "database"), options=_job_file_keys(locals()))
    settings = _settings(store, broker, in_place=in_place)
    settings.require_broker()
    job, opened = _prepare(make_job, settings)
    return submission.submit(register(job, settings, opened), settings, opened, Tracker(), job.scans).id


def train(
    database: Location,
    out: Location,
    *,
    method: MethodLike = DEFAULT_METHOD,
    set: Mapping[str, Any] | None = None,
    hold_out: float = HOLD_OUT,
    simulated: bool = False,
    labels: Location | None = None,
    pattern: str | None = None,
    landmarks: Location | None = None,
    scans: ScanOptions | Mapping[str, Any] | None = None,
    store: Location | None = None,
    broker: str | None = None,
    in_place: bool | None = None,
    concurrency: int | None = None,
) -> Model:
    """Train on a database's training split, or on all its scans if it has none, and return the model.

    `out` is the file that the model is written to. `hold_out` and `simulated` are as for `facegrid.train`, and the
    other arguments are as for `evaluate`.
    """
    make_job = partial(
        training_job,
        selection=scan_selection(database, labels=labels, pattern=pattern, landmarks=landmarks, scans=scans),
        out=Path(_path(out, "out")),
        method=method,
        changes=set or {},
        hold_out=hold_out,
        simulated=simulated,
    )
    job, _ = _run(make_job, out, _settings(store, broker, concurrency, in_place))
    (trained,) = job.methods.values()
    return Model.load(Path(out)).using(trained)


def enrol_database(
    gallery: Gallery,
    database: Location,
    *,
    labels: Location | None = None,
    pattern: str | None = None,
    landmarks: Location | None = None,
    scans: ScanOptions | Mapping[str, Any] | None = None,
    store: Location | None = None,
    broker: str | None = None,
    in_place: bool | None = None,
    concurrency: int | None = None,
) -> dict[str, Any]:
    """Enrol every scan of a database in a gallery, under its subject's name.

    The arguments are as for `evaluate`. `store` is the gallery's own, so it need not be given.

    Returns:
        How many scans were `added` or `already_enrolled`, and the `failures`.
    """
    selection = scan_selection(database, labels=labels, pattern=pattern, landmarks=landmarks, scans=scans)
    if not isinstance(gallery, Gallery):
        raise InputError(f"the first argument is a gallery, such as orchestrator.Gallery({gallery!r})")
    own_store = gallery.storage.store.location
    if store is not None and _settings(store, broker).store != _settings(own_store, broker).store:
        raise InputError(f"the gallery is in the store {own_store}, and not in {store}")
    make_job = partial(enrolment_job, gallery=gallery, selection=selection)
    job, result = _run(make_job, ".", _settings(own_store, broker, concurrency, in_place))
    return dict(job.to_json(result))


def job_status(job: str, *, store: Location | None = None, broker: str | None = None) -> Status:
    """Return the status of the job with this id: its `state`, `stage`, `done` and `total`, and if it is `active`."""
    settings = _settings(store, broker)
    opened = settings.open_store()
    return read_status(opened, job).explained(opened, settings)


def job_results(
    job: str, out: Location | None = None, *, store: Location | None = None, broker: str | None = None
) -> dict[str, Any]:
    """Return what `facegrid results --json` prints for the finished job with this id. With `out`, write its files."""
    settings = _settings(store, broker)
    loaded, result = fetch_result(job, settings, settings.open_store(), Path(out) if out else None)
    return dict(loaded.to_json(result))


def _path(value: object, name: str) -> str:
    if not isinstance(value, str | PathLike):
        raise InputError(f"`{name}` is a path, and not a value of the type {type(value).__name__}")
    return str(stated({name: value})[name])


def _settings(
    store: Location | None, broker: str | None, concurrency: int | None = None, in_place: bool | None = None
) -> Settings:
    if not isinstance(in_place, bool | None):
        raise InputError(f"`in_place` is True or False, and not {in_place!r}")
    if concurrency is not None and not (isinstance(concurrency, int) and concurrency > 0):
        raise InputError(f"`concurrency` is a number of processes, 1 or more, and not {concurrency!r}")
    settings = Settings.load(None if store is None else _path(store, "store"), broker, in_place)
    return replace(settings, concurrency=concurrency)


def _job_file_keys(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of a function's `arguments` that were given and that are keys of a job file."""
    keys = stated(arguments)
    for name in ("database", "out", "store", "broker", "in_place", "concurrency"):
        keys.pop(name, None)
    if "method" in keys and "methods" in keys:
        raise InputError("give either `method` or `methods`, and not both")
    if "method" in keys:
        keys["methods"] = keys.pop("method")
    return keys


def _prepare(make_job: JobMaker, settings: Settings) -> tuple[Job, Store]:
    store = connect(settings)
    job = new_job(make_job, settings, store, Tracker())
    for note in job.scans.database.notes:
        log.info(note)
    return job, store


def _run(make_job: JobMaker, out: Location, settings: Settings) -> tuple[Job, JobResult]:
    job, store = _prepare(make_job, settings)
    status = register(job, settings, store, Path(_path(out, "out")))
    result = Driver(status, settings, store).run(job)
    if result.failures:
        first = result.failures[0]
        log.warning("%d scan(s) failed, such as %s: %s", result.failed_scans, first.path, first.cause)
    return job, result
