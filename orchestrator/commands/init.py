"""The `init` command."""

from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import typer
from dotenv import dotenv_values

from orchestrator.deployment.addresses import checked_host, is_loopback
from orchestrator.deployment.bundle import write_bundle
from orchestrator.deployment.env_file import write_settings
from orchestrator.deployment.head_node import changed_settings
from workers.settings import ENV_FILE, Settings, environment


def init(
    host: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="Let other machines connect at this address of this machine. Makes certificates and turns on TLS.",
        ),
    ] = None,
    bundle: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write the settings that a worker or a colleague needs to this folder."),
    ] = None,
) -> None:
    """Write a cluster's addresses and new secrets to ./.env, which only you can read. Existing secrets are kept."""
    if host is not None:
        _set_up(checked_host(host))
    elif bundle is None:
        _set_up(None)
    if bundle is not None:
        _bundle(bundle)


def _set_up(host: str | None) -> None:
    environment()  # refuses a file that is not UTF-8, with a clear message
    present = {name: value for name, value in dotenv_values(ENV_FILE, encoding="utf-8-sig").items() if value}
    changes = changed_settings(present, host)
    write_settings(ENV_FILE, changes)
    done = f"Wrote {len(changes)} settings to" if changes else "The cluster's settings are already in"
    print(f"{done} {ENV_FILE.absolute()}. Commands run in this folder use that cluster.")
    if host:
        print(f"Redis, MinIO and Flower will use TLS at {host}. If they are running, restart them.")
        print("`facegrid init --bundle DIR` writes the settings that other machines need.")


def _bundle(folder: Path) -> None:
    settings = Settings.load()
    write_bundle(folder, settings)
    print(f"Wrote the bundle to {folder.absolute()}. Commands run in a copy of that folder use this cluster.")
    print("Whoever has the bundle can read every scan, so send it only over a safe channel, such as `scp -r`.")
    if is_loopback(urlsplit(settings.require_broker()).hostname or ""):
        print("Its addresses work only on this machine. `facegrid init --host ADDRESS` lets other machines connect.")
