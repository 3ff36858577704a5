import random

import pandas as pd
import pytest

from misinfo_cli import api


@pytest.fixture
def posts():
    """Synthetic posts with nothing wrong."""
    chance, words = random.Random(0), [f"word{number}" for number in range(500)]
    texts = [" ".join(chance.sample(words, chance.randint(8, 14))) for _ in range(200)]
    rows = [(str(n), f"u{n % 40}", "en", text, "ab"[n % 2]) for n, text in enumerate(texts)]
    return pd.DataFrame(rows, columns=["id", "user", "lang", "text", "label"])


def warnings(posts):
    findings = api.inspect(posts).findings.query("status == 'warning'")
    return dict(zip(findings["check"], findings["count"], strict=True))


def test_sound_posts_give_no_warning(posts):
    assert warnings(posts) == {}


@pytest.mark.parametrize(
    ("rows", "column", "value", "expected"),
    [
        ("label == 'a'", "lang", "zh", {"language by class": 2}),
        ("label == 'a'", "user", "x", {"busiest author": 100}),
        ("index == 0", "user", "u1", {"authors with conflicting labels": 1}),
        ("index < 3", "id", "1.3e+18", {"damaged ids": 3, "shared ids": 3}),
        ("index == 0", "id", "1251405802318860000", {"damaged ids": 1}),
        ("index < 5", "label", "", {"unlabelled posts": 5}),
        (
            "index < 2",
            "text",
            "the same",
            {"conflicting labels": 1, "near-copies across classes": 2},
        ),
    ],
)
def test_each_planted_fault_is_found_alone(posts, rows, column, value, expected):
    posts.loc[posts.eval(rows), column] = value
    assert warnings(posts) == expected


def test_duplicates_near_copies_and_imbalance(posts):
    assert warnings(pd.concat([posts, posts[:4]])) == {"duplicates": 4}
    assert warnings(posts.query("label == 'a' or index < 20")) == {"class balance": 10}
    posts.loc[1, "text"] = posts.loc[0, "text"].upper() + " wow https://example.org/1"
    assert warnings(posts) == {"near-copies across classes": 2}


def test_giveaway_punctuation(posts):
    posts.loc[posts.eval("label == 'a' and index < 60"), "text"] += " ,"
    assert warnings(posts) == {"giveaway punctuation": 1}
    assert api.inspect(posts).punctuation.to_numpy().tolist() == [[",", "a", 30, 0.3, 0]]


def test_without_labels_the_likely_column_is_offered(misinfo, posts):
    result = misinfo(
        "posts", "inspect", "-", stdin=posts.rename(columns={"label": "kind"}).to_csv()
    )
    assert "--label-column or --labels. They may be in 'kind' (a, b)." in result.out


def test_a_giveaway_word(posts):
    posts.loc[posts.eval("label == 'a' and index < 60"), "text"] += " (Reuters)"
    assert api.inspect(posts).words.to_numpy().tolist() == [["reuters", "a", 30, 0.3, 0]]


@pytest.mark.parametrize("data", ["text\nhello\n", "id,text\n1,\n", "text,label\nhello,a\n"])
def test_the_barest_input(misinfo, tmp_path, data):
    table = misinfo("posts", "inspect", "-", "--report", tmp_path / "r.html", stdin=data).table
    assert table.loc[0, ["check", "count"]].tolist() == ["posts", 1]


def test_posts_stay_text_in_the_report(misinfo, posts, tmp_path):
    posts.loc[:1, "text"] = "<script>alert(1)</script>"
    misinfo("posts", "inspect", "-", "--report", tmp_path / "r.html", stdin=posts.to_csv())
    page = (tmp_path / "r.html").read_text()
    assert "&lt;script&gt;alert" in page
    assert "<script>alert" not in page
