"""Finds each file's own scan options: in manifest columns that are named like the flags, and in camera files."""

import math
import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from facegrid.databases.columns import NO_VALUE, numbers, plain_signs
from facegrid.databases.file_options import EXPECTED, NO_OPTIONS, FileOptions
from facegrid.databases.files import Disk, Files
from facegrid.databases.problems import Complain, Problems, listed
from facegrid.databases.tables import Table
from facegrid.errors import InputError, ScanError
from facegrid.scans.options import ScanOptions
from facegrid.scans.sidecars import sidecar_options

# For each option, its column's names with everything but the letters removed.
_HEADERS = {
    "unit": r"(length)?units?",
    "scale": r"scale(mm)?|mmperunit",
    "up": r"up(axis)?",
    "forward": r"forward(axis)?",
    "intrinsics": r"(camera)?intrinsics?",
    "pixel_size": r"pixelsize(mm)?",
    "depth_step": r"depthstep(mm)?",
    "fx": r"fx",
    "fy": r"fy",
    "cx": r"cx|ppx",
    "cy": r"cy|ppy",
}
_CAMERA = ("fx", "fy", "cx", "cy")
_LENGTHS = ("scale", "pixel_size", "depth_step")
_UNIT_WORDS: dict[str, dict[str, Any]] = {
    r"mm|millimet(re|er)s?": {"unit": "mm"},
    r"cm|centimet(re|er)s?": {"unit": "cm"},
    r"m|met(re|er)s?": {"unit": "m"},
    r"in|inch(es)?": {"scale": 25.4},
    r"[uμ]m|microns?|micromet(re|er)s?": {"scale": 0.001},
}


def option_columns(table: Table) -> dict[str, str]:
    """Return the name of the table's column for each option that has one. fx, fy, cx and cy count only together.

    Raises:
        InputError: two columns state the same option.
    """
    found: dict[str, str] = {}
    for column in table.columns:
        letters = re.sub(r"[\W_]", "", column)
        for option, spellings in _HEADERS.items():
            if re.fullmatch(spellings, letters) and found.setdefault(option, column) != column:
                raise InputError(f"{table.name}: the columns `{found[option]}` and `{column}` mean the same. Keep one.")
    if found.keys() >= set(_CAMERA):
        return found
    return {option: column for option, column in found.items() if option not in _CAMERA}


def file_options(table: Table, files: Files, problems: Problems) -> dict[str, FileOptions]:
    """Remove the option columns from the table, and record each cell that cannot be used.

    The columns are removed because they describe the original files, and would be wrong in an export's manifest.

    Returns:
        The options of each file that has any, by its path.
    """
    in_rows = _from_columns(table, problems)
    cameras = _from_camera_files(table.columns["path"], files.root, problems) if isinstance(files, Disk) else {}
    options = {}
    for path in in_rows | cameras:
        options[path] = FileOptions(listed=in_rows.get(path, NO_OPTIONS), default=cameras.get(path, NO_OPTIONS))
    return options


def _from_camera_files(paths: list[str], root: Path, problems: Problems) -> dict[str, ScanOptions]:
    """A camera file that cannot be used does not stop the job, because a flag or a column may state the camera."""
    cameras = {}
    causes = []
    for path in paths:
        try:
            options = sidecar_options(root / path)
        except ScanError as error:
            causes.append(str(error))
        else:
            if options.intrinsics:
                cameras[path] = options
    if cameras:
        names = listed(list(cameras))
        problems.notes.append(f"A JSON file describes the camera of {len(cameras):,} depth image(s): {names}.")
    if causes:
        problems.notes.append(f"The JSON files beside {len(causes):,} depth image(s) are not used. {causes[0]}.")
    return cameras


def _from_columns(table: Table, problems: Problems) -> dict[str, ScanOptions]:
    complain = problems.about(table, "scan options that cannot be used")
    names = option_columns(table)
    cells = {option: _cleaned(table.columns.pop(column)) for option, column in names.items()}
    values = {option: _values(option, cells[option], complain) for option in names}
    by_path = {}
    for entry, path in enumerate(table.columns["path"]):
        stated = {option: values[option][entry] for option in names if values[option][entry] is not None}
        if not stated:
            continue
        try:
            by_path[path] = _row_options(stated)
        except InputError as error:
            complain(entry, str(error))
    if by_path:
        used = ", ".join(f"`{column}`" for option, column in names.items() if any(cells[option]))
        problems.notes.append(
            f"{len(by_path):,} of the {len(table):,} files are read with the options in their own rows ({used})."
        )
    return by_path


def _cleaned(cells: list[str]) -> list[str]:
    texts = [plain_signs(cell).lower() for cell in cells]
    return ["" if text in NO_VALUE or text == "auto" else text for text in texts]


def _values(option: str, cells: list[str], complain: Complain) -> list[Any]:
    """A number or a text for each cell, or None for an empty one."""
    if option not in (*_LENGTHS, *_CAMERA):
        return [cell or None for cell in cells]
    without_unit = [re.sub(r"(?<=\d) ?(mm|px)$", "", cell) for cell in cells]
    for entry, cell in enumerate(without_unit):
        if option == "scale" and re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
            choices = f"{cell.replace(',', '')} or {cell.replace(',', '.')}"
            complain(entry, f"scale is {cell!r}, which is ambiguous; write {choices}")
    return [None if math.isnan(value) else value for value in numbers(without_unit, option, complain)]


def _row_options(stated: dict[str, Any]) -> ScanOptions:
    fields = {name: value for name, value in stated.items() if name not in _CAMERA}
    camera = [stated[name] for name in _CAMERA if name in stated]
    if camera and (len(camera) < len(_CAMERA) or "intrinsics" in stated):
        raise InputError("fill in either `intrinsics`, or all of `fx`, `fy`, `cx` and `cy`")
    if camera:
        fields["intrinsics"] = camera
    elif "intrinsics" in stated:
        fields["intrinsics"] = _camera_numbers(stated["intrinsics"])
    if "unit" in stated and "scale" not in stated:  # ScanOptions refuses a row that has both
        fields = _with_unit_word(fields)
    try:
        return ScanOptions.model_validate(fields)
    except ValidationError as error:
        raise InputError(_cause(error, stated)) from error


def _camera_numbers(cell: str) -> list[str]:
    text = cell.strip("[]() ")
    named = dict(re.findall(r"\b([fc][xy])\W*?[=:] ?([\d.]+)", text))
    if named:
        return [named.get(name, "") for name in _CAMERA]
    parts = re.split(r" ?[;|] ?|,? ", text)
    if len(parts) == len(_CAMERA):  # any comma that is left is a decimal mark
        return [part.replace(",", ".") for part in parts]
    return re.split(r" ?, ?", text)


def _with_unit_word(fields: dict[str, Any]) -> dict[str, Any]:
    for spellings, meaning in _UNIT_WORDS.items():
        if re.fullmatch(spellings, fields["unit"].rstrip(".")):
            return {**fields, "unit": None, **meaning}
    return fields


def _cause(error: ValidationError, stated: dict[str, Any]) -> str:
    problem = error.errors()[0]
    if not problem["loc"]:  # the cells disagree with one another, and ScanOptions says so in terms of its flags
        text = problem["msg"].removeprefix("Value error, ")
        return re.sub(r"--([a-z-]+)", lambda flag: f"`{flag[1].replace('-', '_')}`", text)
    option = str(problem["loc"][0])
    if option not in stated:
        return "`fx` and `fy` must be above 0"
    return f"{option} is {stated[option]!r}, not {EXPECTED[option]}; rename the column if it means something else"
