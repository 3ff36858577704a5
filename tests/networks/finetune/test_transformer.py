import io
import json
import shutil
import zipfile

import numpy as np
import pytest

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.progress import tracker
from misinfo_cli.io import cache
from misinfo_cli.networks.encoders.embeddings import embed
from misinfo_cli.networks.finetune.bundle import migrate_format1
from misinfo_cli.networks.finetune.transformer import (
    QUICK,
    Recipe,
    estimate_seconds,
    fine_tune,
    logits,
)
from tests.tiny_models import tiny_encoder, tiny_relative, tiny_snapshot

TOP_LAYER = Recipe(layers=1, epochs=1)


def posts(count, seed=0, classes=2):
    random = np.random.default_rng(seed)
    targets = np.arange(count) % classes
    filler = ["the", "a", "is", "they", "we", "news", "virus"]
    texts = [
        " ".join(
            [*random.choice(filler, random.integers(1, 5)), ("report", "hoax", "cure")[target]]
        )
        for target in targets
    ]
    return texts, targets


def train(folder, count=400, classes=2, **options):
    return fine_tune(*posts(count, classes=classes), model=str(folder), **options).weights


def changed(bundle, parts, compression=zipfile.ZIP_STORED):
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(bundle)) as old, zipfile.ZipFile(result, "w") as new:
        for name, data in ({name: old.read(name) for name in old.namelist()} | parts).items():
            if data is not None:
                new.writestr(name, data, compression)
    return result.getvalue()


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder = tiny_encoder(tmp_path_factory.mktemp("gone"))
    weights = train(folder)
    shutil.rmtree(folder)
    assert str(folder).encode() not in weights
    return weights


def test_it_learns_and_needs_its_encoder_no_more(bundle):
    texts, targets = posts(50, seed=9)
    assert (logits(bundle, texts).argmax(axis=1) == targets).all()


def test_a_logit_depends_on_its_text_alone(bundle):
    texts = ["a hoax https://t.co/abc", "", "the report " * 500, "cut \ud83d", "a hoax http"]
    together = logits(bundle, texts, jobs=1)
    assert np.isfinite(together).all()
    assert (together[[0, 4]] == logits(bundle, texts[:1])).all()
    assert logits(bundle, [], jobs=1).shape == (0, 2)


def test_the_end_of_a_long_text_counts(bundle):
    found = logits(bundle, ["we " * 200 + word * 200 for word in ("report ", "hoax ")])
    assert found.argmax(axis=1).tolist() == [0, 1]


def test_three_classes_from_the_top_layer_alone(encoder):
    texts, targets = posts(60, seed=9, classes=3)
    found = logits(train(encoder, 600, classes=3, recipe=TOP_LAYER), texts)
    assert (found.argmax(axis=1) == targets).mean() > 0.95


def test_training_improves_on_the_probe_that_it_starts_from(encoder):
    texts, targets = posts(200)

    def margin(epochs):
        found = logits(train(encoder, 200, recipe=Recipe(layers=1, epochs=epochs)), texts)
        return np.mean((found[:, 1] - found[:, 0]) * (2 * targets - 1))

    assert margin(6) > 1.2 * margin(1) > 0


def test_a_class_that_the_texts_lack_keeps_its_column(encoder):
    found = logits(train(encoder, 20, n_classes=3, recipe=TOP_LAYER), ["a hoax"])
    assert found.argmin(axis=1).tolist() == [2]


def test_weights_settle_conflicting_labels(encoder):
    texts, targets = posts(100)
    both = texts * 2, np.r_[targets, 1 - targets]
    weights = np.repeat([0.05, 1], 100)
    tuned = fine_tune(*both, model=str(encoder), sample_weight=weights, recipe=TOP_LAYER)
    assert (logits(tuned.weights, texts).argmax(axis=1) != targets).mean() > 0.9


def test_held_out_texts_are_scored_before_they_are_learned(encoder):
    texts, targets = posts(200)
    held = np.arange(199, 160, -1)
    flipped = np.where(np.arange(200) > 160, 1 - targets, targets)
    one, other = (
        fine_tune(texts, labels, model=str(encoder), held_out=held, recipe=TOP_LAYER)
        for labels in (targets, flipped)
    )
    assert (one.held_out_logits == other.held_out_logits).all()
    assert (one.held_out_logits.argmax(axis=1) == targets[held]).mean() > 0.9
    assert one.weights != other.weights


@pytest.mark.parametrize("recipe", [TOP_LAYER, Recipe(epochs=1)])
def test_training_and_the_runtime_compute_the_same_network(tmp_path, recipe):
    texts, targets = posts(200)
    texts[0] = "a report " * 100 + "they lie " * 50
    model, weights = str(tiny_encoder(tmp_path / "e5-small")), np.arange(200) > 0
    tuned = fine_tune(
        texts, targets, model=model, recipe=recipe, held_out=[0], sample_weight=weights
    )
    assert logits(tuned.weights, texts[:1]) == pytest.approx(tuned.held_out_logits, abs=0.05)
    assert np.abs(tuned.held_out_logits).max() > 0.5


