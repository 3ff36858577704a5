"""Translate the posts that need it: what to send, the cache, and putting a post back together."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import pandas as pd
import regex

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.wording import strings
from misinfo_cli.io import cache
from misinfo_cli.io.files.scratch import same_columns
from misinfo_cli.io.posts.table import TRANSLATED_FROM, is_translated
from misinfo_cli.networks.encoders.hub import TRANSLATION_MODEL
from misinfo_cli.networks.translate.local import LocalTranslator
from misinfo_cli.text.entities import HASHTAG, LINK, MENTION
from misinfo_cli.text.language import language_code
from misinfo_cli.text.tokens import PICTURE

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

    def identity(self, lang: str) -> str:
        """Everything but the text that a translation depends on. Never a secret."""

    def translate(self, texts: Sequence[str], lang: str) -> Iterator[dict[str, str]]:
        """The English of each text, a batch at a time; empty where it has none."""


@dataclass(frozen=True)
class Parts:
    """A post's prose, and what goes round it untranslated."""

    before: str
    prose: str
    after: str

    @classmethod
    def of(cls, text: str) -> Parts:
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


def translate(
    batches: Iterable[pd.DataFrame],
    *,
    backend: Literal["local", "google"] = "local",
    model: str = TRANSLATION_MODEL,
    prefix: str = "",
    languages: str | Collection[str] = "zh",
    jobs: int = 1,
) -> Iterator[pd.DataFrame]:
    """Batches of the post table, with the posts in `languages` put into English.

    Such a post has its source in `original_text` and its language in `translated_from`; `lang`
    stays. Posts that were translated before are left alone, so a second run changes nothing.
    """
    codes = sorted({language_code(name) for name in strings(languages)} - {""})
    if not codes:
        raise InputError("`languages=` names no language. Give codes such as zh or ru.")
    translator: Translator
    if backend == "google":
        from misinfo_cli.networks.translate.google import GoogleTranslator

        if model != TRANSLATION_MODEL or prefix:
            raise InputError('`model=` and `prefix=` are for `backend="local"`. Leave them out.')
        translator = GoogleTranslator.from_environment()
    elif backend != "local":
        raise InputError(f"`backend=` is local or google, not {backend!r}.")
    elif model == TRANSLATION_MODEL and codes != ["zh"]:
        raise InputError(
            f"{model} reads only Chinese. For {', '.join(codes)}, choose another `model=`."
        )
    else:
        translator = LocalTranslator(model, prefix, jobs)
    # Reading everything first also finds a broken file before any translation is paid for.
    return _translate_all(same_columns(batches), translator, codes)


def _translate_all(
    batches: Iterable[pd.DataFrame], translator: Translator, codes: Sequence[str]
) -> Iterator[pd.DataFrame]:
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
    texts, stated = posts["text"].tolist(), posts["lang"].tolist()
    originals, sources = (
        posts[name].fillna("").tolist() if name in posts else [""] * len(posts)
        for name in (ORIGINAL, TRANSLATED_FROM)
    )
    wanted: dict[str, dict[int, tuple[Parts, list[str]]]] = {lang: {} for lang in langs}
    for row, (lang, before) in enumerate(zip(stated, is_translated(posts), strict=True)):
        if before:
            tally["before"] += 1
            sources[row] = sources[row] or lang
        elif lang not in langs:
            tally["other"] += 1
        elif _has_words((parts := Parts.of(texts[row])).prose, lang):
            pieces = split_text(parts.prose, translator.longest, translator.by_sentence)
            wanted[lang][row] = parts, pieces
        else:
            tally["wordless"] += 1
    for lang, rows in wanted.items():
        worded = {piece for _, pieces in rows.values() for piece in pieces if _LETTER.search(piece)}
        english = _look_up(worded, lang, translator)
        for row, (parts, pieces) in rows.items():
            done = [english.get(piece) or piece for piece in pieces]
            tally["failed" if done == pieces else "translated"] += 1
            if done != pieces:
                originals[row], sources[row] = texts[row], lang
                texts[row] = parts.around(" ".join(done))
    if ORIGINAL in posts and TRANSLATED_FROM not in posts:  # another tool's, which must not be lost
        posts = posts.assign(**{f"source_{ORIGINAL}": posts[ORIGINAL]})
    columns = {"text": texts, ORIGINAL: originals, TRANSLATED_FROM: sources}
    return posts.assign(**{name: pd.array(cells, "str") for name, cells in columns.items()})


def _has_words(prose: str, lang: str) -> bool:
    return (_HAN if lang == "zh" else _LETTER).search(prose) is not None


def _look_up(pieces: Collection[str], lang: str, translator: Translator) -> dict[str, str]:
    """Translations from the cache, or else made now and stored as they come."""
    if not pieces:
        return {}
    identity = translator.identity(lang)

    def compute(missing: list[str]) -> Iterator[dict[str, bytes]]:
        # Texts of like length make batches with little padding.
        for batch in translator.translate(sorted(missing, key=lambda p: (-len(p), p)), lang):
            yield {piece: text.strip().encode() for piece, text in batch.items() if text.strip()}

    keys = {piece: cache.key(identity, piece) for piece in pieces}
    return {piece: text.decode() for piece, text in cache.cached_map(_KIND, keys, compute).items()}
