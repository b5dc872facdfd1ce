"""facegrid manifest"""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from facegrid.databases.open import describe_folder
from facegrid.databases.table_writing import print_table, write_table
from facegrid.errors import InputError
from orchestrator.commands.scan_options import Labels, Pattern


def manifest(
    folder: Annotated[Path, typer.Argument(help="A folder of scans.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A .csv, .tsv or .xlsx file. By default CSV is printed.")
    ] = None,
    pattern: Pattern = None,
    labels: Labels = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
) -> None:
    """List a folder's scans with what their names say, as a manifest to edit.

    Saved in the folder as manifest.csv, .tsv or .xlsx, it is used whenever the folder is named.
    """
    if out and out.exists() and not force:
        raise InputError(f"{out} exists, and may hold your edits; give --force to replace it")
    database = describe_folder(folder, labels=labels, pattern=pattern)
    columns = {name: column.tolist() for name, column in database.columns.items()}
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
        start = out.parent.resolve()
        same_drive = start.anchor == database.root.anchor
        columns["path"] = [Path(os.path.relpath(f, start) if same_drive else f).as_posix() for f in database.files]
        write_table(out, list(columns), zip(*columns.values(), strict=True))
    else:
        print_table(sys.stdout, list(columns), zip(*columns.values(), strict=True))
    subjects = set(columns["subject"]) - {""}
    summary = f"{len(database):,} scans of {len(subjects):,} subjects"
    if not subjects:
        summary = (
            f"{len(database):,} scans, whose names do not say whose they are: fill in `subject`, or give --pattern"
        )
    where = f"Written to {out}." if out else f"The paths start from {folder}: save the list there, or use --out."
    print(*database.notes, f"{summary}. {where}", sep="\n", file=sys.stderr)
