"""A member, a family and a study each take one file and one entry in a table. This is the file."""

import sys
from dataclasses import dataclass
from types import SimpleNamespace

import pandas as pd
import pytest

from misinfo_cli.engine.families import simple_family
from misinfo_cli.engine.members import MEMBERS, Member
from misinfo_cli.engine.study import Method, Study
from misinfo_cli.learn.classifiers import CLASSIFIERS
from misinfo_cli.learn.export import export
from misinfo_cli.studies import STUDIES
from misinfo_cli.studies.synthetic import event_posts


@dataclass(frozen=True, kw_only=True)
class Shouting(Member):
    mark: str = "!"

    def features(self, units):
        return (
            units.posts["text"]
            .str.count(self.mark)
            .groupby(units.owners)
            .mean()
            .to_numpy()[:, None]
        )

    def fit_one(self, units, targets, seed):
        from sklearn.linear_model import LogisticRegression

        return export(LogisticRegression().fit(self.features(units), targets))


def count_stops(texts):
    return pd.DataFrame({"stops": [text.count(".") for text in texts]})


TOY = Study(
    name="toy",
    unit="post",
    families=(simple_family("stops", ["stops"], count_stops),),
    methods={
        "stack": Method({"shouting": Shouting()}),
        "paper": Method(groups=("stops",), classifiers={"logistic": CLASSIFIERS["logistic"]}),
    },
    feature_method="paper",
)


@pytest.mark.parametrize(("method", "reason"), [("stack", "shouting"), ("paper", "stops")])
def test_toys_work_in_every_command(misinfo, save, monkeypatch, tmp_path, method, reason):
    monkeypatch.setitem(sys.modules, "toy", SimpleNamespace(STUDY=TOY))
    monkeypatch.setitem(STUDIES, "toy", "toy")
    monkeypatch.setitem(MEMBERS, "shouting-member", Shouting)
    path, model, options = (
        save(event_posts(authors=20)),
        tmp_path / "m",
        ("--method", method, "--jobs", 1),
    )
    assert "stops" in misinfo("toy", "features", path).table
    assert misinfo("toy", "evaluate", path, *options).table["accuracy"][0] > 0.8
    misinfo("toy", "train", path, "-o", model, *options)
    assert set(misinfo("toy", "predict", model, path).table["prediction"]) == {"real", "fake"}
    assert misinfo("toy", "explain", model, path).table["feature"][0] == reason
