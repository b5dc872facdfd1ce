"""Databases that have been uploaded under a name."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facegrid.errors import InputError
from facegrid.scans.options import ScanOptions
from orchestrator.names import STORED_NAME, stored_name
from orchestrator.scans.catalogue import Catalogue
from storage.keys import Key
from storage.store import Store

DATABASES = "databases"
UPLOADS = "uploads"  # a database while it is being added, so that pruning spares its scans and erasing finds them


class NamedDatabase(NamedTuple):
    scans: Catalogue
    options: ScanOptions


def database_key(name: str, kind: str = DATABASES) -> Key:
    return f"{kind}/{stored_name(name.removeprefix('@'), 'database')}"


def is_named(store: Store, name: str) -> bool:
    return bool(STORED_NAME.fullmatch(name.removeprefix("@").lower())) and store.exists(database_key(name))


def database_names(store: Store) -> list[str]:
    return sorted(entry.key.partition("/")[2] for entry in store.entries(DATABASES))


def load_database(store: Store, name: str) -> NamedDatabase:
    if not is_named(store, name):
        raise InputError(f"{store.location} has no database named {name!r}. `facegrid databases list` names them.")
    record = store.read(database_key(name))
    return NamedDatabase(Catalogue.from_record(record), ScanOptions(**record.meta["options"]))


def save_database(store: Store, name: str, database: NamedDatabase, kind: str = DATABASES) -> None:
    scans = replace(database.scans, uploaded=True)
    scans.save(store, database_key(name, kind), options=database.options.model_dump(mode="json", exclude_none=True))


def grown(old: NamedDatabase, new: NamedDatabase) -> NamedDatabase:
    """The old rows with the new. A path that is added again is updated, if it is the same file or the same bytes."""
    if new.options not in (old.options, ScanOptions()):
        stated = old.options.model_dump(exclude_none=True) or "none"
        raise InputError(f"a database has one set of scan options, and this one's are {stated}; use another name")
    again = {scan.name: scan for scan in new.scans.originals()}
    kept = []
    for row, scan in enumerate(old.scans.originals()):
        if (rival := again.get(scan.name)) is None:
            kept.append(row)
        elif scan.digest != rival.digest and _place(scan.origin) != _place(rival.origin):
            raise InputError(f"the database already has another scan named {scan.name}, from {scan.origin}")
    scans = old.scans.select(np.array(kept, int)).joined(new.scans)
    notes = tuple(dict.fromkeys(scans.database.notes))
    return NamedDatabase(replace(scans, database=replace(scans.database, notes=notes)), old.options)


def _place(origin: str) -> str:
    return origin.rpartition("#")[0] if origin.startswith("s3://") else origin
