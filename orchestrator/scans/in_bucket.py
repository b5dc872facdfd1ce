"""A collection that already lies in a bucket. Its scans are read from there, and known by their ETags."""

from pathlib import PurePosixPath

from facegrid.databases.open import open_listing
from facegrid.errors import InputError, ScanError
from facegrid.scans.limits import check_file_size
from orchestrator.scans.catalogue import Catalogue
from storage.errors import LostError
from storage.keys import digest
from storage.location import S3_SCHEME, split_url
from storage.store import Credentials
from tasks.sources import open_bucket

_MANIFEST_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xml")


def open_bucket_collection(url: str, credentials: Credentials, labels: str | None, pattern: str | None) -> Catalogue:
    """`url` is a folder, or a manifest whose paths start from its own folder."""
    bucket_name, folder = split_url(url.rstrip("/"))
    manifest_name = "manifest.csv"
    if is_manifest := folder.lower().endswith(_MANIFEST_SUFFIXES):
        folder, _, manifest_name = folder.rpartition("/")
    prefix, bucket = f"{folder}/".lstrip("/"), open_bucket(bucket_name, credentials)
    try:
        with bucket.explained(url):
            listing = bucket.client.list_objects(bucket_name, prefix, recursive=True)
            found = {str(item.object_name).removeprefix(prefix): (item.etag, item.size or 0) for item in listing}
    except (LostError, ValueError):
        found = {}
    if not found or (is_manifest and manifest_name not in found):
        raise InputError(f"there is nothing at {url}")
    manifest = (manifest_name, bytes(bucket.download(prefix + manifest_name))) if manifest_name in found else None
    database = open_listing(list(found), manifest=manifest, labels=labels, pattern=pattern, needs_training=False)
    names = [str(PurePosixPath(path)) for path in database.columns["path"].tolist()]
    unreadable = {}
    for row, name in enumerate(names):
        try:
            check_file_size(found[name][1])
        except ScanError as error:
            unreadable[row] = str(error)
    digests = [digest(*found[name]) for name in names]
    origins = [f"{S3_SCHEME}{bucket_name}/{prefix}{name}#{found[name][0]}" for name in names]
    return Catalogue.of(database, digests, origins, unreadable)
