"""The options of families, members and the filter, as users give them."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

#: One name, several, or several parted by commas.
Names = str | Sequence[str] | None

#: The parameters that belong to a family, a member or the filter. None leaves its default.
OPTIONS = (
    "groups", "reposts", "english_only", "min_posts", "max_posts", "scorer", "student", "idioms",
    "zero_shot_model", "bfloat16", "tagger", "personality", "undersample", "encoder",
    "char_ngrams", "word_ngrams",
)  # fmt: skip


def given_options(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `OPTIONS` that were given, in the forms that a model file can hold."""
    forms: dict[str, Callable[[Any], Any]] = {
        "groups": as_names,
        "idioms": lambda given: (given,) if isinstance(given, str) else tuple(given),
        "tagger": lambda given: Path(given) if Path(given).is_file() else str(given),
        **dict.fromkeys(["student", "personality"], Path),
        **dict.fromkeys(["encoder", "zero_shot_model"], str),
        **dict.fromkeys(["char_ngrams", "word_ngrams"], tuple),
    }
    given = {name: parameters[name] for name in OPTIONS if parameters.get(name) is not None}
    return {name: forms[name](value) if name in forms else value for name, value in given.items()}


def as_names(given: Names) -> list[str]:
    """Each name once."""
    names = given.split(",") if isinstance(given, str) else given or ()
    return list(dict.fromkeys(name.strip() for name in names if name.strip()))
