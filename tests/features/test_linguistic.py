import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from misinfo_cli.core.errors import InputError
from misinfo_cli.features.linguistic import GROUPS, describe_posts
from misinfo_cli.networks.tagger import tagging as tagger

POSTS = ["They hide the truth.", "", "@ann Wake up, people! https://a.org/b", "Who paid for it?"]


def test_the_families_have_the_papers_sizes_and_distinct_columns():
    assert [len(columns) for columns in GROUPS.values()] == [22, 20, 16, 5, 9]
    assert len({column for columns in GROUPS.values() for column in columns}) == 72


def test_every_column_is_documented(request):
    page = (request.config.rootpath / "docs/linguistic-features.md").read_text(encoding="utf-8")
    assert [c for columns in GROUPS.values() for c in columns if f"| `{c}` |" not in page] == []


def test_the_caller_loads_no_heavy_library():
    code = (
        "import sys; from misinfo_cli.features.linguistic import GROUPS, describe_posts;"
        "describe_posts(['A post'], groups=GROUPS);"
        "print({'spacy', 'torch', 'nltk', 'textstat'} & set(sys.modules))"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("set()\n", "")


@pytest.mark.parametrize("group", GROUPS)
def test_a_group_alone_has_the_values_that_it_has_among_all(group):
    whole = describe_posts(POSTS, groups=GROUPS)
    pd.testing.assert_frame_equal(describe_posts(POSTS, groups=[group]), whole[list(GROUPS[group])])


def test_masks_and_the_real_things_give_the_same_row():
    raw = "RT @ann_1: Tom &amp; @bob don’t trust #BigPharma, see https://a.org/b?c=1 #WakeUp"
    masked = "RT #USER#: Tom & #USER# don't trust #HASHTAG#, see #URL# #HASHTAG#"
    np.testing.assert_array_equal(*describe_posts([raw, masked], groups=GROUPS).to_numpy())


def test_an_empty_post_has_zero_counts_and_no_ratios():
    row = describe_posts([""], groups=GROUPS).iloc[0]
    ratios = {"avg_word_length", "voc_rich", "avg_num_words_per_sentence", "punctuation_freq"}
    undefined = {*ratios, "num_caps_word_freq", *GROUPS["structural"], *GROUPS["readability"]}
    assert set(row.index[row.isna()]) == undefined
    assert (row.dropna() == 0).all()


def test_no_posts_give_the_columns():
    assert describe_posts([], groups=GROUPS).shape == (0, 72)


def test_an_unknown_group_is_named():
    with pytest.raises(InputError, match="'lexicon'"):
        describe_posts(POSTS, groups=["lexicon"])


def test_results_do_not_depend_on_jobs(monkeypatch):
    monkeypatch.setattr(tagger, "POSTS_PER_TASK", 3)
    one, two = (describe_posts(POSTS * 2, groups=GROUPS, jobs=jobs) for jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)


PIECES = st.sampled_from([*POSTS, "each", "other", " ", "\n", "#tag", "😀", "香港", "\ud83d", "\0"])


@given(st.lists(st.lists(PIECES | st.text(max_size=8), max_size=6).map("".join), max_size=5))
def test_any_posts_give_consistent_counts_whatever_their_neighbours(texts):
    table = describe_posts(texts, groups=GROUPS)
    assert not np.isinf(table.to_numpy()).any()
    assert (table.drop(columns=list(GROUPS["readability"])).fillna(0) >= 0).all(axis=None)
    assert (table["num_unique_words"] <= table["num_words"]).all()
    assert (table["num_capitalized_sentences"] <= table["num_sentences"]).all()
    assert (table["num_sentences"] <= table["num_words"]).all()
    np.testing.assert_allclose(describe_posts(texts[::-1], groups=GROUPS)[::-1], table)
