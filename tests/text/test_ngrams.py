from collections import Counter

import numpy as np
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
    spelled = ngrams.spell(counts.keys, symbols)
    kinds = ngrams.kind_of(counts.keys)
    for unit, row in enumerate(counts.matrix.toarray()):
        expected = Counter(
            (kind, ("" if kind == CHARS else " ").join(post[at : at + size]))
            for kind in sizes
            for owner, post in zip(units, symbols[kind], strict=True)
            for size in sizes[kind]
            for at in range(len(post) - size + 1)
            if owner == unit
        )
        found = {(kinds[at], spelled[counts.keys[at]][0]): row[at] for at in np.flatnonzero(row)}
        assert found == expected


def test_each_unit_is_shown_its_own_first_post_with_a_gram():
    symbols, units = {CHARS: ["ab", "b", "cb", "ab", "ab"]}, np.array([0, 1, 1, 1, 1])
    keys = ngrams.count({CHARS: ["ab"]}, {CHARS: [2]}, np.array([0]), 1).keys
    spelled = ngrams.spell_by_unit(keys.repeat(3), np.arange(3), symbols, units)
    assert spelled == {(keys[0], 0): ("ab", 0), (keys[0], 1): ("ab", 3)}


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
