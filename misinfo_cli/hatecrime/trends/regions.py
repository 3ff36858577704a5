"""Regions, by the codes that Google uses: `US`, `US-MI`, `US-MI-505`."""

import re
from collections.abc import Sequence

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.wording import strings
from misinfo_cli.hatecrime.states import STATES, TERRITORIES, WORLD, state_code

UNKNOWN = "unknown"
#: Stands for the fifty states and the district.
ALL_STATES = "states"

_USUAL_NAMES = {"unitedstates": "US", "us": "US", "worldwide": WORLD, "world": WORLD}


def parse_geo(text: str) -> str:
    """The code for what a user typed. Two letters are a country where one has them, as `CA`."""
    if text.strip().lower() == UNKNOWN:
        return UNKNOWN
    country, *parts = text.strip().upper().split("-")
    if re.fullmatch("[A-Z]{2}", country) and _is_country(country):
        if country == "US" and parts:
            parts[0] = state_code(parts[0]) or ""
        if len(parts) < 3 and all(re.fullmatch("[A-Z0-9]{1,3}", part) for part in parts):
            return "-".join([country, *parts])
    elif len(country) == 2 and (state := state_code(text)):
        return f"US-{state}"
    elif len(codes := codes_named(text)) == 1:
        return codes[0]
    elif codes:
        raise InputError(f"{text!r} could be {' or '.join(codes)}. Give the code with `geo=`.")
    raise InputError(f"{text!r} is not a region. Give `geo=` a code such as US-MI, US or {WORLD}.")


def parse_geos(texts: Sequence[str] | str | None) -> list[str]:
    """The codes of one region or several, among which `states` stands for all the US states."""
    texts = strings([] if texts is None else texts)
    codes = []
    for text, code in zip(texts, parse_column(texts), strict=True):
        if text.strip().lower() == ALL_STATES:
            codes += [f"US-{state}" for state in STATES if state not in TERRITORIES]
        else:
            codes.append(code)
    return list(dict.fromkeys(codes))


def parse_column(texts: Sequence[str]) -> list[str]:
    """Codes for regions that are listed together. Among states, `CA` and `Georgia` are states."""
    states = [state_code(text) for text in texts]
    surely = any(len(text) > 2 and text != "Georgia" for text in texts) or not all(
        map(_is_country, texts)
    )
    if len(texts) > 1 and all(states) and surely:
        return [f"US-{state}" for state in states]
    return [text if text.strip().lower() == ALL_STATES else parse_geo(text) for text in texts]


def codes_named(name: str) -> list[str]:
    """Every region that a name can stand for, in any language."""
    if usual := _USUAL_NAMES.get(name.casefold().replace(" ", "")):
        return [usual]
    state = state_code(name)
    if state and len(name) > 2 and state not in ("GA", *TERRITORIES):
        return [f"US-{state}"]
    from misinfo_cli.hatecrime.trends import place_names

    return place_names.codes_named(name)


def _is_country(code: str) -> bool:
    if code == "US":
        return True
    import pycountry

    return bool(pycountry.countries.get(alpha_2=code))
