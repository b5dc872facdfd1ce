"""facegrid galleries"""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from facegrid.recognition.model import SHIPPED
from facegrid.scans.options import ScanOptions
from orchestrator.commands.options import BrokerFlag, ConcurrencyFlag, InPlaceFlag, JsonFlag, StoreFlag, YesFlag
from orchestrator.commands.scan_options import with_scan_options
from orchestrator.commands.verdicts import GalleryArgument, ModelFlag, PersonArgument
from orchestrator.galleries.gallery import Gallery, enrolment_line
from orchestrator.galleries.gallery_file import export_gallery, import_gallery
from orchestrator.galleries.storage import gallery_names
from orchestrator.printing import print_columns, print_json
from storage.epochs import guarded
from workers.settings import Settings

galleries = typer.Typer(help="Galleries of enrolled people. `facegrid enrol` makes one.")


@galleries.command("list")
def list_galleries(store: StoreFlag = None, as_json: JsonFlag = False) -> None:
    """List the galleries."""
    opened = Settings.load(store).open_store()
    found = [_facts(Gallery(name, opened)) for name in gallery_names(opened)]
    if as_json:
        print_json(found)
    elif found:
        line = "{scans:,} scans of {subjects:,} people, model {model[name]} {model[id]:.8}"
        print_columns([[facts["name"], line.format(**facts)] for facts in found])
    else:
        print(f"{opened.location} has no galleries.")


@galleries.command()
def show(gallery: GalleryArgument, store: StoreFlag = None, as_json: JsonFlag = False) -> None:
    """List a gallery's people and their scans."""
    people = Gallery(gallery, store).people()
    if as_json:
        print_json(people)
    else:
        print_columns([[name, ", ".join(scans)] for name, scans in people.items()] or [["Nobody is enrolled."]])


@galleries.command()
def remove(
    gallery: GalleryArgument,
    person: PersonArgument,
    scan: Annotated[str | None, typer.Option(metavar="NAME", help="Only this scan, as `show` names it.")] = None,
    store: StoreFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Erase a person's templates from a gallery. `facegrid forget` erases them from the whole store."""
    count = Gallery(gallery, store).remove(person, scan)
    if as_json:
        print_json({"subject": person, "removed": count})
    else:
        print(f"Removed {count:,} scan(s) of {person}.")


@galleries.command()
def delete(gallery: GalleryArgument, yes: YesFlag = False, store: StoreFlag = None) -> None:
    """Erase a whole gallery."""
    opened = Gallery(gallery, store)
    if opened.storage.name not in gallery_names(opened.storage.store):
        opened.require()  # raises the error for a missing gallery; one that is damaged can still be deleted
    if not yes:
        typer.confirm(f"Erase the gallery {gallery} and all its templates?", abort=True, err=True)
    opened.delete()
    print(f"Deleted {gallery}.")


@galleries.command()
def export(
    gallery: GalleryArgument,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .npz file to write.")],
    store: StoreFlag = None,
) -> None:
    """Write a gallery to one file, with its model, its people's names and their templates."""
    count = export_gallery(Gallery(gallery, store), out)
    print(f"Wrote {count:,} scan(s) to {out}. It holds biometric data, and `facegrid forget` does not reach it.")


@galleries.command("import")
def import_file(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file from `facegrid galleries export`.")],
    gallery: Annotated[
        str | None, typer.Argument(metavar="[GALLERY]", help="By default the name that the gallery had.")
    ] = None,
    store: StoreFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Make a gallery from an exported file, or add the file's people to a gallery that has the same model."""
    facts = import_gallery(file, gallery, guarded(Settings.load(store).open_store()))
    if as_json:
        print_json(facts)
    else:
        print(enrolment_line(facts))


@galleries.command()
@with_scan_options
def move(
    gallery: GalleryArgument,
    new: Annotated[str, typer.Argument(metavar="NEW", help="The name of the new gallery.", show_default=False)],
    model: ModelFlag = SHIPPED,
    folders: Annotated[
        list[Path] | None,
        typer.Option("--scans", metavar="DIR", help="Also look for the scans in this folder. It can be repeated."),
    ] = None,
    concurrency: ConcurrencyFlag = None,
    store: StoreFlag = None,
    broker: BrokerFlag = None,
    in_place: InPlaceFlag = None,
    as_json: JsonFlag = False,
    *,
    scan_options: ScanOptions,
) -> None:
    """Carry a gallery over to a new model: enrol the scans that it remembers in a new gallery, as a job.

    The scans that are gone are listed. The old gallery stays until you delete it. Each scan is read with the
    options that it was enrolled with. Flags such as --unit are only for galleries from facegrid 0.2.0 or earlier.
    """
    from orchestrator.commands.outcomes import run_and_present
    from orchestrator.workflows.move import move_job

    settings = Settings.load(store, broker, in_place)
    opened = guarded(settings.open_store())
    old, target = Gallery(gallery, opened), Gallery(new, opened, model)
    make_job = partial(move_job, old=old, new=target, folders=folders or [], options=scan_options)
    run_and_present(make_job, Path(), settings, concurrency, as_json)


def _facts(gallery: Gallery) -> dict[str, Any]:
    people = gallery.people()
    counts = {"subjects": len(people), "scans": sum(map(len, people.values()))}
    return {"name": gallery.storage.name, **counts, "model": gallery.model.summary()}