def test_a_large_set_is_sampled_and_keeps_its_rare_class(encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("MISINFO_CACHE", str(tmp_path))
    texts, targets = [f"{number} cases" for number in range(1000)], np.arange(1000) == 7
    recipe = Recipe(layers=1, epochs=1, max_tokens=600)
    tuned = fine_tune(texts, targets, model=str(encoder), held_out=range(800, 1000), recipe=recipe)
    assert np.isfinite(tuned.held_out_logits).all(axis=1).sum() == 20
    assert {kind: count for kind, count, _ in cache.contents()}["frozen states"] == 100


def test_a_hub_models_frozen_layers_are_named_not_copied(encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    tiny_snapshot(tmp_path / "models--some--model" / "snapshots" / ("a" * 40))
    named = train("some/model", 40, revision="a" * 40, recipe=TOP_LAYER)
    whole = train(encoder, 40, recipe=TOP_LAYER)
    assert len(named) < len(whole) / 2
    texts, _ = posts(10, seed=9)
    assert logits(named, texts) == pytest.approx(logits(whole, texts), abs=0.05)


def test_a_bundle_of_format_1_gives_its_log_odds(encoder):
    slopes, texts = np.linspace(-1, 1, 32), ["a hoax", "the report " * 30, "the report " * 90]
    old = io.BytesIO()
    with zipfile.ZipFile(old, "w") as archive:
        for name in ("config.json", "model.safetensors", "tokenizer.json"):
            archive.write(encoder / name, name)
        archive.writestr("head.json", json.dumps({"slopes": slopes.tolist(), "bias": 2}))
        archive.writestr("sentence_bert_config.json", '{"max_seq_length": 62}')
    found = logits(migrate_format1(old.getvalue()), texts)
    assert (found[:, 0] == 0).all()
    assert found[1, 1] == found[2, 1]
    directions = embed(texts[:2], model=str(encoder)) @ slopes
    assert (np.sign(found[:2, 1] - 2) == np.sign(directions)).all()


def test_the_estimate_grows_with_the_texts_until_they_are_sampled(encoder):
    few, many, more = (
        estimate_seconds(["word " * 100] * count, model=str(encoder), recipe=QUICK)
        for count in (100, 20_000, 40_000)
    )
    assert few < many == more


def test_the_seed_decides_and_the_bar_counts_every_step(encoder):
    steps = []

    def count(items, description, total):
        for item in items:
            yield item
            if description.startswith("Fine-tuning"):
                steps.append(total)

    token = tracker.set(count)
    try:
        first = train(encoder, 20)
    finally:
        tracker.reset(token)
    assert steps == [5] * 5
    assert first == train(encoder, 20) != train(encoder, 20, seed=2)


@pytest.mark.slow
@pytest.mark.parametrize("recipe", [TOP_LAYER, Recipe(epochs=1)])
def test_jobs_change_nothing(encoder, recipe):
    texts, targets = posts(200)
    long = [f"{text} " * (1 + number) for number, text in enumerate(texts)]
    one, three = (
        fine_tune(long, targets, model=str(encoder), recipe=recipe, jobs=jobs) for jobs in (1, 3)
    )
    assert one.weights == three.weights


def test_a_bundle_cannot_bring_code_or_other_files(bundle, tmp_path):
    config = json.loads(zipfile.ZipFile(io.BytesIO(bundle)).read("config.json"))
    # Another activation sends it through transformers.
    config |= {"hidden_act": "gelu_new", "auto_map": {"AutoModel": "code.Model"}}
    config |= {"transformers_weights": "other.bin", "_attn_implementation_internal": "missing"}
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    hostile = changed(bundle, {"config.json": json.dumps(config), "code.py": code})
    texts, _ = posts(6)
    assert logits(hostile, texts, jobs=1) == pytest.approx(logits(bundle, texts, jobs=1), abs=0.05)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "damage",
    [
        lambda bundle: bundle[:1000],
        lambda bundle: changed(bundle, {"tokenizer.json": None}),
        lambda bundle: changed(bundle, {"config.json": "[]"}),
        lambda bundle: changed(bundle, {"head.json": '{"weight": [[1]], "bias": [0]}'}),
        lambda bundle: changed(
            bundle, {"head.json": '{"weight": [[1]], "bias": [0], "prefix": "", "max_tokens": 9}'}
        ),
        lambda bundle: changed(bundle, {}, zipfile.ZIP_DEFLATED),
        lambda bundle: changed(bundle, {"model.safetensors": "nothing"}),
    ],
)
def test_a_damaged_bundle_is_refused(bundle, damage):
    with pytest.raises(InputError, match="The model's transformer"):
        logits(damage(bundle), ["a"], jobs=1)


def test_one_class_is_refused(encoder):
    with pytest.raises(InputError, match="two classes"):
        fine_tune(["a", "b"], np.ones(2), model=str(encoder), revision=None, seed=0, jobs=1)


@pytest.mark.slow
@pytest.mark.parametrize("family", ["distilbert", "roberta", "mpnet", "deberta-v2"])
def test_other_architectures(tmp_path, family):
    texts, targets = posts(30, seed=9)
    bundle = train(tiny_relative(tmp_path, family))
    found = logits(bundle, [*texts, "hoax " * 300], jobs=1)
    assert (found[:-1].argmax(axis=1) == targets).all()
