"""Confidence intervals by resampling subjects, since pairs that share a person do not err independently.

Each subject's scores are first counted against a grid of thresholds, so that a resample is one matrix product.
Every resample finds its own threshold. A pair of subjects drawn a and b times counts a × b times among the highest
impostor pairs. Lower down, where many pairs average out, it counts a + b - 1 times: the part of a × b that is
linear in the draws. The draws depend only on the number of subjects, so two methods under one protocol see the same
resamples, and the differences between them make a paired test.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist
from typing import Self

import numpy as np

from facegrid.arrays import Array
from facegrid.evaluation.counts import ScoreCounts
from facegrid.evaluation.pairs import Pairs

RESAMPLES = 1000
CONFIDENCE = 0.95
_ENDS = [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]


@lru_cache(maxsize=8)
def _extra_draws(subject_count: int) -> Array:
    """How many times each subject is drawn, less one. The first row is the data as it is."""
    random = np.random.default_rng(subject_count)
    draws = np.zeros((RESAMPLES + 1, subject_count), np.int8)
    for rows in np.array_split(draws[1:], min(draws.size // (1 << 16) + 1, RESAMPLES)):
        drawn = random.integers(subject_count, size=rows.shape) + subject_count * np.arange(len(rows))[:, None]
        rows[:] = np.bincount(drawn.ravel(), minlength=rows.size).reshape(rows.shape) - 1
    return draws


def _resampled_sums(table: Array, sides: int = 1) -> Array:
    """Column sums of a table with a row a subject: as it is, then in each resample.

    A table with two `sides` holds each pair in the rows of both of its subjects.
    """
    return np.asarray(table.sum(axis=0, dtype=np.float64) / sides + _weigh(_extra_draws(len(table)), table))


def _weigh(draws: Array, table: Array) -> Array:
    compact, parts = table.astype(np.float32), np.array_split(draws, draws.size // (1 << 22) + 1)
    return np.concatenate([part.astype(np.float32) @ compact for part in parts])


def resampled_group_shares(subjects: Array, groups: Array, hits: Array) -> Iterator[tuple[int, Array]]:
    """Resample the share of each group's trials that are hits.

    Args:
        subjects: (trials,) an integer for each trial's subject.
        groups: (trials,) an integer for each trial's group.
        hits: (trials,) bool.

    Yields:
        Each group that has trials, with its share of hits in each resample that draws any of its subjects.
    """
    rows, order = np.unique(subjects, return_inverse=True)[1], np.argsort(groups, kind="stable")
    present, starts = np.unique(groups[order], return_index=True)
    draws = _extra_draws(int(rows.max()) + 1)[1:]
    for group, trials in zip(present.tolist(), np.split(order, starts[1:]), strict=True):
        members, positions = np.unique(rows[trials], return_inverse=True)
        table = np.stack([np.bincount(positions, hits[trials]), np.bincount(positions)], axis=1)
        sums = table.sum(axis=0) + _weigh(draws if len(members) == draws.shape[1] else draws[:, members], table)
        sums = sums[sums[:, 1] > 0]
        yield group, sums[:, 0] / sums[:, 1]


def resampled_share(subjects: Array, hits: Array) -> Array:
    """Return (RESAMPLES,) the share of hits in each resample, given (trials,) subjects and (trials,) bool hits."""
    return next(resampled_group_shares(subjects, np.zeros(len(hits), int), hits))[1]


def interval(resamples: Array, estimate: float, trials: int) -> list[float]:
    """Give the 95% interval of a share.

    The percentile interval alone is too narrow when errors are few, and has no width when there are none. So it is
    widened to take in Wilson's interval for the trials. On the side away from 0 or 1, it also takes in Wilson's
    interval for as many independent trials as would vary as much as the resamples do.

    Args:
        resamples: (n,) the share in each resample.
        estimate: the share in the data.
        trials: the number of distinct trials.

    Returns:
        The low and the high end, from 0 to 1.
    """
    ends = [*np.quantile(resamples, _ENDS).tolist(), *wilson_interval(estimate, trials), estimate]
    variance = float(resamples.var())
    if 0 < estimate < 1 and variance > 0:
        ends.append(wilson_interval(estimate, estimate * (1 - estimate) / variance)[estimate < 0.5])
    return [max(min(ends), 0.0), min(max(ends), 1.0)]


def wilson_interval(share: float, trials: float) -> tuple[float, float]:
    """Return the ends of Wilson's 95% interval for a share that was measured in so many independent trials."""
    spread = NormalDist().inv_cdf(_ENDS[1]) ** 2 / trials
    half = math.sqrt(max(spread * share * (1 - share), 0) + spread**2 / 4)
    centre = share + spread / 2
    return (centre - half) / (1 + spread) if share > 0 else 0.0, (centre + half) / (1 + spread) if share < 1 else 1.0


