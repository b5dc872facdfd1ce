"""`facegrid metrics`: evaluate any system's scores."""

import json
import math
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, get_args

from typer import Argument, Option

from facegrid.errors import InputError
from facegrid.evaluation.files.matrices import ScoreMatrix
from facegrid.evaluation.files.options import ScoreFileOptions, ScoreFormat
from facegrid.evaluation.files.reading import read_lists, read_named_matrix, read_scores
from facegrid.evaluation.files.writing import SCORE_FILES, ExportFormat, write_scores
from facegrid.evaluation.score_list import ScoreList
from facegrid.evaluation.settings import DEFAULT_FAR, checked_fars
from facegrid.evaluation.verification import Result
from facegrid.report.earlier_files import earlier_metrics, keeping_earlier, move_other_report_aside
from facegrid.report.findings import Findings, refuse_job_folder
from orchestrator.commands.scoring_options import By, Fars, Protocols, scoring_flags

_LAYOUT = "The layout of a table: 2col, 4col, 5col, csv, rows or matrix (default: found from its first rows)."
_SUBJECTS = "Two columns that name people, such as 1,2. They are equal in a genuine pair."
_DISTANCE = "Whether lower or higher scores are more alike. Distances are negated."
_EXPORT = "Also write the scores to --out, as lists, 2col, 4col, 5col, bee or npz. It can be repeated."


def metrics(
    score_file: Annotated[Path | None, Argument(help="A table of pairs, or a matrix.", show_default=False)] = None,
    genuine: Annotated[Path | None, Option(help="A file of genuine scores: a list, a table or an .npy array.")] = None,
    impostor: Annotated[Path | None, Option(help="A file of impostor scores.")] = None,
    layout: Annotated[ScoreFormat | None, Option("--format", metavar="LAYOUT", help=_LAYOUT)] = None,
    score_column: Annotated[
        str | None, Option(metavar="COLUMN", help="The name or number of the scores' column.")
    ] = None,
    label_column: Annotated[str | None, Option(metavar="COLUMN", help="The column that marks genuine pairs.")] = None,
    genuine_label: Annotated[str | None, Option(metavar="VALUE", help="The label of a genuine pair.")] = None,
    subject_columns: Annotated[str | None, Option(metavar="QUERY,TARGET", help=_SUBJECTS)] = None,
    decimal_comma: Annotated[bool | None, Option("--decimal-comma/--decimal-point", help="The decimal mark.")] = None,
    distance: Annotated[bool | None, Option("--distance/--similarity", help=_DISTANCE)] = None,
    skip_nan: Annotated[
        bool, Option("--skip-nan", help="Leave out failed scores, which are otherwise misses.")
    ] = False,
    mask: Annotated[Path | None, Option(help="The mask of a BEE matrix (default: the .mask file beside it).")] = None,
    database: Annotated[Path | None, Option(help="The manifest or folder of a matrix's scans, for protocols.")] = None,
    labels: Annotated[Path | None, Option(help="A table with more columns for --database, by file name.")] = None,
    protocols: Protocols = None,
    by: By = None,
    far: Fars = None,
    threshold: Annotated[float | None, Option(help="Also give the error rates at this threshold.")] = None,
    out: Annotated[Path | None, Option(help="A folder for report.html and metrics.json.")] = None,
    export: Annotated[list[str] | None, Option(metavar="FORMAT", help=_EXPORT)] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of tables.")] = False,
) -> None:
    """Evaluate a score file from any system.

    SCORE_FILE is a table with one pair in each row, or a matrix. It may be text, gzipped text, .xlsx, .npy, a
    scores.npz or a BEE matrix. The names in a table's header say what its columns are. All that is assumed is printed.
    """
    if (score_file is None) != bool(genuine and impostor) or bool(genuine) != bool(impostor):
        raise InputError("give either a score file, or both --genuine and --impostor.")
    if not database and (protocols or by or labels):
        raise InputError("--protocol, --by and --labels need the scans' columns. Give them with --database.")
    if mask and (database or genuine):
        raise InputError("--mask goes only with a BEE matrix. With --database, give the mask as --protocol.")
    if threshold is not None and not math.isfinite(threshold):
        raise InputError("--threshold must be a finite number.")
    checked_fars(far or ())
    formats = _export_formats(export or [], out)
    options = ScoreFileOptions(
        layout, score_column, label_column, genuine_label, _two_columns(subject_columns), decimal_comma, distance
    )
    source = Path(score_file or genuine or "")
    if database:
        if skip_nan:
            raise InputError("--skip-nan cannot go with --database, where a failed scan always counts as a miss.")
        matrix = read_named_matrix(source, options)
        matrix = replace(matrix, scores=-matrix.scores) if distance else matrix
        results, first_protocol = _on_database(matrix, database, labels, scoring_flags(protocols, by=by, far=far))
        scores = first_protocol() if formats or threshold is not None else None
    else:
        scores = (
            read_lists(genuine, impostor, options) if genuine and impostor else read_scores(source, options, mask=mask)
        )
        for note in scores.notes:
            print(note, file=sys.stderr)
        scores = scores.without_nan() if skip_nan else scores
        results = {"scores": _result(source, scores, far or [DEFAULT_FAR])}
    were_distances = bool(distance or (scores and scores.were_distances))
    _warn_if_reversed(results, were_distances=were_distances)
    if scores and threshold is not None:
        similarity = -threshold if were_distances else threshold
        next(iter(results.values()))["at_threshold"] = scores.at_threshold(similarity)
    name = source.resolve().parent.name if source.name == "scores.npz" else source.stem
    job = {"settings": {"command": ["facegrid", *sys.argv[1:]]}, "notes": list(scores.notes if scores else ())}
    findings = Findings.gather({name: results}, job=job)
    if out:
        _write(findings, out, scores, formats, inputs=[path for path in (score_file, genuine, impostor, mask) if path])
    _print(findings.metrics["methods"][name], as_json=as_json, on_database=bool(database))


