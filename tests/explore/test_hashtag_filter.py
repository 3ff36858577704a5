import gzip
from collections import Counter

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from misinfo_cli import api
from misinfo_cli.explore.hashtag_filter import (
    HONG_KONG_SEEDS,
    HashtagFilter,
    read_hashtags,
)

TAGS = [
    ["HK", "police", "Police"],
    ["ＨＫ", "#POLICE", "news"],
    ["#hk", "news", "rare"],
    ["police"],
    ["news"],
    ["news", "rare"],
    ["rare"],
    [],
]
TABLE = pd.DataFrame(
    {
        "tweetid": range(len(TAGS)),
        "tweet_language": ["en", "zh", "und", "fr"] * 2,
        "tweet_text": [
            '"R&amp;D",\n' + " ".join(f"#{t.lstrip('#')}" for t in tags) for tags in TAGS
        ],
        "hashtags": map(str, TAGS),
        "like_count": 3,
    }
)


@pytest.fixture
def run(misinfo, tmp_path):
    (tmp_path / "seeds.txt").write_text("# The topic's own tags\n＃hk\n")

    def call(*options, data=None, seeds="seeds.txt"):
        data = data or TABLE.to_csv(index=False)
        return misinfo("hkfake", "filter", "-", "--seeds", tmp_path / seeds, *options, stdin=data)

    return call


def ids(result):
    return "".join(result.table["id"])


@pytest.mark.parametrize(
    "data",
    [
        TABLE.to_csv(index=False),
        TABLE.to_csv(sep=";").encode("utf-16"),
        gzip.compress(TABLE.to_csv(index=False).encode()),
        TABLE.to_csv(index=False).replace("\n3,", "\n,,,,\n3,"),
        TABLE.drop(columns="hashtags").to_csv(index=False),
        TABLE.assign(hashtags=TAGS).to_json(orient="records", lines=True),
        TABLE.to_parquet(),
    ],
    ids=range(7),
)
def test_it_keeps_rows_of_the_table_that_convert_gives(run, misinfo, data):
    whole, result = (
        misinfo("posts", "convert", "-", stdin=data).table,
        run("--threshold", 1, data=data),
    )
    pd.testing.assert_frame_equal(result.table, whole[:6])
    assert "keep 6 of 8 posts" in result.err


def test_a_count_must_pass_the_threshold(run):
    result = run("--threshold", 2)
    assert ids(result) == "012"
    assert "highest count is 2" in result.err


def test_the_counts_show_a_generic_tag_and_serve_as_a_saved_list(run, tmp_path):
    saved = tmp_path / "tags.csv"
    assert ids(run("--threshold", 1, "--exclude", "#News", "--hashtags", saved)) == "0123"
    assert saved.read_text().splitlines() == [
        "hashtag,count,posts,lift,seed,kept",
        "hk,3,3,2.67,true,true",
        "news,2,4,1.33,false,false",
        "police,2,3,1.78,false,true",
        "rare,1,3,0.89,false,false",
    ]
    assert ids(run("--no-expand", "--threshold", 0, seeds="tags.csv")) == "0123"


def test_languages(run):
    assert ids(run("--threshold", 1, "--lang", "zh")) == "125"


@pytest.mark.parametrize("data", ["text\nnothing #here\n", "text,hashtags\n"])
def test_no_match_gives_the_header_and_says_so(run, tmp_path, data):
    result = run("--hashtags", tmp_path / "tags.csv", data=data)
    assert result.out == "id,user,time,lang,text,is_repost,hashtags,label\n"
    assert "No post carries a seed" in result.err


def test_a_table_without_text_is_refused(run):
    result = run(data="a,hashtags\n1,hk\n")
    assert result.code == 2
    assert "--text-column" in result.err


def test_the_bundled_seeds_have_both_scripts(misinfo):
    assert {"AntiELAB", "逃犯條例", "逃犯条例"} <= set(read_hashtags(HONG_KONG_SEEDS))
    assert ids(misinfo("hkfake", "filter", "-", stdin="id,text\n1,撐＃反送中\n2,#cats\n")) == "1"


@settings(max_examples=15)
@given(st.lists(st.lists(st.sampled_from("aAbcde"), max_size=3), min_size=2), st.integers(0, 3))
def test_it_agrees_with_the_definition_across_files(tmp_path_factory, lists, threshold):
    sets = [{tag.lower() for tag in tags} for tags in lists]
    counts = Counter(tag for tags in sets if "a" in tags for tag in tags)
    wanted = {"a"} | {tag for tag, count in counts.items() if count > threshold}
    table = pd.DataFrame({"id": range(len(lists)), "text": "some words", "lang": "en"})
    table["hashtags"], folder = list(map(str, lists)), tmp_path_factory.mktemp("files")
    table[:1].to_csv(folder / "1.csv", index=False)
    table[1:].to_csv(folder / "2.csv", index=False)
    kept = pd.concat(HashtagFilter(["a"], threshold).posts(folder))
    assert kept["id"].tolist() == [str(row) for row, tags in enumerate(sets) if tags & wanted]


def test_the_filter_from_python():
    table = pd.DataFrame({"text": ["#a #b", "#b", "#c"], "lang": "en"})
    posts, hashtags = api.filter_posts(table, "a", threshold=0)
    assert posts["text"].tolist() == ["#a #b", "#b"]
    assert hashtags["hashtag"].tolist() == ["a", "b"]
