import pytest
from hypothesis import given
from hypothesis import strategies as st

from misinfo_cli.networks.translate.translation import Parts, split_text
from misinfo_cli.text.entities import LINK


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("香港加油！", ("", "香港加油！", "")),
        ("RT @a: 你好 #HK https://t.co/x", ("RT @a:", "你好", "#HK https://t.co/x")),
        ("支持 #香港 警察👍，问 @b 吧", ("", "支持 香港 警察 ，问 吧", "#香港 👍 @b")),
        ("#香港#警察加油", ("#香港#警察加油", "", "")),
        ("#USER# 你好 #HASHTAG# 再见 #URL#", ("#USER#", "你好 再见", "#HASHTAG# #URL#")),
    ],
)
def test_only_prose_is_sent(text, parts):
    assert Parts.of(text) == Parts(*parts)


@given(st.lists(st.sampled_from(["香港", "。", "#HK", "@a", "https://t.co/x", "😡", "\n"])))
def test_no_link_or_emoji_is_sent_or_lost(tokens):
    parts = Parts.of(" ".join(tokens))
    assert not LINK.search(parts.prose)
    rebuilt = parts.around(parts.prose)
    for token in ("香港", "#HK", "@a", "https://t.co/x", "😡"):
        assert rebuilt.count(token) == tokens.count(token)


def test_sentences_keep_their_marks_and_numbers():
    text = "他说：“好！”真的吗？！有3.5万人。It is. Yes"
    assert split_text(text, 200, True) == [
        "他说：“好！”",
        "真的吗？！",
        "有3.5万人。",
        "It is.",
        "Yes",
    ]
    assert split_text(text, 200, False) == [text]


@given(st.text("香a，。！” \n"), st.integers(2, 9), st.booleans())
def test_long_texts_are_cut_not_truncated(text, longest, by_sentence):
    pieces = split_text(text, longest, by_sentence)
    assert all(len(piece) <= longest for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())
