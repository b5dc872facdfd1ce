"""What the erasure of one person will change in a store. Making the plan changes nothing."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from facegrid.arrays import Array
from facegrid.databases.problems import listed
from facegrid.errors import InputError
from orchestrator.galleries.gallery import person_name
from orchestrator.galleries.storage import GALLERIES
from orchestrator.jobs.catalogues import UNFINISHED_ERASURES
from orchestrator.jobs.records import given_inputs, has_enough_scans, job_type_name
from orchestrator.jobs.status import OUTCOME, REQUEST, Status, all_statuses, record
from orchestrator.scans.catalogue import Catalogue
from orchestrator.scans.named import DATABASES
from orchestrator.upkeep.inventory import Inventory
from orchestrator.upkeep.mentions import NamePattern
from orchestrator.upkeep.models import (
    gallery_models,
    has_scores_of,
    has_scores_of_unknown_scans,
    job_thresholds,
    was_trained_on,
)
from orchestrator.upkeep.person import Decisions, describe_record, find_person
from orchestrator.upkeep.redaction import catalogue_mentions, redact_job, redact_status
from orchestrator.upkeep.scan_lists import ScanList, scan_lists
from orchestrator.upkeep.traces import find_traces, objects_naming
from orchestrator.workflows.enrol import EnrolJob
from orchestrator.workflows.job import Job
from orchestrator.workflows.job_types import JOB_TYPES
from storage.folder import PARTIAL
from storage.keys import Key, digest, kind_of
from storage.store import Entry, Store
from tasks.sources import UNREAD_ORIGIN, ScanFile, scan_key

_WITHOUT_THEM = "a person was erased; `facegrid resume` runs the job without them"
_NO_SCANS = "all of its scans, or all of its test scans, were erased"
_NO_MODEL = (
    "its model was trained on a person who was erased, or has thresholds from them; "
    "train another model and start a new job"
)


class ErasurePlan:
    """Finds all that a store holds of one person.

    Args:
        store: the store.
        subject: the person's name, as the user typed it.
        decisions: what the user has said about an ambiguous name.

    Attributes:
        person: which scans are theirs.
        pattern: finds their name in texts.
        lists: every list of scans in the store.
        theirs: for each of those lists, which rows are the person's, (rows,).
        inventory: the store's objects.
        traces: the objects to delete.

    Raises:
        InputError: nobody has the name, or it is not clear who is meant.
    """

    def __init__(self, store: Store, subject: str, decisions: Decisions) -> None:
        self._store = store
        self.lists = scan_lists(store)
        person = find_person(person_name(subject), self.lists, decisions)
        if person is None:
            raise InputError(
                f"nothing in {store.location} is labelled with the subject {subject!r}. "
                "`facegrid store prune --jobs` removes ended jobs, their results, and scans that no database lists."
            )
        self.person = person
        names: set[str] = set()
        for each in self.lists:
            names.update(each.subjects.tolist())
        self.pattern = NamePattern(person.name, names)
        self.theirs: dict[ScanList, Array] = {each: person.rows_in(each) for each in self.lists}
        self._requests = {_name(each.key): each for each in self._current_lists(REQUEST)}

        self.inventory = Inventory(store)
        namesakes = [job for job, each in self._requests.items() if self.has_namesake(each)]
        outcomes = [record(OUTCOME, job) for job, each in self._requests.items() if self._used_person(each)]
        naming = objects_naming(store, self.inventory, self.pattern, namesakes)
        self._gallery_models = gallery_models(store)
        self._thresholds = job_thresholds(store, self.inventory)
        with_scores = [key for key, model in self._thresholds.items() if has_scores_of(model, person.digests)]
        sources = [*map(scan_key, person.digests), *outcomes, *naming, *with_scores]
        self.traces = find_traces(self.inventory, sources, self.others_digests(with_old=False))
        self._erased = set(self.traces.certain)

    @property
    def entries(self) -> list[Entry]:
        """The objects to delete, with their sizes."""
        keys = [*self.traces.certain, *self.traces.untraced]
        return [*(self.inventory.entries[key] for key in keys), *self.inventory.of_kind(PARTIAL)]

    @cached_property
    def scans(self) -> dict[ScanList, list[ScanFile]]:
        """The person's scans in each list that has some."""
        rows = {each: np.flatnonzero(theirs) for each, theirs in self.theirs.items() if theirs.any()}
        return {each: list(each.scans.originals(indices)) for each, indices in rows.items()}

    @property
    def originals(self) -> list[str]:
        """Where the person's files came from. Those files are the user's, and stay."""
        return sorted({file.origin for file in self._files()} - {"", UNREAD_ORIGIN})

    @property
    def notes(self) -> list[str]:
        """Sentences for the user on what was assumed, and on the scans, colour files and scores that stay."""
        notes = list(self.person.notes)
        staying = self.others_digests(with_old=False) - self.person.identifiers
        shared = sorted({file.name for file in self._files() if file.digest in staying})
        if shared:
            notes.append(f"These colour files stay, because other people's scans use them too: {listed(shared)}")
        unlabelled = [describe_record(each.key) for each in self._requests.values() if self._keeps_unlabelled(each)]
        if unlabelled:
            notes.append(
                f"Scans that have no label stay, although they may show {self.person.name}, in {listed(unlabelled)}. "
                "`facegrid store prune --jobs` removes ended jobs with their scans."
            )
        uncertain = self._records_with_unknown_scores()
        if uncertain:
            notes.append(
                f"The model of {listed(uncertain)} does not list the scans that were held out to measure its "
                f"thresholds. If {self.person.name} was held out, their scores stay in it, without their name."
            )
        return notes

    @cached_property
    def changed_lists(self) -> list[ScanList]:
        """The lists that have the person's scans or hold the name, and those of the jobs that change."""
        of_jobs = [self._requests[job] for job in self.statuses if job in self._requests]
        return [each for each in self.lists if each in self.scans or each in of_jobs or self._mentions(each)]

    @cached_property
    def statuses(self) -> dict[str, tuple[Status, Status]]:
        """For each job that changes, its status before and after."""
        changes = {}
        for status in all_statuses(self._store):
            request = self._requests.get(status.id)
            new = self._stopped(status, request) if request else status
            is_involved = self.pattern.is_distinctive or new != status
            if is_involved and not (request and self.has_namesake(request)):
                new = redact_status(new, self.pattern)
            if new != status or (request and (request in self.scans or self._mentions(request))):
                changes[status.id] = status, new
        return changes

    def others(self, scan_list: ScanList) -> Catalogue:
        """Return the rows of a list that stay."""
        return scan_list.scans.select(np.flatnonzero(~self.theirs[scan_list]))

    def others_digests(self, *, with_old: bool) -> set[str]:
        """Return the digests of the files that stay listed, if asked also those that only old versions list."""
        digests: set[str] = set()
        for each in self.lists:
            if with_old or not each.is_old:
                scans = self.others(each)
                digests |= scans.all_digests()
                # An embedding that the user gave for an unreadable file is stored under the digest of its path.
                digests.update(map(digest, scans.database.columns["path"][scans.digests == ""].tolist()))
        return digests

    def has_namesake(self, scan_list: ScanList) -> bool:
        """Return whether another person in the list has the same name, so that the name must stay there."""
        return bool((scan_list.subjects[~self.theirs[scan_list]] == self.person.name).any())

    def obstacles(self) -> list[str]:
        """Return a sentence for each thing that cannot be erased without harm to other people."""
        name, sentences = self.person.name, []
        for gallery, model in self._gallery_models.items():
            if was_trained_on(model, self.person.digests):
                trace = f"was trained on {name}"
            elif has_scores_of(model, self.person.digests):
                trace = f"has thresholds from the scores of {name}"
            else:
                continue
            sentences.append(
                f"The model of the gallery {gallery} {trace}, and everybody in the gallery needs it. "
                "Train another model without them, enrol into a new gallery, and delete this one."
            )
        for each in self.lists:
            if each.is_old or not self.pattern.is_distinctive or self.has_namesake(each):
                continue
            others, where = self.others(each), describe_record(each.key)
            is_kept = kind_of(each.key) == GALLERIES or (kind_of(each.key) == DATABASES and len(others) > 0)
            if is_kept and self.pattern.occurs_in(_name(each.key)):
                sentences.append(f"The name of {where} contains {name}. Make it again under another name.")
            urls = [file.origin for file in others.all_files() if file.is_in_bucket]
            if kind_of(each.key) != GALLERIES and self.pattern.occurs_in(urls):
                sentences.append(f"Other people's files in {where} are read from URLs that contain {name}.")
        return sentences

    def _files(self) -> Iterator[ScanFile]:
        for scans in self.scans.values():
            for scan in scans:
                yield from scan.all_files

    def _records_with_unknown_scores(self) -> list[str]:
        """The galleries and jobs that keep a model whose thresholds may come from the person."""
        found = []
        for gallery, model in self._gallery_models.items():
            if has_scores_of_unknown_scans(model):
                found.append(describe_record(f"{GALLERIES}/{gallery}"))
        unknown = {key for key, model in self._thresholds.items() if has_scores_of_unknown_scans(model)}
        for request in self._requests.values():
            if given_inputs(request.meta["job"]) & (unknown - self._erased):
                found.append(describe_record(request.key))
        return found

    def _keeps_unlabelled(self, scan_list: ScanList) -> bool:
        return bool((scan_list.subjects[~self.theirs[scan_list]] == "").any())

    def _current_lists(self, kind: str) -> list[ScanList]:
        return [each for each in self.lists if kind_of(each.key) == kind and not each.is_old]

    def _used_person(self, request: ScanList) -> bool:
        """A job that searched a gallery compared its scans with the templates of everybody there."""
        if request in self.scans:
            return True
        gallery = f"{GALLERIES}/{request.meta['job']['fields'].get('gallery')}"
        return not issubclass(_job_type(request), EnrolJob) and any(each.key == gallery for each in self.scans)

    def _stopped(self, status: Status, request: ScanList) -> Status:
        """The status of a job after it has lost scans, its model or its results."""
        remaining = self.others(request)
        stopped = replace(status, scans=len(remaining), done=0, total=0, failed_scans=None)
        if not self._erased.isdisjoint(given_inputs(request.meta["job"])):
            return replace(stopped, state="failed", message=_NO_MODEL)
        if request in self.scans and not has_enough_scans(_job_type(request), remaining):
            return replace(stopped, state="failed", message=_NO_SCANS)
        if request in self.scans or record(OUTCOME, status.id) in self._erased:
            return replace(stopped, state="cancelled", message=_WITHOUT_THEM)
        return status

    def _mentions(self, scan_list: ScanList) -> bool:
        """Whether the name is in the texts of a list. A name that also occurs by chance is not looked for."""
        if not self.pattern.is_distinctive or self.has_namesake(scan_list):
            return False
        if kind_of(scan_list.key) == UNFINISHED_ERASURES:
            return False
        job = scan_list.meta.get("job") if scan_list.meta else None
        return bool(job and redact_job(job, self.pattern) != job) or catalogue_mentions(scan_list.scans, self.pattern)


def _job_type(request: ScanList) -> type[Job]:
    """A later release may have written a job of a type that this one does not know."""
    return JOB_TYPES.get(job_type_name(request.meta["job"]), Job)


def _name(key: Key) -> str:
    return key.partition("/")[2]
