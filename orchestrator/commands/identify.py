"""facegrid identify"""

import sys
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from facegrid.errors import InputError, ScanError
from facegrid.scans.formats import scan_suffix
from facegrid.scans.options import ScanOptions
from orchestrator.commands.options import BrokerFlag, ConcurrencyFlag, InPlaceFlag, StoreFlag
from orchestrator.commands.scan_options import is_manifest, with_scan_options
from orchestrator.commands.verdicts import GalleryArgument, print_decision
from orchestrator.galleries.answers import Answer, answer_for, failed_answer, print_answers
from orchestrator.galleries.gallery import Gallery
from orchestrator.printing import print_json
from workers.settings import Settings

_MOST_WITHOUT_A_JOB = 50  # scans, which take about as long as starting the workers


@with_scan_options
def identify(
    gallery: GalleryArgument,
    scans: Annotated[
        list[str], typer.Argument(metavar="SCAN...", help="Scans, folders or manifests.", show_default=False)
    ],
    far: Annotated[
        float | None,
        typer.Option(metavar="RATE", help="How often a stranger may be taken for somebody. By default 0.01 at most."),
    ] = None,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many candidates to list.")] = 5,
    concurrency: ConcurrencyFlag = None,
    store: StoreFlag = None,
    broker: BrokerFlag = None,
    in_place: InPlaceFlag = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each scan.")] = False,
    *,
    scan_options: ScanOptions,
) -> None:
    """Say who of a gallery's people each scan shows, or that it is nobody.

    A folder or a manifest with more than 50 scans is searched as a job. Its labels are not used.
    """
    settings = Settings.load(store, broker, in_place)
    opened = Gallery(gallery, settings.open_store())
    opened.require()
    searcher = _Searcher(opened, scan_options, far, top, as_json)
    failed = 0
    for location in scans:
        if _is_database(location):
            searcher.search_database(location, settings, concurrency)
        elif not searcher.search_file(Path(location)):
            failed += 1
    for note in dict.fromkeys(searcher.notes):
        print(note)
    if failed:
        raise InputError(f"{failed:,} of {len(scans):,} scan(s) could not be used")


def _is_database(location: str) -> bool:
    """A location that is not on the disk, and has no scan's suffix, may be a stored database or an s3:// URL."""
    path = Path(location)
    if path.is_file():
        return is_manifest(path)
    return path.is_dir() or not scan_suffix(location)


@dataclass
class _Searcher:
    """Searches the gallery, and prints the answers."""

    gallery: Gallery
    options: ScanOptions
    far: float | None
    top: int
    as_json: bool
    notes: list[str] = field(default_factory=list)  # on single files, to be printed once at the end

    def search_file(self, path: Path) -> bool:
        """Print the answer for one scan, and return whether the scan could be used."""
        model = self.gallery.model
        try:
            found = self.gallery.identify(model.template(path, self.options), self.far, self.top)
        except ScanError as error:
            answer = failed_answer(str(path), str(error))
            print(error, file=sys.stderr)
        else:
            answer = answer_for(str(path), found, model)
            if not self.as_json:
                nearest = ", ".join(f"{each.subject} ({each.score:.3g})" for each in found.candidates)
                print_decision(found.subject or "nobody", found.decision, model, scan=str(path), nearest=nearest)
                print()
                self.notes += found.decision.notes
        if self.as_json:
            print_json(answer)
        return bool(answer["ok"])

    def search_database(self, location: str, settings: Settings, concurrency: int | None) -> None:
        """Print the answers for a folder or a manifest. Its failed scans are listed and counted, as in any job."""
        answers = self._answers_for(location, settings, concurrency)
        if self.as_json:
            for answer in answers:
                print_json(answer)
        else:
            print_answers(answers)
        failures = [answer for answer in answers if not answer["ok"]]
        if failures:
            print(f"{len(failures):,} of {len(answers):,} scan(s) failed:", file=sys.stderr)
        for answer in failures:
            print(f"  {answer['path']}: {answer['error']}", file=sys.stderr)

    def _answers_for(self, location: str, settings: Settings, concurrency: int | None) -> list[Answer]:
        from orchestrator.commands.outcomes import run_job
        from orchestrator.progress import shown
        from orchestrator.workflows.identify import identification_job, identify_without_job
        from orchestrator.workflows.job_file import scan_selection
        from orchestrator.workflows.model_job import open_unlabelled

        gallery = self.gallery
        selection = scan_selection(location, scans=self.options)
        with shown() as tracker:
            scans, options = open_unlabelled(selection, gallery.model, settings, gallery.storage.store, tracker)
        if len(scans) <= _MOST_WITHOUT_A_JOB:
            for note in scans.database.notes:
                print(note, file=sys.stderr)
            return identify_without_job(gallery, scans, options, self.far, self.top)
        # The job opens the scans again, because a writer must note the store's epoch before it reads.
        make_job = partial(identification_job, gallery=gallery, selection=selection, far=self.far, top=self.top)
        _, result = run_job(make_job, Path(), settings, concurrency)
        return list(result.data["answers"])
