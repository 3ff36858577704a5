"""A post's text as its author wrote it, from what a scraper or a script made of it."""

import codecs
import re
from collections import Counter
from collections.abc import Callable
from typing import Literal

import pandas as pd

from misinfo_cli.io.tables.profile import Column
from misinfo_cli.text.entities import ESCAPE, html_text, unescape

Markup = Literal["html", "bytes"] | None

_HTML = r"(?is)</(?:p|div|span)>|<img\s[^>]*src=|<br\s*/?>|<a\s[^>]*href=.*</a>"
_BYTES = r"""^b(?:'[ -~]*|"[ -~]*)$"""
_R_ESCAPE = r"<U\+(?:000[1-9A-F]|0010)?[0-9A-F]{4}>"
#: The first two bytes of a character in UTF-8, as Windows 1252 or Latin-1 shows them.
_MISREAD = "[Â-ô][\u0080-¿ŒœŠšŸŽžƒˆ˜–—‘-„†-•…‰‹›€™]"
_REMOVED = ("[deleted]", "[removed]", "[ Removed by Reddit ]")


def find_markup(column: Column) -> Markup:
    """What a whole column is written in. A post that merely quotes a tag keeps it."""
    if column.share(_BYTES) > 0.5:
        return "bytes"
    tagged = column.share(f"{_HTML[:5]}.*(?:{_HTML[5:]}).*")
    return "html" if tagged == 1 or tagged >= max(0.05, 1.5 / max(1, len(column.values))) else None


def repaired(texts: pd.Series, markup: Markup, counts: Counter[str]) -> pd.Series:
    """The texts without markup and escapes. `counts` tells how many had each kind of damage."""

    def mend(where: pd.Series, repair: Callable[[str], str], damage: str) -> pd.Series:
        if not where.any():
            return texts
        before, mended = texts[where.to_numpy()].tolist(), texts.copy()
        mended[where.to_numpy()] = after = list(map(repair, before))
        counts[damage] += sum(old != new for old, new in zip(before, after, strict=True))
        return mended

    if markup == "bytes":
        texts = mend(texts.str.contains(_BYTES), _from_bytes, "written as Python's b'…'")
    texts = mend(texts.str.contains(_MISREAD), _decoded_again, "encoded twice")
    texts = mend(texts.str.contains(_R_ESCAPE), _from_r, "with R's <U+…> escapes")
    escaped = texts.str.contains(ESCAPE.pattern)
    if markup == "html":
        tagged = texts.str.contains("</?[a-zA-Z][^<>]*>")
        texts, escaped = mend(tagged, html_text, "in HTML"), escaped & ~tagged
    if escaped.any():
        texts = texts.copy()
        texts[escaped.to_numpy()] = _unescaped(texts[escaped.to_numpy()]).array
    return texts.mask(removed, "") if (removed := texts.isin(_REMOVED)).any() else texts


def _unescaped(texts: pd.Series) -> pd.Series:
    """Twitter's three escapes are nearly all that there are, and Arrow can undo those."""
    plain = texts.str.replace("&lt;", "<").str.replace("&gt;", ">")
    others = plain.str.replace("&amp;", " ").str.contains(ESCAPE.pattern).to_numpy()
    plain = plain.str.replace("&amp;", "&")
    if others.any():
        plain[others] = list(map(unescape, texts[others].tolist()))
    return plain


def _from_bytes(text: str) -> str:
    try:
        data = codecs.decode(text[2:].removesuffix(text[1]), "unicode_escape").encode("latin-1")
    except UnicodeError:
        return text
    return data.decode(errors="replace")


def _decoded_again(text: str) -> str:
    from ftfy import fix_encoding

    return fix_encoding(text)


def _from_r(text: str) -> str:
    # On Windows, R writes an emoji as the two halves that UTF-16 has for it.
    spelled = re.sub(_R_ESCAPE, lambda found: chr(int(found[0][3:-1], 16)), text)
    return spelled.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
