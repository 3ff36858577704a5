import numpy as np
import pytest
from scipy.special import expit

from misinfo_cli.learn.quantification import (
    ClusteredSample,
    adjusted_share,
    prediction_powered_share,
)


def population(random, share, accounts, posts, offset=0.0):
    """An account's posts share their class, and much of the model's error."""
    groups = np.repeat(np.arange(accounts), posts)
    truth = (random.random(accounts) < share)[groups]
    noise = random.normal(size=accounts)[groups] + random.normal(size=len(groups))
    return ClusteredSample(expit(3 * (truth - 0.5) + noise + offset), groups), truth


@pytest.mark.parametrize("share", [0.02, 0.3])
def test_the_adjusted_share_is_unbiased_and_its_intervals_cover(share):
    random, found = np.random.default_rng(0), []
    for _ in range(150):
        held, truth = population(random, 0.5, 600, 3)
        new, _ = population(random, share, 800, 5)
        found.append(adjusted_share(new, held[~truth], held[truth]))
    points, lows, highs = np.transpose(found)
    assert points.mean() == pytest.approx(share, abs=0.008)
    assert np.mean((lows <= share) & (share <= highs)) >= 0.9


@pytest.mark.parametrize("share", [0.03, 0.3])
def test_labels_keep_it_true_when_the_model_is_off(share):
    random, found = np.random.default_rng(0), []
    for _ in range(200):
        new, truth = population(random, share, 1000, 3, offset=1.5)
        rows = random.choice(len(truth), 150, replace=False)
        found.append(np.array(prediction_powered_share(new, rows, truth[rows])) - truth.mean())
    errors, lows, highs = np.transpose(found)
    assert errors.mean() == pytest.approx(0, abs=0.006)
    assert np.mean((lows <= 0) & (highs >= 0)) >= 0.92
