import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from misinfo_cli.core.cluster import connected
from misinfo_cli.core.errors import InputError
from misinfo_cli.explore.claims import index, match, matcher, search, totals
from misinfo_cli.explore.claims.reading import read_claims
from misinfo_cli.networks.encoders import hub
from tests.tiny_models import tiny_encoder

THEORIES = Path(__file__).parents[3] / "examples" / "claims" / "theories.csv"


def test_one_row_a_post_with_the_claims_columns(misinfo, save, encoded, posts, claims):
    done = misinfo(
        "posts", "match", save(posts), "--claims", save(claims, "c.csv"), "--keep", "user"
    )
    table = done.table
    assert list(table) == ["id", "claim_id", "claim", "score", "matched", "verdict", "user"]
    assert table["matched"].tolist() == [True, True, False, False, True]
    assert table["claim_id"][table["matched"]].tolist() == ["masts", "garlic", "masts"]
    assert "\n4,,,,false,,cy\n" in done.out
    assert "3 of 5 posts match" in done.err and "debunk" in done.err


def test_top_gives_distinct_claims_best_first(encoded, posts, claims):
    table = match(posts, claims, top=9)
    assert table.groupby("id")["claim_id"].nunique().tolist() == [3, 3, 3, 1, 3]
    assert (table.groupby("id")["score"].diff().dropna() <= 0).all()
    firsts = table.drop_duplicates("id").reset_index(drop=True)
    pd.testing.assert_frame_equal(firsts, match(posts, claims))


def test_a_result_does_not_depend_on_the_other_posts(encoded, posts, claims, monkeypatch):
    posts.loc[2, "text"] = "Nothing to see here at all. " * 30 + posts["text"][0]
    alone = pd.concat([match(posts[at : at + 1], claims, top=2) for at in range(len(posts))])
    monkeypatch.setattr(search, "_POSTS_A_TASK", 2)
    monkeypatch.setattr(matcher, "_CHARACTERS_A_ROUND", 150)
    together = match(pd.concat([posts[::-1], posts]), claims, top=2, jobs=2)[len(alone) :]
    assert together.to_csv(index=False) == alone.to_csv(index=False)


def test_a_claim_is_found_inside_a_long_post(encoded, claims):
    text = "Nothing to see here at all. " * 40 + claims["claim"][1] + " Have a nice day. " * 40
    (row,) = match(pd.DataFrame({"text": [text]}), claims).itertuples()
    assert (row.claim_id, row.matched) == ("garlic", True)


def test_copies_of_a_claim_do_not_weaken_it_and_the_first_wins(encoded, posts, claims):
    copies = pd.concat([claims, claims.assign(id=claims["id"] + "2")])
    once, twice = (match(posts, listed).query("matched") for listed in (claims, copies))
    assert twice["claim_id"].tolist() == once["claim_id"].tolist()
    assert twice["score"].tolist() == pytest.approx(once["score"].tolist(), abs=0.01)


def test_a_name_matches_unless_it_is_in_a_handle(encoded):
    texts = ["they laughed at #pizzagate too", "@DeepStateWatch good morning to you"]
    table = match(pd.DataFrame({"text": texts, "lang": "en"}), THEORIES)
    assert table["matched"].tolist() == [True, False] and table["claim_id"][0] == "pizzagate"


def test_only_foreign_posts_go_to_the_multilingual_encoder(encoded, posts, claims):
    match(posts, claims)
    assert list(encoded) == [hub.ENCODER_MODEL]
    spanish = "Las antenas hacen que los pájaros caigan del cielo"
    posts.loc[0, ["text", "lang"]] = spanish, "es"
    match(posts, claims)
    assert spanish in encoded[hub.MULTILINGUAL_MODEL]
    assert posts["text"][2] not in encoded[hub.MULTILINGUAL_MODEL]


def test_the_index_is_cached_until_the_claims_change(encoded, posts, claims, monkeypatch):
    claims["title"] = ["Mastgate", "", ""]
    first = match(posts, claims, top=3)
    monkeypatch.setattr(index, "claim_languages", None)
    pd.testing.assert_frame_equal(match(posts, claims, top=3), first)
    with pytest.raises(TypeError):
        match(posts, claims.assign(title="Another"))


def test_a_week_without_posts_is_unknown_not_zero(misinfo, save, encoded, posts, claims):
    posts = pd.concat([posts, posts[:1], posts[:1].assign(id="6", time="")])
    done = misinfo("posts", "match", save(posts), "--claims", save(claims, "c.csv"), "--by", "week")
    assert done.out.splitlines() == [
        "week,masts,garlic,ballots",
        "2021-02-28,1,1,0",
        "2021-03-07,0,0,0",
        "2021-03-14,,,",
        "2021-03-21,1,0,0",
    ]
    assert "Left out 2 posts: 1 duplicates; 1 without a time." in done.err


def test_shares_by_a_column_are_headed_by_the_text_of_a_list(encoded, posts, claims):
    table = match(posts, claims["claim"].tolist(), by="USER", share=True)
    assert list(table) == ["user", *claims["claim"]]
    assert table.iloc[:, :3].to_numpy().tolist() == [["ann", 2 / 3, 0], ["bob", 0, 1], ["cy", 0, 0]]


