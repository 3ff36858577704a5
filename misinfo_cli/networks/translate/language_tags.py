"""The tags by which NLLB, M2M100 and mBART are told what to translate from and into."""

from typing import Any

from misinfo_cli.core.errors import InputError

#: Their `model_type`s. Given no tags, they take every text for English and answer in any language.
TAGGED_MODELS = ("m2m_100", "nllb-moe", "mbart")

# Where a two-letter code covers several languages, NLLB names the standard one.
_STANDARD = {"ar": "arb", "az": "azj", "fa": "pes", "ku": "kmr", "lv": "lvs", "mg": "plt"}
_STANDARD |= {"mn": "khk", "ms": "zsm", "ne": "npi", "no": "nob", "om": "gaz", "or": "ory"}
_STANDARD |= {"ps": "pbt", "qu": "quy", "sq": "als", "sw": "swh", "uz": "uzn", "yi": "ydd"}


def language_tag(tokenizer: Any, lang: str, text: str = "") -> str:
    """`zh` as M2M100's `zh`, mBART's `zh_CN`, or NLLB's `zho_Hans` or `zho_Hant`, by `text`."""
    import pycountry

    tags = getattr(tokenizer, "lang_code_to_id", None) or tokenizer.get_added_vocab()
    language = pycountry.languages.get(alpha_2=lang)
    names = lang, _STANDARD.get(lang), language and language.alpha_3
    found = sorted(tag for tag in tags if tag.partition("_")[0] in names)
    if not found:
        raise InputError(f"{tokenizer.name_or_path} does not know the language {lang!r}.")
    return "zho_Hant" if "zho_Hant" in found and _is_traditional(text) else found[0]


def tag_number(tokenizer: Any, tag: str) -> int:
    """The token that stands for a tag."""
    numbers = getattr(tokenizer, "lang_code_to_id", None) or tokenizer.get_added_vocab()
    return int(numbers[tag])


def _is_traditional(text: str) -> bool:
    """Whether Taiwan's character set holds more of the text than the mainland's."""
    return len(text.encode("big5", "ignore")) > len(text.encode("gb2312", "ignore"))
