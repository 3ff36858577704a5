"""Find, mask or remove the links, mentions, hashtags and HTML escapes in a post.

Each pattern also matches the mask that PAN's corpora have in its place.
"""

import html
import re
from html.entities import html5

import regex

URL_MASK, USER_MASK, HASHTAG_MASK = "#URL#", "#USER#", "#HASHTAG#"

LINK = regex.compile(r"#URL#|(?:https?://|(?<![\w.])www\.|(?<![\w.])pic\.twitter\.com/)[!-~]*…?")
MENTION = regex.compile(r"#USER#|(?<![A-Za-z0-9_])[@＠][A-Za-z0-9_]+")
HASHTAG = regex.compile(r"#HASHTAG#|(?<![A-Za-z0-9_&])[#＃](?!(?:URL|USER)#)\d*[\p{L}_]\w*")
ESCAPE = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});")
_BLOCK_END = re.compile(r"(?i)</(?:p|div|blockquote|pre|[uo]l|h\d)>")


def unescape(text: str) -> str:
    """Undo HTML escapes, once. `html.unescape` alone would spoil `?a=1&copy=2` in a link."""
    return ESCAPE.sub(_character, text) if "&" in text else text


def html_text(html: str) -> str:
    """The text that a browser would show, with its line breaks."""
    from selectolax.lexbor import LexborHTMLParser

    broken = re.sub(r"(?i)<br\s*/?>|</li>", "\n", _BLOCK_END.sub("\\g<0>\n\n", html))
    page = LexborHTMLParser(broken)
    page.strip_tags(["script", "style"])
    for image in page.css("img[alt]"):  # as Weibo writes an emoticon, and others an emoji
        image.replace_with(image.attributes["alt"] or "")
    return re.sub(r"\n{3,}", "\n\n", page.body.text() if page.body else "").strip()


def tags_in(text: str) -> str:
    """A text's hashtags as the post table has them: without `#`, parted by spaces."""
    if "#" not in text and "＃" not in text:
        return ""
    found = HASHTAG.findall(LINK.sub(" ", text))
    return " ".join(tag[1:] for tag in found if tag != HASHTAG_MASK)


def _character(escape: re.Match[str]) -> str:
    known = escape[0][1] == "#" or escape[0][1:] in html5
    return html.unescape(escape[0]) if known else escape[0]


def mask_entities(text: str) -> str:
    """Replace links, mentions and hashtags with PAN's masks. Masked text stays as it is."""
    return _hashtags_as(HASHTAG_MASK, _mentions_as(USER_MASK, _links_as(URL_MASK, text)))


def strip_entities(text: str, *, hashtags: bool = False) -> str:
    """Remove links, mentions and masks, and with `hashtags` those too; tidy the spaces."""
    text = _mentions_as(" ", _links_as(" ", text)).replace(HASHTAG_MASK, " ")
    return " ".join((_hashtags_as(" ", text) if hashtags else text).split())


# Looking for a pattern's mark is many times quicker than trying the pattern at every place.
def _links_as(new: str, text: str) -> str:
    return LINK.sub(new, text) if "/" in text or "www." in text else text.replace(URL_MASK, new)


def _mentions_as(new: str, text: str) -> str:
    return MENTION.sub(new, text) if "@" in text or "＠" in text else text.replace(USER_MASK, new)


def _hashtags_as(new: str, text: str) -> str:
    return HASHTAG.sub(new, text) if "#" in text or "＃" in text else text
