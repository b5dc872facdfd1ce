"""The flags and arguments that the commands which read scans or databases share."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from facegrid.databases.file_options import EXPECTED, flag_name
from facegrid.errors import InputError
from facegrid.scans.formats import looks_like_scan
from facegrid.scans.options import ScanOptions

Train = Annotated[str | None, typer.Option(metavar="DATABASE", help="Train on the scans of this database.")]
Labels = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A table that adds columns (expression, date, ...) by file name.")
]
Pattern = Annotated[
    str | None,
    typer.Option(metavar="TEXT", help="How a folder's files are named, such as '{subject}/{session}.ply'."),
]
Landmarks = Annotated[
    Path | None,
    typer.Option(metavar="PATH", help="Your own landmarks: a table, a landmark file, or a folder of such files."),
]

_FLAGS = {
    "unit": ("mm|cm|m", "The scans' unit. By default it is found from the size of the face."),
    "scale": ("MM", "Millimetres in one unit of the scans, for any other unit."),
    "up": ("AXIS", "Where the top of the head points: x, y, z, -x, -y or -z. By default it is searched for."),
    "forward": ("AXIS", "Where the nose points. Give it together with --up."),
    "intrinsics": ("FX,FY,CX,CY", "The camera that took the depth images, in pixels."),
    "pixel_size": ("MM", "Millimetres for each pixel of orthographic depth images (Texas 3DFRD: 0.32)."),
    "depth_step": ("MM", "Millimetres for each grey level, negative if brighter is farther. By default --pixel-size."),
}
_NOT_STATED = "auto"


def is_manifest(path: Path) -> bool:
    """Return whether a file that was given in place of a scan is a manifest or a signature set."""
    if not path.is_file():
        return False
    suffix = path.suffix.lower()
    if suffix in (".csv", ".txt"):  # it may also be a list of points
        return not looks_like_scan(path)
    return suffix in (".tsv", ".xlsx", ".xml")


def with_scan_options(command: Callable[..., None]) -> Callable[..., None]:
    """Return the command with a flag for each field of ScanOptions. It gets them as its `scan_options` keyword."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        stated = {name: arguments.pop(name, None) for name in _FLAGS}
        command(**arguments, scan_options=_validated(stated))

    return with_flags(run, _flags_of_type(str | None), instead_of="scan_options")


def with_options_for_two_scans(command: Callable[..., None]) -> Callable[..., None]:
    """Do what `with_scan_options` does, for a command whose `scan_options` keyword is a list of two ScanOptions.

    A flag that is given once holds for both scans. A flag that is given twice has one value for each scan.
    """

    @wraps(command)
    def run(**arguments: Any) -> None:
        first, second = {}, {}
        for name in _FLAGS:
            values = arguments.pop(name, None) or [None]
            if len(values) > 2:
                raise InputError(f"give {flag_name(name)} once for both scans, or twice with one value for each scan")
            first[name], second[name] = values[0], values[-1]
        command(**arguments, scan_options=[_validated(first), _validated(second)])

    return with_flags(run, _flags_of_type(list[str] | None), instead_of="scan_options")


def with_flags(run: Callable[..., None], flags: Mapping[str, Any], instead_of: str) -> Callable[..., None]:
    """Add flags to a command's signature, which is where Typer looks for them.

    Args:
        run: the command, which takes the flags as keywords. It is changed and returned.
        flags: each flag's annotation by its parameter's name. Its default is None.
        instead_of: the parameter that the flags replace.
    """
    signature = inspect.signature(run, eval_str=True)
    parameters = [parameter for name, parameter in signature.parameters.items() if name != instead_of]
    for name, flag in flags.items():
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=flag))
    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _flags_of_type(kind: Any) -> dict[str, Any]:
    return {
        name: Annotated[kind, typer.Option(flag_name(name), metavar=metavar, help=text)]
        for name, (metavar, text) in _FLAGS.items()
    }


def _validated(stated: dict[str, str | None]) -> ScanOptions:
    given = {name: text for name, text in stated.items() if text is not None and text.lower() != _NOT_STATED}
    try:
        return ScanOptions.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
        if not problem["loc"]:
            raise InputError(problem["msg"].removeprefix("Value error, ")) from error
        name = str(problem["loc"][0])
        raise InputError(f"{flag_name(name)} takes {EXPECTED[name]}, not {stated[name]!r}") from error
