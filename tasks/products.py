"""PCA and LDA from products of scans alone. Those add over features and restrict to folds, so each is computed
once, and no model or template is stored.
"""

from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import numpy as np

from facegrid.arrays import Array, Arrays
from facegrid.databases.text_columns import TextColumns
from facegrid.evaluation.experiment import Experiment
from facegrid.evaluation.folds import applicable, over_folds
from facegrid.evaluation.labels import Labels
from facegrid.evaluation.reduction import evaluate_whole
from facegrid.evaluation.scorers import TemplateScorer
from facegrid.evaluation.selection import choose_protocols
from facegrid.evaluation.settings import Scoring
from facegrid.evaluation.verification import Result
from facegrid.learning.gram import centred_gram, centred_products
from facegrid.methods.method import Method
from facegrid.methods.subspace import Subspace
from storage.keys import Key, make_key
from storage.store import Store
from tasks.batches import joined
from tasks.task import Task

VERSION = 1
LABEL = "label:"  # before the name of each column of labels in a set of trials


class Multiply(Task):
    """For each choice of places, the products of `others` with the `training` scans, or of those with themselves.

    Both are blocks of one part's columns, which hold so many `places` in turn. None chooses them all.
    """

    name: ClassVar[str] = "multiply scans"

    training: list[Key]
    others: list[Key] | None
    places: int
    choices: list[tuple[int, ...] | None]

    def outputs(self) -> list[Key]:
        return [make_key("products", VERSION, self.training, self.others, choice) for choice in self.choices]

    def subject(self) -> str:
        return f"{len(self.choices)} choices of places"

    def run(self, store: Store) -> None:
        training = list(self._chosen(joined(store, self.training)))
        if self.others is None:
            products = [[centred_gram(features)] for features in training]
        else:
            products = [[np.empty((0, len(features)), np.float32)] for features in training]
            for block in (stored.arrays for stored in store.read_each(self.others) if stored.arrays):
                for rows, others, features in zip(products, self._chosen(block), training, strict=True):
                    rows.append(centred_products(others, features))
        for key, rows, features in zip(self.outputs(), products, training, strict=True):
            made_from = [*self.training, *(self.others or ())]
            store.write(key, {"products": np.vstack(rows)}, meta={"columns": features.shape[1]}, made_from=made_from)

    def _chosen(self, part: Arrays) -> Iterator[Array]:
        (features,) = part.values()
        by_place = features.reshape(len(features), self.places, -1)
        for choice in self.choices:
            yield features if choice is None else by_place.take(choice, axis=1).reshape(len(features), -1)


class Term(NamedTuple):
    """Some features' products: among the training scans, and of the scans under test with those."""

    gram: Key
    tested: Key


class _Sum(NamedTuple):
    gram: Array
    tested: Array
    columns: int


class TryFeatures(Task):
    """For each of the `candidates`, the results over folds of its terms together with the `shared` ones.

    The object `trials` has `training_subject` and `training_fold` for each row of the Gram matrix. For each scan
    under test it has the labels, its `fold`, and its `row` of products or -1 if it failed. A fold is tested after
    training on the scans of all other folds.
    """

    name: ClassVar[str] = "try features"

    method: Method  # only its matcher counts
    trials: Key
    scoring: Scoring
    shared: list[Term]
    candidates: list[list[Term]]

    def outputs(self) -> list[Key]:
        common = [VERSION, self.method.match.fingerprint(), self.trials, self.scoring.model_dump(mode="json")]
        return [make_key("rates", common, [*self.shared, *terms]) for terms in self.candidates]

    def subject(self) -> str:
        return f"{len(self.candidates)} sets of features"

    def run(self, store: Store) -> None:
        trials = store.read(self.trials).arrays
        shared = _added(store, _Sum(np.zeros((), np.float32), np.zeros((), np.float32), 0), self.shared)
        for key, terms in zip(self.outputs(), self.candidates, strict=True):
            total = _added(store, shared, terms)
            results = over_folds([self._fold(trials, fold, total) for fold in np.unique(trials["fold"]).tolist()])
            made_from = {self.trials, *(each for term in (*self.shared, *terms) for each in term)}
            store.write(key, meta=results, made_from=sorted(made_from))

    def _fold(self, trials: Arrays, fold: int, total: _Sum) -> dict[str, Result]:
        matcher, tested, training = self.method.match, trials["fold"] == fold, trials["training_fold"] != fold
        assert isinstance(matcher, Subspace)
        columns = {name.removeprefix(LABEL): each[tested] for name, each in trials.items() if LABEL in name}
        labels = Labels(TextColumns(columns))
        asked = applicable(labels, self.scoring.protocols)
        if self.scoring.protocols and not asked:
            return {}
        rows = trials["row"][tested]
        gram, products = total.gram[training][:, training], total.tested[rows[rows >= 0]][:, training]
        templates = matcher.embed_products(gram, trials["training_subject"][training], total.columns, products)
        score = TemplateScorer.of_batch(matcher, templates, np.where(rows >= 0, np.cumsum(rows >= 0) - 1, -1))
        experiment = Experiment(labels.subjects, choose_protocols(labels, asked)[0])
        return evaluate_whole(experiment, score, labels, rows < 0, {}, self.scoring.far)


def _added(store: Store, total: _Sum, terms: list[Term]) -> _Sum:
    for term in terms:
        arrays, meta = store.read(term.gram)
        gram = total.gram + arrays["products"]
        tested = gram if term.tested == term.gram else total.tested + store.read(term.tested).arrays["products"]
        total = _Sum(gram, tested, total.columns + meta["columns"])
    return total
