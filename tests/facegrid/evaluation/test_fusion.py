import numpy as np
import pytest

from facegrid.evaluation.fusion import learn_weights, learn_weights_with_doubt, standardised_pairs
from tests.facegrid.evaluation.people import rate_at, unit


def pairs(random, subjects, noises):
    """Four scans of each subject, scored by independent methods with these amounts of noise."""
    who = np.arange(subjects).repeat(4)
    faces = [random.normal(size=(subjects, 32))[who] + random.normal(0, noise, (len(who), 32)) for noise in noises]
    return standardised_pairs([unit(each) @ unit(each).T for each in faces], who)


@pytest.mark.parametrize(
    ("noises", "least_gain"), [((0.5, 2), -0.002), ((0.8, 9), -0.002), ((0.9, 0.9), 0.2), ((0.85, 1.1, 9), 0.1)]
)
@pytest.mark.parametrize("seed", range(3))
def test_fusion_keeps_up_with_its_best_input_and_gains_from_complementary_ones(noises, least_gain, seed):
    random = np.random.default_rng(seed)
    weights = learn_weights(*pairs(random, 40, noises), far=0.001)
    genuine, _, impostor = pairs(random, 150, noises)
    best = max(rate_at(genuine[:, method], impostor[:, method], 0.001) for method in range(len(noises)))
    assert rate_at(genuine @ weights, impostor @ weights, 0.001) >= best + least_gain
    assert weights.sum() == pytest.approx(1) and weights.min() > 0


@pytest.mark.parametrize(
    ("in_training", "in_test"),
    [
        ((0.5, 0.05), (0.5, 1.1)),  # the second has learnt the training people by heart
        ((0.6, 0.05), (0.6, 1.2)),
        ((0.6, 0.5), (0.6, 0.5)),  # it is as good as it looks
        ((1.1, 0.5), (1.1, 0.5)),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_fusion_keeps_up_whether_or_not_a_method_has_seen_the_training_people(in_training, in_test, seed):
    random = np.random.default_rng(seed)
    weights = learn_weights_with_doubt(*pairs(random, 40, in_training), 0.001, np.array([False, True]))
    genuine, _, impostor = pairs(random, 150, in_test)
    best = max(rate_at(genuine[:, method], impostor[:, method], 0.001) for method in range(2))
    assert rate_at(genuine @ weights, impostor @ weights, 0.001) >= best - 0.002
    assert weights.sum() == pytest.approx(1)
