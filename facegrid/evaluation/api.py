"""Evaluation in memory, without a job."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike
from pydantic import ValidationError

from facegrid.arrays import Array, Arrays
from facegrid.databases.names import clean_name
from facegrid.errors import InputError
from facegrid.evaluation.comparison import headlines
from facegrid.evaluation.experiment import Experiment, Scorer
from facegrid.evaluation.files.matrices import ScoreMatrix, is_symmetric
from facegrid.evaluation.labels import Labels
from facegrid.evaluation.protocol import Protocol
from facegrid.evaluation.reduction import evaluate_whole
from facegrid.evaluation.score_list import ScoreList
from facegrid.evaluation.scorers import MatrixScorer, TemplateScorer
from facegrid.evaluation.selection import choose_protocols
from facegrid.evaluation.settings import DEFAULT_FAR, Scoring, checked_fars
from facegrid.evaluation.verification import Result

if TYPE_CHECKING:
    from facegrid.methods.method import Matcher


class ScoringSettings(TypedDict, total=False):
    """The optional settings of an evaluation in memory. Each takes one value or several.

    Attributes:
        protocols: names, or tables as in a job file. By default, all that the columns allow.
        by: the columns to break results down by.
        far: false accept rates as fractions. The first is the headline.
    """

    protocols: str | Mapping[str, Any] | Sequence[str | Mapping[str, Any]]
    by: str | Sequence[str]
    far: float | Sequence[float]


class ProtocolResults(dict[str, Result]):
    """One system's results by protocol. A notebook shows their headline rates as a table."""

    def _repr_html_(self) -> str:
        rows = [["Protocol", "Metric", "Rate", "95% interval", ""]]
        for protocol, result in self.items():
            for figure in headlines(result):
                interval = " to ".join(f"{end:.2%}" for end in figure.interval or ())
                warning = "" if figure.reliable else "too few impostor trials"
                rows.append([protocol, figure.label, f"{figure.value:.2%}", interval, warning])
        lines = ["".join(f"<td>{escape(cell)}</td>" for cell in row) for row in rows]
        return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def verification_metrics(genuine: ArrayLike, impostor: ArrayLike, far: Sequence[float] = (DEFAULT_FAR,)) -> Result:
    """Evaluate two lists of similarity scores. NaN is a failed comparison, and counts as a miss.

    Args:
        genuine: the scores of pairs of scans of one person.
        impostor: the scores of pairs of scans of two people.
        far: false accept rates to report beside the standard ones, as fractions. The first is the headline.

    Returns:
        What `facegrid metrics --json` prints, and under "details" the curves.

    Raises:
        InputError: if a list is empty, or a rate is not between 0 and 1.
    """
    return ScoreList.anonymous(np.asarray(genuine), np.asarray(impostor)).result(checked_fars(far))


def evaluate_templates(
    matcher: "Matcher", templates: Arrays, columns: Mapping[str, ArrayLike], **settings: Unpack[ScoringSettings]
) -> dict[str, Result]:
    """Evaluate a batch of templates. They are scored block by block, so the score matrix is never held.

    Args:
        matcher: compares the templates.
        templates: arrays with a row for each of n scans.
        columns: by name, n values. The column subject is required, and the protocols may need others.
        **settings: `protocols`, `by` and `far`, as in a job file.

    Returns:
        The results by protocol.

    Raises:
        InputError: if the lengths differ, or a setting cannot be used.
    """
    scoring, labels, order = _arrange(columns, settings)
    if any(len(array) != len(labels) for array in templates.values()):
        raise InputError(f"there are {len(labels):,} subject labels, and another number of templates.")
    experiment = Experiment(labels.subjects, choose_protocols(labels, scoring.protocols)[0])
    ordered = {name: array[order] for name, array in templates.items()}
    score = TemplateScorer.of_batch(matcher, ordered, np.arange(len(order)))
    return _evaluate(experiment, score, labels, np.zeros(len(order), bool), scoring)


def evaluate_matrix(
    scores: ArrayLike, columns: Mapping[str, ArrayLike], **settings: Unpack[ScoringSettings]
) -> dict[str, Result]:
    """Evaluate a matrix of similarity scores.

    Args:
        scores: (n, n), with a row for each query and NaN for a failed comparison.
        columns: by name, n values. The column subject is required, and the protocols may need others.
        **settings: `protocols`, `by` and `far`, as in a job file.

    Returns:
        The results by protocol.

    Raises:
        InputError: if the shapes differ, or a setting cannot be used.
    """
    scoring, labels, order = _arrange(columns, settings)
    if np.shape(scores) != (len(labels),) * 2:
        raise InputError(f"there are {len(labels):,} subject labels, but the scores have the shape {np.shape(scores)}.")
    paths = labels["path"][np.argsort(order)]
    protocols = choose_protocols(labels, scoring.protocols)[0]
    return matrix_results(ScoreMatrix(np.asarray(scores), paths, paths), labels, protocols, scoring)


