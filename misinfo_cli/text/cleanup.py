"""Mask the links, mentions and hashtags in a post as PAN does, or remove them."""

from misinfo_cli.io.entities import HASHTAG, HASHTAG_MASK, LINK, MENTION, URL_MASK, USER_MASK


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
