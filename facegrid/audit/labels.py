"""Comparing a collection's labels with the people that its scans show. Subjects are numbers here, and not names."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from facegrid.arrays import Array
from facegrid.audit.collection import Collection, rows_by_group
from facegrid.audit.grouping import Grouping

_TOWARDS_IMPOSTORS = 0.25  # a score this far from the lowest threshold towards a typical impostor's shows two people
_QUARTILE_DISTANCES = 5  # below the median of the scans' scores with their own subject: 3.4 standard deviations
_LABEL_MARGIN = 3  # decades, by which a scan must fit another subject better than its own
_MERGE_SHARE = 0.4  # of the way from the next best person to a subject's own scans, which an alias must reach
_SURE_MERGE_SHARE = 0.85  # a true alias reaches about 1, and people who only look alike seldom reach this
_SAMPLE = 2000  # scans
_LEAST_SAMPLE = 30


class WrongLabel(NamedTuple):
    """A scan that does not show its subject.

    Attributes:
        row: the scan.
        own_score: its mean score with its subject's scans.
        own_example: the row of one of those.
        other_score: its mean score with the scans of the best other subject, or None if there is none.
        other_example: the row of one of those if it shows that subject, or None if it shows nobody who is there.
    """

    row: int
    own_score: float
    own_example: int
    other_score: float | None
    other_example: int | None


class Merge(NamedTuple):
    """Two subjects who are one person.

    Attributes:
        subject: the one with more scans of that person.
        other: the one with fewer.
        score: the mean score between their scans.
        rows, other_rows: those scans.
        is_sure: whether they match nearly as well as one subject's own scans. If not, they may only look alike.
    """

    subject: int
    other: int
    score: float
    rows: list[int]
    other_rows: list[int]
    is_sure: bool = True


class Split(NamedTuple):
    """A subject who is two people.

    Attributes:
        subject: its number.
        score: the mean score between the two people's scans.
        rows: the scans of the person who has more of them.
        other_rows: the scans of the second person.
    """

    subject: int
    score: float
    rows: list[int]
    other_rows: list[int]


class LabelFindings(NamedTuple):
    """What is wrong with a collection's labels. Each list has the surest finding first."""

    wrong_labels: list[WrongLabel]
    merges: list[Merge]
    splits: list[Split]


def check_labels(collection: Collection, grouping: Grouping, subjects: Array) -> LabelFindings:
    """Find the labels that disagree with the grouping.

    Each subject is taken to be the person whom most of its scans show. Those scans are its core, and the others are
    outliers. An outlier is reported only if the scores speak against its label, and not if the scan is merely poor.

    Args:
        collection: the scans.
        grouping: their people.
        subjects: (scans,) the labels, as numbers from 0.
    """
    people, threshold = grouping
    person_of = _person_of_each_subject(subjects, people)
    in_core = people == person_of[subjects]
    core_subjects = np.where(in_core, subjects, -1)
    cores = rows_by_group(core_subjects)
    outliers = np.flatnonzero(~in_core)
    scores = collection.group_scores(outliers, subjects[outliers], core_subjects)

    own_scores = _sample_of_own_scores(collection, subjects)
    impostor_limit = _impostor_limit(collection, own_scores)
    fits_other_better = scores.other - scores.own > _LABEL_MARGIN * collection.decade
    is_recognised = fits_other_better & (scores.other > collection.lowest_threshold)
    splits = _splits(collection, outliers[~is_recognised], people, subjects, cores, impostor_limit)

    is_wrong = is_recognised | (scores.own < impostor_limit)
    is_wrong &= ~np.isin(outliers, [row for split in splits for row in split.other_rows])
    evidence = np.maximum(scores.other, threshold) - scores.own
    wrong_labels = []
    for index in np.argsort(-evidence, kind="stable").tolist():
        if is_wrong[index]:
            row, other_subject = int(outliers[index]), scores.other_group[index]
            wrong = WrongLabel(
                row=row,
                own_score=float(scores.own[index]),
                own_example=int(cores[subjects[row]][0]),
                other_score=float(scores.other[index]) if other_subject >= 0 else None,
                other_example=int(cores[other_subject][0]) if is_recognised[index] else None,
            )
            wrong_labels.append(wrong)
    typical_own = float(np.median(own_scores)) if len(own_scores) else threshold
    return LabelFindings(wrong_labels, _merges(collection, people, person_of, cores, typical_own), splits)


def _sample_of_own_scores(collection: Collection, subjects: Array) -> Array:
    """Some scans' mean scores with the other scans of their subject."""
    rows = np.random.default_rng(0).permutation(len(collection))[:_SAMPLE]
    own = collection.group_scores(rows, subjects[rows], subjects).own
    return np.asarray(own[np.isfinite(own)])


