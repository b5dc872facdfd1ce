"""Decides which scans belong to the person who is to be erased.

A name alone does not decide it: two collections can give one name to two people, and a label can be wrong. So the
scans with the name are grouped by the files that their lists have in common, and whatever stays unclear is refused.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Literal, TypeAlias

import numpy as np

from facegrid.arrays import Array
from facegrid.databases.problems import listed
from facegrid.errors import InputError
from orchestrator.galleries.storage import GALLERIES
from orchestrator.jobs.catalogues import UNFINISHED_ERASURES
from orchestrator.jobs.status import REQUEST
from orchestrator.scans.named import DATABASES, database_key
from orchestrator.upkeep.databases import database_of
from orchestrator.upkeep.scan_lists import ListedScan, ScanList
from storage.keys import Key, digest, kind_of

Disputed: TypeAlias = Literal["erase", "keep"]

_TRUST = (UNFINISHED_ERASURES, DATABASES, REQUEST, GALLERIES)  # how far a list's labels are trusted, most first
_DISPUTES_SHOWN = 10


@dataclass(frozen=True)
class Decisions:
    """What the user has said about a name that is ambiguous.

    Attributes:
        database: the stored database whose subject is meant.
        groups: the codes of the groups of scans that are meant, as the refusal lists them.
        all_groups: whether all scans with the name are meant.
        disputed: what becomes of a scan that another record gives to somebody else.
    """

    database: str | None = None
    groups: Sequence[str] = ()
    all_groups: bool = False
    disputed: Disputed | None = None


@dataclass(eq=False)
class ScanGroup:
    """Scans with one name that are known to show one person.

    Attributes:
        identifiers: of the scans, as in `ListedScan`.
        has_checksums: False if the files are known only by their paths or their ETags in a bucket.
        records: for each database, job or gallery that has some of them under the name, their names there.
    """

    identifiers: set[str]
    has_checksums: bool = False
    records: dict[Key, list[str]] = field(default_factory=dict)

    @property
    def code(self) -> str:
        """A short text by which the user can choose this group."""
        return digest(min(self.identifiers))[:6]

    @property
    def kinds(self) -> set[str]:
        """The kinds of its records."""
        return {kind_of(key) for key in self.records}

    @property
    def scan_names(self) -> set[str]:
        """The names of its scans in all its records."""
        return {name for names in self.records.values() for name in names}

    def line(self) -> str:
        """Return where the scans are listed, and the names of a few, for the user."""
        names = sorted(self.scan_names)
        return f"{listed([describe_record(key) for key in self.records])}: {listed(names)}"


@dataclass(frozen=True)
class Person:
    """The scans of one person.

    Attributes:
        name: as `clean_name` spells it.
        identifiers: of the scans that lose their rows under this name.
        digests: of the files that are erased, whatever their label. Disputed files that are kept are not among them.
        notes: sentences on what was assumed, and on the scans that stay.
    """

    name: str
    identifiers: set[str]
    digests: set[str]
    notes: list[str]

    def rows_in(self, scan_list: ScanList) -> Array:
        """Return for each row of the list whether it is this person's, (rows,)."""
        theirs = scan_list.holding(self.digests)
        named = np.flatnonzero(scan_list.subjects == self.name)
        for index, row in zip(named, scan_list.rows(named), strict=True):
            theirs[index] |= bool(row.identifiers & self.identifiers)
        return theirs


def find_person(name: str, lists: Sequence[ScanList], decisions: Decisions) -> Person | None:
    """Return the person who has this name in the lists, or None if nobody has it.

    Raises:
        InputError: it is not clear who is meant. The message gives the choices.
    """
    groups = _group(name, lists)
    if not groups:
        return None
    notes = _join_by_scan_names(groups)
    chosen, assumed = _choose(name, groups, decisions)
    notes += assumed
    notes += [f"The other {name} stays, in {group.line()}" for group in groups if group not in chosen]
    identifiers = {each for group in chosen for each in group.identifiers}
    digests = {each for each in identifiers if ":" not in each}  # the others are "<list's key>:<scan's name>"
    disputes = _disputes(name, digests, lists)
    if disputes and not decisions.disputed:
        raise InputError(_dispute_message(name, disputes))
    if disputes and decisions.disputed == "keep":
        kept = digests & {each for _, row in disputes for each in row.identifiers}
        notes.append(f"{len(kept):,} file(s) stay under other people's names, and lose only the label {name}.")
        digests -= kept
    return Person(name, identifiers, digests, notes)


def describe_record(key: Key) -> str:
    """Return what the user calls the list with this key, such as "the gallery door"."""
    kind, name = _owner(key).split("/")[:2]
    if kind == UNFINISHED_ERASURES:
        return "an erasure that was not finished"
    return {DATABASES: f"the database {name}", REQUEST: f"job {name}", GALLERIES: f"the gallery {name}"}[kind]


def _owner(key: Key) -> Key:
    """An upload belongs to its database, and a part to its gallery."""
    return "/".join(database_of(key).split("/")[:2])


