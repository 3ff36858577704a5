"""How often each word occurs in each group of posts, with Chinese cut into words."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.io.posts.stream import PostStream
from misinfo_cli.text.entities import strip_entities
from misinfo_cli.text.stop_words import is_stop_word
from misinfo_cli.text.tokens import plain_text
from misinfo_cli.text.words import tokenize

log = logging.getLogger(__name__)

# spaCy's Chinese list has only the simplified script, and no Cantonese. Retweets end in cut links.
_ALSO_STOP = frozenset("""
    rt amp ht htt http https
    我們 你們 他們 她們 它們 這個 那個 這些 那些 這樣 那樣 這麼 那麼 這是 這種 這裡 這次
    什麼 甚麼 怎麼 為什麼 因為 為了 沒有 還是 還有 還要 已經 應該 一個 現在 對於 關於 雖然 並且
    無論 不會 不過 然後 之後 以後 通過 進行 成為 作為 認為 時候 我哋 你哋 佢哋 唔係 唔好 呢個 呢啲
""".split())  # noqa: SIM905  # fmt: skip


def count_words(
    stream: PostStream,
    by: Sequence[str] | None = None,
    *,
    most: int = 400,
    exclude: Iterable[str] = (),
) -> pd.DataFrame:
    """`group, word, count` for the `most` frequent words of each group, the largest group first.

    `by` holds `label`, `lang`, both or neither. None is `label` if any post has one, else `lang`.
    """
    unwanted = {word.lower() for word in exclude}
    counted: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for posts in stream:
        posts = stream.drop(posts, posts["text"].str.strip() == "", "without text")
        for label, lang, text in zip(posts["label"], posts["lang"], posts["text"], strict=True):
            counted[label, lang].update(content_words(text, lang))
    labelled = any(label for label, _ in counted)
    if by is None:
        by = ["label" if labelled else "lang"]
    elif "label" in by and not labelled:
        raise InputError('No post has a label. Give `labels=`, or use `by="lang"`.')
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for (label, lang), counts in counted.items():
        names = {"label": label or "unlabelled", "lang": lang}
        groups[", ".join(names[column] for column in by) or "all"].update(counts)
    rows = []
    for group in sorted(groups, key=lambda group: (-groups[group].total(), group)):
        kept = [pair for pair in groups[group].items() if pair[0] not in unwanted]
        kept.sort(key=lambda pair: (-pair[1], pair[0]))
        rows += [(group, *pair) for pair in kept[:most]]
    if not rows:
        raise InputError("The posts have no words but links, mentions, hashtags and stop words.")
    table = pd.DataFrame(rows, columns=["group", "word", "count"])
    if empty := sorted(set(groups) - set(table["group"])):
        log.info(f"No words are left for: {'; '.join(empty)}.")
    return table


def content_words(text: str, lang: str) -> Iterator[str]:
    """Lower-case words, without links, mentions, hashtags, stop words, numbers or lone letters."""
    for token in tokenize(strip_entities(plain_text(text), hashtags=True).lower()):
        word = token.removesuffix("'s").lstrip("#")
        if len(word) > 1 and any(map(str.isalpha, word)) and not _is_stop(word, lang):
            yield word


def _is_stop(word: str, lang: str) -> bool:
    # A translated post keeps its language's code, and many posts mix languages.
    return word in _ALSO_STOP or any(is_stop_word(word, code) for code in ("en", "zh", lang))
