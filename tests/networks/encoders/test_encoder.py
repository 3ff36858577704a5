import json
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ml_dtypes import bfloat16
from safetensors.numpy import load_file, save_file

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.workers import isolated_map
from misinfo_cli.io import cache
from misinfo_cli.networks.encoders.checkpoint import Checkpoint
from misinfo_cli.networks.encoders.embeddings import embed
from misinfo_cli.networks.encoders.pooling import Pooler
from tests.tiny_models import tiny_encoder, tiny_relative

TEXTS = ["The cure is a secret!", "we", "real news " * 20, "Ñandú 香港 🙂", "it", "they lie"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return str(tiny_encoder(tmp_path_factory.mktemp("encoder")))


@pytest.fixture(autouse=True)
def _cold_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MISINFO_CACHE", str(tmp_path / "cache"))


def by_transformers(folder, pooling, texts):
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer, network = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder)
    with torch.inference_mode():
        tokens = [torch.tensor([tokenizer.encode(text)]) for text in texts]
        states = [network(input_ids=ids)[0] for ids in tokens]
    pooled = [rows[:, 0] if pooling == "cls" else rows.mean(dim=1) for rows in states]
    return torch.nn.functional.normalize(torch.cat(pooled)).numpy()


def assert_matches_transformers(model, pooling="mean", prefix=""):
    texts = [prefix + text for text in TEXTS]
    [expected] = isolated_map(partial(by_transformers, model, pooling), [texts])
    np.testing.assert_allclose(embed(TEXTS, model=str(model)), expected, atol=0.01)
    np.testing.assert_allclose(embed(TEXTS, model=str(model), int8=False), expected, atol=3e-4)


def set_pooling(folder, mode):
    modules = [{"path": "1_Pooling", "type": "sentence_transformers.models.Pooling"}]
    (folder / "modules.json").write_text(json.dumps(modules))
    (folder / "1_Pooling").mkdir()
    flags = {"pooling_mode_mean_tokens": False, f"pooling_mode_{mode}": True}
    (folder / "1_Pooling" / "config.json").write_text(json.dumps(flags))


def test_a_models_own_pooling_and_prefix_are_used_unless_others_are_given(model, tmp_path):
    folder = tiny_encoder(tmp_path / "e5-small-v2")
    set_pooling(folder, "cls_token")
    assert_matches_transformers(folder, "cls", "query: ")
    plain = embed(TEXTS, model=str(folder), pooling="mean", prefix="")
    assert (plain == embed(TEXTS, model=model)).all()


def test_a_default_prompt_is_the_prefix(tmp_path):
    prompts = {"prompts": {"a": "news: "}, "default_prompt_name": "a"}
    (tiny_encoder(tmp_path) / "config_sentence_transformers.json").write_text(json.dumps(prompts))
    assert Checkpoint.fetch(str(tmp_path)).prefix() == "news: "


def test_an_unknown_pooling_is_refused(tmp_path):
    set_pooling(tiny_encoder(tmp_path), "weightedmean_tokens")
    with pytest.raises(InputError, match="can't be pooled by weightedmean"):
        embed(TEXTS, model=str(tmp_path))


@pytest.mark.parametrize("activation", ["gelu", "relu"], ids=["onnx", "transformers"])
def test_missing_weights_are_not_made_up(tmp_path, activation):
    config = tiny_encoder(tmp_path) / "config.json"
    config.write_text(config.read_text().replace("gelu", activation))
    weights = load_file(tmp_path / "model.safetensors")
    del weights["encoder.layer.1.output.dense.weight"], weights["pooler.dense.weight"]
    save_file(weights, tmp_path / "model.safetensors", {"format": "pt"})
    with pytest.raises(InputError, match=r"lacks 1 of its weights, such as encoder\.layer\.1"):
        embed(TEXTS, model=str(tmp_path))


def test_weights_in_bfloat16_and_in_shards(model, tmp_path):
    whole = tiny_encoder(tmp_path) / "model.safetensors"
    weights = [(f"bert.{name}", array.astype(bfloat16)) for name, array in load_file(whole).items()]
    whole.unlink()
    for part in (1, 2):
        save_file(dict(weights[part - 1 :: 2]), tmp_path / f"model-0000{part}-of-00002.safetensors")
    assert embed(TEXTS, model=str(tmp_path)) == pytest.approx(embed(TEXTS, model=model), abs=0.02)


def test_cut_off_weights_are_wrong_input(tmp_path):
    weights = tiny_encoder(tmp_path) / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:9000])
    with pytest.raises(InputError, match="can't be loaded"):
        embed(TEXTS, model=str(tmp_path))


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
    assert ("sentence embeddings", 1, 64) in cache.contents()


def test_the_width_is_kept_with_nothing_to_embed(model):
    assert embed([], model=model).shape == (0, 32)
    assert embed([" "], model=model).tolist() == [[0] * 32]


def test_very_long_and_cut_off_texts(model):
    vectors = embed(
        ["hoax " * 200, "hoax " * 9000, "lie \ud83d", "lie"], model=model, truncate=True
    )
    assert (vectors[::2] == vectors[1::2]).all()


def test_a_long_text_is_the_mean_of_its_windows(model):
    first, last = "hoax " * 126, "cure " * 126
    start, end, whole = embed([first, last, first + last], model=model)
    np.testing.assert_allclose(whole, (start + end) / np.linalg.norm(start + end), atol=0.005)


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
    whole, asked = Pooler.batches, []

    def stop_after_one(pooler, texts, *rest):
        asked.append(len(texts))
        yield from whole(pooler, sorted(texts)[:4], *rest)
        if len(texts) > 4:
            raise KeyboardInterrupt

    monkeypatch.setattr(Pooler, "batches", stop_after_one)
    with pytest.raises(KeyboardInterrupt):
        embed(TEXTS, model=model)
    assert embed(TEXTS, model=model).any(axis=1).all()
    assert asked == [6, 2]


def test_a_model_is_converted_once_and_runs_without_torch_or_workers(tmp_path):
    model = str(tiny_encoder(tmp_path / "model"))
    embed(TEXTS, model=model)
    script = (
        "import sys, multiprocessing; from misinfo_cli.networks.encoders.embeddings import embed;"
        f"assert embed(['news'], model={model!a}, jobs=2).any();"
        "assert not {'torch', 'onnx', 'huggingface_hub'} & set(sys.modules);"
        "assert not multiprocessing.active_children()"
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


def test_a_folder_without_tokenizer_files_is_refused(tmp_path):
    for path in tiny_encoder(tmp_path).glob("tokenizer*"):
        path.unlink()
    with pytest.raises(InputError, match="no tokenizer files"):
        embed(TEXTS, model=str(tmp_path))
