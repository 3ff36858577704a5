"""Semantic features: pronouns, function words, negation, voice, and words related in meaning."""

from collections.abc import Callable
from itertools import groupby
from operator import itemgetter

import numpy as np

from misinfo_cli.text import wordnet
from misinfo_cli.text.tagged import TaggedPosts

COLUMNS = (
    "num_personal_pronouns",
    "num_impersonal_pronouns",
    "num_possessive_pronouns",
    "num_reflexive_pronouns",
    "num_reciprocal_pronouns",
    "num_quantifiers",
    "num_determiners",
    "num_prepositions",
    "num_aux_verbs",
    "num_modal_verbs",
    "num_negations",
    "num_synonym",
    "num_antonymy",
    "1st_person_pronouns",
    "2nd_person_pronouns",
    "num_passive_verbs",
)

_PERSONAL = "i me we us you u ya y' y'all yall he him she her it they them"
_IMPERSONAL = (
    "it one this that these those anybody anyone anything everybody everyone everything "
    "nobody none nothing somebody someone something"
)
_POSSESSIVE = "my mine our ours your ur yours his hers its their theirs"
_REFLEXIVE = (
    "myself ourself ourselves yourself urself yourselves himself herself itself oneself "
    "themself themselves"
)
_FIRST_PERSON = "i me my mine myself we us our ours ourself ourselves"
_SECOND_PERSON = "you u ya y' y'all yall your ur yours yourself urself yourselves"
_QUANTIFIERS = (
    "all any both each either enough every few fewer half least less lot lots many more most "
    "much neither no none plenty several some"
)
_NEGATIONS = "not n't nt no never neither nor none nobody nothing nowhere"


def describe(posts: TaggedPosts) -> dict[str, np.ndarray]:
    """Counts. A word on a list of pronouns counts only where it is tagged as a pronoun."""

    def among(words: str) -> np.ndarray:
        return posts.norm.isin(*words.split())

    count = posts.count
    # Older models call "my" a determiner.
    is_pronoun = posts.has_pos("PRON") | posts.tag.isin("PRP", "PRP$")
    is_possessive = among(_POSSESSIVE) | (among("her") & posts.tag.isin("PRP$"))
    reciprocal = _pairs(posts, among("each"), among("other others")) | _pairs(
        posts, among("one"), among("another")
    )
    is_passive = posts.has_child(posts.dep.isin("auxpass", "nsubjpass", "agent"))
    content = _content_words(posts)
    return {
        "num_personal_pronouns": count(is_pronoun & among(_PERSONAL) & ~is_possessive),
        "num_impersonal_pronouns": count(is_pronoun & among(_IMPERSONAL) & ~reciprocal),
        "num_possessive_pronouns": count(is_pronoun & is_possessive),
        "num_reflexive_pronouns": count(among(_REFLEXIVE)),
        "num_reciprocal_pronouns": count(reciprocal | among("eachother")),
        "num_quantifiers": count(among(_QUANTIFIERS) & ~posts.has_pos("ADV", "INTJ") & ~reciprocal),
        "num_determiners": count(posts.has_pos("DET")),
        "num_prepositions": count(posts.has_pos("ADP") & ~posts.tag.isin("RP")),
        "num_aux_verbs": count(posts.has_pos("AUX")),
        "num_modal_verbs": count(posts.tag.isin("MD")),
        "num_negations": count(among(_NEGATIONS)),
        "num_synonym": _count_related(content, wordnet.synonyms, len(posts.texts)),
        "num_antonymy": _count_related(content, wordnet.antonyms, len(posts.texts)),
        "1st_person_pronouns": count(is_pronoun & among(_FIRST_PERSON)),
        "2nd_person_pronouns": count(is_pronoun & among(_SECOND_PERSON)),
        "num_passive_verbs": count(is_passive & posts.has_pos("VERB")),
    }


def _pairs(posts: TaggedPosts, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Tokens flagged in `first` whose next one in the sentence is flagged in `second`."""
    return first & np.roll(second & ~posts.starts_sentence, -1)


def _content_words(posts: TaggedPosts) -> dict[int, set[str]]:
    """The WordNet entries of each post's nouns, verbs, adjectives and adverbs."""
    content = posts.has_pos("NOUN", "VERB", "ADJ", "ADV") & posts.is_spelled
    entries = map(
        wordnet.entry, posts.lower.tolist(content), posts.tag.tolist(content), strict=True
    )
    pairs = zip(posts.post[content].tolist(), entries, strict=True)
    return {post: {entry for _, entry in own} for post, own in groupby(pairs, itemgetter(0))}


def _count_related(
    content: dict[int, set[str]], related: Callable[[str], frozenset[str]], num_posts: int
) -> np.ndarray:
    """Pairs of different words in a post that are related."""
    counts = np.zeros(num_posts)
    for post, entries in content.items():
        counts[post] = sum(len(entries & related(entry)) for entry in entries) / 2
    return counts
