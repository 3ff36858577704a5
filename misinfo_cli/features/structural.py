"""Structural features: how a post's words are spread over its sentences."""

import numpy as np

from misinfo_cli.features.syntactical import count_noun_phrases
from misinfo_cli.text.tagged import TaggedPosts, ratio

COLUMNS = (
    "avg_sentence_length",
    "avg_word_length_per_sentence",
    "avg_noun_phrases_per_sentence",
    "avg_verbs_per_sentence",
    "proper_noun_ratio",
)


def describe(posts: TaggedPosts) -> dict[str, np.ndarray]:
    """Compute the five ratios for each post.

    avg_sentence_length            tokens, punctuation included / sentences
    avg_word_length_per_sentence   the mean, over sentences, of their mean word length
    avg_noun_phrases_per_sentence  noun phrases / sentences
    avg_verbs_per_sentence         verbs / sentences
    proper_noun_ratio              proper nouns / words
    """
    count, sentences = posts.count, posts.num_sentences
    return {
        "avg_sentence_length": ratio(count(np.ones_like(posts.post)), sentences),
        "avg_word_length_per_sentence": _word_length_per_sentence(posts),
        "avg_noun_phrases_per_sentence": ratio(count_noun_phrases(posts), sentences),
        "avg_verbs_per_sentence": ratio(count(posts.has_pos("VERB")), sentences),
        "proper_noun_ratio": ratio(count(posts.has_pos("PROPN")), posts.num_words),
    }


def _word_length_per_sentence(posts: TaggedPosts) -> np.ndarray:
    spelled = posts.is_spelled
    words_in_sentence = np.bincount(posts.sentence, spelled)[posts.sentence]
    shares = posts.length * spelled / np.maximum(words_in_sentence, 1)
    return ratio(posts.count(shares), posts.count_distinct(posts.sentence, spelled))
