"""The functions as a notebook calls them."""

import numpy as np
import pandas as pd
import pytest

from misinfo_cli import StudyClassifier, api, hatecrime
from misinfo_cli.core.errors import InputError
from misinfo_cli.studies.synthetic import event_posts
from tests.tiny_models import tiny_encoder

POSTS = event_posts(authors=20)


@pytest.fixture(scope="module")
def classifier():
    return StudyClassifier(method="ngrams", jobs=1).fit(POSTS, POSTS["label"])


def test_a_fitted_classifier_is_a_model(classifier):
    new = event_posts(1, authors=20)
    for function in (api.estimate, api.predict):
        expected = function("hkfake", classifier.model_, new)
        pd.testing.assert_frame_equal(function("hkfake", classifier, new), expected)
    with pytest.raises(InputError, match="before `fit`"):
        api.estimate("hkfake", StudyClassifier(), new)
    assert len(repr(classifier.model_)) < 200


def test_labels_are_taken_as_sample_takes_them(classifier):
    bare, sheet = POSTS.drop(columns="label"), POSTS[["id", "label"]]
    model = api.train("hkfake", bare, labels=sheet, method="ngrams", jobs=1)
    assert model.provenance["scores"]["all"]["units"] == len(POSTS)
    found = api.evaluate("hkfake", bare, labels=sheet, methods="ngrams", folds=2, jobs=1)
    assert found.metrics["n"][0] == len(POSTS)
    assert len(repr(found)) < 500
    table = api.features("hkfake", bare, labels=sheet, groups="morphology")
    assert table["label"].tolist() == POSTS["label"].tolist()


@pytest.mark.parametrize(
    "texts",
    [
        ["Happy birthday!"],
        ["They closed the bridge, see notes.txt", "ok", "It was good to hear", None],
        np.array(["香港警察今天在中環使用催淚彈", "This is what they will not show you"]),
    ],
)
def test_a_list_of_texts_is_posts(texts):
    assert api.convert_posts(texts)["text"].tolist() == [text or "" for text in texts]


@pytest.mark.parametrize("paths", [["my posts of last week.csv"], ["old exports"], ["a", "b/"]])
def test_a_mistyped_path_is_no_post(paths):
    with pytest.raises(InputError, match=paths[0]):
        api.convert_posts(paths)


def test_an_array_of_several_columns_is_refused():
    cells = POSTS[["user", "text"]].to_numpy()
    with pytest.raises(InputError, match="which column is the text"):
        StudyClassifier(method="ngrams").fit(cells, POSTS["label"])
    with pytest.raises(InputError, match="without column names"):
        api.train("hkfake", cells)


def test_match_writes_its_report(tmp_path):
    encoder, page = tiny_encoder(tmp_path / "encoder"), tmp_path / "claims.html"
    table = api.match(POSTS[:5], ["The council approved it."], encoder=encoder, report=page, jobs=1)
    assert len(table) == 5
    assert "<h1>" in page.read_text(encoding="utf-8")


def test_a_crime_function_gives_the_commands_table(misinfo, save):
    incidents, searches = hatecrime.synthetic_study(0)
    span = {"start": "2016", "end": "2018-06"}
    links = api.crime_links(incidents, searches, hatecrime.LinkTest(no_cnn=True), **span)
    files = save(incidents, "crimes.csv"), save(searches, "searches.csv")
    shown = misinfo("hatecrime", "test", *files, "--no-cnn", "--from", "2016", "--to", "2018-06")
    assert shown.table["p_value"].tolist() == pytest.approx(links.table["p_value"].tolist())
    assert links.paired.counts.index[-1].strftime("%Y-%m") == "2018-06"
