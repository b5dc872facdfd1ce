"""The flags that say what an evaluation is, for `evaluate` and `submit` alike."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from facegrid.errors import InputError
from facegrid.scans.options import ScanOptions
from orchestrator.commands.scan_options import Labels, Landmarks, Pattern, Train, with_flags, with_scan_options
from orchestrator.commands.scoring_options import By, Fars, Fuse, Normalise, Protocols, scoring_flags
from orchestrator.workflows.sweeps import parse_changes

DatabaseOrJobFile = Annotated[
    str,
    typer.Argument(
        metavar="DATABASE", help="A folder, a manifest, a stored database's name, an s3:// URL, or a TOML job file."
    ),
]

# Each flag is listed under the key that it has in a job file.
_FLAGS: dict[str, Any] = {
    "train": Train,
    "model": Annotated[
        str | None,
        typer.Option(metavar="FILE|shipped", help="Use a model from `facegrid train` as it is."),
    ],
    "probes": Annotated[
        str | None, typer.Option(metavar="DATABASE", help="Identify these scans in the first database.")
    ],
    "labels": Labels,
    "pattern": Pattern,
    "landmarks": Landmarks,
    "methods": Annotated[
        list[str] | None,
        typer.Option("--method", metavar="NAME|FILE.onnx", help="A method to evaluate. It can be repeated."),
    ],
    "embeddings": Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=FILE", help="Evaluate embeddings that were computed elsewhere. It can be repeated."),
    ],
    "set": Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a setting. KEY=A,B,C tries each value."),
    ],
    "experiment": Annotated[
        str | None,
        typer.Option(metavar="NAME", help="One of `facegrid experiments`, or a job file, to run on DATABASE."),
    ],
    "folds": Annotated[
        int | None, typer.Option(metavar="K", min=2, help="Cross-validate over this number of folds of subjects.")
    ],
    "fold_scans": Annotated[
        str | None, typer.Option(metavar="train|test|all", help="The scans to make folds of (default: train, if any).")
    ],
    "region_study": Annotated[
        str | None,
        typer.Option(metavar="each|select|select-on-test", help="Rate the face's 26 regions, or select among them."),
    ],
    "protocols": Protocols,
    "far": Fars,
    "by": By,
    "normalise": Normalise,
    "fuse": Fuse,
    "save_scores": Annotated[bool | None, typer.Option("--save-scores", help="Also write METHOD/scores.npz.")],
}


def with_job_options(command: Callable[..., None]) -> Callable[..., None]:
    """Return the command with these flags. It gets those that were given as `options`, in a job file's form."""

    @wraps(command)
    def run(*, scan_options: ScanOptions, **arguments: Any) -> None:
        stated = scoring_flags(**{name: arguments.pop(name) for name in _FLAGS})
        if "set" in stated:
            stated["set"] = parse_changes(stated["set"])
        if "embeddings" in stated:
            stated["embeddings"] = _named_files(stated["embeddings"])
        command(**arguments, options=stated | {"scans": scan_options.model_dump(exclude_none=True)})

    return with_scan_options(with_flags(run, _FLAGS, instead_of="options"))


def _named_files(flags: list[str]) -> dict[str, str]:
    """A file that is given no name is named after its stem."""
    files = {}
    for flag in flags:
        name, file = flag.split("=", 1) if "=" in flag else (Path(flag).stem, flag)
        if name in files:
            raise InputError(f"--embeddings gives the name {name} twice")
        files[name] = str(Path(file).expanduser())
    return files
