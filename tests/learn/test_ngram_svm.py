import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from misinfo_cli.learn.ngram_svm import Weighting, fit_ngram_svm
from misinfo_cli.studies.synthetic import spreader_posts
from misinfo_cli.text import ngrams
from misinfo_cli.text.ngrams import CHARS, WORDS

POSTS = spreader_posts(authors=10, posts=12)[:120]
TEXTS, TARGETS = POSTS["text"].tolist(), POSTS["label"].astype(int).to_numpy()
SIZES = {CHARS: range(1, 4), WORDS: range(1, 3)}


def count(texts):
    symbols = {CHARS: texts, WORDS: [text.split() for text in texts]}
    return ngrams.count(symbols, SIZES, np.arange(len(texts)), len(texts))


def fit(counts, **weighting):
    return fit_ngram_svm([(counts, TARGETS[:80])], Weighting(C=4, **weighting), 0)


def test_scores_equal_scikit_learns_pipeline():
    shared = {"sublinear_tf": True, "min_df": 2, "lowercase": False}
    features = make_union(
        TfidfVectorizer(analyzer="char", ngram_range=(1, 3), **shared),
        TfidfVectorizer(token_pattern=r"\S+", ngram_range=(1, 2), **shared),
    )
    reference = make_pipeline(features, LinearSVC(C=4)).fit(TEXTS[:80], TARGETS[:80])
    found = fit(count(TEXTS[:80])).decision_function(count(TEXTS[80:]))
    assert found == pytest.approx(reference.decision_function(TEXTS[80:]), abs=0.02)


def test_counting_all_units_at_once_leaks_nothing_into_the_fold():
    together, apart = fit(count(TEXTS)[np.arange(80)]), fit(count(TEXTS[:80]))
    assert together.keys.tolist() == apart.keys.tolist()
    assert together.weights == pytest.approx(apart.weights)


def test_contrast_weighs_an_ngram_more_the_more_the_classes_differ():
    counts = count(TEXTS[:80])
    model, plain = fit(counts, contrast=0.5), fit(counts)
    contrast = dict(zip(model.keys, model.scales / plain.scales, strict=True))
    bait, common = (count([word]).keys[-1] for word in ("shocking", "the"))
    assert contrast[bait] > 2 * contrast[common]


@pytest.mark.parametrize(
    "weighting", [{}, {"tf": "binary", "norm": "row"}, {"tf": "raw", "norm": "none"}]
)
def test_contributions_add_up_to_the_score(weighting):
    model, new = fit(count(TEXTS[:80]), **weighting), count([*TEXTS[80:], ""])
    totals = model.contributions(new).sum(axis=1) + model.bias
    assert totals == pytest.approx(model.decision_function(new), abs=1e-4)


def test_shards_are_averaged_on_the_first_ones_vocabulary():
    shards = [(count(TEXTS[at:80:2]), TARGETS[at:80:2]) for at in (0, 1)]
    model, new = fit_ngram_svm(shards, Weighting(), 0), count(TEXTS[80:])
    assert model.keys.tolist() == fit_ngram_svm(shards[:1], Weighting(), 0).keys.tolist()
    whole = fit(count(TEXTS[:80])).decision_function(new)
    assert np.corrcoef(model.decision_function(new), whole)[0, 1] > 0.7
