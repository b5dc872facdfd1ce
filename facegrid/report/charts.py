"""What each plot shows. The page draws these as SVG, and `export` with matplotlib."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

import numpy as np

from facegrid.arrays import Array
from facegrid.evaluation.counts import RELIABLE_ERRORS
from facegrid.evaluation.verification import Result

# Okabe and Ito's palette, which the colour-blind can tell apart; its yellow is too pale for lines.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#882255")

_PROBIT = np.vectorize(NormalDist().inv_cdf, otypes=[float])


@dataclass(frozen=True)
class Axis:
    label: str
    scale: Literal["linear", "log", "probit"]
    low: float
    high: float
    ticks: dict[float, str]

    def place(self, values: Array | list[float]) -> Array:
        """From 0 to 1 along the axis. Values beyond its ends come out beyond those."""
        points = np.concatenate([[self.low, self.high], values])
        if self.scale == "log":
            points = np.log(np.maximum(points, self.low / 10))
        elif self.scale == "probit":
            points = _PROBIT(np.clip(points, self.low / 10, 1 - 1e-9))
        return np.asarray((points[2:] - points[0]) / (points[1] - points[0]))


@dataclass(frozen=True)
class Line:
    method: str
    x: Array
    y: Array
    dashed: bool = False


@dataclass(frozen=True)
class Chart:
    """Left of `doubtful_below`, the rates rest on too few trials."""

    name: str
    title: str
    x: Axis
    y: Axis
    lines: list[Line]
    doubtful_below: float | None = None


def charts(results: Mapping[str, Result]) -> list[Chart]:
    """All the plots that one protocol's results allow, with the methods overlaid."""

    def having(detail: str) -> dict[str, Result]:
        return {method: result for method, result in results.items() if detail in result["details"]}

    found = []
    if verified := having("roc"):
        roc = _trade_off(verified, "roc", "impostor_pairs")
        found += [_roc(*roc), _det("det", "DET", "False accept rate", "False reject rate", *roc), _histograms(verified)]
    if ranked := {method: result for method, result in results.items() if "cmc" in result}:
        found.append(_cmc(ranked))
    if open_set := having("open_set"):
        found.append(_det("open-set", "Open set", "FPIR", "FNIR", *_trade_off(open_set, "open_set", "unmated_probes")))
    return found


def _trade_off(results: Mapping[str, Result], detail: str, trials: str) -> tuple[list[Line], float, float]:
    """Misses against false accepts, the lowest power of ten reached, and where too few trials begin."""
    curves = {method: result["details"][detail] for method, result in results.items()}
    lines = [Line(method, np.array(curve["false_accept"]), np.array(curve["miss"])) for method, curve in curves.items()]
    counts = [result[trials] for result in results.values()]
    return lines, 10.0 ** -max(int(np.log10(max(counts))), 1), min(RELIABLE_ERRORS / min(counts), 1)


def percent_axis(label: str, lowest: float) -> Axis:
    step = next((step for step in (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1) if 5 * step >= 1 - lowest), 0.2)
    steps = max(int(np.ceil((1 - lowest) / step - 1e-9)), 2)
    ticks = {1 - k * step: f"{100 * (1 - k * step):.4g}%" for k in range(steps + 1)}
    return Axis(label, "linear", 1 - steps * step, 1, ticks)


def _decades(low: float, high: float, step: int) -> dict[float, str]:
    raised = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
    powers = range(int(np.floor(np.log10(high))), round(np.log10(low)) - 1, -step)
    return {
        10.0**power: f"{100 * 10.0**power:g}%" if power > -5 else "10" + str(power).translate(raised)
        for power in powers
    }


def _roc(lines: list[Line], low: float, doubtful: float) -> Chart:
    rates = [Line(line.method, line.x, 1 - line.y) for line in lines]
    x = Axis("False accept rate", "log", low, 1, _decades(low, 1, 1 if low > 5e-8 else 2))
    lowest = min(float(line.y[line.x <= low].max()) for line in rates)
    return Chart("roc", "ROC", x, percent_axis("Verification rate", lowest), rates, doubtful)


def _det(name: str, title: str, x_label: str, y_label: str, lines: list[Line], low: float, doubtful: float) -> Chart:
    def axis(label: str, low: float, high: float) -> Axis:
        ticks = _decades(low, 0.1, 1 if low > 5e-6 else 2) | {
            rate: f"{rate:.0%}" for rate in (0.5, 0.9) if rate <= high
        }
        return Axis(label, "probit", low, high, ticks)

    misses = np.concatenate([line.y for line in lines])
    lowest = 10.0 ** np.floor(np.log10(np.clip(misses[misses > 0].min(initial=1), 1e-4, 0.01)))
    highest = 0.5 if misses.max() < 0.5 else 0.9 if misses.max() < 0.9 else 0.99
    if all(np.any((line.x == 0) & (line.y == 0)) for line in lines):
        title += ": no errors to draw"
    return Chart(name, title, axis(x_label, min(low, 0.01), 0.5), axis(y_label, lowest, highest), lines, doubtful)


def _cmc(results: Mapping[str, Result]) -> Chart:
    lines = [
        Line(method, np.arange(len(result["cmc"])) + 1.0, np.array(result["cmc"])) for method, result in results.items()
    ]
    depth = max(2, *(len(line.x) for line in lines))
    x = Axis("Rank", "log", 1, depth, {rank: str(rank) for rank in (1, 2, 5, 10, 20, 50, 100) if rank <= depth})
    return Chart("cmc", "CMC", x, percent_axis("Identification rate", min(line.y[0] for line in lines)), lines)


def _histograms(results: Mapping[str, Result]) -> Chart:
    """Methods score on scales of their own, so each of several is drawn over its own range."""
    lines, several = [], len(results) > 1
    for method, result in results.items():
        histogram = result["details"]["histogram"]
        edges = np.linspace(0, 1, len(histogram["edges"])) if several else np.array(histogram["edges"])
        for kind in "impostor", "genuine":
            heights = np.repeat(histogram[kind], 2) / max(*histogram[kind], 1e-12) * 0.95
            lines.append(Line(method, np.repeat(edges, 2), np.pad(heights, 1), dashed=kind == "impostor"))
    low, high = float(lines[0].x[0]), float(lines[0].x[-1])
    high = max(high, np.nextafter(low, np.inf) + 1e-12)
    unit = 10.0 ** np.floor(np.log10((high - low) / 6))
    step = next(unit * size for size in (1, 2, 5, 10) if 6 * unit * size >= high - low)
    ticks = {k * step: f"{k * step:.6g}" for k in range(int(np.ceil(low / step)), int(np.floor(high / step)) + 1)}
    x = Axis("Score, from each method's lowest to its highest" if several else "Score", "linear", low, high, ticks)
    return Chart(
        "scores", "Impostor (dashed) and genuine scores", x, Axis("Relative frequency", "linear", 0, 1, {}), lines
    )
