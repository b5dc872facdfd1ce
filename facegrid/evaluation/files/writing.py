"""Writing scores in the formats that other tools read."""

import string
from pathlib import Path
from typing import Literal
from urllib.parse import quote
from xml.etree import ElementTree

import numpy as np

from facegrid.arrays import Array
from facegrid.errors import InputError
from facegrid.evaluation.files.bee import FAILED, GENUINE, IGNORED, IMPOSTOR, BeeMatrix, write_bee
from facegrid.evaluation.files.matrices import ScoreMatrix
from facegrid.evaluation.pairs import Pairs
from facegrid.evaluation.score_list import Scans, ScoreList

ExportFormat = Literal["lists", "2col", "4col", "5col", "bee", "npz"]
# The name of every file that `write_scores` can write.
SCORE_FILES = (
    *("genuine.txt", "impostor.txt", "scores-2col.txt", "scores-4col.txt", "scores-5col.txt", "scores.npz"),
    *("scores.mtx", "scores.mask", "scans.xml", "queries.xml", "targets.xml"),
)

_Lines = tuple[Pairs, Array | str, Array | str]  # pairs, and the text for each target and for each query
_CHUNK = 1 << 16
_PLAIN = "".join(sorted(set(string.punctuation) - set('%#,"')))  # the rest, and spaces, would split or end a line


def write_scores(scores: ScoreList, folder: Path, layout: ExportFormat) -> list[Path]:
    """Write pairs to files with fixed names in a folder, and return the paths of those files.

    Raises:
        InputError: if the format needs names or a full matrix, and the pairs do not provide that.
    """
    if layout not in ("lists", "2col") and not scores.scans:
        raise InputError(f"the format {layout} names the scans compared, and these scores do not.")
    folder.mkdir(parents=True, exist_ok=True)
    if layout == "lists":
        genuine = _write_lines(folder / "genuine.txt", [(scores.genuine, "", "")])
        return [genuine, _write_lines(folder / "impostor.txt", [(scores.impostor, "", "")])]
    if layout == "2col":
        return [_write_lines(folder / "scores-2col.txt", [(scores.genuine, "1 ", ""), (scores.impostor, "-1 ", "")])]
    assert scores.scans
    if layout == "npz":
        return [_write_npz(scores, scores.scans, folder / "scores.npz")]
    if layout == "bee":
        return _write_bee_files(scores, scores.scans, folder)
    subjects = _as_fields(scores.scans.subjects)
    queries = np.strings.add(subjects, _as_fields(scores.scans.names))
    targets = queries if layout == "5col" else subjects
    parts: list[_Lines] = [(scores.genuine, targets, queries), (scores.impostor, targets, queries)]
    return [_write_lines(folder / f"scores-{layout}.txt", parts)]


def _as_fields(texts: Array) -> Array:
    """Each text as one word, with a space after it."""
    return np.array([f"{quote(text, _PLAIN) or '_'} " for text in texts.tolist()])


def _write_lines(path: Path, parts: list[_Lines]) -> Path:
    """One line for each pair: its target's text, its query's text, and its score with no digit lost."""

    def texts(text: Array | str, scans: Array) -> list[str]:
        return [text] * len(scans) if isinstance(text, str) else list(text[scans].tolist())

    with path.open("w", encoding="utf-8", newline="\n") as file:
        for pairs, by_target, by_query in parts:
            line = "%s%s%.9g\n" if pairs.scores.dtype == np.float32 else "%s%s%r\n"
            for start in range(0, len(pairs), _CHUNK):
                chunk = pairs[start : start + _CHUNK]
                targets, queries = texts(by_target, chunk.targets), texts(by_query, chunk.queries)
                fields = zip(targets, queries, chunk.scores.tolist(), strict=True)
                file.write("".join(line % each for each in fields))
    return path


def _as_matrix(scores: ScoreList, scans: Scans) -> tuple[ScoreMatrix, Array]:
    """The scores of the scans that are in any pair, and a BEE mask for them."""
    pairs = Pairs.join([scores.genuine, scores.impostor])
    is_query = np.bincount(pairs.queries, minlength=len(scans.names)) > 0
    is_target = np.bincount(pairs.targets, minlength=len(scans.names)) > 0
    if scores.unordered:
        is_query = is_target = is_query | is_target
    row = (np.cumsum(is_query) - 1)[pairs.queries]
    column = (np.cumsum(is_target) - 1)[pairs.targets]
    values = np.full((is_query.sum(), is_target.sum()), np.nan, pairs.scores.dtype)
    values[row, column] = pairs.scores
    if scores.unordered:
        values[column, row] = pairs.scores
    mask = np.full(values.shape, IGNORED, np.uint8)
    mask[row, column] = np.repeat(np.array([GENUINE, IMPOSTOR], np.uint8), [len(scores.genuine), len(scores.impostor)])
    if np.count_nonzero(mask) < len(pairs):
        raise InputError("some pairs have several scores, which a matrix cannot hold.")
    names, subjects = scans.names, scans.subjects
    return ScoreMatrix(values, names[is_query], names[is_target], subjects[is_query], subjects[is_target]), mask


def _write_npz(scores: ScoreList, scans: Scans, path: Path) -> Path:
    matrix, mask = _as_matrix(scores, scans)
    self_comparisons = len(np.intersect1d(matrix.queries, matrix.targets))
    filled_cells = np.count_nonzero(mask) * (2 if scores.unordered else 1)
    if filled_cells + self_comparisons != mask.size or len(set(matrix.queries)) < len(matrix.queries):
        raise InputError(
            "scores.npz needs a score for every pair of distinctly named scans. Export as bee, which has a mask."
        )
    matrix.save(path)
    return path


def _write_bee_files(scores: ScoreList, scans: Scans, folder: Path) -> list[Path]:
    matrix, mask = _as_matrix(scores, scans)
    assert matrix.query_subjects is not None and matrix.target_subjects is not None
    is_one_set = scores.unordered or _has_one_set(scores)
    query_set, target_set = ("scans.xml", "scans.xml") if is_one_set else ("queries.xml", "targets.xml")
    sets = {
        query_set: Scans(matrix.queries, matrix.query_subjects),
        target_set: Scans(matrix.targets, matrix.target_subjects),
    }
    for name, members in sets.items():
        _write_signature_set(folder / name, members)
    write_bee(folder / "scores.mtx", BeeMatrix(np.fmax(matrix.scores, FAILED), query_set, target_set))
    write_bee(folder / "scores.mask", BeeMatrix(mask, query_set, target_set))
    return [folder / name for name in ("scores.mtx", "scores.mask", *sets)]


def _has_one_set(scores: ScoreList) -> bool:
    queries = np.union1d(scores.genuine.queries, scores.impostor.queries)
    return np.array_equal(queries, np.union1d(scores.genuine.targets, scores.impostor.targets))


def _write_signature_set(path: Path, scans: Scans) -> None:
    root = ElementTree.Element("biometric-signature-set")
    for name, subject in zip(scans.names.tolist(), scans.subjects.tolist(), strict=True):
        signature = ElementTree.SubElement(root, "biometric-signature", name=subject)
        ElementTree.SubElement(signature, "presentation", {"file-name": name})
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, "utf-8", xml_declaration=True)
