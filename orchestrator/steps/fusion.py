"""The weights of a job's fusion, from its training scans."""

from collections.abc import Callable, Collection, Iterator, Mapping

import numpy as np

from facegrid.arrays import Array
from facegrid.errors import InputError
from facegrid.evaluation.labels import codes
from facegrid.evaluation.scorers import TemplateScorer
from orchestrator.steps.templates import StoredTemplates
from storage.store import Store
from tasks.systems import index_of, read_templates

# Rows of the training scans to train on, and other rows of them -> the other rows' templates, by method.
HeldOutTemplates = Callable[[Array, Array], Mapping[str, StoredTemplates]]

_FOLDS = 2
_MOST_SCANS = 1000  # in each fold


def fusion_weights(
    store: Store, subjects: Array, held_out_templates: HeldOutTemplates, far: float, doubted: Collection[str]
) -> dict[str, float]:
    """Learn each method's weight.

    A trained method's scores on its own training scans are too good. So the training subjects are halved, and each
    half is scored by models that were trained on the other.

    Args:
        store: holds the templates.
        subjects: (training scans,) each scan's subject.
        held_out_templates: trains the methods on some of the training scans, and returns the templates of others.
        far: the headline false accept rate.
        doubted: the methods that may have been trained on these subjects before the job, so that halving is no help.

    Returns:
        The weights by method, which add up to 1.

    Raises:
        InputError: if the training scans have too few genuine pairs to learn from.
    """
    from facegrid.evaluation.fusion import learn_weights_with_doubt, standardised_pairs  # scipy is slow to import

    subjects, folds = codes(subjects), []
    _require_subjects(int(np.count_nonzero(np.bincount(subjects) > 1)))
    for training_rows, rows in _folds(subjects):
        templates = held_out_templates(training_rows, rows)
        matrices = [_scores(store, each, subjects[rows]) for each in templates.values()]
        folds.append(standardised_pairs(matrices, subjects[rows]))
    genuine, owners, impostor = (np.concatenate(parts) for parts in zip(*folds, strict=True))
    _require_subjects(len(np.unique(owners)))
    is_doubted = np.array([name in doubted for name in templates])
    weights = learn_weights_with_doubt(genuine, owners, impostor, far, is_doubted)
    # Rounded, so that the weights that are reported give the same scores again.
    return {name: float(f"{weight:.3g}") for name, weight in zip(templates, weights, strict=True)}


def _require_subjects(count: int) -> None:
    if count < 2 * _FOLDS:
        raise InputError(
            f"fusion learns its weights from {2 * _FOLDS} or more training subjects who each have two scans that every"
            f" method can use, and there are {count}. Give more with --train, or state the weights in a job file."
        )


def _folds(subjects: Array) -> Iterator[tuple[Array, Array]]:
    """The rows to train on and the rows to score. Subjects with several scans are shared out first."""
    order = np.argsort(np.bincount(subjects) == 1, kind="stable")
    turns = np.argsort(order)[subjects]
    for fold in range(_FOLDS):
        rows = np.flatnonzero(turns % _FOLDS == fold)
        scored = np.sort(rows[np.argsort(turns[rows], kind="stable")][:_MOST_SCANS])
        yield np.flatnonzero(turns % _FOLDS != fold), scored


def _scores(store: Store, templates: StoredTemplates, subjects: Array) -> Array:
    keys, rows = [block.key for block in templates.blocks], [block.rows for block in templates.blocks]
    usable, batch = read_templates(store, index_of(keys, rows, subjects, np.full(len(subjects), np.nan)))
    scans, template_rows = np.arange(len(subjects)), np.full(len(subjects), -1)
    template_rows[usable] = np.arange(len(usable))
    return TemplateScorer.of_batch(templates.method.match, batch, template_rows)(scans, scans)
