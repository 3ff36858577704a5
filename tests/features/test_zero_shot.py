import subprocess
import sys

import numpy as np
import pytest

from misinfo_cli.core.errors import InputError
from misinfo_cli.features.zero_shot import GROUPS, columns, score_posts, student_idioms
from tests.tiny_zero_shot import by_pipeline, tiny_nli_model, tiny_student


@pytest.fixture(scope="module")
def student(tmp_path_factory):
    return tiny_student(tmp_path_factory.mktemp("student"), ["Wake up!", "They lie"])


def test_columns():
    names = columns(GROUPS)
    assert (len(names), names[0]) == (52, "emotion_anger")
    assert "idiom_wake_up" in names
    assert columns(["idioms"], ["Fear"]) == ["idiom_fear"]


def test_the_bundled_student_hears_plain_emotions_and_idioms():
    posts = {
        "emotion_anger": "I am furious with these idiots, how dare they",
        "emotion_joy": "Best day ever, I am so happy!",
        "emotion_sadness": "I miss her so much and can't stop crying",
        "emotion_fear": "I'm terrified to walk home alone tonight",
        "idiom_its_a_cover_up": "The government is covering up what really happened",
        "idiom_follow_the_money": "Look at who pays him and where the cash goes",
    }
    scores = score_posts([*posts.values(), "The train leaves at noon."], groups=GROUPS)
    assert list(scores) == columns(GROUPS)
    for row, column in enumerate(posts):
        assert scores[column][row] > scores[column].iloc[-1] + 0.2, column


def test_a_student_brings_its_own_idioms(student):
    assert student_idioms(student) == ("Wake up!", "They lie")
    every = score_posts(["a hoax"], groups=GROUPS, student=student)
    assert list(every) == columns(GROUPS, student_idioms(student))
    one = score_posts(["a hoax"], groups=["idioms"], student=student, idioms=["they lie."])
    assert one.equals(every[["idiom_they_lie"]])


def test_links_and_mentions_do_not_count_and_alone_are_undefined(student):
    texts = ["a hoax", "@you a hoax https://example.org/x #URL#", "@you", "", "real news"]
    scores = score_posts(texts, groups=GROUPS, student=student).to_numpy()
    np.testing.assert_array_equal(scores[0], scores[1])
    assert np.isnan(scores[2:4]).all()
    assert (scores[0] != scores[4]).all()


@pytest.mark.parametrize("scorer", ["student", "exact"])
def test_no_posts_give_an_empty_table(student, scorer):
    assert score_posts([], groups=["emotions"], scorer=scorer, student=student).shape == (0, 8)


def test_the_exact_scorer_takes_any_idioms(tmp_path):
    model, idioms = tiny_nli_model(tmp_path), ["It is fake", "A cure"]
    scores = score_posts(
        ["@you they lie"], groups=["idioms"], scorer="exact", model=str(model), idioms=idioms
    )
    assert list(scores) == ["idiom_it_is_fake", "idiom_a_cure"]
    np.testing.assert_allclose(scores, by_pipeline(model, ["they lie"], idioms), atol=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"idioms": ["Birds are drones"]}, "not trained on 'Birds are drones'.*--scorer exact"),
        ({"scorer": "bart"}, "Unknown scorer"),
        ({"groups": ["moods"]}, "Unknown group"),
    ],
)
def test_wrong_choices_name_the_way_out(student, options, message):
    with pytest.raises(InputError, match=message):
        score_posts(["a hoax"], **{"groups": GROUPS, "student": student, **options})


def test_a_student_needs_neither_torch_nor_transformers(student):
    code = f"""
import sys, pathlib
from misinfo_cli.features.zero_shot import score_posts
score_posts(["a hoax"], groups=["emotions"], student=pathlib.Path({str(student)!r}))
print(sorted({{"torch", "transformers", "huggingface_hub"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
