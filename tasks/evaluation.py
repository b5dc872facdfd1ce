"""Scoring and evaluating one system: in one task, or for many scans in three rounds over bands of them."""

from typing import Any, ClassVar

import numpy as np

from facegrid.arrays import Array, Arrays
from facegrid.databases.text_columns import TextColumns
from facegrid.evaluation.experiment import Experiment, Survey
from facegrid.evaluation.labels import Labels
from facegrid.evaluation.pairs import Pairs
from facegrid.evaluation.reduction import Reduction, evaluate_whole
from facegrid.evaluation.saved import SavedScores
from facegrid.evaluation.selection import choose_protocols
from facegrid.evaluation.settings import Scoring
from storage.keys import Key, make_key
from storage.store import Store
from tasks.systems import System
from tasks.task import Task

VERSION = 2


def load_experiment(
    store: Store, labels: Labels, scoring: Scoring, *, symmetric: bool
) -> tuple[Experiment, dict[str, str]]:
    """The experiment, and why each other protocol is not part of it."""
    masks = {name: store.read(key).arrays for name, key in scoring.stored_masks.items()}
    protocols, skipped = choose_protocols(labels, scoring.protocols, masks)
    return Experiment(labels.subjects, protocols, symmetric, whole_matrix=scoring.save_scores), skipped


class EvaluationTask(Task):
    """`labels` names the test scans' columns, in order of subject. `title` is only shown."""

    title: str
    system: System
    labels: Key
    scoring: Scoring
    band_size: int
    band_count: int

    def subject(self) -> str:
        return self.title

    def key(self, kind: str, *part: int) -> Key:
        scoring = self.scoring.model_dump(mode="json", exclude={"normalise", "fuse"})
        return make_key(
            kind, VERSION, self.system.fingerprint(), self.labels, scoring, self.band_size, self.band_count, part
        )

    def band_pairs(self) -> list[tuple[int, int]]:
        return [(first, second) for first in range(self.band_count) for second in range(first, self.band_count)]

    def score_keys(self, pairs: list[tuple[int, int]]) -> list[Key]:
        return [self.key("scores", *pair) for pair in pairs] if self.scoring.save_scores else []

    def _load(self, store: Store) -> tuple[Labels, Experiment]:
        labels = Labels(TextColumns(store.read(self.labels).arrays))
        return labels, load_experiment(store, labels, self.scoring, symmetric=self.system.symmetric)[0]

    def _survey(self, store: Store) -> Survey:
        stored = store.read_each(self.key("survey", band) for band in range(self.band_count))
        return Survey.join(
            [Survey(Pairs.from_arrays(each.arrays, "genuine"), each.arrays["typical"]) for each in stored]
        )

    def _reduce(
        self,
        store: Store,
        experiment: Experiment,
        survey: Survey,
        pair: tuple[int, int],
        floors: dict[int, float] | None = None,
    ) -> tuple[Arrays, SavedScores | None]:
        first, second = (experiment.bands(self.band_size)[band] for band in pair)
        packs = store.read_each(self.key("band", band) for band in sorted(set(pair)))
        score = self.system.scorer([pack.arrays for pack in packs], len(experiment))
        reduction = Reduction(experiment, survey, self.scoring.far, bands=(first, second), floors=floors)
        saved = SavedScores(first, second) if self.scoring.save_scores and not floors else None
        reduction.score(score, first, second, saved)
        return reduction.state(), saved

    def _write(self, store: Store, key: Key, arrays: Arrays | None = None, meta: Any = None) -> None:
        inputs = [self.labels, *self.system.inputs(), *self.scoring.stored_masks.values()]
        store.write(key, arrays, meta=meta, made_from=inputs)


class Evaluate(EvaluationTask):
    name: ClassVar[str] = "evaluate"

    def outputs(self) -> list[Key]:
        return [*self.score_keys([(0, 0)]), self.key("results")]

    def run(self, store: Store) -> None:
        labels, experiment = self._load(store)
        (band,) = experiment.bands(len(labels))
        score = self.system.scorer([self.system.pack(store, band)], len(labels))
        saved = SavedScores(band, band) if self.scoring.save_scores else None
        failed, groupings = self.system.failed(store, len(labels)), labels.groupings(self.scoring.by)
        # A job's last task, so other cores are usually idle.
        results = evaluate_whole(experiment, score, labels, failed, groupings, self.scoring.far, saved, threads=2)
        if saved:
            self._write(store, self.key("scores", 0, 0), saved.arrays)
        self._write(store, self.key("results"), meta=results)


class SurveyBand(EvaluationTask):
    """Packs a band's templates into one object, and scores its genuine pairs."""

    name: ClassVar[str] = "survey"

    band: int

    def outputs(self) -> list[Key]:
        return [self.key("band", self.band), self.key("survey", self.band)]

    def run(self, store: Store) -> None:
        labels, experiment = self._load(store)
        band = experiment.bands(self.band_size)[self.band]
        pack = self.system.pack(store, band)
        survey = experiment.survey(self.system.scorer([pack], len(labels)), band)
        self._write(store, self.key("band", self.band), pack)
        self._write(
            store, self.key("survey", self.band), {**survey.genuine.to_arrays("genuine"), "typical": survey.typical}
        )


class ScoreBands(EvaluationTask):
    """Scores two bands against each other, and keeps only what the metrics need."""

    name: ClassVar[str] = "score"

    first: int
    second: int

    def subject(self) -> str:
        return f"{self.title}, bands {self.first + 1} and {self.second + 1} of {self.band_count}"

    def outputs(self) -> list[Key]:
        return [*self.score_keys([(self.first, self.second)]), self.key("tally", self.first, self.second)]

    def run(self, store: Store) -> None:
        state, saved = self._reduce(store, self._load(store)[1], self._survey(store), (self.first, self.second))
        if saved:
            self._write(store, self.key("scores", self.first, self.second), saved.arrays)
        self._write(store, self.key("tally", self.first, self.second), state)


class MergeTallies(EvaluationTask):
    name: ClassVar[str] = "evaluate"

    def outputs(self) -> list[Key]:
        return [self.key("results")]

    def run(self, store: Store) -> None:
        labels, experiment = self._load(store)
        survey = self._survey(store)

        def merged(floors: dict[int, float]) -> Reduction:
            reduction, pairs = Reduction(experiment, survey, self.scoring.far), self.band_pairs()
            for tally, pair in zip(store.read_each(self.key("tally", *pair) for pair in pairs), pairs, strict=True):
                deep_enough = Reduction.reaches(tally.arrays, floors)
                reduction.merge(
                    tally.arrays if deep_enough else self._reduce(store, experiment, survey, pair, floors)[0]
                )
            return reduction

        reduction = merged({})
        if floors := reduction.needed_floors():
            reduction = merged(floors)
        failed = self.system.failed(store, len(labels))
        self._write(
            store, self.key("results"), meta=reduction.results(labels, failed, labels.groupings(self.scoring.by))
        )


def read_scores(store: Store, keys: list[Key], rows: Array) -> Array:
    """The saved matrix, with scan k in the row and column `rows[k]`, and NaN where a comparison failed."""
    matrix = np.empty((len(rows), len(rows)), np.float32)
    for stored in store.read_each(keys):
        SavedScores.place(stored.arrays, matrix, rows)
    return matrix
