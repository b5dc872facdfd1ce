"""facegrid databases"""

import sys
from typing import Annotated, Any

import typer

from facegrid.scans.options import ScanOptions
from orchestrator.commands.options import JsonFlag, StoreFlag
from orchestrator.commands.scan_options import Labels, Landmarks, Pattern, with_scan_options
from orchestrator.printing import print_columns, print_json
from orchestrator.progress import shown
from orchestrator.scans.catalogue import Catalogue
from orchestrator.scans.named import database_names, load_database
from orchestrator.upkeep.databases import add_database, remove_database
from orchestrator.workflows.job_file import scan_selection
from workers.settings import Settings

databases = typer.Typer(help="Upload a database once, and then use it by name from any machine.")
Name = Annotated[str, typer.Argument(metavar="NAME", help="The name of the stored database.", show_default=False)]


@databases.command()
@with_scan_options
def add(
    name: Name,
    source: Annotated[str, typer.Argument(metavar="DATABASE", help="A folder, a manifest or an s3:// URL.")],
    labels: Labels = None,
    pattern: Pattern = None,
    landmarks: Landmarks = None,
    store: StoreFlag = None,
    as_json: JsonFlag = False,
    *,
    scan_options: ScanOptions,
) -> None:
    """Upload scans under a name. If the name exists, the scans are added to that database, and its labels are updated.

    The scan options that you give are stored with these scans. Each addition may have other options.
    """
    asked = scan_selection(source, labels=labels, pattern=pattern, landmarks=landmarks, scans=scan_options)
    with shown() as tracker:
        scans = add_database(name, asked, Settings.load(store), tracker)
    for note in scans.database.notes:
        print(note, file=sys.stderr)
    facts = _facts(name.lower(), scans)
    if as_json:
        print_json(facts)
    else:
        print_columns([_row(facts)])


@databases.command("list")
def list_databases(store: StoreFlag = None, as_json: JsonFlag = False) -> None:
    """List the stored databases."""
    opened = Settings.load(store).open_store()
    found = [_facts(name, load_database(opened, name)) for name in database_names(opened)]
    if as_json:
        print_json(found)
    elif found:
        print_columns([_row(facts) for facts in found])
    else:
        print(f"{opened.location} has no stored databases.")


@databases.command()
def remove(name: Name, store: StoreFlag = None, as_json: JsonFlag = False) -> None:
    """Remove a stored database, and those of its uploaded scans that no job or other database lists."""
    deleted = remove_database(name, Settings.load(store).open_store())
    if as_json:
        print_json({"name": name, "scans_deleted": deleted})
    else:
        print(f"Removed {name} and {deleted:,} scans. `facegrid store prune` removes those that finished jobs used.")


def _facts(name: str, scans: Catalogue) -> dict[str, Any]:
    subjects = len(set(scans.database.columns["subject"].tolist()))
    return {"name": name, "scans": len(scans), "subjects": subjects, "training_scans": len(scans.rows("train"))}


def _row(facts: dict[str, Any]) -> list[str]:
    return [facts["name"], "{scans:,} scans of {subjects:,} subjects, {training_scans:,} for training".format(**facts)]
