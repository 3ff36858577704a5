import hashlib
import json
import os
import pickle
import random
import re
import threading
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from misinfo_cli import api
from misinfo_cli.core.errors import InputError
from misinfo_cli.networks.tagger.tagging import BUNDLED_TAGGER
from misinfo_cli.studies.synthetic import event_posts

GOLDEN = Path(__file__).parent / "golden"
POSTS = "text\nIt is so!\n"


@pytest.mark.parametrize("path", sorted(GOLDEN.glob("*.model")), ids=lambda path: path.stem)
def test_files_of_every_format_predict_as_they_did(misinfo, path, monkeypatch):
    monkeypatch.chdir(GOLDEN)  # some name the encoder that is in there
    study = json.loads(zipfile.ZipFile(path).read("manifest.json"))["study"]
    found = misinfo(study, "predict", path, GOLDEN / "posts.csv", "--jobs", 1).table
    expected = pd.read_csv(path.with_suffix(".csv"), dtype={"id": str})
    # Networks may be run in another precision than when the file was made.
    on_network = path.stem.endswith(("embeddings", "transformer", "personality"))
    drift = (found.pop("probability") - expected.pop("probability")).abs()
    assert drift.mean() < (0.01 if on_network else 1e-5)
    same = (found.astype(object).fillna("") == expected.astype(object).fillna(""))[
        ["id", "prediction", "note"]
    ]
    assert same.mean().min() > 0.95


def test_saving_is_repeatable_and_loses_nothing(author_model, tmp_path):
    api.load_model(author_model).save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == author_model.read_bytes()


def test_the_file_carries_the_tagger(tmp_path):
    options = {"groups": ["parts-of-speech"], "classifier": "logistic", "jobs": 1}
    api.train(api.HKFAKE, event_posts(authors=6), **options).save(tmp_path / "m")
    carried = api.load_model(tmp_path / "m").members[0].families[0].tagger
    assert carried != BUNDLED_TAGGER
    assert carried.read_bytes() == BUNDLED_TAGGER.read_bytes()


def test_a_pickle_is_never_opened(misinfo, tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "sprung",)

    (tmp_path / "m").write_bytes(pickle.dumps(Trap()))
    result = misinfo("hkfake", "predict", tmp_path / "m", "-", stdin=POSTS)
    assert result.code == 2
    assert "not a misinfo model" in result.err
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 2', '"format_version": 99', "Upgrade"),
        ('"is": "linear"', '"is": "os.system"', "damaged"),
        ('"study": "hkfake"', '"study": "os"', "Unknown study"),
    ],
)
def test_manifests_that_are_refused(misinfo, post_model, tmp_path, old, new, message):
    with zipfile.ZipFile(post_model) as sound, zipfile.ZipFile(tmp_path / "m", "w") as changed:
        for name in sound.namelist():
            changed.writestr(name, sound.read(name).replace(old.encode(), new.encode()))
    result = misinfo("hkfake", "predict", tmp_path / "m", "-", stdin=POSTS)
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert message in result.err


def test_a_damaged_file_is_refused_or_unharmed(post_model, tmp_path):
    sound, chance, refused = post_model.read_bytes(), random.Random(0), 0
    for turn in range(300):
        # The directory at the end is the part that checksums do not cover.
        at = len(sound) - 1 - chance.randrange(len(sound) if turn % 2 else 500)
        rest = b"" if turn % 10 == 0 else bytes([sound[at] ^ 1 << turn % 8]) + sound[at + 1 :]
        (tmp_path / "m").write_bytes(sound[:at] + rest)
        try:
            api.load_model(tmp_path / "m").save(tmp_path / "again")
        except InputError:
            refused += 1
        else:
            assert (tmp_path / "again").read_bytes() == sound
    assert refused > 100


def test_another_studys_model_is_named(misinfo, post_model):
    assert "misinfo hkfake" in misinfo("conspiracy", "predict", post_model, "-", stdin=POSTS).err


def test_a_model_may_come_through_a_pipe(post_model, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[post_model.read_bytes()], daemon=True).start()
    assert api.load_model(pipe).study == "hkfake"


def test_a_format_1_model_judges_everything_and_can_be_saved_again(misinfo, tmp_path):
    old = GOLDEN / "format1-logistic.model"
    result = misinfo("hkfake", "predict", old, "-", stdin="text\nHappy birthday mum!\n")
    assert result.table["probability"].notna().all()
    assert "Retraining would add" in result.err
    api.load_model(old).save(tmp_path / "new")
    assert (
        misinfo("hkfake", "predict", tmp_path / "new", "-", stdin="text\nHappy birthday mum!\n").out
        == result.out
    )


def test_info_gives_the_inputs_hash_the_seed_and_held_out_scores(misinfo, save, tmp_path):
    path = save(event_posts(authors=12))
    misinfo("hkfake", "train", path, "--method", "ngrams", "--seed", 7, "-o", tmp_path / "m")
    info = misinfo("models", "info", tmp_path / "m").table.set_index("property")["value"]
    assert hashlib.sha256(path.read_bytes()).hexdigest() in info["input posts.csv"]
    assert (info["format"], info["seed"]) == ("2", "7")
    assert re.fullmatch(r"0\.[7-9]\d\d \(0\.\d+–0\.\d+\)", info["held-out accuracy"])
