"""Learning the weights of a fusion from training scans."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, stdtrit

from facegrid.arrays import Array
from facegrid.evaluation.counts import count_above

FALLBACK_WEIGHT = 1e-6  # such a method changes a score only where all the others failed
_MAX_FITTED_IMPOSTORS = 100_000
_RIDGE = 1e-4  # keeps the weights finite when the training pairs can be separated without error
_CERTAINTY = 0.999  # that a difference is real, before it counts as clear
_FAR_WORSE = 0.4  # in cost, or 20 points of verification rate; it is clear however few the subjects are
_TIE_BREAK = 1e-4
# Of the weight, for methods whose training scores may be too good. With half of the others' weight, an independent
# method lowers d′ below that of the better side only if its own is under 0.24 or over 1.6 times the others'.
DOUBTED_SHARE = 1 / 3


def standardised_pairs(matrices: Sequence[Array], subjects: Array) -> tuple[Array, Array, Array]:
    """Put several methods' scores of the same scans on one scale: standard deviations above the impostors' mean.

    Args:
        matrices: each method's (scans, scans) symmetric scores. A pair that is not finite in all is left out.
        subjects: (scans,) an integer for each scan's subject.

    Returns:
        (n, methods) genuine scores, (n,) those pairs' subjects, and (m, methods) impostor scores. All are
        empty if there are no impostor pairs.
    """
    first, second = np.triu_indices(len(subjects), 1)
    scores = np.stack([matrix[first, second] for matrix in matrices], axis=1).astype(np.float64)
    usable, same = np.isfinite(scores).all(axis=1), subjects[first] == subjects[second]
    impostor = scores[usable & ~same]
    if not len(impostor):
        return impostor, subjects[:0], impostor
    mean, deviation = impostor.mean(axis=0), impostor.std(axis=0)
    deviation[deviation == 0] = 1
    owners = subjects[first[usable & same]]
    return (scores[usable & same] - mean) / deviation, owners, (impostor - mean) / deviation


def learn_weights(genuine: Array, subjects: Array, impostor: Array, far: float) -> Array:
    """Learn how to weight several methods' standardised scores.

    The weights come from a logistic regression. Its sampling error could make the fusion worse than its best method.
    So a method that is clearly worse than the best is kept only if the fusion with it is clearly better.

    Args:
        genuine: (n, methods) scores of genuine pairs. No method may have been trained on their subjects.
        subjects: (n,) an integer for each of those pairs' subject.
        impostor: (m, methods) scores of impostor pairs.
        far: the false accept rate at which the fusion should do well.

    Returns:
        (methods,) positive weights that add up to 1.
    """

    def costs(weights: Array) -> Array:
        return _costs(genuine @ weights, impostor @ weights, far)

    alone = [costs(weights) for weights in np.eye(genuine.shape[1])]
    best = np.argmin([each.mean() for each in alone])
    comparable = np.array([not _clearly_lower(alone[best], each, subjects) for each in alone])
    comparable &= np.mean(alone, axis=1) < alone[best].mean() + _FAR_WORSE
    weights = _logistic_weights(genuine, impostor, comparable)
    if not comparable.all():
        of_all = _logistic_weights(genuine, impostor, np.ones_like(comparable))
        if _clearly_lower(costs(of_all), costs(weights), subjects):
            weights = of_all
    weights = np.maximum(weights, FALLBACK_WEIGHT)
    return np.asarray(weights / weights.sum())


def learn_weights_with_doubt(genuine: Array, subjects: Array, impostor: Array, far: float, doubted: Array) -> Array:
    """As `learn_weights`, where some methods may have been trained on these very subjects.

    Such a method can look perfect here and be poor on other people. So those methods together get DOUBTED_SHARE of
    the weight at most, unless all the others are far worse.

    Args:
        doubted: (methods,) bool, true for those methods. The other arguments are as for `learn_weights`.
    """
    weights = learn_weights(genuine, subjects, impostor, far)
    if doubted.all() or weights[doubted].sum() <= DOUBTED_SHARE:
        return weights
    costs = np.array([_costs(own, others, far).mean() for own, others in zip(genuine.T, impostor.T, strict=True)])
    if costs[~doubted].min() >= costs.min() + _FAR_WORSE:
        return weights
    weights[doubted] *= DOUBTED_SHARE / weights[doubted].sum()
    weights[~doubted] = (1 - DOUBTED_SHARE) * learn_weights(genuine[:, ~doubted], subjects, impostor[:, ~doubted], far)
    return weights


def _costs(genuine: Array, impostor: Array, far: float) -> Array:
    """For each genuine pair, the logarithm of the FAR that accepts it, within a factor of ten of the wanted FAR.

    Their mean is the miss rate averaged over that range. Where no pair is missed, the wider margin costs less.
    """
    needed = count_above(np.sort(impostor), np.nextafter(genuine, -np.inf)) / len(impostor)
    lowest = max(far / 10, 0.5 / len(impostor))
    margin = genuine / (impostor.std() or 1)
    return np.asarray(np.log10(np.clip(needed, lowest, 100 * lowest)) - _TIE_BREAK * margin)


def _clearly_lower(costs: Array, others: Array, subjects: Array) -> bool:
    """A paired t-test, in which the pairs of one subject are one observation."""
    gains = others - costs
    residuals = np.bincount(subjects, gains - gains.mean())
    count = len(np.unique(subjects))
    standard_error = np.linalg.norm(residuals) * np.sqrt(count / (count - 1))
    return bool(gains.sum() > stdtrit(count - 1, _CERTAINTY) * standard_error)


def _logistic_weights(genuine: Array, impostor: Array, used: Array) -> Array:
    """Weights that are not negative and add up to 1, and are 0 for the methods that are not `used`."""
    impostor = impostor[:: len(impostor) // _MAX_FITTED_IMPOSTORS + 1]
    counts = [len(genuine), len(impostor)]
    scores = np.column_stack([np.vstack([genuine, impostor])[:, used], np.ones(sum(counts))])
    signs, shares = np.repeat([1, -1], counts), np.repeat(0.5 / np.array(counts), counts)

    def loss_and_gradient(parameters: Array) -> tuple[float, Array]:
        margins, slopes = signs * (scores @ parameters), np.append(parameters[:-1], 0)
        loss = shares @ np.logaddexp(0, -margins) + _RIDGE * slopes @ slopes
        return float(loss), 2 * _RIDGE * slopes - (shares * signs * expit(-margins)) @ scores

    bounds = [*[(0, None)] * int(used.sum()), (None, None)]
    fitted = minimize(loss_and_gradient, np.zeros(len(bounds)), jac=True, bounds=bounds, method="L-BFGS-B").x[:-1]
    weights = np.zeros(len(used))
    weights[used] = fitted if fitted.any() else 1
    return np.asarray(weights / weights.sum())
