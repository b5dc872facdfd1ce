"""Subject-disjoint folds, and results over them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from facegrid.arrays import Array
from facegrid.databases.splits import lot
from facegrid.errors import InputError
from facegrid.evaluation.labels import Labels
from facegrid.evaluation.selection import choose_protocols
from facegrid.evaluation.settings import CustomProtocol
from facegrid.evaluation.verification import Result

_FIGURES = ("verification_rate", "eer", "auc", "d_prime", "rank1", "fnir", "failure_to_acquire")


def assign_folds(subjects: Sequence[str], count: int) -> Array:
    """Each scan's fold. People are dealt out by a hash of their names, those with several scans first."""
    scans = Counter(subjects)
    repeated = sum(each > 1 for each in scans.values())
    if len(scans) < 2 * count or repeated < count:
        raise InputError(
            f"{count} folds need {2 * count} subjects, {count} of them with two scans or more. "
            f"There are {len(scans):,} and {repeated:,}: give fewer with --folds."
        )
    order = sorted(scans, key=lambda name: (scans[name] == 1, lot(name)))
    folds = {name: place % count for place, name in enumerate(order)}
    return np.array([folds[name] for name in subjects])


def applicable(labels: Labels, asked: Sequence[str | CustomProtocol]) -> tuple[str | CustomProtocol, ...]:
    """Those of the protocols that have trials among these few scans."""
    found = []
    for protocol in asked:
        with suppress(InputError):
            choose_protocols(labels, [protocol])
            found.append(protocol)
    return tuple(found)


def over_folds(folds: Sequence[Mapping[str, Result]]) -> dict[str, Result]:
    """By protocol: each figure's mean over the folds that have it, under "std" its standard deviation, and
    under "folds" each fold's own.
    """
    summary = {}
    for protocol in dict.fromkeys(name for fold in folds for name in fold):
        results = [fold[protocol] for fold in folds if protocol in fold]
        figures = [{name: result[name] for name in _FIGURES if name in result} for result in results]
        summary[protocol] = {**_reduced(figures, False), "std": _reduced(figures, True), "folds": figures}
        if "far" in (first := results[0]):
            reliable = all(result["operating_points"][str(result["far"])]["reliable"] for result in results)
            summary[protocol] |= {"far": first["far"], "reliable": reliable}
    return summary


def headline_rate(result: Result) -> tuple[float, float | None]:
    """The verification rate at the headline FAR, or else rank-1; and its standard deviation."""
    if "far" in result:
        far = str(result["far"])
        return result["verification_rate"][far], result["std"]["verification_rate"][far]
    return result["rank1"], result["std"]["rank1"]


def merit(results: Mapping[str, Result]) -> tuple[float, float]:
    """For ranking, by the first protocol. Small folds often tie at 100%, and then d′ decides."""
    first = next(iter(results.values()))
    return round(headline_rate(first)[0], 12), first.get("d_prime") or 0


def _reduced(values: Sequence[Any], spread: bool) -> Any:
    known = [value for value in values if value is not None]
    if known and isinstance(known[0], dict):
        names = dict.fromkeys(name for each in known for name in each)
        return {name: _reduced([each.get(name) for each in known], spread) for name in names}
    if len(known) < 1 + spread:
        return None
    return float(np.std(known, ddof=1) if spread else np.mean(known))
