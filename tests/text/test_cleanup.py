import pytest
from hypothesis import given
from hypothesis import strategies as st

from misinfo_cli.text.entities import HASHTAG, LINK, MENTION, mask_entities, strip_entities


@pytest.mark.parametrize(
    ("raw", "masked"),
    [
        ("RT @a_b: see https://t.co/x#y #News", "RT #USER#: see #URL# #HASHTAG#"),
        ("mail a@b.org about #1", "mail a@b.org about #1"),
        ("＃香港 https://t.co/x加油", "#HASHTAG# #URL#加油"),
    ],
)
def test_masks(raw, masked):
    assert mask_entities(raw) == masked


@given(st.lists(st.sampled_from(["@bo", "#tag", "http://a.b/c", "word", "#URL#", "#USER#:", "!"])))
def test_masking_twice_changes_nothing_and_strips_alike(parts):
    masked = mask_entities(" ".join(parts))
    assert mask_entities(masked) == masked
    assert strip_entities(masked) == strip_entities(" ".join(parts), hashtags=True)


@given(st.lists(st.sampled_from([*"@＠#＃ a.", "www.", "http://", "#URL#", "#USER#"])).map("".join))
def test_the_short_cuts_miss_nothing_that_the_patterns_find(text):
    plain = HASHTAG.sub("#HASHTAG#", MENTION.sub("#USER#", LINK.sub("#URL#", text)))
    assert mask_entities(text) == plain
