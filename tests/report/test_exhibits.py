from types import SimpleNamespace

import numpy as np
import pandas as pd

from misinfo_cli.report.study.evaluation import CHARTS
from misinfo_cli.studies import find_study


def draw(features, targets):
    data = SimpleNamespace(targets=targets.astype(int), classes=("real", "fake"))
    exhibits = find_study("hkfake").exhibits(data, features, {}, 0)
    return exhibits, [CHARTS[exhibit.chart](**exhibit.data).axes[0] for exhibit in exhibits]


def test_each_figure_finds_the_feature_that_decides():
    random = np.random.default_rng(0)
    features = pd.DataFrame({"noise": random.random(100), "flat": 1.0, "unknown": np.nan})
    features["length"] = np.arange(100.0)
    features.loc[::7, "noise"] = np.nan
    exhibits, (_, ranking, tree) = draw(features, np.arange(100) >= 60)
    assert "Closest to it: length (+0.85)" in exhibits[0].text
    assert ranking.get_yticklabels()[0].get_text() == "length"
    assert [box.get_text() for box in tree.texts] == [
        "all posts\n100: 60% real",
        "length\n≤ 59\n60: 100% real",
        "length\n> 59\n40: 100% fake",
    ]


def test_features_that_say_nothing_give_a_lone_leaf():
    assert len(draw(pd.DataFrame({"flat": np.ones(10)}), np.arange(10) % 2)[1][2].texts) == 1
