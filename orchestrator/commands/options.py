"""Flags that many commands share. This module imports nothing heavy, so that quick commands can use it."""

from typing import Annotated

import typer

StoreFlag = Annotated[
    str | None, typer.Option("--store", metavar="STORE", help="A folder or s3://bucket. By default FACEGRID_STORE.")
]
BrokerFlag = Annotated[
    str | None, typer.Option("--broker", metavar="URL", help="redis://…, or '' for none. By default FACEGRID_BROKER.")
]
InPlaceFlag = Annotated[
    bool | None,
    typer.Option(
        "--in-place/--no-in-place",
        help="Workers read the scans from a shared disk, and nothing is uploaded. By default FACEGRID_IN_PLACE.",
        show_default=False,
    ),
]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON.")]
YesFlag = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")]
DryRunFlag = Annotated[bool, typer.Option("--dry-run", help="Only show what would be deleted.")]
ConcurrencyFlag = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="The number of processes. By default, as many as the machine allows."),
]
ChangesFlag = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting of the method. It can be repeated."),
]
DatabaseArgument = Annotated[
    str, typer.Argument(metavar="DATABASE", help="A folder, a manifest, a stored database's name or an s3:// URL.")
]
JobArgument = Annotated[str, typer.Argument(metavar="JOB", help="A job's id.", show_default=False)]
