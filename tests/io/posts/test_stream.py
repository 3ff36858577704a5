"""Every command takes its posts from the stream, so each accounts for every row."""

import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from misinfo_cli import api
from misinfo_cli.io.labels.join import TWO_LABELS
from misinfo_cli.io.posts.stream import PostStream
from misinfo_cli.studies.synthetic import event_posts
from tests.tiny_models import tiny_encoder

POSTS = event_posts(authors=24, posts=3).assign(lang="en")
POSTS = POSTS.assign(
    text=POSTS["text"] + " zebra",
    time=pd.date_range("2021-03-01", periods=len(POSTS), freq="7h").astype(str),
)
FAULTS = {
    "duplicate": {},
    "duplicate without a label": {"label": ""},
    "duplicate with another label": {"label": "fake"},
    "shared id": {"text": "Another zebra, under the same id"},
    "no text": {"id": None, "text": ""},
    "no author": {"id": None, "user": ""},
    "no time": {"id": None, "time": ""},
    "no label": {"id": None, "label": ""},
    "Spanish": {"id": None, "lang": "es"},
}


@st.composite
def messy_posts(draw):
    """`POSTS` and some faulty rows, in two files' worth. Each kind of fault comes at least once."""
    kinds = [*FAULTS, *draw(st.lists(st.sampled_from(list(FAULTS)), max_size=12))]
    rows = []
    for number, kind in enumerate(kinds):
        row = POSTS.iloc[draw(st.integers(0, len(POSTS) - 1))].to_dict() | FAULTS[kind]
        rows.append(row | {"id": row["id"] or f"new{number}"})
    posts = pd.concat([POSTS, pd.DataFrame(rows)])
    posts = posts.sample(frac=1, random_state=draw(st.integers(0, 1000)))
    cut = draw(st.integers(1, len(posts) - 1))
    return posts[:cut], posts[cut:]


def number(pattern, text):
    return sum(int(found.replace(",", "")) for found in re.findall(pattern, text))


def rows(result):
    return len(result.table)


def feed_posts(result):
    return result.table["fingerprint"].str.extract(r"f(\d+)")[0].astype(int).sum()


def inspected(result):
    return result.table.set_index("check")["count"]["posts"]


def with_a_zebra(result):
    return result.table.query("word == 'zebra'")["count"].sum()


def explained(result):
    return ((result.table["group"] == "remainder") | result.table["prediction"].isna()).sum()


#: Each command, and how many posts its output says that it kept.
COMMANDS = {
    "posts convert {} --from 2021-03-05 --lang en": rows,
    "posts inspect {}": inspected,
    "posts match {} --claims CLAIMS --encoder ENCODER -j": rows,
    "posts match {} --claims CLAIMS --encoder ENCODER --by day -j": (
        lambda result: number(r"of (\S+) posts match", result.err)
    ),
    "hkfake filter {} --seeds SEEDS --lang en": rows,
    "hkfake translate {} --model ENCODER -j": rows,
    "hkfake clouds {}": with_a_zebra,
    "hkfake features {} --groups morphology": rows,
    "pan-profile features {} --groups style": feed_posts,
    "conspiracy features {} --groups readability --per-post": rows,
    "hkfake sample {} -n 1000 --random --label-map fake=,real=": rows,
    "hkfake evaluate {} --method ngrams --folds 2 -j": lambda result: result.table["n"].sum(),
    "hkfake train {} --method ngrams -o OUT -j": lambda result: number(
        r"on (\S+) posts", result.err
    ),
    "hkfake predict MODEL {}": rows,
    "hkfake predict MODEL {} --by-user --judge-all": (
        lambda result: result.table["posts"].sum() + number(r"No verdict for (\S+)", result.err)
    ),
    "hkfake explain MODEL {} --by-group": explained,
    "hkfake estimate MODEL {}": lambda result: result.table[["n", "unlike"]].sum(axis=None),
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stream")
    (folder / "CLAIMS").write_text("The council approved the budget.\n")
    (folder / "SEEDS").write_text("#harbourvote\n")
    tiny_encoder(folder / "ENCODER")
    api.train("hkfake", event_posts(1), method="ngrams", jobs=1).save(folder / "MODEL")
    return folder


@pytest.mark.parametrize("command", COMMANDS)
@settings(max_examples=4)
@given(parts=messy_posts())
def test_rows_in_equal_rows_kept_plus_rows_reported(misinfo, files, command, parts):
    for name, part in zip(("A.CSV", "B.CSV"), parts, strict=True):
        part.to_csv(files / name, index=False)
    words = command.format("A.CSV B.CSV").replace(" -j", " --jobs 1").split()
    result = misinfo(*(files / word if word.isupper() else word for word in words))
    assert result.code == 0, result.err
    reported = number(r"Left out (\S+) posts?:", result.err)
    assert COMMANDS[command](result) + reported == sum(map(len, parts)), result.err


def test_a_post_gets_its_duplicates_label_unless_they_disagree():
    first = pd.DataFrame({"id": [*"abcde"], "label": ["", "x", "x", "", "x"], "text": "words"})
    later = pd.DataFrame({"id": [*"abcdd"], "label": ["x", "X", "y", "x", "y"], "text": "words"})
    posts = pd.concat(PostStream([first, later]))
    assert posts["label"].tolist() == ["x", "x", "", "", "x"]
    assert posts[TWO_LABELS].tolist() == [False, False, True, True, False]


def test_an_export_that_repeats_the_fake_posts_changes_no_count(files):
    posts, model = event_posts(2), files / "MODEL"
    both = [posts, posts.query("label == 'fake'")]
    for command in (api.estimate, lambda *given: api.predict(*given, by_user=True)):
        pd.testing.assert_frame_equal(
            command("hkfake", model, both), command("hkfake", model, posts)
        )
    once, twice = (api.score(api.predict("hkfake", model, each), posts) for each in (posts, both))
    pd.testing.assert_frame_equal(twice, once)
    once, twice = (
        api.filter_posts(each, "harbourvote").hashtags.set_index("hashtag")
        for each in (posts, both)
    )
    assert twice["count"].to_dict() == once["count"].to_dict()


def test_a_post_with_two_labels_is_in_neither_class():
    disputed = POSTS[:1].assign(label="fake" if POSTS["label"][0] == "real" else "real")
    table = api.features("hkfake", [POSTS, disputed], groups="morphology")
    assert table["label"].tolist() == ["", *POSTS["label"][1:]]
    parts = [api.features("hkfake", each, groups="morphology") for each in (POSTS, disputed)]
    model = api.train("hkfake", parts, classifier="logistic", jobs=1)
    assert model.provenance["scores"]["all"]["units"] == len(POSTS) - 1


@pytest.mark.parametrize(
    ("start", "tested"), [("2021-03-15", 24), ("2021-03-15T00:00-07:00", 23), ("2021-04", 30)]
)
def test_test_from_reads_a_date_as_from_does(start, tested):
    posts = POSTS.assign(user="")
    if start == "2021-04":
        posts["time"] = ["2021-03-31 23:59"] * 42 + ["2021-04-01 00:00"] * 30
    found = api.evaluate("hkfake", posts, methods="ngrams", test_from=start, jobs=1)
    assert found.metrics["n"][0] == len(api.convert_posts(posts, start=start)) == tested
