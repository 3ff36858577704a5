"""A post's language: what its source says, or else what a detector is sure of."""

from functools import cache
from typing import Any
from unicodedata import normalize

import pandas as pd

from misinfo_cli.core.missing import MISSING_VALUES

UNKNOWN = "und"

_SURE, _LIKELY, _NOT_ENGLISH = 0.9, 0.5, 0.01
#: Aragonese, Latin, Volapük and Esperanto. They, and the dialects that have no two-letter code, are
#: nearly always wrong guesses for posts in English and Spanish.
_LOOKALIKES = ("an", "la", "vo", "eo")
_NAMES = {"english": "en", "eng": "en", "español": "es", "spa": "es", "zho": "zh"}
_NAMES |= {"wuu": "zh", "yue": "zh", "in": "id", "iw": "he"}
#: Twitter's codes for posts that are all hashtags, links or mentions.
_NAMES |= dict.fromkeys(("qam", "qct", "qht", "qme", "qst", "zxx", "art"), UNKNOWN)
_HAN, _KANA = "[一-鿿]", "[ぁ-ゖァ-ヺ]"
_NOT_PROSE = r"^RT |https?://[!-~]*|[@#]\w+#?"
_ENGLISH = r"(?i)\b(?:the|and|that|with|this|you|your|have|from|they|what|were|about|their)\b"


def language_code(name: str) -> str:
    """`en` for `EN`, `en-GB` or `English`."""
    code = normalize("NFKC", name).strip(" \t.").casefold().replace("_", "-").split("-")[0]
    return _NAMES.get(code) or (_english_names().get(code, code) if len(code) > 3 else code)


def languages(stated: pd.Series, texts: pd.Series) -> pd.Series:
    """A code for each post; `und` where neither the source nor the detector can say."""
    codes = stated.map({name: language_code(name) for name in stated.unique()}).astype("str")
    missing = codes.isin([*MISSING_VALUES, "unknown"])
    if missing.any():
        codes[missing] = _detect(texts[missing])
    # Twitter often takes Chinese for Japanese, which is never written without kana.
    japanese = codes == "ja"
    if japanese.any():
        codes[japanese & texts.str.contains(_HAN) & ~texts.str.contains(_KANA)] = "zh"
    return codes


def reads_as_translation(texts: pd.Series, originals: pd.Series) -> list[bool]:
    """Whether each text is English, or too short to tell, where its original is in other words."""

    def words(cells: pd.Series) -> list[str]:
        prose = cells.str.replace(_NOT_PROSE + r"|[!-~]+\.[a-z]{2,}[!-~]*", " ", regex=True)
        return prose.str.replace(r"[^\pL]", "", regex=True).str.lower().tolist()

    rows = zip(_detect(texts), words(texts), words(originals), strict=True)
    return [
        new != old and (code == "en" or (code == UNKNOWN and new.isascii() and not old.isascii()))
        for code, new, old in rows
    ]


@cache
def _english_names() -> dict[str, str]:
    """The two-letter code for each language's name in ISO 639, without its remarks."""
    import pycountry

    coded = (each for each in pycountry.languages if hasattr(each, "alpha_2"))
    return {
        getattr(each, "inverted_name", each.name)
        .split(",")[0]
        .split(" (")[0]
        .casefold(): each.alpha_2
        for each in sorted(coded, key=lambda each: not hasattr(each, "inverted_name"))
    }


def _detect(texts: pd.Series) -> list[str]:
    prose = texts.str.replace(_NOT_PROSE, " ", regex=True).str.slice(0, 500)
    # Plainly English posts are the bulk of most inputs, and this is many times quicker.
    english = (prose.str.count(_ENGLISH) >= 2) & ~prose.str.contains("[À-ɏЀ-ۿ぀-鿿]")
    # The detector splits its confidence between the Chinese languages.
    han = prose.str.count(_HAN)
    chinese = (han >= 2) & (3 * han >= prose.str.count("[A-Za-z]")) & ~prose.str.contains(_KANA)
    rows = zip(prose.tolist(), english.tolist(), chinese.tolist(), strict=True)
    return ["en" if en else "zh" if zh else _guess(text) for text, en, zh in rows]


def _guess(text: str) -> str:
    if sum(map(str.isalpha, text[:100])) < 4:
        return UNKNOWN
    name, confidence = _detector().classify(text)
    # No study drops a post for being English, so that guess needs no margin.
    if name == "en" or confidence >= _SURE:
        return language_code(name)
    # A short Spanish post shares its probability with Galician and Portuguese.
    if confidence >= _LIKELY and dict(_detector().rank(text))["en"] < _NOT_ENGLISH:
        return language_code(name)
    return UNKNOWN


@cache
def _detector() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    detector = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    codes = [code for code in detector.nb_classes if len(language_code(code)) == 2]
    detector.set_languages([code for code in codes if code not in _LOOKALIKES])
    return detector
