import logging

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from misinfo_cli.core.errors import InputError
from misinfo_cli.networks.encoders import hub
from misinfo_cli.networks.zero_shot import exact
from misinfo_cli.networks.zero_shot.exact import duration, exact_logits
from tests.tiny_zero_shot import CLASSES, by_pipeline, tiny_nli_model

TEXTS = ["they lie", "the cure is real news, not a hoax", "a [SEP] spelled out", "virus " * 300]
PHRASES = ["fear", "It is a secret", "They lie"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return str(tiny_nli_model(tmp_path_factory.mktemp("judge")))


@pytest.fixture(autouse=True)
def _cold_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MISINFO_CACHE", str(tmp_path / "cache"))


@pytest.mark.parametrize(
    ("family", "classes"),
    [("bart", CLASSES), ("bert", CLASSES[::-1]), ("bert", ("ENTAILMENT", "not_entailment"))],
)
def test_it_agrees_with_the_pipeline(tmp_path, family, classes):
    folder = tiny_nli_model(tmp_path / "judge", family, classes)
    expected = by_pipeline(folder, TEXTS, PHRASES)
    assert expected.std() > 0.01
    found = expit(exact_logits(TEXTS, PHRASES, model=str(folder)))
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_a_post_does_not_depend_on_its_neighbours(model, tmp_path, monkeypatch):
    together = exact_logits(TEXTS, PHRASES, model=model)
    monkeypatch.setenv("MISINFO_CACHE", str(tmp_path / "other"))
    np.testing.assert_array_equal(exact_logits(TEXTS[1:2], PHRASES, model=model), together[1:2])


def test_it_says_how_long_and_scores_only_what_is_not_cached(model, caplog):
    caplog.set_level(logging.INFO, "misinfo_cli")
    first = exact_logits(TEXTS[:2], PHRASES[:2], model=model)
    both = exact_logits(TEXTS, PHRASES, model=model)
    np.testing.assert_array_equal(both[:2, :2], first)
    np.testing.assert_array_equal(exact_logits(TEXTS, PHRASES, model=model), both)
    assert len(caplog.messages) == 2
    assert "will take about" in caplog.messages[0]
    assert "for 8 pairs" in caplog.messages[1]


def test_a_stopped_run_keeps_what_it_scored(model, monkeypatch, caplog):
    run = exact.run_nli_model

    def stop_after_one(function, tasks, *rest):
        yield from run(function, tasks[:1], *rest)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(exact, "run_nli_model", stop_after_one)
        exact_logits(TEXTS, PHRASES, model=model)
    caplog.set_level(logging.INFO, "misinfo_cli")
    exact_logits(TEXTS, PHRASES, model=model)
    assert "for 9 pairs" in caplog.messages[-1]


def test_a_model_without_entailment_is_refused(tmp_path):
    folder = tiny_nli_model(tmp_path / "judge", "bert", ("negative", "positive"))
    with pytest.raises(InputError, match="not an NLI model"):
        exact_logits(TEXTS, PHRASES, model=str(folder))


@pytest.mark.parametrize(
    ("seconds", "words"), [(0.1, "2 seconds"), (600, "10 minutes"), (3e7, "347 days")]
)
def test_duration(seconds, words):
    assert duration(seconds) == words


@pytest.mark.slow
def test_jobs_change_nothing(model, tmp_path, monkeypatch):
    alone = exact_logits(TEXTS, PHRASES, model=model)
    monkeypatch.setenv("MISINFO_CACHE", str(tmp_path / "other"))
    np.testing.assert_array_equal(exact_logits(TEXTS, PHRASES, model=model, jobs=2), alone)


@pytest.mark.slow
def test_bart_agrees_with_the_pipeline():
    texts, phrases = ["They are hiding the cure from us!", "Lovely day 😊"], ["joy", "Wake up!"]
    expected = by_pipeline(hub.fetch(hub.ZERO_SHOT_MODEL), texts, phrases)
    np.testing.assert_allclose(expit(exact_logits(texts, phrases)), expected, atol=1e-3)


@pytest.mark.slow
def test_bart_repeats_its_recorded_scores(shared):
    recorded = pd.read_csv(shared / "teacher/bart_scores.csv.gz").head(15)
    for text, rows in recorded.groupby("text"):
        found = exact_logits([text], rows["phrase"].tolist())[0]
        np.testing.assert_allclose(found, rows["logit"], atol=0.01)