def threshold_grid(counts: ScoreCounts) -> Array:
    """Return ascending thresholds for these scores, close together where either kind of error is rare."""
    errors = np.geomspace(1, counts.impostor_count, 72).astype(np.int64) - 1
    rejects = np.geomspace(1, len(counts.genuine), 32).astype(np.int64) - 1
    return np.unique(
        np.concatenate([counts.points(errors)[0], counts.genuine[rejects], counts.genuine[-1 - rejects[::4]]])
    )


def tabulate(grid: Array, scores: Array, owners: list[Array], subject_count: int) -> Array:
    """Count each subject's scores against a grid of thresholds.

    Args:
        grid: (thresholds,) ascending.
        scores: (n,) scores.
        owners: one or two (n,) arrays of the subjects that each score is counted for.
        subject_count: the number of subjects.

    Returns:
        (subjects, 1 + thresholds): each subject's number of scores, and then how many are above each threshold.
    """
    width, cells = len(grid) + 1, np.searchsorted(grid, scores)
    counts = sum(np.bincount(rows * width + cells, minlength=subject_count * width) for rows in owners)
    highest_first = np.reshape(counts, (subject_count, width))[:, ::-1]
    return np.asarray(np.cumsum(highest_first, axis=1)[:, ::-1])


@dataclass(frozen=True)
class ResampledCurves:
    """The ROC of the data, in the first row, and of each resample.

    Attributes:
        far: (1 + resamples, thresholds) the share of impostor scores accepted, falling from 1 to 0.
        rate: the same for genuine scores.
    """

    far: Array
    rate: Array

    @classmethod
    def from_tables(cls, grid: Array, genuine: Array, impostor: Array, highest: Pairs | None = None) -> Self:
        """Resample the subjects.

        Args:
            grid: the thresholds.
            genuine: what `tabulate` returned for the genuine scores.
            impostor: the same for the impostor scores.
            highest: if each impostor score belongs to two subjects, the highest pairs, with subjects for scans.

        Returns:
            The curves.
        """
        present = (genuine[:, 0] > 0) | (impostor[:, 0] > 0)
        false_accepts = _resampled_sums(impostor[present], sides=1 if highest is None else 2)
        if highest:
            draws, rows = _extra_draws(int(present.sum())), np.cumsum(present) - 1
            couples, owners = np.unique(rows[[highest.queries, highest.targets]], axis=1, return_inverse=True)
            table = tabulate(grid, highest.scores, [owners.ravel()], couples.shape[1])
            false_accepts += _weigh(draws[:, couples[0]] * draws[:, couples[1]], table)
        shares = []
        for sums in false_accepts, _resampled_sums(genuine[present]):
            falling = np.maximum.accumulate(np.maximum(sums[:, ::-1], 0), axis=1)[:, ::-1]
            share = np.divide(falling, falling[:, :1], out=np.zeros_like(falling), where=falling[:, :1] > 0)
            share = np.where(falling[:, :1] > 0, share, share[0])  # a resample without such pairs tells nothing
            shares.append(np.pad(share, ((0, 0), (0, 1))))
        return cls(*shares)

    def rate_at(self, far: float, estimate: float) -> Array:
        """Return (resamples,) verification rates at a FAR, given the exact rate of the data."""
        return _around(estimate, _at_crossing(self.far - far, self.rate))

    def eer(self, estimate: float) -> Array:
        """Return (resamples,) equal error rates, given the exact rate of the data."""
        return _around(estimate, _at_crossing(self.far + self.rate - 1, self.far))

    def auc(self, estimate: float) -> Array:
        """Return (resamples,) areas under the ROC, given the exact area of the data."""
        return _around(estimate, np.abs(np.trapezoid(self.rate, self.far, axis=1)))


def _at_crossing(falling: Array, values: Array) -> Array:
    """Each row's value where `falling` reaches zero."""
    rows, after = np.arange(len(values)), np.maximum(np.argmax(falling <= 0, axis=1), 1)
    high, low = falling[rows, after - 1], falling[rows, after]
    part = np.divide(high, high - low, out=np.zeros_like(high), where=high > low)
    return np.asarray(values[rows, after - 1] * (1 - part) + values[rows, after] * part)


def _around(estimate: float, on_grid: Array) -> Array:
    """The resamples moved by the grid's own error, which the first row shows."""
    return np.asarray(np.clip(estimate + on_grid[1:] - on_grid[0], 0, 1))
