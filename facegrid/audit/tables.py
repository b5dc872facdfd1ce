"""An audit's tables, and the sentences that say each finding."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from facegrid.audit.results import Audit, DuplicateScans, LeakedPerson, MergedSubjects, MislabelledScan, SplitSubject
from facegrid.databases.table_writing import write_table

_SHOWN = 5  # findings of each kind, in the terminal
_PLAUSIBLE_SHARE = 0.1  # of the scans, whose labels are wrong
_FEW_CORRECTIONS = 20


class FindingKind(NamedTuple):
    """One kind of finding.

    Attributes:
        title: its heading.
        columns: of its table.
        sentence: returns a row of the table in words.
        scans: returns the paths of the scans that show it, each with a caption.
    """

    title: str
    columns: tuple[str, ...]
    sentence: Callable[[Any], str]
    scans: Callable[[Any], list[tuple[str, str]]]


def _wrong_label(row: MislabelledScan) -> str:
    own = f"{row.path} is labelled {row.subject} (score {row.score_with_subject:.3g})"
    if not row.suggested:
        return f"{own}, but shows none of the subjects."
    return f"{own}, but shows {row.suggested} (score {row.score_with_best_other:.3g})."


def _wrong_label_scans(row: MislabelledScan) -> list[tuple[str, str]]:
    scans = [(row.path, "This scan"), (row.subject_example, row.subject), (row.suggested_example, row.suggested)]
    return scans if row.suggested else scans[:2]


def _merge(row: MergedSubjects) -> str:
    counts = f"{row.scans:,} and {row.other_scans:,} scan(s)"
    evidence = f"one person, with {counts} (score {row.score:.3g})"
    if row.sure:
        return f"{row.subject} and {row.other} are {evidence}."
    return f"{row.subject} and {row.other} may be {evidence}. The corrected manifest keeps them apart."


def _split(row: SplitSubject) -> str:
    return f"{row.subject} is two people, with {row.scans:,} and {row.other_scans:,} scan(s) (score {row.score:.3g})."


# By the name of the attribute of an Audit, which is also the name of the CSV file.
TABLES = {
    "mislabelled": FindingKind("Scans with a wrong label", MislabelledScan._fields, _wrong_label, _wrong_label_scans),
    "merges": FindingKind(
        "People with two names",
        MergedSubjects._fields,
        _merge,
        lambda row: [(row.example, row.subject), (row.other_example, row.other)],
    ),
    "splits": FindingKind(
        "Subjects who are two people",
        SplitSubject._fields,
        _split,
        lambda row: [(row.example, row.subject), (row.other_example, f"Proposed as {row.new_subject}")],
    ),
    "duplicates": FindingKind(
        "Captures that are in two files",
        DuplicateScans._fields,
        "{0.path} and {0.other} have {0.evidence}.".format,
        lambda row: [(row.path, "One file"), (row.other, "The other file")],
    ),
    "leaks": FindingKind(
        "People in both training and test under different names",
        LeakedPerson._fields,
        "One person is {0.subject} in the training set and {0.other} in the test set.".format,
        lambda row: [(row.example, f"{row.subject}, training"), (row.other_example, f"{row.other}, test")],
    ),
}


def write_tables(audit: Audit, folder: Path) -> None:
    """Write each table as a CSV file in the folder. A table with no findings has only its header."""
    for name, kind in TABLES.items():
        write_table(folder / f"{name}.csv", kind.columns, getattr(audit, name))


def caution(audit: Audit, scans: int) -> str:
    """Return a warning if the audit doubts implausibly many of the labels of so many scans, or else ""."""
    doubted = len(audit.corrections) + sum(merge.other_scans for merge in audit.merges if not merge.sure)
    if doubted <= max(_FEW_CORRECTIONS, _PLAUSIBLE_SHARE * scans):
        return ""
    return (
        f"The audit doubts the labels of {doubted / scans:.0%} of the scans. If the labels are better "
        "than that, the model cannot tell these people apart. `facegrid train` makes a model from your own scans."
    )


def unsure_merges_note(audit: Audit) -> str:
    """Return sentences on the merges that the corrected manifest leaves out, or "" if there are none."""
    unsure = sum(not merge.sure for merge in audit.merges)
    if not unsure:
        return ""
    return (
        f"{unsure:,} pair(s) of subjects may only look alike, so the corrected manifest does not merge them. They "
        "come last in merges.csv. Compare their faces, and merge those who are one person yourself."
    )


def summary_lines(audit: Audit, scans: int) -> Iterator[str]:
    """Yield lines for a terminal, with the number of each kind of finding among so many scans, and the surest few."""
    yield f"Audited {scans:,} scans. They were taken for one person above a mean score of {audit.threshold:.3g}."
    for name, kind in TABLES.items():
        rows = getattr(audit, name)
        yield f"{kind.title}: {len(rows):,}"
        for row in rows[:_SHOWN]:
            yield f"  {kind.sentence(row)}"
        if rows[_SHOWN:]:
            yield f"  {name}.csv has the other {len(rows) - _SHOWN:,}."
    if note := unsure_merges_note(audit):
        yield note
    if warning := caution(audit, scans):
        yield warning
