"""Translate the posts that need it: what to send, the cache, and putting a post back together."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import pandas as pd
import regex

from misinfo_cli.io import cache
from misinfo_cli.io.entities import HASHTAG, LINK, MENTION
from misinfo_cli.io.language import language_code
from misinfo_cli.text.words import PICTURE

log = logging.getLogger(__name__)

ORIGINAL = "original_text"

_KIND = "translation"
_KEPT = regex.compile(
    rf"^RT(?= [@#])|{LINK.pattern}|(?:{MENTION.pattern}):?|#HASHTAG#|(?:{PICTURE})\ufe0f?"
    rf"|(?P<hashtag>(?:{HASHTAG.pattern})(?:#(?!\w))?)"
)
_LETTER, _HAN = regex.compile(r"\p{L}"), regex.compile(r"\p{Han}")
_SENTENCE_END = regex.compile(
    r"(?<=(?:[。！？]|[.!?](?=\s|\p{Han}))[”’」』）]*)(?![。！？”’」』）])|\n"
)


class Translator(Protocol):
    """Something that turns texts into English."""

    #: The most characters in a text.
    longest: int
    #: Whether it does better on one sentence at a time.
    by_sentence: bool

    @property
    def identity(self) -> str:
        """Everything but the text that a translation depends on. Never a secret."""

    def translate(self, texts: Sequence[str]) -> Iterator[dict[str, str]]:
        """The English of each text, a batch at a time; empty where it has none."""


@dataclass(frozen=True)
class Parts:
    """A post's prose, and what goes round it untranslated."""

    before: str
    prose: str
    after: str

    @classmethod
    def of(cls, text: str) -> "Parts":
        """Set aside links, mentions, hashtags and emoji, which a translator would garble.

        Those inside the prose move to its end. A hashtag there also leaves its word behind.
        """
        found = list(_KEPT.finditer(text))
        gaps = zip([0, *(kept.end() for kept in found)], [*found, None], strict=True)
        between = [text[start : kept and kept.start()] for start, kept in gaps]
        worded = [number for number, gap in enumerate(between) if any(map(str.isalnum, gap))]
        if not worded:
            return cls(text, "", "")
        first, last = worded[0], worded[-1]
        inside = found[first:last]
        words = [(kept["hashtag"] or "").strip("#＃") for kept in inside]
        prose = zip(between[first : last + 1], [*words, ""], strict=True)
        return cls(
            text[: found[first - 1].end()] if first else "",
            " ".join(part.strip() for pair in prose for part in pair if part.strip()),
            " ".join(
                [*(kept[0] for kept in inside), *(text[k.start() :] for k in found[last:][:1])]
            ),
        )

    def around(self, english: str) -> str:
        return " ".join(filter(None, (self.before, english, self.after)))


def translate_posts(
    batches: Iterable[pd.DataFrame], translator: Translator, langs: Collection[str] = ("zh",)
) -> Iterator[pd.DataFrame]:
    """The post table with English in `text` and the source in `original_text`.

    `lang` stays. `original_text` is empty in the rows that were not translated, and rows that have
    it are left alone, so a second run changes nothing.
    """
    codes = sorted({language_code(lang) for lang in langs})
    tally: Counter[str] = Counter()
    for posts in batches:
        yield _translate_batch(posts, translator, codes, tally)
    reasons = {
        f"not in {' or '.join(codes)}": tally["other"],
        "translated before": tally["before"],
        "with no words to translate": tally["wordless"],
    }
    left = ", ".join(f"{count:,} {reason}" for reason, count in reasons.items() if count)
    log.info(
        f"Translated {tally['translated']:,} posts." + (f" Left alone: {left}." if left else "")
    )
    if tally["failed"]:
        log.warning(
            f"{tally['failed']:,} posts are left as they were: the translator gave no English for "
            "them. Check that the model is made for their language."
        )


def split_text(text: str, longest: int, by_sentence: bool) -> list[str]:
    """Pieces of at most `longest` characters, cut at a mark or a space where there is one."""
    piece = rf"(?s).{{1,{longest}}}\Z|.{{0,{longest - 1}}}[\s，。；、！？]|.{{{longest}}}"
    parts = _SENTENCE_END.split(text) if by_sentence else [text]
    return [cut.strip() for part in parts for cut in regex.findall(piece, part) if cut.strip()]


def _translate_batch(
    posts: pd.DataFrame, translator: Translator, langs: Sequence[str], tally: Counter[str]
) -> pd.DataFrame:
    texts = posts["text"].tolist()
    originals = posts[ORIGINAL].fillna("").tolist() if ORIGINAL in posts else [""] * len(posts)
    wanted: dict[int, tuple[Parts, list[str]]] = {}
    for row, lang in enumerate(posts["lang"].tolist()):
        if originals[row] == texts[row]:  # some exports have a column of this name
            originals[row] = ""
        if originals[row] or lang not in langs:
            tally["before" if originals[row] else "other"] += 1
        elif _has_words((parts := Parts.of(texts[row])).prose, lang):
            wanted[row] = parts, split_text(parts.prose, translator.longest, translator.by_sentence)
        else:
            tally["wordless"] += 1
    english = _look_up(
        {piece for _, pieces in wanted.values() for piece in pieces if _LETTER.search(piece)},
        translator,
    )
    for row, (parts, pieces) in wanted.items():
        done = [english.get(piece) or piece for piece in pieces]
        tally["failed" if done == pieces else "translated"] += 1
        if done != pieces:
            originals[row], texts[row] = texts[row], parts.around(" ".join(done))
    columns = {"text": texts, ORIGINAL: originals}
    return posts.assign(**{name: pd.array(cells, "str") for name, cells in columns.items()})


def _has_words(prose: str, lang: str) -> bool:
    return (_HAN if lang == "zh" else _LETTER).search(prose) is not None


def _look_up(pieces: Collection[str], translator: Translator) -> dict[str, str]:
    """Translations from the cache, or else made now and stored as they come."""
    if not pieces:
        return {}
    identity = translator.identity
    keys = {piece: cache.key(identity, piece) for piece in pieces}
    stored = cache.get_many(_KIND, keys.values())
    english = {piece: stored[key].decode() for piece, key in keys.items() if key in stored}
    # Texts of like length make batches with little padding.
    if missing := sorted(keys.keys() - english.keys(), key=lambda piece: (-len(piece), piece)):
        for batch in translator.translate(missing):
            made = {piece: text.strip() for piece, text in batch.items() if text.strip()}
            cache.put_many(_KIND, {keys[piece]: text.encode() for piece, text in made.items()})
            english |= made
    return english
