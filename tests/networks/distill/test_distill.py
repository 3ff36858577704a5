import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from misinfo_cli.core.workers import isolated_map
from misinfo_cli.networks.distill import teacher
from misinfo_cli.networks.distill.distill import DistillationData, sample_posts, teach
from misinfo_cli.networks.distill.spread import fit_linear, post_states
from misinfo_cli.networks.distill.student_training import Schedule
from misinfo_cli.networks.zero_shot.student import parse_student
from tests.tiny_models import tiny_encoder
from tests.tiny_zero_shot import synthetic_posts, tiny_nli_model


@given(st.integers(1, 60), st.integers(1, 12), st.integers(1, 900), st.integers(0, 9))
def test_pairs_cover_every_post_and_never_repeat(posts, phrases, answers, seed):
    post, phrase = teacher.draw_pairs(posts, phrases, answers, seed)
    assert set(post) == set(range(posts))
    assert len(set(zip(post, phrase, strict=True))) == len(post) >= min(answers, posts * phrases)
    assert np.ptp(np.bincount(phrase[:posts], minlength=phrases)) <= 1


@given(st.randoms(use_true_random=False))
def test_the_sample_ignores_order_repeats_and_links(random):
    texts = [f"post {number}" for number in range(200)]
    noisy = [*texts, *(f"{text} https://example.org" for text in texts), "@nobody"]
    random.shuffle(noisy)
    assert sample_posts(noisy, 60, seed=0) == sample_posts(texts, 200, seed=0)[:60]


def test_reading_gives_the_states_of_answering(tmp_path):
    folder = tiny_nli_model(tmp_path)
    pairs = [(text, "fear") for text in [*synthetic_posts(6), "a [SEP] spelled out"]]
    logits, states = teacher.query_teacher(folder, pairs * 2, len(pairs), name="tiny")
    assert np.isnan(logits).tolist() == [False] * 7 + [True] * 7
    np.testing.assert_array_equal(states[:7], states[7:])


def test_states_lose_what_is_due_to_the_phrase():
    random = np.random.default_rng(0)
    posts, asked = teacher.draw_pairs(400, 4, 800, seed=0)
    own = random.normal(size=(400, 3))
    found = post_states(own[posts] + 10 * random.normal(size=(4, 3))[asked], posts, asked)
    assert np.corrcoef(found.ravel(), own.ravel())[0, 1] > 0.99


def test_one_answer_a_post_is_spread_to_all_phrases():
    random = np.random.default_rng(0)
    states = (random.normal(size=(600, 30)) / 30**0.5).astype(np.float32)
    truth = states @ random.normal(size=(30, 3)) @ random.normal(size=(3, 20)) / 3**0.5
    labels = np.where(np.arange(20) == np.arange(600)[:, None] % 20, truth, np.nan)
    guesses = states @ fit_linear(states, labels.astype(np.float32))
    assert np.corrcoef(guesses.ravel(), truth.ravel())[0, 1] > 0.9


@pytest.mark.parametrize("learnable", [True, False])
def test_fidelity_is_high_only_where_there_is_something_to_learn(tmp_path, learnable):
    posts = list(dict.fromkeys(synthetic_posts(500)))
    signs = np.array([["hoax" in post, "😱" in post] for post in posts], np.float32)
    if not learnable:
        signs = np.random.default_rng(0).permutation(signs)
    labels = 4 * signs - [1, 5]
    schedule = Schedule(epochs=6, learning_rate=4e-3, batch_tokens=256)
    data = DistillationData(
        posts, ["a", "b"], labels, signs - 0.3, "rule", tiny_encoder(tmp_path), schedule, 0.3
    )
    [distilled] = isolated_map(teach, [data])
    correlations = distilled.fidelity["correlation"]
    if learnable:
        assert correlations.min() > 0.9
        student = parse_student(distilled.file)
        np.testing.assert_allclose(student.logits(["they lie 😱"]), [[-1, -1]], atol=1)
        assert student.tokenizer.token_to_id("😱") is not None
    else:
        assert correlations.max() < 0.3
