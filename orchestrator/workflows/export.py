"""The export job: from scans to landmarks, meshes, images or templates."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from facegrid.arrays import Arrays
from facegrid.databases.landmark_files import write_landmarks
from facegrid.databases.table_writing import write_table
from facegrid.errors import InputError
from facegrid.landmark_names import FEATURE_POINTS
from facegrid.methods.method import Method
from facegrid.methods.network_input import NetworkInput, fed
from facegrid.methods.presets import DEFAULT_METHOD, named_method
from facegrid.methods.stages import Stage, uses_colour
from facegrid.recognition.model import Model
from orchestrator.export_folder import SCAN_LIST, check_folder, write_record, write_stacked
from orchestrator.exports import Export, network_input, stages_for, write_file
from orchestrator.names import file_stems, short_name
from orchestrator.progress import Tracker
from orchestrator.runner import Runner
from orchestrator.scans.opening import ScanSelection, open_scans
from orchestrator.steps.features import StoredFeatures, describe
from orchestrator.steps.pipeline import make_templates, put_model, require_usable
from orchestrator.steps.result import JobResult, list_failures
from orchestrator.steps.training import StoredModel
from orchestrator.workflows.job import Job
from orchestrator.workflows.sweeps import choose_methods
from storage.keys import Key, digest
from storage.store import Store
from workers.settings import Settings

FORMAT_VERSION = 1
_INPUTS = {Export.CROPS, Export.POINTS}
_FACE_COLUMNS = ("yaw", "pitch", "roll", "mm_per_unit", "quality", "coverage", "fit_mm", "doubtful")


class ExportJob(Job):
    """Exports what one method's stages make of each scan.

    Attributes:
        products: what to export.
        model: the key of a stored model. Without one, a method that needs it is trained on the training split.
        inputs: the stage for each file of crops or points, by its path without a suffix, such as "crops/jittered-1".
    """

    products: tuple[Export, ...]
    model: Key | None = None
    inputs: dict[str, NetworkInput] = Field({})

    def run(self, runner: Runner, job_id: str) -> JobResult:
        ((name, method),), scans = self.methods.items(), self.scans
        chains = _chains(self.products, method, self.inputs)
        outputs = describe(runner, scans, self.scan_options, chains, range(len(scans)))
        causes: dict[int, str] = {}
        for each in outputs.values():
            causes |= _failures(runner.store, each)
        require_usable(len(scans), [causes.values()])
        rows = [row for row in range(len(scans)) if row not in causes]

        blocks = {}
        if Export.TEMPLATES in self.products:
            models = {name: StoredModel([self.model])} if self.model else {}
            templates = make_templates(
                runner, scans, self.scan_options, self.methods, rows, training=scans.rows("train"), models=models
            )
            blocks = {block.key: block.rows.tolist() for block in templates[name].blocks}

        keys = {export: each.keys(rows) for export, each in outputs.items()}
        data = {
            "about": self.about(job_id) | {"exported": len(rows), "failed": len(causes)},
            "columns": {title: column[rows].tolist() for title, column in scans.database.columns.items()},
            "faces": next(iter(keys.values())),
            "fitted": {export: keys[export] for export in keys if export != Export.TEMPLATES},
            "templates": blocks,
        }
        return JobResult(data, list(blocks), list_failures(scans, {name: causes}))

    def write(self, store: Store, data: Any, folder: Path) -> None:
        check_folder(folder, self.products)
        write_record(folder, self.summary(data))
        columns, paths = data["columns"], data["columns"]["path"]
        stems = file_stems(paths)
        faces = [stored.meta["face"] for stored in store.read_each(data["faces"])]
        _write_scan_list(folder / SCAN_LIST, columns, stems, faces)
        for export in self.products:
            fitted = (stored.arrays for stored in store.read_each(data["fitted"].get(export, ())))
            if export is Export.TEMPLATES:
                (folder / export).mkdir(exist_ok=True)
                blocks = ((store.read(key).arrays, rows) for key, rows in data["templates"].items())
                write_stacked(blocks, len(paths), f"{folder / export}/")
            elif export in _INPUTS:
                self._write_inputs(store, data, export, folder)
            elif export is Export.LANDMARKS:
                landmarks = (face["landmarks"] for face in faces)
                write_landmarks(folder / f"{export}.csv", dict(zip(paths, landmarks, strict=True)))
            elif export is Export.FEATURE_POINTS:
                points = (dict(zip(FEATURE_POINTS, each["feature_points"], strict=True)) for each in fitted)
                write_landmarks(folder / f"{export}.csv", dict(zip(paths, points, strict=True)))
            else:
                for stem, arrays in zip(stems, fitted, strict=True):
                    write_file(export, arrays, folder / export / stem)

    def _write_inputs(self, store: Store, data: Any, export: Export, folder: Path) -> None:
        """Each file has a row for each row of scans.csv. One scan is in memory at a time."""
        (folder / export).mkdir(exist_ok=True)
        for earlier in (folder / export).glob("jittered-*.npy"):
            earlier.unlink()
        np.save(folder / export / "subjects.npy", np.array(data["columns"]["subject"], str))
        for stem in self.inputs:
            if stem.startswith(f"{export}/"):
                keys = data["fitted"][stem]
                write_stacked(_input_blocks(store, keys), len(keys), f"{folder / stem}")

    def show(self, data: Any) -> None:
        print(f"Exported {', '.join(self.products)} of {data['about']['exported']:,} scans.")

    def summary(self, data: Any) -> Any:
        rows_digest = digest(data["about"]["data_digest"], data["columns"]["path"])
        return {"format_version": FORMAT_VERSION, **data["about"], "rows_digest": rows_digest}


def export_job(
    settings: Settings,
    store: Store,
    tracker: Tracker,
    *,
    selection: ScanSelection,
    exports: tuple[Export, ...],
    method: str | None,
    model: str | None,
    changes: Mapping[str, Any],
    copies: int,
    jitter_deg: float,
    out: Path,
) -> ExportJob:
    """Return the job that exports from the selected scans to the folder `out`.

    It uses the model in the file `model`, or else the method of the name `method`, or else the default method.
    `changes` are changed settings. Crops and points get so many more `copies`, turned by up to `jitter_deg`.
    """
    trained = Model.load(model) if model else None
    if trained and (selection.train or method not in (None, trained.name)):
        raise InputError(f"the model is one of {trained.name} and is trained already: leave out --method and --train")
    name, chosen = (trained.name, trained.method) if trained else named_method(method or DEFAULT_METHOD)
    has_own_input_stage = bool(_INPUTS.intersection(exports)) and not isinstance(chosen.fit, NetworkInput)
    of_input, of_method = {}, {}
    for key, value in changes.items():
        setting = key.removeprefix("fit.")
        if has_own_input_stage and setting in NetworkInput.model_fields:
            of_input[setting] = value
        else:
            of_method[key] = value
    if of_method:
        chosen, *others = choose_methods({"export": chosen}, of_method).values()
        if trained or others:
            raise InputError("an export takes one value for each setting, and a model's settings are fixed")
    inputs = (selection.database, selection.train, selection.labels, selection.landmarks)
    check_folder(out, exports, [Path(each) for each in inputs if each])
    trains = Export.TEMPLATES in exports and bool(chosen.parts()) and not trained
    input_stages = _input_stages(exports, chosen, of_input, copies, jitter_deg)
    colour = any(map(uses_colour, _chains(exports, chosen, input_stages).values()))
    scans, options = open_scans(
        selection, settings, store, needs_training=trains, needs_subjects=trains, needs_colour=colour, tracker=tracker
    )
    return ExportJob(
        title=f"export of {short_name(selection.database)}",
        scans=scans,
        methods={name: chosen},
        scan_options=options,
        products=exports,
        inputs=input_stages,
        model=put_model(store, trained) if trained else None,
    )


def _input_stages(
    exports: Sequence[Export], method: Method, changes: Mapping[str, Any], copies: int, jitter_deg: float
) -> dict[str, NetworkInput]:
    stages = {}
    for export in sorted(_INPUTS.intersection(exports)):
        stage = stages[f"{export}/{export}"] = network_input(export, method, changes)
        for copy in range(1, copies + 1):
            stages[f"{export}/jittered-{copy}"] = stage.model_copy(
                update={"jitter_deg": jitter_deg, "jitter_seed": copy}
            )
    if copies and not stages:
        raise InputError("--copies goes with --what crops or --what points")
    return stages


def _chains(
    exports: Sequence[Export], method: Method, inputs: Mapping[str, NetworkInput]
) -> dict[str, tuple[Stage, ...]]:
    chains = {export.value: stages_for(export, method) for export in exports if export not in _INPUTS}
    return chains | {stem: (method.preprocess, stage) for stem, stage in inputs.items()}


def _failures(store: Store, outputs: StoredFeatures) -> dict[int, str]:
    causes = dict(outputs.absent)
    rows = outputs.in_key_order(range(len(outputs.names))).tolist()
    for row, stored in zip(rows, store.read_each(outputs.keys(rows)), strict=True):
        if "error" in stored.meta:
            causes[row] = stored.meta["error"]
    return causes


def _write_scan_list(file: Path, columns: Mapping[str, list[str]], stems: list[str], faces: list[Any]) -> None:
    header = [*columns, "file", *(f"found_{name}" for name in _FACE_COLUMNS)]
    rows = []
    for row, face in enumerate(faces):
        labels = [column[row] for column in columns.values()]
        rows.append([*labels, stems[row], *map(face.get, _FACE_COLUMNS)])
    write_table(file, header, rows)


def _input_blocks(store: Store, keys: list[Key]) -> Iterator[tuple[Arrays, list[int]]]:
    """Each scan's input and mask as a block of one row, under the endings of their files' names."""
    for row, (arrays, _) in enumerate(store.read_each(keys)):
        yield {"": fed(arrays)[None], "-mask": arrays["mask"][None]}, [row]
