"""Where the store and the broker are: from arguments, then the environment, then ./.env."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from facegrid.errors import InputError
from storage.location import S3_SCHEME, open_store
from storage.store import Credentials, Store

ENV_FILE = Path(".env")
_YES, _NO = ("1", "true", "yes", "on"), ("0", "false", "no", "off")
_SCAN_SECONDS = 120.0  # far above any scan, even while the kernels are first compiled


@dataclass(frozen=True)
class Settings:
    """What every command and worker needs to find the others.

    Attributes:
        store: a folder, or `s3://bucket`.
        broker: a `redis://` or `rediss://` URL. With one, Celery workers run the tasks; without, local processes.
        credentials: for the store's bucket, and for collections that lie in buckets.
        scan_seconds: how long one scan may take before it counts as hung.
        concurrency: the local engine's processes. By default what the machine's limits allow.
        in_place: whether the workers of a new job read its scans where they lie, so that nothing is uploaded.
    """

    store: str
    broker: str | None = field(default=None, repr=False)
    credentials: Credentials = field(default_factory=Credentials)
    scan_seconds: float = _SCAN_SECONDS
    concurrency: int | None = None
    in_place: bool = False

    @classmethod
    def load(cls, store: str | Path | None = None, broker: str | None = None, in_place: bool | None = None) -> Self:
        """Read the settings.

        Args:
            store: replaces FACEGRID_STORE.
            broker: replaces FACEGRID_BROKER. "" means no broker.
            in_place: replaces FACEGRID_IN_PLACE.

        Raises:
            InputError: a setting is not valid.
        """
        found = environment()
        credentials = Credentials(
            found.get("FACEGRID_S3_ENDPOINT", ""),
            found.get("AWS_ACCESS_KEY_ID", ""),
            found.get("AWS_SECRET_ACCESS_KEY", ""),
            found.get("AWS_SESSION_TOKEN"),
            _ca_file(found.get("FACEGRID_CA_FILE")),
            _region(found.get("AWS_REGION") or found.get("AWS_DEFAULT_REGION")),
        )
        broker = found.get("FACEGRID_BROKER") if broker is None else broker
        if broker and not broker.startswith(("redis://", "rediss://")):
            raise InputError("FACEGRID_BROKER (--broker) must begin with redis:// or rediss://")
        seconds = found.get("FACEGRID_SCAN_TIMEOUT", str(_SCAN_SECONDS))
        if not re.fullmatch(r"[1-9]\d*(\.\d*)?", seconds):
            raise InputError(f"FACEGRID_SCAN_TIMEOUT must be a number of seconds, 1 or more, not {seconds!r}")
        location = _location(str(store or found.get("FACEGRID_STORE", "")))
        if in_place is None:
            in_place = _in_place(found.get("FACEGRID_IN_PLACE", "0"))
        return cls(location, broker or None, credentials, float(seconds), in_place=in_place)

    def open_store(self) -> Store:
        """Return the store that these settings name."""
        if self.store.startswith(S3_SCHEME):
            self.require_s3()
        return open_store(self.store, self.credentials)

    def require_s3(self) -> Credentials:
        """Return the credentials for buckets, or raise InputError if a part of them is missing."""
        if not re.fullmatch(r"https?://[^/@\s]+/?", self.credentials.endpoint):
            raise InputError("a bucket needs FACEGRID_S3_ENDPOINT, in the form http://host:port or https://host:port")
        if not (self.credentials.access_key and self.credentials.secret_key):
            raise InputError("a bucket needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, in the environment or .env")
        return self.credentials

    def require_broker(self) -> str:
        """Return the broker's URL, or raise InputError if none is set."""
        if not self.broker:
            raise InputError("this needs a cluster: set FACEGRID_BROKER, or start one here with `make cluster`")
        return self.broker


def environment() -> dict[str, str]:
    """Return the variables of ./.env and of the environment, which wins. Empty variables are left out.

    Raises:
        InputError: the file is not UTF-8 text.
    """
    found: dict[str, str | None] = {}
    if ENV_FILE.is_file():
        from dotenv import dotenv_values

        try:
            found = dotenv_values(ENV_FILE, encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise InputError(f"{ENV_FILE.absolute()} is not UTF-8 text; save it with the encoding UTF-8") from None
    return {name: value for name, value in (found | dict(os.environ)).items() if value}


def _location(store: str) -> str:
    if not store:
        from platformdirs import user_data_path

        return str(user_data_path("facegrid", appauthor=False) / "store")
    if "://" not in store:
        return str(Path(store).expanduser().absolute())
    if not re.fullmatch(r"s3://[a-z0-9][a-z0-9.-]{1,61}[a-z0-9](/[\w./-]*)?", store):
        raise InputError("FACEGRID_STORE (--store) must be a folder, or s3://bucket with a valid lower-case name")
    return store.rstrip("/")


def _in_place(text: str) -> bool:
    word = text.strip().lower()
    if word not in _YES + _NO:
        raise InputError(f"FACEGRID_IN_PLACE must be 1 or 0, not {text!r}")
    return word in _YES


def _region(name: str | None) -> str | None:
    if name and not re.fullmatch(r"[a-zA-Z0-9]([\w-]{0,61}[a-zA-Z0-9])?", name, re.ASCII):
        raise InputError(f"AWS_REGION must be the name of a region, such as eu-west-1, not {name!r}")
    return name


def _ca_file(path: str | None) -> str | None:
    if path and not Path(path).is_file():
        raise InputError(f"FACEGRID_CA_FILE names {path}, which is not a file")
    return path and str(Path(path).absolute())
