from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from misinfo_cli.text import ngrams
from misinfo_cli.text.copies import copy_groups
from misinfo_cli.text.ngrams import CHARS, WORDS


@given(st.lists(st.tuples(st.integers(0, 2), st.text("ab é😀港", max_size=12)), min_size=1))
def test_counts_equal_plain_counting(posts):
    units, texts = np.array([unit for unit, _ in posts]), [text for _, text in posts]
    symbols = {CHARS: texts, WORDS: [text.split() for text in texts]}
    sizes = {CHARS: (1, 2, 5), WORDS: (1, 2)}
    counts = ngrams.count(symbols, sizes, units, 3)
    assert (np.diff(counts.keys.astype(np.int64)) > 0).all()
    for unit, row in enumerate(counts.matrix.toarray()):
        expected = Counter(
            _key(kind, post[at : at + size])
            for kind in sizes
            for owner, post in zip(units, symbols[kind], strict=True)
            for size in sizes[kind]
            for at in range(len(post) - size + 1)
            if owner == unit
        )
        assert {counts.keys[at]: row[at] for at in np.flatnonzero(row)} == expected
    spread = ngrams.spread(counts.matrix, counts, symbols, sizes, units)
    assert sum(values.sum() for values in spread.values()) == pytest.approx(counts.matrix.sum())


def _key(kind, gram):
    return ngrams.count({kind: [gram]}, {kind: [len(gram)]}, np.array([0]), 1).keys[0]


def test_an_ngrams_value_goes_to_the_symbols_that_it_lies_in():
    symbols, sizes, units = {CHARS: ["abc", "xab"]}, {CHARS: [2]}, np.array([0, 0])
    counts = ngrams.count(symbols, sizes, units, 1)
    values = counts.matrix.copy()
    values.data = np.where(counts.keys[values.indices] == _key(CHARS, "ab"), 4.0, 0.0)
    assert ngrams.spread(values, counts, symbols, sizes, units)[CHARS].tolist() == [
        1,
        1,
        0,
        0,
        1,
        1,
    ]


def test_tokens_keep_masks_and_split_chinese():
    assert ngrams.tokens("Don't #URL# 香港!") == ["don't", "#url#", "香", "港", "!"]


def test_near_copies_meet_and_others_do_not():
    story = "the harbour tunnel will be closed from monday after engineers found cracks in the roof"
    groups = copy_groups(
        [
            story,
            f"RT @news: {story.upper()}! https://t.co/x",
            story.replace("monday", "tuesday"),
            "the museum will be open from monday after a long wait",
            "https://t.co/a",
            "https://t.co/b",
        ]
    )
    assert groups[0] == groups[1] == groups[2]
    assert len(set(groups)) == 4


@given(st.lists(st.text("aB' é😀港#URL\t\x1f\xa0\u2028\u200b", max_size=20), min_size=1))
def test_tokens_found_run_by_run_are_those_of_the_whole_text(texts):
    units, sizes = np.arange(len(texts)), {WORDS: (1, 2)}
    quick = ngrams.count({WORDS: ngrams.code_tokens(texts)}, sizes, units, len(texts))
    plain = ngrams.count({WORDS: list(map(ngrams.tokens, texts))}, sizes, units, len(texts))
    assert quick.keys.tolist() == plain.keys.tolist()
    assert (quick.matrix != plain.matrix).nnz == 0