def _two_columns(text: str | None) -> tuple[str, str] | None:
    if text is None:
        return None
    query, _, target = text.partition(",")
    if not query or not target or query == target:
        raise InputError("--subject-columns takes two different columns with a comma between them, such as 1,2.")
    return query, target


def _on_database(
    matrix: ScoreMatrix, database: Path, more_labels: Path | None, flags: dict[str, Any]
) -> tuple[dict[str, Result], Callable[[], ScoreList]]:
    """Results by protocol, and a way to get the first protocol's pairs."""
    from facegrid.databases.open import open_database
    from facegrid.evaluation.api import labels_for, matrix_results, protocol_scores
    from facegrid.evaluation.masks import read_masks
    from facegrid.evaluation.selection import choose_protocols
    from facegrid.evaluation.settings import Scoring
    from facegrid.fields import validated

    scoring = validated(Scoring, flags)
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
        return scores.result(fars)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _warn_if_reversed(results: dict[str, Result], *, were_distances: bool) -> None:
    areas = [result["auc"] for result in results.values() if "auc" in result]
    if areas and areas[0] < 0.5:
        other = "similarities, give --similarity" if were_distances else "distances, add --distance"
        print(
            f"The genuine pairs mostly seem less alike than the impostor pairs. If these are {other}.", file=sys.stderr
        )


def _write(
    findings: Findings, out: Path, scores: ScoreList | None, formats: list[ExportFormat], inputs: list[Path]
) -> None:
    from facegrid.report.page import write_page

    refuse_job_folder(out)
    holds_inputs = any(path.resolve().parent == out.resolve() for path in inputs)
    if formats and holds_inputs:
        raise InputError(
            f"{out} holds the scores being read. Choose another --out, so that nothing there is overwritten."
        )
    earlier_exports = SCORE_FILES if earlier_metrics(out) and not holds_inputs else ()
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out) as unfinished:  # so that a format that is refused changes nothing
        if scores:
            for layout in formats:
                write_scores(scores, Path(unfinished), layout)
        move_other_report_aside(out, findings.metrics, earlier_exports)
        exports = {out / path.name: path for path in sorted(Path(unfinished).iterdir())}
        with keeping_earlier(out, exports):
            for path, written in exports.items():
                written.rename(path)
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