def test_equal_rows_without_id_or_author_each_count(encoded, posts, claims):
    table = match(posts.loc[[0, 0], ["time", "text"]], claims, by="month")
    assert table["masts"].tolist() == [2]


def test_a_long_list_keeps_the_columns_with_a_match(encoded, posts, claims, monkeypatch):
    monkeypatch.setattr(totals, "MOST_EMPTY_COLUMNS", 2)
    monkeypatch.setattr(totals, "_CELLS_A_BATCH", 2)
    table = match(posts, claims, by="user")
    assert table.to_dict("list") == {
        "user": ["ann", "bob", "cy"],
        "masts": [2, 0, 0],
        "garlic": [0, 1, 0],
    }


def test_no_posts_give_the_header_alone(encoded, posts, claims):
    assert list(match(posts[:0], claims))[:5] == ["id", "claim_id", "claim", "score", "matched"]
    assert list(match(posts[:0], claims, by="week")) == ["week", "masts", "garlic", "ballots"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"top": 0}, "1 or more"),
        ({"threshold": 50}, "a probability"),
        ({"share": True}, "needs `by=`"),
        ({"keep": ["place"]}, "no 'place' column"),
        ({"by": "place"}, "no column 'place'"),
    ],
)
def test_wrong_options_are_refused(encoded, posts, claims, options, message):
    with pytest.raises(InputError, match=message):
        match(posts, claims, **options)


def test_the_weekly_table_pipes_into_hatecrime_test(misinfo, save, encoded, posts, claims):
    random = np.random.default_rng(0)
    weeks = pd.date_range("2018-01-07", periods=110, freq="7D")
    talk = random.poisson(6, len(weeks)) + 1
    crimes = pd.DataFrame({"week": weeks, "count": random.poisson(5 + 4 * np.roll(talk, 1))})
    talk[40] = 0
    many = pd.DataFrame({"time": weeks.repeat(talk), "text": posts["text"][0], "lang": "en"})
    weekly = misinfo(
        "posts", "match", save(many), "--claims", save(claims, "c.csv"), "--by", "week"
    )
    tested = misinfo(
        "hatecrime",
        "test",
        save(crimes, "crimes.csv"),
        "-",
        "--no-cnn",
        "--jobs",
        1,
        stdin=weekly.out,
    )
    assert tested.table.query("significant")[["term", "lag"]].to_numpy().tolist() == [["masts", 1]]


def test_the_report_shows_users_text_as_text(misinfo, save, tmp_path, posts, claims):
    posts.loc[0, ["user", "text"]] = "<b>ann</b>", claims["claim"][0] + " <script>"
    page, encoder = tmp_path / "page.html", tiny_encoder(tmp_path / "encoder")
    done = misinfo(
        "posts",
        "match",
        save(posts),
        "--claims",
        save(claims, "c.csv"),
        "--encoder",
        encoder,
        "--report",
        page,
    )
    assert done.table["matched"][0] and "not calibrated" in done.err
    html = page.read_text(encoding="utf-8")
    assert "&lt;script&gt;" in html and "&lt;b&gt;ann&lt;/b&gt; (1)" in html
    assert "debunk" in html and "Chart: Mobile phone masts" in html


@pytest.mark.slow
def test_a_cluster_gives_the_same(tmp_path, posts, claims, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(search, "_POSTS_A_TASK", 2)
    encoder = str(tiny_encoder(tmp_path))
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(**settings) as local, connected(local.scheduler_address):
        there = match(posts, claims, top=2, encoder=encoder)
    pd.testing.assert_frame_equal(there, match(posts, claims, top=2, encoder=encoder))


@pytest.mark.slow
def test_the_real_encoders_tell_a_claim_from_its_topic():
    claims = ["5G networks spread COVID-19.", "Drinking bleach cures COVID-19."]
    texts = [
        "The new 5G masts are what is giving everyone covid",
        "Beber lejía cura el COVID-19, según un vídeo que circula por las redes",
        "Today 412 new COVID-19 cases and three deaths were reported in the state",
        "What a goal, what a night",
    ]
    table = match(pd.DataFrame({"text": texts}), claims)
    assert table["claim_id"].where(table["matched"], "").tolist() == ["1", "2", "", ""]


def test_a_claims_own_ids_and_names_stay_apart(misinfo, save, encoded, posts, claims):
    named = claims.assign(claim_id=["sky", "sky_low", "sky_high"])
    options = "posts", "match", save(posts), "--claims", save(named, "c.csv")
    assert list(misinfo(*options).table)[-2:] == ["source_id", "verdict"]
    shown = misinfo(*options, "--by", "user", "--format", "md")
    assert shown.out.startswith("| user | sky | sky_low | sky_high |")


def test_a_first_page_of_claims_says_so_and_a_review_is_not_its_claim(tmp_path, caplog):
    review = {"@type": "ClaimReview", "text": "We checked", "itemReviewed": {"text": "Salt cures"}}
    (tmp_path / "1.json").write_text(json.dumps({"claims": [review], "nextPageToken": "x"}))
    assert read_claims(tmp_path).table["claim"].tolist() == ["Salt cures"]
    assert "lacks the last page" in caplog.text
    caplog.clear()
    (tmp_path / "2.json").write_text(json.dumps({"claims": ["Rain is fake"]}))
    assert len(read_claims(tmp_path).table) == 2 and not caplog.text
