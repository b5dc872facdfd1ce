"""The records that list scans: named databases, uploads under way, and jobs."""

from collections.abc import Iterable, Iterator
from typing import Any

from orchestrator.scans.catalogue import Catalogue
from orchestrator.upkeep.inventory import CATALOGUES
from storage.errors import LostError, StoreError
from storage.keys import Key
from storage.store import Store
from tasks.sources import scan_key


def catalogues(store: Store) -> Iterator[tuple[Key, Catalogue, Any]]:
    """Each record's key, its scans and its `meta`."""
    for key in [entry.key for kind in CATALOGUES for entry in store.entries(kind)]:
        try:
            record = store.read(key)
            yield key, Catalogue.from_record(record), record.meta
        except LostError:
            if store.exists(key):
                advice = "restore it from a backup, or delete it"
                raise StoreError(f"{key} is damaged, so it is not known which scans it lists; {advice}") from None


def scans_in(scans: Catalogue) -> set[Key]:
    return {scan_key(digest) for digest in scans.digests.tolist() if digest}


def delete_unlisted(store: Store, digests: Iterable[str]) -> int:
    """Delete those of the scans that no record lists, since nothing could tell whose they are."""
    unlisted = {scan_key(digest) for digest in digests if digest}
    for _, scans, _ in catalogues(store) if unlisted else ():
        unlisted -= scans_in(scans)
    store.delete(stored := store.existing(unlisted))
    return len(stored)
