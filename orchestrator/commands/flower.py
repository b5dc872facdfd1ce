import sys
from typing import Annotated

import typer

from facegrid.errors import InputError
from orchestrator.commands.options import BrokerFlag
from workers.dashboard import serve_flower
from workers.settings import Settings, environment


def flower(
    address: Annotated[str | None, typer.Option(help="By default FACEGRID_BIND, or else 127.0.0.1.")] = None,
    port: Annotated[int | None, typer.Option(help="By default FACEGRID_FLOWER_PORT, or else 5555.")] = None,
    broker: BrokerFlag = None,
) -> None:
    """Serve the Flower dashboard. The login is `facegrid`, with the password in FACEGRID_FLOWER_PASSWORD."""
    settings, found = Settings.load(broker=broker), environment()
    settings.require_broker()
    if not (password := found.get("FACEGRID_FLOWER_PASSWORD")):
        raise InputError("Flower needs a password in FACEGRID_FLOWER_PASSWORD; `facegrid init` writes one to .env")
    address = address or found.get("FACEGRID_BIND", "127.0.0.1")
    port = port or int(found.get("FACEGRID_FLOWER_PORT", 5555))
    tls = found.get("FACEGRID_TLS_CERT"), found.get("FACEGRID_TLS_KEY")
    url = f"http{'s' * all(tls)}://{address}:{port}/tasks"
    print(f"Flower is at {url}; log in as facegrid, with FACEGRID_FLOWER_PASSWORD from .env", file=sys.stderr)
    serve_flower(settings, address, port, f"facegrid:{password}", *tls)
