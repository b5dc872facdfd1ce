"""The per-scan work: read, preprocess, fit and describe. What is fitted and described is stored, a scan an object."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from facegrid.errors import ScanError
from facegrid.methods.method import Method
from facegrid.scans.formats import READER_VERSION
from facegrid.scans.options import ScanOptions
from storage.errors import LostError
from storage.keys import Key, make_key
from storage.objects import StoredObject
from storage.store import Store
from tasks.sources import Source, fetch_ahead, scan_key
from tasks.task import Queue, Task, sign_of_life

if TYPE_CHECKING:
    from facegrid.landmarks.face import Face
    from facegrid.scans.scan import Scan

_NEUTRAL_NAME = "scan"


class Folders(NamedTuple):
    """Where a method's per-scan objects lie. Methods that begin alike share them."""

    fitted: str
    features: str

    @classmethod
    def of(cls, method: Method, options: ScanOptions) -> "Folders":
        reading = [READER_VERSION, options.model_dump(mode="json", exclude_none=True)]
        fitted = make_key("fitted", reading, method.preprocess.fingerprint(), method.fit.fingerprint())
        return cls(fitted, make_key("features", fitted, method.describe.fingerprint()))


def key_in(folder: str, source: Source) -> Key:
    return f"{folder}/{source.object_name}"


class DescribeScans(Task):
    """An object's `meta` is {"face": its summary}. A scan that cannot be used gets features with {"error": cause}."""

    name: ClassVar[str] = "describe scans"
    queue: ClassVar[Queue] = "scans"

    scans: list[Source]
    options: ScanOptions
    methods: list[Method]

    @cached_property
    def _folders(self) -> list[Folders]:
        return [Folders.of(method, self.options) for method in self.methods]

    def outputs(self) -> list[Key]:
        return [key_in(folders.features, scan) for scan in self.scans for folders in self._folders]

    def subject(self) -> str:
        return ", ".join(scan.name for scan in self.scans)

    def run(self, store: Store) -> str:
        keys = [key_in(folder, scan) for scan in self.scans for folders in self._folders for folder in folders]
        stored = store.existing(keys)
        unfitted = (scan if self._must_read(scan, stored) else None for scan in self.scans)
        causes: dict[str, str] = {}
        lost: list[Key] = []
        with store.batched():
            for scan, data in zip(self.scans, fetch_ahead(unfitted, store), strict=True):
                sign_of_life()
                try:
                    causes.update((scan.name, cause) for cause in self._describe(scan, data, store, stored))
                except LostError as error:
                    lost += error.keys
        if lost:
            raise LostError(*lost)
        failures = "; ".join(f"{cause} ({name})" for name, cause in causes.items())
        return f"{len(causes)} of {len(self.scans)} failed: {failures}" if causes else f"{len(self.scans)} scans"

    def _must_read(self, scan: Source, stored: set[Key]) -> bool:
        return any(stored.isdisjoint(key_in(folder, scan) for folder in folders) for folders in self._folders)

    def _describe(self, source: Source, data: Callable[[], bytes], store: Store, stored: set[Key]) -> Iterable[str]:
        """Store each method's features of one scan, doing shared stages once. Yields the causes of failure."""
        scan = cache(lambda: self._decode(source, data()))
        faces: dict[str, Face] = {}
        fitted: dict[Key, StoredObject] = {}
        for method, folders in zip(self.methods, self._folders, strict=True):
            fitted_key, key = key_in(folders.fitted, source), key_in(folders.features, source)
            if key in stored:
                continue
            try:
                if fitted_key in stored and fitted_key not in fitted:
                    fitted[fitted_key] = store.read(fitted_key)
                elif fitted_key not in fitted:
                    if (finder := method.preprocess.fingerprint()) not in faces:
                        faces[finder] = method.preprocess(scan())
                    made = StoredObject(dict(method.fit(faces[finder])), {"face": faces[finder].summary()})
                    store.write(fitted_key, made.arrays, meta=made.meta, made_from=[scan_key(source.digest)])
                    fitted[fitted_key] = made
                arrays, meta = fitted[fitted_key]
                store.write(key, method.describe(arrays), meta=meta, made_from=[fitted_key])
            except ScanError as error:
                cause = str(error).removeprefix(f"{_NEUTRAL_NAME}{source.suffix}: ")
                store.write(key, meta={"error": cause}, made_from=[scan_key(source.digest)])
                yield cause
            stored.add(key)

    def _decode(self, source: Source, data: bytes) -> "Scan":
        from facegrid.scans.read import decode_scan

        scan = decode_scan(data, f"{_NEUTRAL_NAME}{source.suffix}", self.options)
        if source.landmarks:
            return replace(scan, landmarks={name: np.array(point) for name, point in source.landmarks.items()})
        return scan
