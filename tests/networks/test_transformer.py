import io
import json
import shutil
import zipfile

import numpy as np
import pytest

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.progress import tracker
from misinfo_cli.networks.transformer import fine_tune, logits
from tests.tiny_models import tiny_encoder, tiny_relative


def posts(count, seed=0):
    random = np.random.default_rng(seed)
    targets = np.arange(count) % 2
    filler = ["the", "a", "is", "they", "we", "news", "virus"]
    texts = [
        " ".join([*random.choice(filler, random.integers(1, 5)), ("report", "hoax")[target]])
        for target in targets
    ]
    return texts, targets


def train(folder, count=400, seed=1, jobs=1, **options):
    return fine_tune(
        *posts(count), model=str(folder), revision=None, seed=seed, jobs=jobs, **options
    )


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
    assert ((logits(bundle, texts, jobs=1) > 0) == targets).all()


def test_a_logit_depends_on_its_text_alone(bundle):
    texts = ["a hoax https://t.co/abc", "", "the report " * 500, "cut \ud83d", "a hoax http"]
    together = logits(bundle, texts, jobs=1)
    assert np.isfinite(together).all()
    assert together[0] == together[4] == logits(bundle, texts[:1], jobs=1)[0]
    assert logits(bundle, [], jobs=1).shape == (0,)


def test_the_seed_decides_and_the_bar_counts_every_step(encoder):
    steps = []

    def count(items, description, total):
        for item in items:
            yield item
            steps.append(total)

    token = tracker.set(count)
    try:
        first = train(encoder, 20, epochs=2)
    finally:
        tracker.reset(token)
    assert steps == [6] * 6
    assert first == train(encoder, 20, epochs=2) != train(encoder, 20, seed=2, epochs=2)


@pytest.mark.slow
def test_jobs_change_nothing(encoder):
    assert train(encoder, 2400, epochs=1) == train(encoder, 2400, epochs=1, jobs=3)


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
        lambda bundle: changed(bundle, {"head.json": '{"slopes": [1], "bias": 0}'}),
        lambda bundle: changed(bundle, {}, zipfile.ZIP_DEFLATED),
        lambda bundle: changed(bundle, {"model.safetensors": "nothing"}),
    ],
)
def test_a_damaged_bundle_is_refused(bundle, damage):
    with pytest.raises(InputError, match="The model's transformer"):
        logits(damage(bundle), ["a"], jobs=1)


def test_one_class_is_refused(encoder):
    with pytest.raises(InputError, match="both classes"):
        fine_tune(["a", "b"], np.ones(2), model=str(encoder), revision=None, seed=0, jobs=1)


@pytest.mark.slow
@pytest.mark.parametrize("family", ["distilbert", "roberta", "mpnet", "deberta-v2"])
def test_other_architectures(tmp_path, family):
    texts, targets = posts(30, seed=9)
    bundle = train(tiny_relative(tmp_path, family))
    found = logits(bundle, [*texts, "hoax " * 300], jobs=1)
    assert ((found[:-1] > 0) == targets).all()
