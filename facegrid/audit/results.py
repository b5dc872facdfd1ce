"""An audit's findings under the scans' and subjects' own names, and the labels that it proposes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, product
from typing import NamedTuple

from facegrid.audit.duplicates import SimilarPair
from facegrid.audit.labels import LabelFindings, Merge, Split, WrongLabel


class MislabelledScan(NamedTuple):
    """A row of mislabelled.csv: a scan that does not show its subject. docs/audit.md explains each table's columns."""

    path: str
    subject: str
    suggested: str
    score_with_subject: float
    score_with_best_other: float | None
    subject_example: str
    suggested_example: str


class MergedSubjects(NamedTuple):
    """A row of merges.csv: two subjects who are one person or, if not `sure`, may only look alike."""

    subject: str
    other: str
    score: float
    scans: int
    other_scans: int
    example: str
    other_example: str
    sure: bool = True


class SplitSubject(NamedTuple):
    """A row of splits.csv: one subject who is two people."""

    subject: str
    new_subject: str
    score: float
    scans: int
    other_scans: int
    example: str
    other_example: str


class DuplicateScans(NamedTuple):
    """A row of duplicates.csv: two files that hold one capture."""

    path: str
    other: str
    evidence: str
    score: float
    template_distance: float
    residual_to_noise: float | None


class LeakedPerson(NamedTuple):
    """A row of leaks.csv: one person who is `subject` in the training set and `other` in the test set."""

    subject: str
    other: str
    example: str
    other_example: str


@dataclass(frozen=True)
class Audit:
    """What is wrong in a collection. Each list has the surest finding first.

    Attributes:
        mislabelled: the scans that do not show their subject.
        merges: the people who have two names.
        splits: the subjects who are two people.
        duplicates: the captures that are in two files.
        leaks: the people who are in both training and test, under different names.
        corrections: by row, the proposed subject of each scan whose label should change. Merges that are not sure
            are left out.
        copies: the rows to leave out, so that each capture is there once.
        threshold: scans were taken for one person if their mean score was above it.
    """

    mislabelled: list[MislabelledScan]
    merges: list[MergedSubjects]
    splits: list[SplitSubject]
    duplicates: list[DuplicateScans]
    leaks: list[LeakedPerson]
    corrections: dict[int, str]
    copies: list[int]
    threshold: float


@dataclass(frozen=True)
class AuditedLabels:
    """The `paths`, `subjects` and `splits` ("train" or "test") of a collection's scans, each with one text a scan."""

    paths: Sequence[str]
    subjects: Sequence[str]
    splits: Sequence[str]


def name_findings(
    labels: AuditedLabels, found: LabelFindings, duplicates: Sequence[SimilarPair], threshold: float
) -> Audit:
    """Put names to the findings, and work out the corrections.

    Args:
        labels: of the scans.
        found: its subjects are numbered as `subject_numbers(labels.subjects)` does.
        duplicates: the pairs that are one capture, surest first.
        threshold: of the grouping.
    """
    paths = labels.paths
    names = list(dict.fromkeys(labels.subjects))
    unused_names = _unused_names(set(names))
    merges = []
    for merge in found.merges:
        subject, other = names[merge.subject], names[merge.other]
        merges.append(MergedSubjects(subject, other, *_evidence(paths, merge), merge.is_sure))
    corrected = _merged(labels.subjects, [merge for merge in merges if merge.sure])
    splits = []
    for split in found.splits:
        splits.append(SplitSubject(names[split.subject], next(unused_names), *_evidence(paths, split)))
        for row in split.other_rows:
            corrected[row] = splits[-1].new_subject
    mislabelled = []
    for wrong in found.wrong_labels:
        mislabelled.append(_named_wrong_label(labels, corrected, wrong))
        corrected[wrong.row] = mislabelled[-1].suggested or next(unused_names)

    corrections = {row: name for row, name in enumerate(corrected) if name != labels.subjects[row]}
    return Audit(
        mislabelled=mislabelled,
        merges=merges,
        splits=splits,
        duplicates=[_named_duplicate(paths, pair) for pair in duplicates],
        leaks=_leaks(labels, _merged(corrected, merges)),
        corrections=corrections,
        copies=_copies(labels, duplicates, corrections),
        threshold=threshold,
    )


def _merged(subjects: Sequence[str], merges: Sequence[MergedSubjects]) -> list[str]:
    """Each scan's subject after these merges."""
    merged_into = {merge.other: merge.subject for merge in merges}

    def main_name(name: str) -> str:
        while name in merged_into:
            name = merged_into[name]
        return name

    return list(map(main_name, subjects))


def _evidence(paths: Sequence[str], finding: Merge | Split) -> tuple[float, int, int, str, str]:
    """The columns from `score` to `other_example` of merges.csv and of splits.csv."""
    rows, other_rows = finding.rows, finding.other_rows
    return _short(finding.score), len(rows), len(other_rows), paths[rows[0]], paths[other_rows[0]]


def _named_wrong_label(labels: AuditedLabels, corrected: Sequence[str], wrong: WrongLabel) -> MislabelledScan:
    example = wrong.other_example
    return MislabelledScan(
        path=labels.paths[wrong.row],
        subject=labels.subjects[wrong.row],
        suggested="" if example is None else corrected[example],
        score_with_subject=_short(wrong.own_score),
        score_with_best_other=None if wrong.other_score is None else _short(wrong.other_score),
        subject_example=labels.paths[wrong.own_example],
        suggested_example="" if example is None else labels.paths[example],
    )


def _unused_names(taken: set[str]) -> Iterator[str]:
    return (name for name in map("unknown-{}".format, count(1)) if name not in taken)


def _short(score: float) -> float:
    return float(f"{score:.4g}")


def _named_duplicate(paths: Sequence[str], pair: SimilarPair) -> DuplicateScans:
    evidence = "the same sensor noise" if pair.has_same_noise else "the same template"
    residual = None if pair.residual is None else round(pair.residual, 2)
    return DuplicateScans(paths[pair.row], paths[pair.other_row], evidence, _short(pair.score), pair.distance, residual)


def _leaks(labels: AuditedLabels, corrected: Sequence[str]) -> list[LeakedPerson]:
    """The pairs of names with most scans come first. A person who is in both sets under one name is not listed."""
    rows_by_person = defaultdict(list)
    for row, person in enumerate(corrected):
        rows_by_person[person].append(row)
    sizes = Counter[LeakedPerson]()
    for rows in rows_by_person.values():
        training = _paths_by_name(labels, rows, "train")
        test = _paths_by_name(labels, rows, "test")
        if training.keys().isdisjoint(test):
            for name, other in product(training, test):
                leak = LeakedPerson(name, other, training[name][0], test[other][0])
                sizes[leak] = min(len(training[name]), len(test[other]))
    return [leak for leak, _ in sizes.most_common()]


def _paths_by_name(labels: AuditedLabels, rows: list[int], split: str) -> dict[str, list[str]]:
    paths = defaultdict(list)
    for row in rows:
        if labels.splits[row] == split:
            paths[labels.subjects[row]].append(labels.paths[row])
    return paths


def _copies(labels: AuditedLabels, duplicates: Sequence[SimilarPair], corrections: dict[int, str]) -> list[int]:
    """Of two files, the one to keep is a test scan, or else one whose label was right, or else the first."""

    def drawbacks(row: int) -> tuple[bool, bool, int]:
        return labels.splits[row] == "train", row in corrections, row

    return sorted({max(pair.row, pair.other_row, key=drawbacks) for pair in duplicates})
