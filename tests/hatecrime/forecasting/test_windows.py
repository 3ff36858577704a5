import numpy as np
import pandas as pd
import pytest

from misinfo_cli.hatecrime.forecasting.windows import split_windows

#: Each count is its week's number, so a window shows which weeks it holds.
COUNTS = pd.Series(np.arange(1.0, 101), pd.date_range("2015-01-04", periods=100, freq="7D"))


def weeks_in(values, split):
    return set(np.round(values * split.full_scale / 100).astype(int).ravel())


def test_the_paper_windows_each_side_apart_and_stops_on_what_it_scores():
    split = split_windows(COUNTS, "paper")
    assert split.learn.inputs.shape == (72, 5, 1 + 53 + 12)
    assert (split.learn.inputs[:, :, 1:].sum(axis=2) == 2).all()
    assert weeks_in(split.learn.targets, split) == set(range(6, 81))
    assert weeks_in(split.score.inputs[:, :, 0], split) == set(range(81, 97))
    assert np.array_equal(split.stop.targets, split.score.targets)
    assert split.score.targets.max() == 100


@pytest.mark.parametrize("lag", [-1, 0, 3])
def test_the_sound_protocol_neither_stops_nor_scales_on_the_scored_weeks(lag):
    changed = COUNTS.where(COUNTS <= 80, 1000)
    one, other = (split_windows(series, "sound", series, lag) for series in (COUNTS, changed))
    assert weeks_in(one.score.targets, one) == set(range(81, 101))
    for a, b in ((one.learn, other.learn), (one.stop, other.stop)):
        assert np.array_equal(a.inputs, b.inputs)
        assert np.array_equal(a.targets, b.targets)


@pytest.mark.parametrize("lag", [-1, 0, 3])
def test_a_lag_moves_the_searches_later(lag):
    spike = (COUNTS == 30).astype(float)
    weeks = split_windows(COUNTS, "paper", spike, lag).learn.inputs.reshape(-1, 67)
    assert set(weeks[weeks[:, -1] == 100, 0].round()) == {30 + lag}
