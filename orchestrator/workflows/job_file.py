"""What a user asks of an evaluation, in flags, in Python or in a TOML job file. All three use the same keys."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import Field, InstanceOf

from facegrid.errors import InputError
from facegrid.evaluation.settings import Scoring
from facegrid.fields import validated
from facegrid.methods.method import Method
from facegrid.methods.networks import networks_among
from facegrid.methods.presets import is_network_file
from facegrid.recognition.model import SHIPPED, Model
from facegrid.report.published import Published
from orchestrator.experiments import experiment_file
from orchestrator.scans.opening import ScanSelection, resolve
from orchestrator.workflows.folds import FoldScans
from orchestrator.workflows.regions import RegionStudy

_DATABASES = ("database", "train", "probes", "labels", "landmarks")
_MASK_FILES = ("mask", "query_set", "target_set")


class JobFile(ScanSelection):
    """The top-level keys of a job file, except those of `Scoring`. docs/jobs.md explains them."""

    methods: list[Any] | dict[str, Any] | None = None
    embeddings: dict[str, str | Path] = Field({})
    set: dict[str, Any] = Field({})
    model: str | InstanceOf[Model] | None = None
    experiment: str | None = None
    folds: int | None = Field(None, ge=2)
    fold_scans: FoldScans | None = None
    region_study: RegionStudy | None = None
    published: Published | None = None

    @property
    def has_folds(self) -> bool:
        """Whether the job is a cross-validation."""
        return bool(self.folds or self.fold_scans or self.region_study)


def read_job(source: str | Path, options: Mapping[str, Any]) -> tuple[JobFile, Scoring, str]:
    """Read and check what a user asks.

    Args:
        source: a database, or a job file.
        options: a job file's keys, which win over the file. None counts as not stated.

    Returns:
        The scans and methods; what to measure; and the text that should begin a message about them.
    """
    is_file = str(source).lower().endswith(".toml")
    where = f"{source}: " if is_file else ""
    fields = _overlaid(_read_toml(Path(source)) if is_file else {"database": str(source)}, stated(options))
    if "experiment" in fields:
        fields = _overlaid(_read_toml(experiment_file(str(fields["experiment"]))), fields)
    if "methods" in fields and not isinstance(fields["methods"], list | tuple | dict):
        fields["methods"] = [fields["methods"]]
    if "probes" in fields:
        fields.setdefault("protocols", ["gallery-probes"])

    known = {*JobFile.model_fields, *Scoring.model_fields} - {"stored_masks"}
    if unknown := fields.keys() - known:
        raise InputError(f"{where}there is no setting named {min(unknown)!r}. There are {', '.join(sorted(known))}.")
    scoring = {name: fields.pop(name) for name in Scoring.model_fields if name in fields}
    return validated(JobFile, fields, where), validated(Scoring, scoring, where), where


def scan_selection(database: object, **options: object) -> ScanSelection:
    """Return the checked selection of a database's scans. `options` are its other fields, or None where not stated."""
    return validated(ScanSelection, stated({"database": database, **options}))


def stated(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that are not None, with paths as text."""
    given = {name: value for name, value in options.items() if value is not None}
    return {name: os.fspath(value) if isinstance(value, os.PathLike) else value for name, value in given.items()}


def repeating_text(asked: JobFile, scoring: Scoring, methods: Mapping[str, Method | None]) -> str:
    """Return a job file that repeats a job from any folder, with every setting of every method written out.

    `methods` has None for the method of `asked.model`, whose settings are in the model.
    """
    fields = asked.model_dump(mode="json", exclude_defaults=True, exclude={"methods", "set", "experiment", "model"})
    if asked.model:
        fields["model"] = (
            asked.model if isinstance(asked.model, str) else f"save the model {asked.model} and name it here"
        )
    fields |= scoring.model_dump(mode="json", exclude_defaults=True, exclude={"stored_masks"})
    fields["methods"] = {name: _table_of(method) if method else {} for name, method in methods.items()}
    return tomli_w.dumps(_starting_from(Path.cwd(), fields))


def _table_of(method: Method) -> dict[str, Any]:
    table = method.model_dump(mode="json", exclude_none=True)
    for stage in networks_among(method.scan_stages):
        table["preset"] = stage.network.name
    return table


def _overlaid(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """The tables `scans` and `set` are merged key by key."""
    fields = {**under, **over}
    for name in ("scans", "set"):
        if isinstance(under.get(name), dict) and isinstance(over.get(name), dict):
            fields[name] = under[name] | over[name]
    return fields


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        fields = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not a valid TOML file, because it is not in UTF-8. Save it as UTF-8.") from error
    except ValueError as error:
        raise InputError(f"{path} is not a valid TOML file: {error}") from error
    if not isinstance(fields.get("scans", {}), dict):
        raise InputError(f"{path}: `scans` is a table of units and axes; name the scans with `database`")
    return _starting_from(path.parent, fields)


def _starting_from(folder: Path, fields: dict[str, Any]) -> dict[str, Any]:
    """Put the folder before each relative path in the fields."""
    for name in _DATABASES:
        if isinstance(fields.get(name), str):
            fields[name] = resolve(fields[name], folder)
    if str(fields.get("experiment")).lower().endswith(".toml"):
        fields["experiment"] = str(folder / fields["experiment"])
    if isinstance(fields.get("model"), str) and fields["model"] != SHIPPED:
        fields["model"] = str(folder / Path(fields["model"]).expanduser())
    if isinstance(fields.get("embeddings"), dict):
        fields["embeddings"] = {name: str(folder / str(file)) for name, file in fields["embeddings"].items()}
    if "methods" in fields:
        fields["methods"] = _with_networks_from(folder, fields["methods"])
    protocols = fields.get("protocols")
    for protocol in protocols if isinstance(protocols, list) else [protocols]:
        for name in _MASK_FILES:
            if isinstance(protocol, dict) and isinstance(protocol.get(name), str):
                protocol[name] = str(folder / protocol[name])
    return fields


def _with_networks_from(folder: Path, methods: Any) -> Any:
    if isinstance(methods, dict):
        return {name: _with_networks_from(folder, each) for name, each in methods.items()}
    if isinstance(methods, list):
        return [_with_networks_from(folder, each) for each in methods]
    return str(folder / Path(methods).expanduser()) if is_network_file(methods) else methods
