import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from misinfo_cli.networks.encoders import hub
from misinfo_cli.networks.encoders.windows import Windower

SPLITTER = Windower(lambda text: [len(word) for word in text.split()], [-1], [-2])


@given(st.lists(st.integers(1, 400), max_size=300), st.integers(4, 40))
def test_windows_hold_every_token_once_and_fit(tokens, size):
    text = " ".join("x" * length for length in tokens)
    windows = list(SPLITTER.windows(text, size, prefix="query: "))
    assert [token for window in windows for token in window[2:-1]] == tokens
    assert all(len(w) <= size and w[:2] == [-1, 6] and w[-1] == -2 for w in windows)
    assert list(SPLITTER.windows(text, size, truncate=True)) == [[-1, *tokens[: size - 2], -2]]


def test_the_last_window_is_no_stub():
    assert [len(window) for window in SPLITTER.windows("a " * 11, 12)] == [7, 8]


def test_a_book_without_spaces_reaches_the_tokenizer_in_pieces():
    assert list(SPLITTER.windows("港" * 50_000, 9)) == [
        [-1, n, -2] for n in (20_000, 20_000, 10_000)
    ]


@pytest.mark.slow
def test_the_multilingual_encoders_two_tokenizer_files_agree():
    folder = hub.fetch(hub.MULTILINGUAL_MODEL)
    quick = Windower.of_xlm_roberta(folder / "sentencepiece.bpe.model")
    usual = Windower.of(Tokenizer.from_file(str(folder / "tokenizer.json")))
    for text in ("", "¿Qué  pasó,\nÑandú?", "香港加油！🙂 ﬁne", "an unknown \U00013000 sign " * 40):
        assert list(quick.windows(text, 128)) == list(usual.windows(text, 128))
