"""facegrid face-model"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, TypeVar

import numpy as np
import typer

from facegrid.databases.landmarks import landmarks_for
from facegrid.databases.open import open_database
from facegrid.errors import InputError, ScanError
from facegrid.fitting.building import Example, build_face_model
from facegrid.landmark_names import LANDMARKS
from facegrid.landmarks.examples import face_model_example
from facegrid.scans.options import ScanOptions
from orchestrator.commands.scan_options import with_scan_options
from orchestrator.privacy import privately
from orchestrator.progress import shown

Item = TypeVar("Item")
face_model = typer.Typer(help="Learn the face model and the landmark models from your own scans.")


@face_model.command()
@with_scan_options
def build(
    databases: Annotated[list[Path], typer.Argument(metavar="DATABASE...", help="Folders or manifests.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write. To use it, name it face_model.npz.")],
    landmarks: Annotated[
        Path,
        typer.Option(metavar="PATH", help="The landmarks, in each database's folder or else in the working folder."),
    ] = Path("truth.csv"),
    most: Annotated[int, typer.Option(min=10, help="The most scans to use. Each takes 0.5 MB of memory.")] = 3000,
    *,
    scan_options: ScanOptions,
) -> None:
    """Learn the average face, its modes and the landmark models from scans whose eight landmarks are known."""
    marked = []
    for source in databases:
        database = open_database(source, needs_training=False, needs_subjects=False)
        for note in database.notes:
            print(note, file=sys.stderr)
        beside_scans = database.root / landmarks
        given = landmarks_for(database, beside_scans if beside_scans.exists() else landmarks)
        for row, points in enumerate(given):
            if points.keys() >= set(LANDMARKS):
                marked.append((database, row, {name: np.array(point) for name, point in points.items()}))
    if not marked:
        raise InputError(f"{landmarks} gives no scan all of {', '.join(LANDMARKS)}")
    evenly_spread = np.linspace(0, len(marked) - 1, min(most, len(marked))).astype(int)
    chosen = [marked[index] for index in evenly_spread]
    with shown() as tracker:

        def tracked(items: Sequence[Item], stage: str = "fit") -> Iterator[Item]:
            progress = tracker.begin(stage, "scans", len(items))
            for item in items:
                yield item
                progress.done += 1

        examples: list[Example] = []
        for database, row, known in tracked(chosen, "read"):
            try:
                scan = replace(database.read(row, scan_options), landmarks=known)
                examples.append(face_model_example(scan))
            except ScanError as error:
                print(f"Left out: {error}", file=sys.stderr)
        with privately(out):
            build_face_model(examples, tracked).save(out)
    print(f"A face model from {len(examples):,} scans is in {out}")
