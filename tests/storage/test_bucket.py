"""Buckets as real services run them: busy, versioned, in a region, and with credentials for one prefix."""

import secrets
from itertools import count

import pytest
from minio.versioningconfig import VersioningConfig

from storage import connections, objects
from storage.bucket_store import MINIO_TRASH
from storage.errors import LostError, StoreError, UnreachableError
from storage.keys import digest
from tests.cluster.harness import Minio
from tests.cluster.lab import TOY
from tests.storage.s3 import limited_user, proxy

BUSY = [(503, "SlowDown"), (429, ""), (409, "OperationAborted"), (500, "InternalError"), (400, "RequestTimeout")]


@pytest.fixture
def store(lab, minio, monkeypatch):
    monkeypatch.setattr(connections, "_PAUSES_SECONDS", (0.001,) * 3)
    lab.env |= minio.env | {"FACEGRID_STORE": f"s3://test-{secrets.token_hex(6)}/team"}
    store = lab.store
    store.prepare()
    return store


@pytest.fixture
def versioned(store):
    store.bucket.client.set_bucket_versioning(store.bucket.name, VersioningConfig("Enabled"))
    return store


def every_version(store):
    return sorted(item.object_name.removeprefix("team/") for item in store.bucket.listing("", versions=True))


def use_every_call(store):
    store.prepare()
    store.put("kind/one", [b"first ", memoryview(b"second")])
    assert store.get("kind/one") == b"first second"
    assert store.existing(["kind/one", "kind/on"]) == {"kind/one"}
    assert [entry.key for entry in store.entries()] == ["kind/one"]
    assert store.purge(["kind/one"]) == [MINIO_TRASH]
    with pytest.raises(LostError):
        store.get("kind/one")


@pytest.mark.parametrize("refusal", [*BUSY, (502, ""), (0, "")], ids=str)
def test_every_call_outlasts_a_busy_service(lab, minio, store, refusal):
    requests = count()

    def two_in_three(method, path):
        has_no_body = method == "HEAD" and refusal[0] == 400
        return refusal if next(requests) % 3 < 2 and not has_no_body else None

    with proxy(minio, two_in_three) as lab.env["FACEGRID_S3_ENDPOINT"]:
        use_every_call(lab.store)


@pytest.mark.parametrize("refusal", [*BUSY, (501, "NotImplemented"), (501, ""), (405, "")], ids=str)
def test_only_a_temporary_refusal_is_waited_for(lab, minio, store, refusal):
    with proxy(minio, lambda method, path: method == "PUT" and refusal) as lab.env["FACEGRID_S3_ENDPOINT"]:  # noqa: SIM117
        with pytest.raises(StoreError, match=f"HTTP {refusal[0]}") as raised:
            lab.store.put("kind/one", [b"."])
    assert isinstance(raised.value, UnreachableError) == (refusal in BUSY)


def test_submit_outlasts_a_slow_down(cluster, minio):
    uploads = count()

    def answer(method, path):
        return (503, "SlowDown") if method == "PUT" and "/scans/" in path and next(uploads) == 30 else None

    with proxy(minio, answer) as endpoint:
        cluster.run("submit", "scans", *TOY, FACEGRID_S3_ENDPOINT=endpoint)
    assert (next(uploads), len(list(cluster.store.entries("scans")))) == (61, 60)


def test_the_documented_policy_is_enough_for_every_call(lab, minio, versioned):
    lab.env |= limited_user(minio, versioned.bucket.name, "team")
    use_every_call(lab.store)
    assert not every_version(versioned)
    lab.env["FACEGRID_STORE"] += "-other"
    with pytest.raises(StoreError, match="policy"):
        lab.store.prepare()


def test_a_service_that_hides_its_region_and_what_is_missing(lab, minio, store):
    def answer(method, path):
        return (403, "AccessDenied") if "?location" in path or "/kind/secret" in path else None

    with proxy(minio, answer) as lab.env["FACEGRID_S3_ENDPOINT"]:
        use_every_call(lab.store)
        assert not lab.store.exists("kind/secret")
        with pytest.raises(LostError):
            lab.store.get("kind/secret")
        store.put("kind/secret", [b"."])
        with pytest.raises(StoreError, match="does not allow"):
            lab.store.get("kind/secret")


def test_the_region_is_used(lab, services):
    lab.env |= Minio(lab, MINIO_SITE_REGION="eu-west-2").env | {"FACEGRID_STORE": "s3://regional"}
    lab.env["AWS_REGION"] = "eu-west-2"
    use_every_call(lab.store)
    lab.env["AWS_REGION"] = "us-west-1"
    with pytest.raises(StoreError, match="AWS_REGION"):
        lab.store.put("kind/one", [b"."])
    del lab.env["AWS_REGION"]
    use_every_call(lab.store)


def test_purging_leaves_no_version_and_spares_other_keys(store):
    store.write("kind/a", meta="from before versioning", made_from=[])
    store.bucket.client.set_bucket_versioning(store.bucket.name, VersioningConfig("Enabled"))
    for key in 2 * ["kind/a", "kind/ab", "kind/replaced", "other/deleted"]:
        store.write(key, meta=key, made_from=[])
    store.delete(["other/deleted"])
    old = next(store.old_versions("other"))
    assert objects.decode(old.key, store.get_old_version(old)).meta == "other/deleted"
    assert store.purge(["kind/a", "other/deleted", "kind/never"]) == [MINIO_TRASH]
    store.purge_old_versions(["kind/replaced"])
    assert every_version(store) == ["kind/ab", "kind/ab", "kind/replaced"]
    assert store.read("kind/replaced").meta == "kind/replaced"


def test_purging_a_packed_object_reaches_packs_that_were_deleted_before(versioned):
    first, second, other = (f"features/method/{start}{digest(start)[2:]}" for start in ("a1", "a2", "b1"))
    for keys in [first, other], [first, second]:
        versioned.delete([first])
        with versioned.batched():
            for key in keys:
                versioned.write(key, made_from=[])
    versioned.purge([first])
    assert [key[:17] for key in every_version(versioned)] == ["features/method/b"]


def test_versions_that_may_not_be_deleted_are_named_and_stay_hidden(lab, minio, versioned):
    versioned.put("kind/one", [b"."])
    lab.env |= limited_user(minio, versioned.bucket.name, "team", denied=["s3:DeleteObjectVersion"])
    refused, _ = lab.store.purge(["kind/one"])
    assert "1 old version(s), for example of team/kind/one (AccessDenied)" in refused
    assert [version.key for version in versioned.old_versions()] == ["kind/one"]
    assert not versioned.exists("kind/one")


@pytest.mark.parametrize(("refusal", "warned"), [((403, "AccessDenied"), True), ((501, "NotImplemented"), False)])
def test_versions_that_cannot_be_listed(lab, minio, store, refusal, warned):
    store.put("kind/one", [b"."])
    with proxy(minio, lambda method, path: "versions=" in path and refusal) as lab.env["FACEGRID_S3_ENDPOINT"]:
        assert ("s3:ListBucketVersions" in " ".join(lab.store.purge(["kind/one"]))) == warned
    assert not store.exists("kind/one")
