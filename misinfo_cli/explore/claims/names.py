"""Claims that have a name, such as "Pizzagate", which a post may drop without retelling them."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from misinfo_cli.explore.claims.prose import prose
from misinfo_cli.explore.claims.terms import rarity, stem, words

#: For each name, as `_key` spells it: its claims, with the log-odds that a post that has the name
#: is about each.
ClaimNames = dict[str, dict[int, float]]

_NAME_WORDS = 4
#: The share of posts that is assumed to be about any claim in a list, before a name is seen.
_PRIOR = 0.002
#: Log-odds below which a name is not looked for.
_NEGLIGIBLE = -3
_SEPARATOR = re.compile("[,;|\n，；、]")


def index_names(
    texts: Sequence[Sequence[str]], keywords: Sequence[str], languages: Sequence[str]
) -> ClaimNames:
    """From each claim's texts, its list of keywords and its language.

    Any of them that has a few words is a name. It is worth the more the rarer it is, the fewer
    claims share it and the shorter the list is: among thousands of fact-checks, the title
    "Mountain Dew" is no sign of anything.
    """
    names: ClaimNames = defaultdict(dict)
    for claim, (own, listed, language) in enumerate(zip(texts, keywords, languages, strict=True)):
        for found in map(_name_words, [*own, *_SEPARATOR.split(listed)]):
            if 0 < len(found) <= _NAME_WORDS:
                log_odds = rarity(found, language) + math.log(_PRIOR / len(texts))
                names[_key(found)][claim] = log_odds
    kept = {
        name: {claim: log_odds - math.log(len(claims)) for claim, log_odds in claims.items()}
        for name, claims in names.items()
    }
    return {name: claims for name, claims in kept.items() if max(claims.values()) > _NEGLIGIBLE}


def find_names(texts: Iterable[str], names: ClaimNames) -> pd.DataFrame:
    """`post` and `claim` as numbers, and `log_odds`, for each time that a text names a claim."""
    starts = {name[:end] for name in names for end in range(1, len(name) + 1)}
    rows = [
        (post, claim, log_odds)
        for post, text in enumerate(texts if names else ())
        for run in _runs(words(text), starts)
        for claim, log_odds in names.get(run, {}).items()
    ]
    types = {"post": int, "claim": int, "log_odds": float}
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def _runs(every: list[str], starts: set[str]) -> Iterator[str]:
    """The keys of runs of words, for as long as each may still become a name."""
    for first, run in enumerate(every):
        place = first + 1
        while (key := stem(run)) in starts:
            yield key
            if place == len(every):
                break
            run, place = run + every[place], place + 1


def _name_words(text: str) -> list[str]:
    found = words(prose(text))
    return found[1:] if found[:1] == ["the"] else found


def _key(found: list[str]) -> str:
    """Without spaces, so that "Q-Anon" is "QAnon" and "deep state" is "#deepstate"."""
    return stem("".join(found))