def _group(name: str, lists: Sequence[ScanList]) -> list[ScanGroup]:
    collections = _rows_by_collection(name, lists)
    groups: list[ScanGroup] = []
    for (key, *_), rows in collections:
        identifiers = {each for row in rows for each in row.identifiers}
        touched = [group for group in groups if group.identifiers & identifiers]
        known = {each for group in touched for each in group.identifiers}
        # A job or a gallery may hold two collections, and so two people under one name. It does not join groups.
        # Scans reach a gallery from anywhere, so a code there does not extend a group either.
        most_touched = 0 if kind_of(key) == GALLERIES and _is_code(name) else 1
        if len(touched) <= most_touched or kind_of(key) == DATABASES:
            groups = [group for group in groups if group not in touched]
            groups.append(ScanGroup(identifiers | known))
        elif identifiers - known:
            groups.append(ScanGroup(identifiers - known))
    for (key, *_), rows in collections:
        for group in groups:
            for row in rows:
                if row.identifiers & group.identifiers:
                    group.records.setdefault(key, []).append(row.scan.name)
                    group.has_checksums |= row.scan.is_uploadable
    return groups


def _join_by_scan_names(groups: list[ScanGroup]) -> list[str]:
    """Join jobs whose files cannot be compared to the one group with the same scan names. Returns what was assumed."""
    notes = []
    for group in list(groups):
        similar = [other for other in groups if other.has_checksums and other.scan_names == group.scan_names]
        if group.kinds == {REQUEST} and not group.has_checksums and len(similar) == 1:
            notes.append(f"It is assumed from their names that these are the same scans, in {group.line()}")
            groups.remove(group)
            similar[0].identifiers |= group.identifiers
            similar[0].records = {**group.records, **similar[0].records}
    return notes


def _rows_by_collection(name: str, lists: Sequence[ScanList]) -> list[tuple[tuple[Key, bool, str], list[ListedScan]]]:
    """The rows with the name, in sets within which a name means one person. The most trusted set comes first."""
    found = defaultdict(list)
    for each in lists:
        indices = np.flatnonzero(each.subjects == name)
        columns = each.scans.database.select(indices).columns
        for position, row in enumerate(each.rows(indices)):
            source = ""
            if kind_of(each.key) == REQUEST and _may_be_from_another_collection(row):
                source = " ".join(columns[title][position] for title in ("split", "role") if title in columns)
            found[_owner(each.key), each.is_old, source].append(row)

    def order(item: tuple[tuple[Key, bool, str], list[ListedScan]]) -> tuple[bool, int, int]:
        (key, is_old, _), rows = item
        return is_old, _TRUST.index(kind_of(key)), -len(rows)

    return sorted(found.items(), key=order)


def _may_be_from_another_collection(row: ListedScan) -> bool:
    """The rows of --train and --probes have whole paths. Those of a stored database do not say which it was."""
    return not row.scan.origin or PurePath(row.scan.name).is_absolute() or "://" in row.scan.name


def _choose(name: str, groups: list[ScanGroup], decisions: Decisions) -> tuple[list[ScanGroup], list[str]]:
    """The groups that are meant, and a sentence on what was assumed."""
    if decisions.all_groups:
        return groups, []
    choices = _choices_message(groups)
    unknown = sorted(set(decisions.groups) - {group.code for group in groups})
    if unknown:
        raise InputError(f"the scans of {name} have no group {listed(unknown)}. {choices}")
    chosen = [group for group in groups if group.code in decisions.groups]
    if decisions.database:
        database = database_key(decisions.database)
        chosen += [group for group in groups if database in group.records or UNFINISHED_ERASURES in group.kinds]
        if not chosen:
            raise InputError(f"the database {decisions.database} has no subject {name!r}. {choices}")
    if decisions.groups or len(groups) == 1:
        return chosen or groups, []

    # A gallery's "Ann Lee" is taken to be the only other Ann Lee in the store.
    only_enrolled = [group for group in groups if group.kinds == {GALLERIES}]
    if not _is_code(name) and len(groups) - len(only_enrolled) <= 1:
        return groups, [f"It is assumed that this is the same {name}, in {group.line()}" for group in only_enrolled]
    if chosen and all(DATABASES in group.kinds for group in groups if group not in chosen):
        return chosen, []
    raise InputError(f"{name} may be more than one person, because these groups have no scan in common. {choices}")


def _is_code(name: str) -> bool:
    """Different collections give codes such as 001 to different people."""
    return any(character.isdigit() for character in name)


def _choices_message(groups: list[ScanGroup]) -> str:
    lines = [f"  --group {group.code}  {group.line()}" for group in groups]
    return "\n".join(["Give --group for each group that shows the person, or give --all:", *lines])


def _disputes(name: str, digests: set[str], lists: Sequence[ScanList]) -> list[tuple[Key, ListedScan]]:
    found = []
    for each in lists:
        if not each.is_old and kind_of(each.key) != UNFINISHED_ERASURES:
            others = each.holding(digests) & ~np.isin(each.subjects, [name, ""])
            found += [(each.key, row) for row in each.rows(np.flatnonzero(others))]
    return found


def _dispute_message(name: str, disputes: list[tuple[Key, ListedScan]]) -> str:
    lines = [f"some scans that are labelled {name} have another label elsewhere:"]
    for key, row in disputes[:_DISPUTES_SHOWN]:
        lines.append(f"  {row.scan.name} is {row.subject} in {describe_record(key)}")
    if len(disputes) > _DISPUTES_SHOWN:
        lines.append(f"  and {len(disputes) - _DISPUTES_SHOWN:,} more")
    lines.append(f"If they show {name}, give --disputed erase. If they show the other people, give --disputed keep.")
    return "\n".join(lines)
