import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn import metrics

from misinfo_cli.learn.calibration import calibrate, for_each_class, prior_shift, softmax
from misinfo_cli.learn.metrics import measure, paired_difference


def of_verdicts(targets, verdicts, groups):
    return measure(targets, verdicts, np.eye(2)[verdicts], groups, "ab")


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 5)), min_size=4, max_size=40))
def test_metrics_equal_scikit_learns(pairs):
    targets, scores = np.array(pairs).T
    verdicts = (scores > 2) * 1
    assume(0 < targets.mean() < 1 and 0 < verdicts.mean() < 1)
    probabilities = softmax(for_each_class(scores[:, None] - 2.5))
    found = measure(targets, verdicts, probabilities, np.arange(len(pairs)), "ab")
    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(targets, verdicts))
    assert found["precision"] == pytest.approx(metrics.precision_score(targets, verdicts))
    assert found["recall"] == pytest.approx(metrics.recall_score(targets, verdicts))
    assert found["macro_f1"] == pytest.approx(metrics.f1_score(targets, verdicts, average="macro"))
    assert found["mcc"] == pytest.approx(metrics.matthews_corrcoef(targets, verdicts))
    assert found["roc_auc"] == pytest.approx(metrics.roc_auc_score(targets, scores))
    assert found["majority_accuracy"] == pytest.approx(max(targets.mean(), 1 - targets.mean()))


def test_so_do_those_of_more_classes():
    random = np.random.default_rng(0)
    targets = random.integers(4, size=200)
    probabilities = softmax(np.eye(4)[targets] + random.normal(size=(200, 4)))
    verdicts = probabilities.argmax(axis=1)
    found = measure(targets, verdicts, probabilities, np.arange(200), "abcd")
    each = metrics.precision_recall_fscore_support(targets, verdicts, average=None)
    assert [found[f"recall_{name}"] for name in "abcd"] == pytest.approx(each[1])
    assert (found["precision"], found["macro_f1"]) == pytest.approx(
        (each[0].mean(), each[2].mean())
    )
    assert found["mcc"] == pytest.approx(metrics.matthews_corrcoef(targets, verdicts))
    assert found["roc_auc"] == pytest.approx(
        metrics.roc_auc_score(targets, probabilities, multi_class="ovr")
    )
    assert found["mcc_low"] < found["mcc"] < found["mcc_high"]


def test_repeating_an_accounts_posts_does_not_narrow_the_interval():
    targets, verdicts = np.arange(100) % 2, np.arange(100) % 2 ^ (np.arange(100) < 20)
    once = of_verdicts(targets, verdicts, np.arange(100))
    tenfold = of_verdicts(*(np.repeat(a, 10) for a in (targets, verdicts, np.arange(100))))
    assert once["accuracy_high"] - once["accuracy_low"] == pytest.approx(2 * 1.96 * 0.04, abs=0.02)
    assert tenfold["accuracy_low"] == pytest.approx(once["accuracy_low"], abs=0.02)


def test_a_perfect_sample_is_not_certainty():
    targets = np.arange(60) % 2
    found = of_verdicts(targets, targets, np.arange(60))
    assert found["accuracy_low"] == pytest.approx(0.025 ** (1 / 60), abs=0.01)
    assert found["accuracy_high"] == 1


def test_undefined_precision_is_nan():
    assert np.isnan(of_verdicts(np.array([0, 1]), np.zeros(2, int), np.arange(2))["precision"])


def test_a_paired_difference_has_the_usual_standard_error():
    differences = np.repeat([1.0, -1.0, 0.0], [30, 10, 360])
    found = paired_difference(differences, np.arange(400))
    assert found["difference"] == 0.05
    assert found["difference_high"] - 0.05 == pytest.approx(
        1.96 * differences.std() / 20, abs=0.005
    )


@pytest.mark.parametrize("columns", [1, 3])
def test_calibration_recovers_the_true_odds_and_ignores_a_contrary_model(columns):
    random = np.random.default_rng(0)
    odds = for_each_class(random.normal(-1, 2, (20_000, columns)))
    targets = (softmax(odds).cumsum(axis=1) < random.random((len(odds), 1))).sum(axis=1)
    scores = np.stack([odds / 50 + 3, -odds], axis=1)
    blend = calibrate(scores, targets, [np.arange(len(odds))], np.ones(len(odds), bool), 0.25)
    assert blend.weights[1] == 0
    assert np.abs(softmax(blend.log_odds(scores)) - softmax(odds)).max() < 0.03


def test_two_lucky_accounts_a_class_are_not_trusted():
    accounts = np.repeat(np.arange(4), 500)
    scores = for_each_class((accounts % 2 * 2.0 - 1)[:, None, None])
    blend = calibrate(scores, accounts % 2, [accounts], np.ones(2000, bool), 0.25)
    assert 0.5 < softmax(blend.log_odds(scores)).max() < 0.65


def test_prior_shift_is_bayes_rule():
    shift = prior_shift(np.array([0.5, 0.5]), np.array([0.99, 0.01]))
    assert expit(np.log(9) + np.diff(shift)) == pytest.approx(0.009 / (0.009 + 0.099))
