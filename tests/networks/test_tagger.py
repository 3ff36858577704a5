"""spaCy stays out of this process: whatever needs it is a local function, sent to the pool."""

import io
import json
import zipfile

import numpy as np
import pytest

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.workers import isolated_map
from misinfo_cli.networks.tagger.tagging import BUNDLED_TAGGER, load_tagger, map_tagged

WEIGHTS = "tagger.0.softmax.b.npy"


def in_pool(function, argument):
    return next(isolated_map(function, [argument]))


def tag(texts, tagger=None):
    return next(map_tagged(lambda posts: posts, texts, tagger=tagger))


def refusal(tagger):
    def load(tagger):
        with pytest.raises(InputError) as caught:
            load_tagger(tagger)
        return str(caught.value)

    message = in_pool(load, tagger)
    assert "\n" not in message
    return message


def edited(folder, name, edit):
    with (
        zipfile.ZipFile(BUNDLED_TAGGER) as source,
        zipfile.ZipFile(folder / "tagger.zip", "w") as copy,
    ):
        for member in source.namelist():
            content = edit(source.read(member)) if member == name else source.read(member)
            if content is not None:
                copy.writestr(member, content)
    return folder / "tagger.zip"


def with_labels(**changes):
    return lambda content: json.dumps(json.loads(content) | changes)


def with_array(change):
    def edit(content):
        np.save(buffer := io.BytesIO(), change(np.load(io.BytesIO(content))))
        return buffer.getvalue()

    return edit


def test_tags_parse_and_entities():
    posts = tag(["Hello", "", "She lives in New York. https://a.org"])
    assert posts.post.tolist() == [0] + [2] * 7
    assert posts.tag.tolist()[1:] == ["PRP", "VBZ", "IN", "NNP", "NNP", ".", "ADD"]
    assert posts.dep.tolist()[1:6] == ["nsubj", "ROOT", "prep", "compound", "pobj"]
    assert posts.head[1:6].tolist() == [2, 2, 2, 5, 3]
    assert posts.entity.tolist(posts.starts_entity) == ["LOC"]
    assert posts.text.tolist(posts.starts_noun_chunk) == ["She", "New"]


def test_a_hashtag_is_one_token():
    assert tag(["so #true!"]).text.tolist() == ["so", "#hashtag", "!"]


def test_the_bundled_file_is_small_and_holds_only_labels_and_arrays():
    assert BUNDLED_TAGGER.stat().st_size <= 8_000_000
    with zipfile.ZipFile(BUNDLED_TAGGER) as archive:
        assert [name for name in archive.namelist() if not name.endswith(".npy")] == ["labels.json"]


def test_writing_what_was_read_gives_the_same_contents(tmp_path):
    def rewrite(path):
        from misinfo_cli.networks.tagger.tagger_file import write_tagger

        labels = json.loads(zipfile.Path(BUNDLED_TAGGER, "labels.json").read_bytes())
        write_tagger(load_tagger(), labels, path)

    def checksums(path):
        with zipfile.ZipFile(path) as archive:
            return {member.filename: member.CRC for member in archive.infolist()}

    in_pool(rewrite, tmp_path / "copy.zip")
    assert checksums(tmp_path / "copy.zip") == checksums(BUNDLED_TAGGER)


@pytest.mark.parametrize(
    ("name", "edit", "cause"),
    [
        ("labels.json", with_labels(format=2), "Upgrade misinfo"),
        ("labels.json", with_labels(parser={"9": {"dep": 1}}), "other moves"),
        ("labels.json", with_labels(tags=["NN"] * 100_000), "too large"),
        ("labels.json", lambda content: b"[]", "not a tagger file"),
        (WEIGHTS, lambda content: None, "no item named"),
        (WEIGHTS, lambda content: content[:-2], "damaged"),
        (WEIGHTS, with_array(lambda array: array.astype(object)), "not a half-precision array"),
        (WEIGHTS, with_array(lambda array: array * np.nan), "not finite"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, name, edit, cause):
    assert cause in refusal(edited(tmp_path, name, edit))


def test_a_missing_file_and_another_kind_of_file_are_refused(tmp_path):
    assert "No such file" in refusal(tmp_path / "tagger.zip")
    (tmp_path / "tagger.zip").write_text("id,text")
    assert "not a tagger file" in refusal(tmp_path / "tagger.zip")


def test_any_spacy_model_serves(tmp_path):
    in_pool(lambda folder: load_tagger().to_disk(folder), tmp_path)
    texts = ["They don't tell us the truth about #vaccines"]
    assert tag(texts, str(tmp_path)).dep.tolist() == tag(texts).dep.tolist()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("no_such_model", "Cannot load the spaCy model 'no_such_model'"),
        ("blank:en", "no parse (a parser), no entities"),
        ("blank:xx", "an English one is needed"),
    ],
)
def test_an_unfit_spacy_model_is_refused(name, cause):
    assert cause in refusal(name)
