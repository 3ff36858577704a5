import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.workers import isolated_map
from misinfo_cli.io import cache
from misinfo_cli.networks import encoder
from misinfo_cli.networks.encoder import embed
from tests.tiny_models import tiny_encoder, tiny_relative

TEXTS = ["The cure is a secret!", "we", "real news " * 20, "Ñandú 香港 🙂", "it", "they lie"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return str(tiny_encoder(tmp_path_factory.mktemp("encoder")))


@pytest.fixture(autouse=True)
def _cold_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MISINFO_CACHE", str(tmp_path / "cache"))


def by_transformers(folder, texts):
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer, network = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder)
    with torch.inference_mode():
        tokens = [torch.tensor([tokenizer.encode(text)]) for text in texts]
        means = torch.cat([network(input_ids=ids)[0].mean(dim=1) for ids in tokens])
    return torch.nn.functional.normalize(means).numpy()


def assert_matches_transformers(model):
    [expected] = isolated_map(partial(by_transformers, model), [TEXTS])
    np.testing.assert_allclose(embed(TEXTS, model=model), expected, atol=0.005)


def test_it_matches_transformers(model):
    assert_matches_transformers(model)


@pytest.mark.slow
@pytest.mark.parametrize("family", ["roberta", "xlm-roberta", "distilbert", "mpnet"])
def test_other_architectures_match_too(tmp_path, family):
    model = str(tiny_relative(tmp_path / family, family))
    assert_matches_transformers(model)
    assert embed(["hoax " * 300], model=model).any()


def test_entities_are_removed_and_empty_posts_are_zeros(model):
    vectors = embed(["we lie", "@bob we  lie https://t.co/x", "#URL# #USER#", ""], model=model)
    assert vectors.dtype == np.float32
    assert (vectors[0] == vectors[1]).all()
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([1, 1, 0, 0], abs=1e-6)
    assert cache.contents()[0][1] == 1


def test_the_width_is_kept_with_nothing_to_embed(model):
    assert embed([], model=model).shape == (0, 32)
    assert embed([" "], model=model).tolist() == [[0] * 32]


def test_very_long_and_cut_off_texts(model):
    vectors = embed(["hoax " * 200, "hoax " * 9000, "lie \ud83d", "lie"], model=model)
    assert (vectors[::2] == vectors[1::2]).all()


@settings(max_examples=12)
@given(st.lists(st.text(max_size=200), min_size=2, max_size=12))
def test_a_vector_depends_on_neither_neighbours_nor_cache(model, texts):
    cache.clear()
    together = embed(texts, model=model)
    assert (embed(texts, model=model) == together).all()
    cache.clear()
    assert (embed(texts[:1], model=model) == together[:1]).all()


@pytest.mark.slow
def test_jobs_change_nothing(model):
    texts = [f"{number} cases " * (1 + number % 7) for number in range(2500)]
    alone = embed(texts, model=model)
    cache.clear()
    assert (embed(texts, model=model, jobs=2) == alone).all()


def test_a_stopped_run_goes_on_where_it_was(model, monkeypatch):
    whole, asked = encoder.mean_states, []

    def stop_after_one(folder, texts, *rest):
        asked.append(len(texts))
        yield from whole(folder, sorted(texts)[:4], *rest)
        if len(texts) > 4:
            raise KeyboardInterrupt

    monkeypatch.setattr(encoder, "mean_states", stop_after_one)
    with pytest.raises(KeyboardInterrupt):
        embed(TEXTS, model=model)
    assert embed(TEXTS, model=model).any(axis=1).all()
    assert asked == [6, 2]


def test_a_warm_cache_starts_no_worker_and_loads_no_torch(model):
    embed(TEXTS, model=model)
    script = (
        "import sys; from misinfo_cli.networks.encoder import embed;"
        f"embed({TEXTS!a}, model={model!a}); assert not {{'torch', 'joblib'}} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_changed_folder_is_read_again(tmp_path):
    before = embed(TEXTS, model=str(tiny_encoder(tmp_path / "model")))
    after = embed(TEXTS, model=str(tiny_encoder(tmp_path / "model", seed=1)))
    assert np.abs(before - after).max() > 0.1


def test_pickled_weights_are_refused(tmp_path):
    folder = tiny_encoder(tmp_path / "model")
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="no safetensors"):
        embed(TEXTS, model=str(folder))
