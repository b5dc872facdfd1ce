"""Fixtures for tests of erasing."""

import secrets

import pytest
from minio.versioningconfig import VersioningConfig

from storage.bucket import Bucket
from storage.location import open_store
from tests.orchestrator.upkeep.office import TEAM, Office
from tests.orchestrator.upkeep.programs import run_in_one_process
from workers import settings


@pytest.fixture
def office(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    run_in_one_process(monkeypatch)
    office = Office({"FACEGRID_STORE": str(tmp_path / "store")})
    monkeypatch.setattr(settings, "environment", lambda: office.environment)
    office.collection("team", TEAM)
    return office


@pytest.fixture
def bucket(office, minio, monkeypatch):
    """The office's store is now a versioned bucket. A program can be stopped just before each upload."""
    upload = Bucket.upload

    def watched_upload(self, name, pieces):
        office.program and office.program.reach(name.removeprefix("team/"))
        upload(self, name, pieces)

    office.program = None
    monkeypatch.setattr(Bucket, "upload", watched_upload)
    monkeypatch.setattr(settings, "open_store", open_store)
    office.environment = minio.env | {"FACEGRID_STORE": f"s3://test-{secrets.token_hex(6)}/team"}
    office.store.prepare()
    bucket = office.store.bucket
    bucket.client.set_bucket_versioning(bucket.name, VersioningConfig("Enabled"))
    return bucket


@pytest.fixture(params=["folder", "bucket"])
def any_store(request, office):
    if request.param == "bucket":
        request.getfixturevalue("bucket")