def _arrange(columns: Mapping[str, ArrayLike], settings: Mapping[str, Any]) -> tuple[Scoring, Labels, Array]:
    if unknown := set(settings) - ScoringSettings.__optional_keys__:
        raise InputError(f"{', '.join(sorted(unknown))}: the settings here are protocols, by and far.")
    texts = {name.lower(): np.asarray(values).astype(str) for name, values in columns.items()}
    if "subject" not in texts or len({values.shape for values in texts.values()}) > 1:
        raise InputError("the columns must be equally long, and one of them must be subject.")
    count = len(texts["subject"])
    texts["subject"] = np.array([clean_name(name) for name in texts["subject"].tolist()], str)
    texts.setdefault("path", np.strings.zfill(np.arange(count).astype(str), len(str(count))))
    try:
        scoring = Scoring.model_validate(settings)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        raise InputError(f"{name} cannot be {settings[name]!r}. docs/evaluation.md describes it.") from None
    return scoring, *Labels.sort(texts)


def _evaluate(
    experiment: Experiment, score: Scorer, labels: Labels, failed: Array, scoring: Scoring
) -> dict[str, Result]:
    groupings, qualities = labels.groupings(scoring.by), labels.qualities(scoring.by)
    results = evaluate_whole(experiment, score, labels, failed, groupings, scoring.far, qualities=qualities)
    return ProtocolResults(results)


def labels_for(matrix: ScoreMatrix, columns: Mapping[str, Array]) -> Labels:
    """Return the labels of the scans that a matrix names, from a database's columns.

    Raises:
        InputError: if the database lacks a scan, or if the matrix lacks a test scan, whose failure would go uncounted.
    """
    named = np.union1d(matrix.queries, matrix.targets)
    if len(unknown := np.setdiff1d(named, columns["path"])):
        raise InputError(f"the database lacks {len(unknown):,} of the scores' scans, such as {unknown[0]}.")
    scored, is_test = np.isin(columns["path"], named), columns["split"] == "test"
    # Without training rows there was no stated split, and the scores may be of any part of the database.
    rows = scored if is_test.all() else is_test
    if len(absent := columns["path"][rows & ~scored]):
        raise InputError(
            f"the scores lack {len(absent):,} test scans, such as {absent[0]}. Give a failed scan NaN scores."
        )
    return Labels.sort({name: values[rows] for name, values in columns.items()})[0]


def _positions(names: Array, wanted: Array) -> Array:
    """The position of each wanted name among the names, or -1."""
    positions = {name: position for position, name in enumerate(names.tolist())}
    return np.array([positions.get(name, -1) for name in wanted.tolist()])


def _scorer(matrix: ScoreMatrix, labels: Labels) -> MatrixScorer:
    paths = labels["path"]
    return MatrixScorer(matrix.scores, _positions(matrix.queries, paths), _positions(matrix.targets, paths))


def _is_symmetric(matrix: ScoreMatrix) -> bool:
    if np.array_equal(matrix.queries, matrix.targets):
        return is_symmetric(matrix.scores)
    columns = _positions(matrix.targets, matrix.queries)
    same_scans = len(matrix.queries) == len(matrix.targets) and bool((columns >= 0).all())
    return same_scans and is_symmetric(matrix.scores[:, columns])


def matrix_results(
    matrix: ScoreMatrix, labels: Labels, protocols: list[Protocol], scoring: Scoring
) -> dict[str, Result]:
    """Evaluate a matrix whose rows and columns are named by path.

    Args:
        matrix: the scores. A scan has failed if the matrix lacks it, or has only NaN for it.
        labels: the scans' columns.
        protocols: what `choose_protocols` returned for those.
        scoring: gives the columns to break results down by, and the false accept rates.

    Returns:
        The results by protocol.
    """
    score, known = _scorer(matrix, labels), ~np.isnan(matrix.scores)
    scored_as_query = np.append(known.any(axis=1), False)[score.matrix_rows]
    scored_as_target = np.append(known.any(axis=0), False)[score.matrix_columns]
    experiment = Experiment(labels.subjects, protocols, _is_symmetric(matrix))
    return _evaluate(experiment, score, labels, ~(scored_as_query | scored_as_target), scoring)


def protocol_scores(matrix: ScoreMatrix, labels: Labels, protocol: Protocol) -> ScoreList:
    """Return the pairs of one protocol from a matrix of the labelled scans, with NaN for a failure."""
    rows, columns = np.flatnonzero(protocol.queries), np.flatnonzero(protocol.targets)
    scores = _scorer(matrix, labels)(rows, columns)
    scores[scores == -np.inf] = np.nan
    paths, subjects = labels["path"], labels["subject"]
    part = ScoreMatrix(scores, paths[rows], paths[columns], subjects[rows], subjects[columns])
    return part.pairs(protocol.allows(rows[:, None], columns))
