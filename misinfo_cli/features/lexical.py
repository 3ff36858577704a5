"""Lexical features: counts of a post's characters, words and parts of speech."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from misinfo_cli.text.canonical import MASK
from misinfo_cli.text.tagged import Strings, TaggedPosts, count_distinct, ratio

COLUMNS = (
    "num_words",
    "num_unique_words",
    "num_chars",
    "num_unique_chars",
    "avg_word_length",
    "num_stop_words",
    "num_punct",
    "num_digits",
    "num_upper_case_words",
    "num_lower_case_words",
    "num_title_case_words",
    "num_proper_nouns",
    "num_nouns",
    "num_verbs",
    "num_adjectives",
    "num_adverbs",
    "num_pronouns",
    "num_named_entities",
    "num_noun_chunks",
    "num_exclamation_marks",
    "num_question_marks",
    "num_spaces",
)

_OBJECT_REPLACEMENT = "\ufffc"


@dataclass(frozen=True)
class Characters:
    """The characters of several posts. A link, a mention or a hashtag is one character."""

    characters: Strings
    post: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, texts: Sequence[str]) -> Characters:
        texts = [MASK.sub(_OBJECT_REPLACEMENT, text) for text in texts]
        lengths = np.array([len(text) for text in texts], int)
        points = np.frombuffer("".join(texts).encode("utf-32-le"), "<u4")
        post = np.repeat(np.arange(len(texts)), lengths)
        return cls(Strings.from_keys(points, chr), post, lengths)

    def count(self, where: np.ndarray) -> np.ndarray:
        return np.bincount(self.post[where], minlength=len(self.lengths))

    def count_punctuation(self) -> np.ndarray:
        return self.count(self.characters.map(lambda char: unicodedata.category(char)[0] == "P"))


def describe(posts: TaggedPosts) -> dict[str, np.ndarray]:
    """Counts, and avg_word_length = characters in spelled words / spelled words."""
    count, spelled = posts.count, posts.is_spelled
    text = Characters.of(posts.texts)
    characters = text.characters
    return {
        "num_words": posts.num_words,
        "num_unique_words": posts.num_unique_words,
        "num_chars": text.lengths,
        "num_unique_chars": count_distinct(text.post, characters.codes, len(posts.texts)),
        "avg_word_length": ratio(count(posts.length * spelled), count(spelled)),
        "num_stop_words": count(posts.is_stop),
        "num_punct": text.count_punctuation(),
        "num_digits": text.count(characters.map(str.isdecimal)),
        "num_upper_case_words": count(spelled & posts.text.map(str.isupper)),
        "num_lower_case_words": count(spelled & posts.text.map(str.islower)),
        "num_title_case_words": count(spelled & posts.text.map(str.istitle)),
        "num_proper_nouns": count(posts.has_pos("PROPN")),
        "num_nouns": count(posts.has_pos("NOUN")),
        "num_verbs": count(posts.has_pos("VERB")),
        "num_adjectives": count(posts.has_pos("ADJ")),
        "num_adverbs": count(posts.has_pos("ADV")),
        "num_pronouns": count(posts.has_pos("PRON")),
        "num_named_entities": count(posts.starts_entity),
        "num_noun_chunks": count(posts.starts_noun_chunk),
        "num_exclamation_marks": text.count(characters.isin("!", "！")),
        "num_question_marks": text.count(characters.isin("?", "？")),
        "num_spaces": text.count(characters.map(str.isspace)),
    }