def _impostor_limit(collection: Collection, own_scores: Array) -> float:
    """A score that is too low for one person, by the standard both of strangers and of the subjects' own scans."""
    lowest = collection.lowest_threshold
    limit = lowest + _TOWARDS_IMPOSTORS * (collection.typical_impostor - lowest)
    if len(own_scores) < _LEAST_SAMPLE:
        return limit
    median, upper_quartile = np.quantile(own_scores, [0.5, 0.75]).tolist()  # wrong labels lie in the lower half
    return float(min(limit, median - _QUARTILE_DISTANCES * (upper_quartile - median)))


def _person_of_each_subject(subjects: Array, people: Array) -> Array:
    """The person with most of the subject's scans. Of equals, it is the one who has fewest scans elsewhere."""
    counts = Counter(zip(subjects.tolist(), people.tolist(), strict=True))
    sizes = np.bincount(people).tolist()
    person_of = np.full(subjects.max() + 1, -1)
    for subject, person in sorted(counts, key=lambda pair: (counts[pair], -sizes[pair[1]])):
        person_of[subject] = person  # the last one stays
    return person_of


def _merges(
    collection: Collection, people: Array, person_of: Array, cores: dict[int, Array], typical_own: float
) -> list[Merge]:
    """Subjects in one group may only look alike, so each pair is checked. The largest subjects take theirs first."""
    merges: list[Merge] = []
    for group in rows_by_group(person_of).values():
        if len(group) == 1:
            continue
        subjects = sorted(group.tolist(), key=lambda subject: -len(cores[subject]))
        unmerged = set(subjects)
        for main in subjects:
            if main not in unmerged:
                continue
            unmerged.remove(main)
            rows = cores[main]
            scores = {other: collection.mean_score(rows, cores[other]) for other in subjects if other != main}
            outside = collection.group_scores(rows, people[rows], people).other.mean()
            outside = max(outside, collection.typical_impostor)
            own = collection.mean_own_score(rows) if len(rows) > 1 else typical_own
            alike = unmerged.intersection(_standing_out(scores, outside, own, _MERGE_SHARE, collection.decade))
            sure = alike.intersection(_standing_out(scores, outside, own, _SURE_MERGE_SHARE, collection.decade))
            unmerged -= alike
            # The sure ones come first, so that none of them is paired with a doubtful one.
            others = sorted((each for each in subjects if each in alike), key=lambda each: each not in sure)
            merges += _pairs(collection, [main, *others], cores, sure)
    return sorted(merges, key=lambda merge: (not merge.is_sure, -merge.score))


def _pairs(collection: Collection, subjects: list[int], cores: dict[int, Array], sure: set[int]) -> Iterator[Merge]:
    """Each of one person's subjects after the first, with the earlier one that it matches best."""
    for position, other in enumerate(subjects[1:], start=1):
        scores = {each: collection.mean_score(cores[each], cores[other]) for each in subjects[:position]}
        best = max(scores, key=scores.__getitem__)
        yield Merge(best, other, scores[best], cores[best].tolist(), cores[other].tolist(), other in sure)


def _standing_out(scores: dict[int, float], outside: float, own: float, share: float, least_margin: float) -> list[int]:
    """The subjects that stand clearly above all the rest, on the way from the rest's best score to `own`.

    Args:
        scores: of one subject with each other subject of its group.
        outside: its score with the best person outside the group.
        own: the score of its own scans with each other.
        share: of that way, which a subject must reach.
        least_margin: above the rest, however low `own` is.
    """
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    best_of_rest = outside
    while ranked:
        weakest = scores[ranked[-1]]
        if weakest - best_of_rest > max(share * (own - best_of_rest), least_margin):
            break
        best_of_rest = max(best_of_rest, weakest)
        ranked.pop()
    return ranked


def _splits(
    collection: Collection, outliers: Array, people: Array, subjects: Array, cores: dict[int, Array], limit: float
) -> list[Split]:
    """One outlier beside a larger core is a wrong label. Beside a core of one, either scan could be wrong."""
    by_subject_and_person = defaultdict(list)
    for row in outliers.tolist():
        by_subject_and_person[int(subjects[row]), people[row]].append(row)
    splits = []
    for (subject, _), rows in by_subject_and_person.items():
        if len(rows) > 1 or len(cores[subject]) == 1:
            score = collection.mean_score(cores[subject], np.array(rows))
            if score < limit:
                splits.append(Split(subject, score, cores[subject].tolist(), rows))
    return sorted(splits, key=lambda split: split.score)
