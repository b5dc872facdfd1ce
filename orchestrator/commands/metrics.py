"""`facegrid metrics`: evaluate any system's scores."""

import json
import math
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Argument, Option

from facegrid.errors import InputError
from facegrid.evaluation.files.matrices import ScoreMatrix
from facegrid.evaluation.files.reading import is_npz, read_lists, read_scores
from facegrid.evaluation.files.text import TextFormat
from facegrid.evaluation.files.writing import ExportFormat, write_scores
from facegrid.evaluation.score_list import ScoreList
from facegrid.evaluation.settings import DEFAULT_FAR, checked_fars
from facegrid.evaluation.verification import Result
from facegrid.report.findings import Findings, refuse_job_folder
from orchestrator.commands.scoring_options import By, Fars, Protocols, scoring_flags

_DATABASE = "The manifest or folder whose scans a scores.npz names. Every protocol is then run."


def metrics(
    score_file: Annotated[Path | None, Argument(show_default=False)] = None,
    genuine: Annotated[Path | None, Option(help="A list of genuine scores, one a line, or an .npy array.")] = None,
    impostor: Annotated[Path | None, Option(help="A list of impostor scores.")] = None,
    layout: Annotated[
        TextFormat | None, Option("--format", help="A text file's layout (default: from its first line).")
    ] = None,
    mask: Annotated[Path | None, Option(help="A BEE matrix's mask (default: the .mask file beside it).")] = None,
    database: Annotated[Path | None, Option(help=_DATABASE)] = None,
    labels: Annotated[Path | None, Option(help="More columns for --database, by file name.")] = None,
    protocols: Protocols = None,
    by: By = None,
    far: Fars = None,
    threshold: Annotated[
        float | None, Option(help="Also give the error rates when scores above this are accepted.")
    ] = None,
    distance: Annotated[
        bool, Option("--distance", help="Lower is more alike. Scores and thresholds are negated.")
    ] = False,
    skip_nan: Annotated[
        bool, Option("--skip-nan", help="Leave out NaN scores, which otherwise count as misses.")
    ] = False,
    out: Annotated[Path | None, Option(help="A folder for report.html and metrics.json.")] = None,
    export: Annotated[
        list[str] | None, Option(metavar="lists|2col|4col|5col|bee|npz", help="Also write the scores to --out.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of tables.")] = False,
) -> None:
    """Evaluate a score file from any system.

    SCORE_FILE is a scores.npz; a BEE matrix; or text, which may be gzipped: bob's CSV, its four or five columns
    (claimed subject, [model,] real subject, probe, score), two columns (1 or -1, score), or a row a probe with the
    genuine score first.
    """
    if (score_file is None) != bool(genuine and impostor) or bool(genuine) != bool(impostor):
        raise InputError("give either a score file, or both --genuine and --impostor.")
    if not database and (protocols or by or labels):
        raise InputError("--protocol, --by and --labels need the scans' columns. Give them with --database.")
    if threshold is not None and not math.isfinite(threshold):
        raise InputError("--threshold must be a finite number.")
    checked_fars(far or ())
    formats = _export_formats(export or [], out)
    source = Path(score_file or genuine or "")
    if database:
        if skip_nan or not is_npz(source):
            raise InputError("--database goes with a scores.npz, in which a failed scan always counts as a miss.")
        flags = scoring_flags(protocols, by=by, far=far)
        results, first_protocol = _on_database(source, database, labels, flags, distance=distance)
        scores = first_protocol() if formats or threshold is not None else None
    else:
        scores = (
            read_lists(genuine, impostor) if genuine and impostor else read_scores(source, mask=mask, layout=layout)
        )
        scores = scores.without_nan() if skip_nan else scores
        scores = scores.negated() if distance else scores
        results = {"scores": _result(source, scores, far or [DEFAULT_FAR])}
    if scores and threshold is not None:
        next(iter(results.values()))["at_threshold"] = scores.at_threshold(-threshold if distance else threshold)
    name = source.resolve().parent.name if source.name == "scores.npz" else source.stem
    findings = Findings.gather({name: results}, job={"settings": {"command": ["facegrid", *sys.argv[1:]]}})
    if out:
        _write(findings, out, scores, formats, inputs=[path for path in (score_file, genuine, impostor) if path])
    _print(findings.metrics["methods"][name], as_json=as_json, on_database=bool(database))


def _on_database(
    source: Path, database: Path, more_labels: Path | None, flags: dict[str, Any], *, distance: bool
) -> tuple[dict[str, Result], Callable[[], ScoreList]]:
    """Results by protocol, and a way to get the first protocol's pairs."""
    from facegrid.databases.open import open_database
    from facegrid.evaluation.api import labels_for, matrix_results, protocol_scores
    from facegrid.evaluation.masks import read_masks
    from facegrid.evaluation.selection import choose_protocols
    from facegrid.evaluation.settings import Scoring

    matrix, scoring = ScoreMatrix.load(source), Scoring(**flags)
    matrix = replace(matrix, scores=-matrix.scores) if distance else matrix
    labels = labels_for(matrix, open_database(database, labels=more_labels, needs_training=False).columns)
    protocols, _ = choose_protocols(labels, scoring.protocols, read_masks(scoring, labels, Path()))
    return matrix_results(matrix, labels, protocols, scoring), lambda: protocol_scores(matrix, labels, protocols[0])


def _export_formats(names: list[str], out: Path | None) -> list[ExportFormat]:
    known: dict[str, ExportFormat] = {name: name for name in get_args(ExportFormat)}
    if names and (not out or not set(names) <= set(known)):
        raise InputError(f"--export needs --out, and one of {', '.join(known)}.")
    return [known[name] for name in names]


def _result(source: Path, scores: ScoreList, fars: list[float]) -> Result:
    try:
        result = scores.result(fars)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    if result["auc"] < 0.5:
        print(
            "Genuine scores are mostly below impostor scores. If these are distances, add --distance.", file=sys.stderr
        )
    return result


def _write(
    findings: Findings, out: Path, scores: ScoreList | None, formats: list[ExportFormat], inputs: list[Path]
) -> None:
    from facegrid.report.page import write_page

    refuse_job_folder(out)
    if formats and any(path.resolve().parent == out.resolve() for path in inputs):
        raise InputError(
            f"{out} holds the scores being read. Choose another --out, so that nothing there is overwritten."
        )
    for layout in formats if scores else ():
        assert scores
        for path in write_scores(scores, out, layout):
            print(f"Wrote {path}", file=sys.stderr)
    findings.write(out)
    write_page(findings, out / "report.html")
    print(f"Report: {out / 'report.html'}", file=sys.stderr)


def _print(results: dict[str, Result], *, as_json: bool, on_database: bool) -> None:
    first = next(iter(results.values()))
    if as_json:
        print(json.dumps(first | {"protocols": results} if on_database else first, indent=1))
        return
    from facegrid.report.terminal import print_results

    print_results(results)
