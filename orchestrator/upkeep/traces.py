"""Finds the objects that hold a person's scans, their name, or something that was computed from the scans."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from facegrid.arrays import Array
from facegrid.databases.text_columns import TextColumns
from facegrid.recognition.model import Model
from orchestrator.galleries.storage import GALLERIES, is_part
from orchestrator.jobs.catalogues import CATALOGUES
from orchestrator.jobs.records import INPUTS
from orchestrator.jobs.status import OUTCOME, RECORDS, REQUEST, record
from orchestrator.upkeep.inventory import Inventory, is_computed_key, scan_of
from orchestrator.upkeep.mentions import NamePattern
from orchestrator.upkeep.models import has_scores_of, was_trained_on
from storage import objects
from storage.errors import LostError
from storage.keys import Key, kind_of
from storage.objects import StoredObject
from storage.store import Store
from tasks.sources import SCANS, scan_key

_KINDS_WITH_NAMES = (OUTCOME, "labels", "details", "results")
_KINDS_WITHOUT_NAMES = (SCANS, "fitted", "features", "models", "templates", "scores")  # large, so they are not read


class Traces(NamedTuple):
    """The keys that an erasure deletes. In each list, an object comes before those that it was made from.

    Attributes:
        certain: the person's scans, whatever was made from them, and whatever holds the name.
        untraced: what belongs to no listed scan. It may be the person's, and nobody needs it.
    """

    certain: list[Key]
    untraced: list[Key]


def find_traces(inventory: Inventory, sources: Iterable[Key], listed_digests: set[str]) -> Traces:
    """Return what must be deleted.

    Args:
        inventory: of the store.
        sources: the person's scans, and other objects that are known to be theirs.
        listed_digests: of the files that some record still lists after the erasure.
    """
    unowned = [entry.key for entry in inventory.of_kind(OUTCOME) if _request_of(entry.key) not in inventory.entries]
    certain = inventory.descendants([*sources, *unowned])

    parents = {parent for made_from in inventory.made_from.values() for parent in made_from}
    unknown = [parent for parent in parents if not scan_of(parent) and parent not in inventory.made_from]
    scans = {scan for key in [*parents, *inventory.entries] if (scan := scan_of(key))}
    unlisted = scans - set(map(scan_key, listed_digests))

    def can_be_computed(key: Key) -> bool:
        return key not in inventory.durable and kind_of(key) != INPUTS

    untraced = inventory.descendants([*unknown, *unlisted, *inventory.unreadable], can_be_computed)
    known = set(certain)
    return Traces(
        [key for key in reversed(certain) if key in inventory.entries],
        [key for key in reversed(untraced) if key in inventory.entries and key not in known],
    )


def objects_naming(store: Store, inventory: Inventory, pattern: NamePattern, spared_jobs: Iterable[str]) -> list[Key]:
    """Return the computed objects that hold the name, except those that the results of `spared_jobs` were made from."""
    candidates = {entry.key for entry in inventory.of_kind(*_KINDS_WITH_NAMES)}
    for entry in inventory.of_kind(OUTCOME):
        parents = inventory.made_from.get(entry.key, [])
        candidates.update(key for key in parents if kind_of(key) not in (*_KINDS_WITHOUT_NAMES, GALLERIES))
    candidates -= set(inventory.ancestors(record(OUTCOME, job) for job in spared_jobs))
    found = []
    for key in sorted(candidates):
        with suppress(LostError):
            if _holds_name(store.read(key), pattern):
                found.append(key)
    return found


def disposable_old_versions(store: Store, digests: set[str], listed_digests: set[str]) -> set[Key]:
    """Return the keys whose old versions in a versioned bucket may be the person's, apart from lists of scans.

    An old version of a computed object goes without being read, because nobody needs it.

    Args:
        store: the store.
        digests: of the person's files.
        listed_digests: of other people's files, which a record or an old version of one lists.
    """
    others_scans = set(map(scan_key, listed_digests))
    keys = set()
    for version in store.old_versions():
        key = version.key
        if kind_of(key) == GALLERIES and not is_part(key):
            with suppress(LostError):
                model = Model.from_arrays(objects.decode(key, store.get_old_version(version)).arrays, key)
                if was_trained_on(model, digests) or has_scores_of(model, digests):
                    keys.add(key)
        elif kind_of(key) not in (*CATALOGUES, GALLERIES) and key not in others_scans and _is_ours(key):
            keys.add(key)
    return keys


def _is_ours(key: Key) -> bool:
    """The user's own files may lie beside the store's."""
    return bool(scan_of(key)) or kind_of(key) in RECORDS or is_computed_key(key)


def _request_of(outcome: Key) -> Key:
    return record(REQUEST, outcome.partition("/")[2])


def _holds_name(stored: StoredObject, pattern: NamePattern) -> bool:
    for title, array in stored.arrays.items():
        if (pattern.is_distinctive or "subject" in title) and pattern.occurs_in(_texts_in(array)):
            return True
    return pattern.occurs_in(stored.meta)


def _texts_in(array: Array) -> list[str]:
    """The different texts in an array of text, or in a column that `TextColumns` has packed."""
    if array.ndim == 2 and array.dtype.kind == "u" and array.size and array.max() <= 0x10FFFF:
        array = TextColumns({"": array})[""]
    return np.unique(array).tolist() if array.dtype.kind == "U" else []
