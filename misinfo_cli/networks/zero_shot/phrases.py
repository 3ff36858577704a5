"""The phrases that posts are scored against: eight emotions, 44 idioms, or the user's own."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path

import regex

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import Phrases
from misinfo_cli.core.wording import strings
from misinfo_cli.io.tables.reader import read_list

#: Plutchik's basic emotions.
EMOTIONS = ("anger", "fear", "joy", "sadness", "disgust", "surprise", "anticipation", "trust")

#: Table 1 of "Unveiling Online Conspiracy Theorists".
IDIOMS = (
    "Behind closed doors",
    "Don't let them catch you",
    "Don't let the cat out of the bag",
    "Follow the money",
    "It's a cover-up",
    "It's a deep state conspiracy",
    "It's all part of the plan",
    "Nobody talks about it",
    "Now enough!",
    "Pulling the strings",
    "Pulling the wool over our eyes",
    "Question everything",
    "Strong powers",
    "The conspiracy runs deep",
    "The enemy is among us",
    "The truth is hidden",
    "The truth is out there",
    "The truth is suppressed",
    "The truth will set us free",
    "They don't tell us",
    "They don't want us to know the truth",
    "They make fun of us",
    "They want to keep us in the dark",
    "They will not tell you anything about this",
    "They're cooking up something nefarious",
    "They're out to get us",
    "They're planning something behind our backs",
    "They're plotting something sinister",
    "They're trying to cover up their tracks",
    "They're trying to distract us from the real issue",
    "They're trying to divide us",
    "They're trying to silence us",
    "Thinking with your head",
    "Trust no one",
    "Wake up!",
    "Watch your back",
    "We have to be prepared",
    "We have to stay one step ahead of them",
    "We have to stick together",
    "We have to watch our backs",
    "We need to be careful who we trust",
    "We need to dig deeper and uncover the truth",
    "We need to stay one step ahead of them",
    "We need to uncover their secrets",
)

_LONGEST = 200


def slug(phrase: str) -> str:
    """A phrase as part of a column name: "It's a cover-up" is `its_a_cover_up`."""
    plain = regex.sub("['’]", "", unicodedata.normalize("NFKC", phrase).lower())
    return "_".join(regex.findall(r"\w+", plain))


def check_phrases(phrases: Sequence[str], source: str = "The idioms") -> None:
    """Refuse phrases that can't each have a column of their own."""
    if not phrases:
        raise InputError(f"{source}: there are no phrases. Give one a line.")
    seen: dict[str, str] = {}
    for phrase in phrases:
        name = slug(phrase)
        if len(phrase) > _LONGEST:
            raise InputError(
                f"{source}: {phrase[:30]!r}... has over {_LONGEST} characters. Shorten it."
            )
        if not name:
            raise InputError(f"{source}: {phrase!r} has no letter or digit. Remove it.")
        if name in seen:
            raise InputError(
                f"{source}: {seen[name]!r} and {phrase!r} would share a column. Remove one."
            )
        seen[name] = phrase


def read_phrases(path: Path) -> tuple[str, ...]:
    """The phrases of a file: one a line, or a table's column."""
    lines = read_list(path, ("phrase", "phrases", "idiom", "idioms"))
    phrases = tuple(" ".join(line.split()) for line in lines)
    check_phrases(phrases, str(path))
    return phrases


def as_phrases(given: Phrases) -> tuple[str, ...]:
    """The phrases that an option gives, or those in the file that it names."""
    return tuple(read_phrases(given) if isinstance(given, Path) else strings(given))
