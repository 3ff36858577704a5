import numpy as np
import pandas as pd
import pytest

from misinfo_cli import api
from misinfo_cli.engine import families
from misinfo_cli.engine.data import chunks
from misinfo_cli.engine.data.units import PostFilter
from misinfo_cli.engine.loader import Loader
from misinfo_cli.studies import find_study
from misinfo_cli.studies.synthetic import conspiracy_posts, event_posts, spreader_posts

FEED = ("conspiracy", "features", "--groups", "feed")


def test_conspiracy_has_the_papers_868_columns_and_124_a_post(misinfo, save):
    path = save(conspiracy_posts(authors=2))
    authors = misinfo("conspiracy", "features", path).table.set_index("id")
    posts = misinfo("conspiracy", "features", path, "--per-post").table
    assert authors.shape == (2, 1 + 868 + 2)
    assert list(posts.columns[:3]) == ["id", "label", "emotion_anger"]
    assert posts.shape == (30, 2 + 124 + 3)
    own = posts["idiom_wake_up"][:15]
    summary = authors.iloc[0].filter(like="idiom_wake_up_").tolist()
    assert summary == pytest.approx(
        [own.mean(), own.median(), own.std(), own.min(), own.max(), *own.quantile([0.25, 0.75])]
    )


def test_preprocessing_is_the_papers_and_each_drop_is_counted(misinfo, save):
    days = pd.date_range("2020-01-01", periods=110)
    rows = [("a", day, "en", "word " * (n + 1)) for n, day in enumerate(days)]
    rows += [
        ("a", None, "fr", "un mot"),
        ("a", None, "en", "RT @b: hi"),
        ("a", None, "en", " "),
        rows[0],
    ]
    rows += [("b", None, "en", f"post {n}") for n in range(9)]
    path = save(
        pd.DataFrame(rows, columns=["user", "time", "lang", "text"]).sample(frac=1, random_state=0)
    )
    result = misinfo(*FEED, path)
    assert result.table[["id", "feed_words_mean"]].to_numpy().tolist() == [
        ["a", np.mean(range(11, 111))]
    ]
    for reason in (
        "10 beyond",
        "1 reposted",
        "1 not in English",
        "1 without text",
        "1 duplicates",
        "1 fewer than 10",
    ):
        assert reason in result.err
    everything = misinfo(
        *FEED, path, "--reposts", "--any-language", "--min-posts", 1, "--max-posts", 0
    )
    assert set(everything.table["id"]) == {"a", "b"}
    assert everything.err.endswith("\nLeft out 2 posts: 1 duplicates; 1 without text.\n")
    assert len(misinfo(*FEED, path, "--per-post").table) == 119


@pytest.mark.parametrize(
    ("command", "posts"),
    [
        (("pan-profile", "features", "--groups", "style"), spreader_posts(authors=6, posts=9)),
        (("hkfake", "features", "--groups", "entropy,vocabulary"), event_posts(authors=4)),
    ],
)
def test_chunks_change_nothing(misinfo, save, monkeypatch, command, posts):
    path = save(posts.sample(frac=1, random_state=0))
    whole = misinfo(*command, path).table
    monkeypatch.setattr(chunks, "CHUNK_CHARACTERS", 2300)
    monkeypatch.setattr(families, "_POSTS_A_TASK", 7)
    pd.testing.assert_frame_equal(misinfo(*command, path).table, whole)


def test_authors_are_needed_except_per_post(misinfo):
    assert "--user-column" in misinfo(*FEED, "-", stdin="text\nhello there\n").err
    assert len(misinfo(*FEED, "-", "--per-post", stdin="text\nhello there\nagain\n").table) == 2


def test_no_usable_author_gives_the_header_alone(misinfo):
    result = misinfo("conspiracy", "features", "-", stdin="user,text\na,hello there\n")
    assert result.table.shape == (0, 1 + 868 + 2)


def test_phrases_that_the_bundled_student_lacks_need_another_scorer(misinfo, tmp_path):
    (idioms := tmp_path / "idioms.txt").write_text("Birds are not real")
    refused = misinfo(
        "conspiracy", "features", "-", "--per-post", "--idioms", idioms, stdin="text\nhello\n"
    )
    assert refused.code == 2
    assert "--scorer exact" in refused.err


def test_hkfake_has_37_features(misinfo):
    assert misinfo("hkfake", "features", "-", stdin="text\nNA\nWhat?! 香港\n").table.shape == (
        2,
        1 + 37 + 3,
    )


def test_an_unknown_group_lists_the_known(misinfo):
    result = misinfo("hkfake", "features", "-", "--groups", "style", stdin="text\na\n")
    assert result.code == 2
    assert "morphology" in result.err


def test_a_tables_accounts_can_be_named_numbered_or_left_out():
    table = api.features("hkfake", event_posts(authors=4), groups="vocabulary", jobs=1)
    number = table.columns.get_loc("user") + 1

    def accounts(column):
        loader = Loader(find_study("hkfake"), table, api.Reading(user_column=column))
        return loader.select(loader.read(None, {}), PostFilter()).table["user"].tolist()

    assert accounts(None) == accounts(number) == table["user"].tolist()
    assert set(accounts("none")) == {""}
