"""From blocks of scores to every protocol's results, in one process or spread over many.

survey     each band's genuine pairs, joined
reduce     a Reduction for each pair of bands, whose `state` is small
merge      those states, and `results`
"""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import numpy as np

from facegrid.arrays import Array, Arrays
from facegrid.evaluation.breakdown import breakdowns
from facegrid.evaluation.experiment import Experiment, Scorer, Survey
from facegrid.evaluation.identification import identification_result
from facegrid.evaluation.labels import Labels
from facegrid.evaluation.protocol import Protocol
from facegrid.evaluation.saved import SavedScores
from facegrid.evaluation.tallies import IdentificationTally, VerificationTally
from facegrid.evaluation.verification import Result, verification_result

KEEP_ALL_BELOW = 1 << 26  # up to this many scores are simply kept and sorted


class Reduction:
    """`bands` names the two whose blocks it will be given. Without, it takes the whole matrix or the others' states."""

    def __init__(
        self,
        experiment: Experiment,
        survey: Survey,
        fars: Sequence[float],
        *,
        bands: tuple[Array, Array] | None = None,
        floors: Mapping[int, float] | None = None,
        keep_all: bool = False,
    ) -> None:
        self._experiment, self._survey, self._fars = experiment, survey, fars
        self._verifications: dict[int, VerificationTally] = {}
        self._identifications: dict[int, IdentificationTally] = {}
        for number, protocol in enumerate(experiment.protocols):
            if protocol.verification:
                floor = (floors or {}).get(number)
                self._verifications[number] = VerificationTally(
                    experiment, survey, protocol, fars[0], bands=bands, floor=floor, keep_all=keep_all
                )
            if protocol.identification:
                self._identifications[number] = IdentificationTally(experiment, survey, protocol)
        self._tallies: dict[str, VerificationTally | IdentificationTally] = {
            **{f"v{number}/": tally for number, tally in self._verifications.items()},
            **{f"i{number}/": tally for number, tally in self._identifications.items()},
        }

    def score(self, score: Scorer, first: Array, second: Array, saved: SavedScores | None = None) -> None:
        """Take in every block between two bands."""
        takers = [*self._tallies.values(), saved] if saved else list(self._tallies.values())
        for block, rows, columns in self._experiment.blocks(score, first, second):
            for taker in takers:
                taker.add(block, rows, columns)
        if saved:
            saved.add_genuine(self._survey.genuine)

    def state(self) -> Arrays:
        return {
            prefix + name: array for prefix, tally in self._tallies.items() for name, array in tally.state().items()
        }

    def merge(self, state: Arrays) -> None:
        for prefix, tally in self._tallies.items():
            tally.merge({name.removeprefix(prefix): array for name, array in state.items() if name.startswith(prefix)})

    def needed_floors(self) -> dict[int, float]:
        """After merging: the protocols whose false accepts crowd into some bands, which then kept too few by name.

        Those bands, for which `reaches` is false, must be scored again with these `floors`.
        """
        floors = {number: tally.needed_floor() for number, tally in self._verifications.items()}
        return {number: floor for number, floor in floors.items() if floor is not None}

    @staticmethod
    def reaches(state: Arrays, floors: Mapping[int, float]) -> bool:
        return all(state[f"v{number}/floor"] <= floor for number, floor in floors.items())

    def results(
        self, labels: Labels, failed: Array, groupings: Mapping[str, Array], threads: int = 1
    ) -> dict[str, Result]:
        """By protocol. `failed` marks the scans that have no template."""
        self._tallies.clear()
        names = [protocol.name for protocol in self._experiment.protocols]
        with ThreadPoolExecutor(threads) as pool:
            results = pool.map(lambda number: self._result(number, labels, failed, groupings), range(len(names)))
            return dict(zip(names, results, strict=True))

    def _result(self, number: int, labels: Labels, failed: Array, groupings: Mapping[str, Array]) -> Result:
        protocol, subjects, names = self._experiment.protocols[number], labels.subjects, labels["path"]
        used = protocol.queries | protocol.targets
        result: Result = {
            "description": protocol.description,
            "approximate": protocol.approximate,
            "scans": int(used.sum()),
            "subjects": len(np.unique(subjects[used])),
            "failure_to_acquire": float(failed[used].mean()),
            "details": {"trials": _digest(protocol, labels)},
        }
        verification = self._verifications.pop(number).finish() if protocol.verification else None
        searches = self._identifications.pop(number).finish() if protocol.identification else None
        if verification:
            result = combined(result, verification_result(*verification, self._fars, names))
        if searches:
            result = combined(result, identification_result(searches, subjects, names))
        unordered = self._experiment.is_unordered(protocol)
        result["breakdowns"] = breakdowns(
            protocol, subjects, groupings, failed, verification, searches, self._fars[0], unordered=unordered
        )
        return result


def combined(first: Result, second: Result) -> Result:
    """Both results in one, nested tables included."""
    both = {name: combined(first[name], value) for name, value in second.items() if isinstance(first.get(name), dict)}
    return first | second | both


def _digest(protocol: Protocol, labels: Labels) -> str:
    """The same for two results only if they come from the same trials, and so can be compared pair by pair."""
    digest = sha256()
    for side in protocol.queries, protocol.targets:
        digest.update(
            "\n".join([*labels["path"][side].tolist(), *labels["subject"][side].tolist(), ""]).encode(errors="replace")
        )
    for narrowing in protocol.within, protocol.mask:
        digest.update(b"" if narrowing is None else narrowing.tobytes())
    return digest.hexdigest()[:16]


def evaluate_whole(
    experiment: Experiment,
    score: Scorer,
    labels: Labels,
    failed: Array,
    groupings: Mapping[str, Array],
    fars: Sequence[float],
    saved: SavedScores | None = None,
    threads: int = 1,
) -> dict[str, Result]:
    """All three steps in this process. `threads` protocols are finished at a time."""
    experiment.check_size()
    (band,) = experiment.bands(len(experiment))
    survey = experiment.survey(score, band)
    pairs = sum(experiment.pair_count(protocol) for protocol in experiment.protocols if protocol.verification)
    keep_all = pairs < KEEP_ALL_BELOW or survey.genuine.scores.dtype != np.float32
    reduction = Reduction(experiment, survey, fars, keep_all=keep_all)
    reduction.score(score, band, band, saved)
    return reduction.results(labels, failed, groupings, threads)
