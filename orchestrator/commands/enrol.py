"""facegrid enrol"""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from facegrid.errors import InputError
from facegrid.scans.formats import scan_suffix
from facegrid.scans.options import ScanOptions
from orchestrator.commands.options import BrokerFlag, ConcurrencyFlag, InPlaceFlag, JsonFlag, StoreFlag
from orchestrator.commands.scan_options import Labels, Landmarks, Pattern, with_scan_options
from orchestrator.commands.verdicts import GalleryArgument
from orchestrator.galleries.gallery import Gallery, enrolment_line
from orchestrator.galleries.search import Alias
from orchestrator.printing import print_json
from storage.epochs import guarded
from workers.settings import Settings


@with_scan_options
def enrol(
    gallery: GalleryArgument,
    person: Annotated[str | None, typer.Argument(metavar="PERSON", help="A name or number.")] = None,
    scans: Annotated[list[Path] | None, typer.Argument(metavar="SCAN...", help="That person's scans.")] = None,
    database: Annotated[
        str | None, typer.Option("--database", metavar="DATABASE", help="Enrol all its people instead, as a job.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="FILE|shipped", help="For a new gallery, which keeps it. By default shipped.")
    ] = None,
    labels: Labels = None,
    pattern: Pattern = None,
    landmarks: Landmarks = None,
    concurrency: ConcurrencyFlag = None,
    store: StoreFlag = None,
    broker: BrokerFlag = None,
    in_place: InPlaceFlag = None,
    as_json: JsonFlag = False,
    *,
    scan_options: ScanOptions,
) -> None:
    """Add a person's scans to a gallery, or everybody in a database. The first enrolment makes the gallery.

    It says so if the face of a new name is already enrolled under another name.
    """
    settings = Settings.load(store, broker, in_place)
    opened = Gallery(gallery, guarded(settings.open_store()), model)
    known = {entry.subject for entry in opened.storage.contents().entries}
    if database and not person:
        from orchestrator.commands.outcomes import run_and_present
        from orchestrator.workflows.enrol import enrolment_job
        from orchestrator.workflows.job_file import scan_selection

        selection = scan_selection(database, labels=labels, pattern=pattern, landmarks=landmarks, scans=scan_options)
        make_job = partial(enrolment_job, gallery=opened, selection=selection)
        run_and_present(make_job, Path(), settings, concurrency, as_json)
        _report_aliases(opened, known)
        return
    if database or not (person and scans):
        raise InputError("after the gallery, give either PERSON SCAN... or --database DATABASE")
    if labels or pattern or landmarks:
        raise InputError("--labels, --pattern and --landmarks go with --database")
    if scan_suffix(person):
        raise InputError(f"{person} is a scan. The person's name comes first: `facegrid enrol GALLERY PERSON SCAN...`")
    templates = [opened.model.template(path, scan_options) for path in scans]
    added = opened.enrol(person, *templates, options=scan_options)
    for template in templates:
        for note in template.notes:
            print(note, file=sys.stderr)
    facts = {"gallery": opened.storage.name, "added": added, "already_enrolled": len(scans) - added}
    aliases = _report_aliases(opened, known)
    if aliases:
        facts["same_face_as"] = [alias.other for alias in aliases]
    if as_json:
        print_json(facts)
    else:
        print(enrolment_line(facts))


def _report_aliases(gallery: Gallery, known: set[str]) -> list[Alias]:
    """Say which of the names that were not `known` before have a face that is enrolled under another name."""
    aliases = gallery.aliases(gallery.people().keys() - known)
    for alias in aliases:
        print(alias.line(), file=sys.stderr)
    if aliases:
        name = gallery.storage.name
        print(f"Both names are kept. `facegrid galleries remove {name} PERSON` removes one.", file=sys.stderr)
    return aliases
