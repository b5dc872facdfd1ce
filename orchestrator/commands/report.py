"""`facegrid report`: compare finished jobs, export their plots and tables, or picture their hard cases."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from facegrid.errors import InputError
from facegrid.report.findings import Findings, refuse_job_folder
from facegrid.report.page import write_page
from facegrid.report.terminal import print_comparisons, print_summary
from facegrid.scans.options import ScanOptions
from orchestrator.commands.scan_options import with_scan_options
from orchestrator.privacy import privately

_FACES = "Also write faces.html, with pictures of the hardest pairs and the failures, from this manifest or folder."


@with_scan_options
def report(
    folders: Annotated[
        list[Path], Argument(metavar="FOLDER...", help="A folder that evaluate, results or metrics wrote.")
    ],
    out: Annotated[Path | None, Option(metavar="DIR", help="Where to write. By default the one FOLDER.")] = None,
    export: Annotated[
        bool, Option("--export", help="Also write plots as PDF and SVG, and tables as CSV and LaTeX.")
    ] = False,
    faces: Annotated[Path | None, Option(metavar="DATABASE", help=_FACES)] = None,
    *,
    scan_options: ScanOptions,
) -> None:
    """Write one report on finished evaluations, with paired tests between their methods."""
    paths = list(dict.fromkeys((folder.parent if folder.is_file() else folder).resolve() for folder in folders))
    if len(paths) > 1 and (out is None or out.resolve() in paths):
        raise InputError("a comparison needs a folder of its own. Name one with --out.")
    if len(paths) > 1 and faces:
        raise InputError("--faces takes one evaluation at a time.")
    jobs = {title: Findings.read(path) for title, path in zip(_titles(paths), paths, strict=True)}
    findings = Findings.join(jobs) if len(jobs) > 1 else next(iter(jobs.values()))
    out = out or paths[0]
    if out.resolve() not in paths:
        refuse_job_folder(out)
        findings.write(out)
    write_page(findings, out / "report.html")
    if export:
        from facegrid.report.export import export as export_files

        export_files(findings, out)
    if faces:
        from facegrid.databases.open import open_database
        from facegrid.report.faces import write_faces

        database = open_database(faces, needs_training=False, needs_subjects=False)
        with privately(out):
            write_faces(findings, database, scan_options, out / "faces.html")
        print(f"Pictures: {out / 'faces.html'} (biometric data: do not pass it on)", file=sys.stderr)
    print_summary(findings.metrics)
    if len(jobs) > 1:
        for note in findings.details["job"]["notes"]:
            print(note)
    print_comparisons(findings.metrics)
    print(f"Report: {out / 'report.html'}", file=sys.stderr)


def _titles(folders: list[Path]) -> list[str]:
    """The folders' names or, if two are the same, their paths from the folder that holds them all."""
    names = [folder.name for folder in folders]
    if len(set(names)) == len(names):
        return names
    common = set.intersection(*({folder, *folder.parents} for folder in folders))  # none, on different drives
    return [str(Path(*folder.parts[len(common) :])) for folder in folders]
