"""Lists everything in a store, with what each object was made from."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from orchestrator.jobs.catalogues import CATALOGUES
from orchestrator.jobs.status import OUTCOME, RECORDS
from storage.epochs import ERASURES
from storage.errors import LostError
from storage.folder import PARTIAL
from storage.keys import Key, kind_of, make_key
from storage.store import Entry, Store
from tasks.sources import SCANS, scan_key

LINEAGE = "lineage"  # what deleted objects were made from, while objects that were made from them remain
_NOT_COMPUTED = {*RECORDS, *CATALOGUES, ERASURES, LINEAGE, PARTIAL} - {OUTCOME}
_PER_SCAN_KEY = re.compile(rf"{SCANS}/(\w{{32}})|(?:fitted|features)/\w{{32}}/(\w{{32}}).*")
_DIGEST = "[0-9a-f]{32}"
_COMPUTED_KEY = re.compile(rf"[a-z-]+/{_DIGEST}((/.+)?/{_DIGEST})?")  # a digest follows the kind, and one ends the key


def scan_of(key: Key) -> Key | None:
    """Return the key of the scan that a per-scan object belongs to, or None for any other object."""
    match = _PER_SCAN_KEY.fullmatch(key)
    return scan_key(match[1] or match[2]) if match else None


def is_computed_key(key: Key) -> bool:
    """Return whether the key has a computed object's form. Users' files and stores within this one do not."""
    return bool(_COMPUTED_KEY.fullmatch(key))


def totals(entries: Iterable[Entry]) -> dict[str, dict[str, int]]:
    """Return the number of "objects" and "bytes" of each kind, with the largest kind first."""
    sums: dict[str, dict[str, int]] = defaultdict(lambda: {"objects": 0, "bytes": 0})
    for entry in entries:
        sums[kind_of(entry.key)]["objects"] += 1
        sums[kind_of(entry.key)]["bytes"] += entry.size
    return dict(sorted(sums.items(), key=lambda item: -item[1]["bytes"]))


class Inventory:
    """One listing of a store, with the header of every object that was made from several scans.

    Args:
        store: the store to list.

    Attributes:
        entries: by key.
        made_from: the inputs of each of those objects, also of pruned ones. A per-scan input is given as its scan.
        durable: the objects among those that cannot be computed again.
        unreadable: the objects whose header is damaged.
    """

    def __init__(self, store: Store) -> None:
        self.entries = {entry.key: entry for entry in store.entries()}
        self.made_from: dict[Key, list[Key]] = {}
        self.durable: set[Key] = set()
        self.unreadable: set[Key] = set()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(partial(self._read_header, store), filter(_has_lineage, self.entries)))
        users_files = {key for key in self.unreadable if not is_computed_key(key) and kind_of(key) != OUTCOME}
        self.unreadable -= users_files
        for key in users_files:
            del self.entries[key]

    def of_kind(self, *kinds: str) -> Iterator[Entry]:
        """Yield the objects of these kinds."""
        return (entry for key, entry in self.entries.items() if kind_of(key) in kinds)

    def computed(self) -> Iterator[Entry]:
        """Yield the uploaded scans and all that was computed, but not the records that list them."""
        return (entry for key, entry in self.entries.items() if kind_of(key) not in _NOT_COMPUTED)

    def descendants(self, sources: Iterable[Key], through: Callable[[Key], bool] = lambda _: True) -> list[Key]:
        """Return the sources and all that was made from them, each after something that it was made from.

        Args:
            sources: keys, which need not be stored.
            through: an object for which this is false is left out, with what was made only from it.
        """
        children = defaultdict(list)
        for key in self.entries:
            if scan := scan_of(key):
                children[scan].append(key)
        for key, parents in self.made_from.items():
            for parent in parents:
                children[parent].append(key)
        return _reachable(sources, lambda key: filter(through, children.get(key, ())))

    def ancestors(self, keys: Iterable[Key]) -> list[Key]:
        """Return the keys and all that they were made from."""
        return _reachable(keys, lambda key: self.made_from.get(key, ()))

    def save_lineage(self, store: Store, going: Collection[Key]) -> None:
        """Record how the objects that stay were made from scans, so that an erasure can still follow those links.

        Args:
            store: gets one new `lineage` object, which replaces the earlier ones.
            going: the keys that the caller is about to delete.
        """
        staying = {key for key in self.made_from if key in self.entries and key not in going}
        links = [key for key in self.ancestors(staying) if key in self.made_from and key not in staying]
        lineage = make_key(LINEAGE, sorted(links))
        if links:
            store.write(lineage, meta={key: self.made_from[key] for key in links}, made_from=[], durable=True)
        store.delete(entry.key for entry in self.of_kind(LINEAGE) if entry.key != lineage)

    def _read_header(self, store: Store, key: Key) -> None:
        try:
            meta, made_from, durable = store.header(key)
        except LostError:
            self.unreadable.add(key)
            return
        if kind_of(key) == LINEAGE:
            self.made_from.update(meta)
            return
        self.made_from[key] = list({scan_of(parent) or parent for parent in made_from})
        if durable:
            self.durable.add(key)


def _has_lineage(key: Key) -> bool:
    """A per-scan object's key already tells its scan."""
    return kind_of(key) == LINEAGE or (kind_of(key) not in _NOT_COMPUTED and not scan_of(key))


def _reachable(start: Iterable[Key], neighbours: Callable[[Key], Iterable[Key]]) -> list[Key]:
    found = list(dict.fromkeys(start))
    seen = set(found)
    for key in found:
        new = set(neighbours(key)) - seen
        seen |= new
        found += new
    return found
