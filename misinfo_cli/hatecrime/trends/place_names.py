"""The regions that a name can stand for, in any language that Google's website speaks."""

import gettext
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import pycountry

from misinfo_cli.hatecrime.states import STATES, WORLD
from misinfo_cli.io.tables.columns import plain

#: Names on the website that the lists lack.
_OTHER_NAMES = {
    WORLD: "World|Worldwide|Global|Globalt|Globale|Mundial|Mondial|Dans tous les pays|"
    "Tous les pays|По всему миру|全球|すべての国|Σε όλο τον κόσμο|Παγκοσμίως|"
    "În întreaga lume|Na całym świecie|В усьому світі",
    "US": "USA|EE. UU.|EUA|VS|ABD|США|Amerika Birleşik Devletleri",
    "US-DC": "Washington DC|Distrito de Columbia|Distretto di Columbia|Distrito de Colúmbia",
    "RU": "Russia",
    "TR": "Turkey",
}
#: The languages of the Trends website, by the codes of Unicode's locale data.
_LANGUAGES = (
    "en af am ar bg bn ca cs da de el es es_419 et eu fa fi fil fr fr_CA gl gu he hi hr hu id is "
    "it ja kn ko lt lv ml mr ms nb nl pl pt pt_PT ro ru sk sl sr sv sw ta te th tr uk ur vi zh "
    "zh_Hant zh_Hant_HK zu"
)
#: Some lists write "state" beside a state's name, and some do not.
_STATE_WORD = re.compile(
    r"(?:州|주|\beyaleti)$|^(?:รัฐ|(?:штат|ولاية|bang|estado de|état de)\b)", re.I
)


@cache
def codes_named(name: str) -> list[str]:
    """Every region that a name can stand for: `Georgia` has two."""
    for names in (_english_names, _translated_names, _unicode_names, _province_names):
        if codes := names().get(_key(name)):
            return sorted(codes)
    # "Worldwide" is a phrase around the language's word for the world. A metro area is not.
    words = [word for word, codes in _unicode_names().items() if WORLD in codes]
    is_world = any(word in plain(name) for word in words if len(word.encode()) >= 4)
    return [WORLD] if is_world and not re.search(r"\b[A-Z]{2}\b", name) else []


def _key(name: str) -> str:
    return plain(_STATE_WORD.sub("", name.strip()))


def _by_name(pairs: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    codes = defaultdict(set)
    for name, code in pairs:
        codes[_key(name)].add(code)
    return codes


def _countries() -> list[tuple[str, str]]:
    return [
        (name, country.alpha_2)
        for country in pycountry.countries
        for field, name in dict(country).items()
        if field.endswith("name")
    ]


@cache
def _english_names() -> dict[str, set[str]]:
    countries = _countries()
    taken = {name for name, _ in countries} - {"Georgia"}
    states = [(name, f"US-{code}") for code, name in STATES.items() if name not in taken]
    others = [(name, code) for code, names in _OTHER_NAMES.items() for name in names.split("|")]
    return _by_name([*countries, *states, *others])


@cache
def _translated_names() -> dict[str, set[str]]:
    states = [(name, f"US-{code}") for code, name in STATES.items()]
    pairs = []
    for domain, regions in (("iso3166-1", _countries()), ("iso3166-2", states)):
        for path in Path(pycountry.LOCALES_DIR).glob(f"*/LC_MESSAGES/{domain}.mo"):
            with path.open("rb") as file:
                catalogue = gettext.GNUTranslations(file)
            pairs += [(catalogue.gettext(name), code) for name, code in regions]
    return _by_name(pairs)


@cache
def _unicode_names() -> dict[str, set[str]]:
    from babel import Locale

    return _by_name(
        (name, WORLD if code == "001" else code)
        for language in _LANGUAGES.split()
        for code, name in Locale.parse(language).territories.items()
        if code == "001" or pycountry.countries.get(alpha_2=code)
    )


@cache
def _province_names() -> dict[str, set[str]]:
    return _by_name((part.name, part.code) for part in pycountry.subdivisions)
