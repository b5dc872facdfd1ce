"""The flags that every command which reads scans or databases shares."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from facegrid.errors import InputError
from facegrid.scans.options import ScanOptions

Train = Annotated[
    Path | None, typer.Option(metavar="DATABASE", help="Train on these scans: a folder, manifest or signature set.")
]
Labels = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A table that adds columns (expression, date, ...) by file name.")
]
Pattern = Annotated[
    str | None, typer.Option(help="How a folder's files are named, such as '{subject}/{session}_{expression}.ply'.")
]
Landmarks = Annotated[
    Path | None,
    typer.Option(metavar="PATH", help="Your own landmarks: a CSV file, or a folder with .lm3 or .bnd files."),
]

_FLAGS = {
    "unit": ("mm|cm|m", "The scans' unit. By default it is told from the size of the face."),
    "scale": ("MM", "Millimetres in one unit of the scans, for any other unit."),
    "up": ("AXIS", "Where the top of the head points: x, y, z, -x, -y or -z. By default it is searched for."),
    "forward": ("AXIS", "Where the nose points. Goes with --up."),
    "intrinsics": ("FX,FY,CX,CY", "The camera that took the depth images, in pixels."),
    "pixel_size": ("MM", "Millimetres a pixel, for orthographic depth images (Texas 3DFRD: 0.32)."),
    "depth_step": ("MM", "Millimetres a grey level, negative if brighter is farther. By default --pixel-size."),
}


def with_scan_options(command: Callable[..., None]) -> Callable[..., None]:
    """Offer a flag for each field of ScanOptions, and pass them to the command as its `scan_options` keyword."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        stated = {name: arguments.pop(name, None) for name in _FLAGS}
        command(**arguments, scan_options=_validated(stated))

    flags = {
        name: Annotated[str | None, typer.Option(_flag(name), metavar=metavar, help=text)]
        for name, (metavar, text) in _FLAGS.items()
    }
    return with_flags(run, flags, instead_of="scan_options")


def with_flags(run: Callable[..., None], flags: Mapping[str, Any], instead_of: str) -> Callable[..., None]:
    """Typer takes a command's flags from its signature, so put them there, in place of one parameter."""
    signature = inspect.signature(run, eval_str=True)
    parameters = [parameter for name, parameter in signature.parameters.items() if name != instead_of]
    for name, flag in flags.items():
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=flag))
    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _flag(field: str) -> str:
    return "--" + field.replace("_", "-")


def _validated(stated: dict[str, Any]) -> ScanOptions:
    try:
        return ScanOptions(**{name: value for name, value in stated.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        if not problem["loc"]:
            raise InputError(problem["msg"].removeprefix("Value error, ")) from error
        name = str(problem["loc"][0])
        raise InputError(f"{_flag(name)} takes {_FLAGS[name][0]}, not {stated[name]!r} ({problem['msg']})") from error
