"""Flags and output that the commands for recognition share."""

from typing import Annotated

import typer

from facegrid.recognition.calibration import Decision
from facegrid.recognition.model import Model
from orchestrator.printing import print_columns

GalleryArgument = Annotated[str, typer.Argument(metavar="GALLERY", help="A gallery's name.", show_default=False)]
PersonArgument = Annotated[str, typer.Argument(metavar="PERSON", help="A name or number.", show_default=False)]
ModelFlag = Annotated[str, typer.Option(metavar="FILE|shipped", help="A model from `facegrid train`.")]
FarFlag = Annotated[
    float | None,
    typer.Option(metavar="RATE", help="The false-match rate to decide at. By default 1e-4."),
]


def print_decision(verdict: str, decision: Decision, model: Model, scan: str = "", nearest: str = "") -> None:
    """Print a verdict with its score, rate and threshold, and with the `scan` and the `nearest` people if given."""
    rate = f"{decision.false_match_rate:.2g}"
    highest_impostor_score = model.thresholds.impostor[0]
    if decision.match and decision.score > highest_impostor_score:
        rate += f" or less: above all {model.thresholds.pairs:,} pairs of different people measured"
    rows = [
        ["scan", scan],
        ["verdict", verdict],
        ["score", f"{decision.score:.4g}"],
        ["false-match rate", rate],
        ["threshold", f"{decision.threshold:.4g}, for a false-match rate of {decision.far:.2g}"],
        ["nearest", nearest],
    ]
    print_columns([row for row in rows if row[1]])
