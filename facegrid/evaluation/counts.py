"""Error counts at any threshold, and the verification metrics that follow from them.

A pair is accepted when its score is strictly above the threshold. Every ROC metric follows from how many impostors
lie above and at each genuine score, so those counts stand in for any number of impostor scores without loss.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from facegrid.arrays import Array

RELIABLE_ERRORS = 10  # a rate at a FAR needs at least this many / FAR impostor pairs


class OperatingPoint(NamedTuple):
    """A threshold, with the numbers of impostor pairs and of genuine pairs that score above it."""

    threshold: float
    false_accepts: int
    true_accepts: int


def just_below(scores: Array) -> Array:
    """Return, for each score, the threshold that accepts it and nothing lower."""
    with np.errstate(over="ignore"):
        return np.asarray(np.nextafter(scores, -np.inf))


def genuine_thresholds(genuine: Array) -> Array:
    """Return the thresholds on either side of each genuine score, with -inf and inf, in ascending order."""
    return np.unique(np.concatenate([np.array([-np.inf, np.inf], genuine.dtype), just_below(genuine), genuine]))


def count_above(ascending: Array, thresholds: Array) -> Array:
    """Return how many of the sorted scores lie strictly above each threshold."""
    return np.asarray(len(ascending) - np.searchsorted(ascending, thresholds, side="right"))


def moments(ascending: Array) -> Array:
    """Return (3,) the number, the sum and the sum of squares of the finite ones among sorted scores."""
    limit = np.finfo(ascending.dtype).max
    finite = ascending[np.searchsorted(ascending, -limit) : np.searchsorted(ascending, limit, side="right")]
    total = np.array([len(finite), 0.0, 0.0])
    for start in range(0, len(finite), 1 << 16):  # in double precision without a second copy of the scores
        chunk = finite[start : start + (1 << 16)].astype(np.float64, copy=False)
        total[1:] += chunk.sum(), np.einsum("i,i", chunk, chunk)
    return total


def allowed_errors(far: float, trials: int) -> int:
    """Return ⌊FAR × trials⌋, with the FAR read as the decimal number that was typed."""
    return int(Fraction(str(far)) * trials)


def is_reliable(far: float, trials: int) -> bool:
    """Tell whether so many impostor trials are enough to measure a rate at this FAR."""
    return allowed_errors(far, trials) >= RELIABLE_ERRORS


@dataclass(frozen=True)
class ScoreCounts:
    """What is kept of a set of genuine and impostor scores.

    Attributes:
        genuine: every genuine score, ascending.
        impostor_count: the number of impostor scores, failed ones included.
        thresholds: ascending, with all of `genuine_thresholds(genuine)` among them.
        false_accepts: the number of impostors above each threshold.
        highest: all impostor scores above some score, ascending; all of them if they fit in memory.
        impostor_moments: as `moments` gives them.
    """

    genuine: Array
    impostor_count: int
    thresholds: Array
    false_accepts: Array
    highest: Array
    impostor_moments: Array

    @classmethod
    def from_scores(cls, genuine: Array, impostor: Array) -> Self:
        """Return the counts of two arrays of scores, in any order. NaN is a failed comparison."""
        kind = np.result_type(genuine, impostor, np.float32)
        genuine, impostor = _sorted(genuine, kind), _sorted(impostor, kind)
        thresholds = genuine_thresholds(genuine)
        return cls(genuine, len(impostor), thresholds, count_above(impostor, thresholds), impostor, moments(impostor))

    @cached_property
    def true_accepts(self) -> Array:
        """The number of genuine scores above each of `thresholds`."""
        return count_above(self.genuine, self.thresholds)

    def false_accepts_near(self, thresholds: Array) -> Array:
        """Return the number of impostor scores above each of any thresholds.

        It is exact above the lowest score that was kept. Below that, it is the count at the next counted threshold.
        """
        counted = self.false_accepts[np.searchsorted(self.thresholds, thresholds)]
        return np.asarray(np.maximum(counted, count_above(self.highest, thresholds)))

    def at_far(self, far: float) -> OperatingPoint:
        """Return the best operating point whose FAR does not exceed `far`."""
        return self.allowing(allowed_errors(far, self.impostor_count))

    def allowing(self, errors: int) -> OperatingPoint:
        """Return the operating point at the (errors + 1)-th highest impostor.

        If that score was not kept, the threshold is the next counted one above it. No genuine score lies between.
        """
        return OperatingPoint(*(values.item() for values in self.points(np.array([errors]))))

    def points(self, errors: Array) -> tuple[Array, Array, Array]:
        """Return `allowing` for (n,) numbers of errors, as (n,) thresholds, false accepts and true accepts."""
        errors = np.minimum(errors, self.impostor_count - 1)
        counted = np.searchsorted(-self.false_accepts, -errors)
        kept = errors < len(self.highest)
        counted = np.where(kept, 0, counted)
        thresholds, false_accepts = self.thresholds[counted], self.false_accepts[counted]
        thresholds[kept] = self.highest[-1 - errors[kept]]
        false_accepts[kept] = count_above(self.highest, thresholds[kept])
        return thresholds, false_accepts, count_above(self.genuine, thresholds)

    def equal_error(self) -> tuple[float, float]:
        """Return the EER and its threshold. It is the mean of FAR and FRR where they are closest."""
        genuines, impostors = len(self.genuine), self.impostor_count
        excess = self.false_accepts / impostors - (genuines - self.true_accepts) / genuines
        last = max(int(np.count_nonzero(excess > 0)) - 1, 0)  # the last counted threshold with FAR above FRR
        candidates = [
            OperatingPoint(float(self.thresholds[k]), int(self.false_accepts[k]), int(self.true_accepts[k]))
            for k in range(last, min(last + 2, len(excess)))
        ]
        before, after = candidates[0], candidates[-1]
        if excess[last] > 0 and before.true_accepts == after.true_accepts:
            candidates += self._between(before, (genuines - before.true_accepts) * impostors // genuines)

        def imbalance(point: OperatingPoint) -> tuple[int, int, int]:
            rejects = genuines - point.true_accepts
            return abs(point.false_accepts * genuines - rejects * impostors), point.false_accepts, point.true_accepts

        best = min(candidates, key=imbalance)
        return (best.false_accepts / impostors + 1 - best.true_accepts / genuines) / 2, best.threshold

    def _between(self, start: OperatingPoint, errors: int) -> list[OperatingPoint]:
        """The points on either side of `errors` false accepts, in a stretch that holds no genuine score."""
        at = self.allowing(errors)
        if errors < len(self.highest):
            below = just_below(np.array(at.threshold, self.highest.dtype))
            return [at, OperatingPoint(float(below), int(count_above(self.highest, below)), start.true_accepts)]
        # The scores there were counted but not kept, and are taken to be distinct.
        return [OperatingPoint(at.threshold, count, start.true_accepts) for count in (errors, errors + 1)]

    def auc(self) -> float:
        """Return the chance that a genuine pair outscores an impostor pair, a tie counting as half."""
        far = np.concatenate([[1], self.false_accepts / self.impostor_count, [0]])
        rate = np.concatenate([[1], self.true_accepts / len(self.genuine), [0]])
        return float(abs(np.trapezoid(rate, far)))  # `far` falls, and negating an area of 0 would give -0.0

    def d_prime(self) -> float:
        """Return the distance between the means of the finite scores in pooled standard deviations, or NaN."""
        count, total, squares = np.stack([moments(self.genuine), self.impostor_moments], axis=1)
        with np.errstate(all="ignore"):
            mean = total / count
            return float(abs(mean[0] - mean[1]) / np.sqrt(np.mean(squares / count - mean**2)))


def _sorted(scores: Array, kind: np.dtype[np.generic]) -> Array:
    """An ascending copy, with NaN as -inf."""
    ascending = np.array(scores, kind).ravel()
    ascending.sort()
    if failed := len(ascending) - int(np.searchsorted(ascending, np.array(np.nan, kind))):
        return np.concatenate([np.full(failed, -np.inf, kind), ascending[:-failed]])
    return ascending
