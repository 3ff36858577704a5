"""Turn a declared option into typer's, and what was typed into the value that `api` takes."""

import inspect
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, Union, get_args, get_origin

from typer import Option

from misinfo_cli.core import options as kinds
from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import Flag, as_names


class FlagOption:
    """One parameter or field that is annotated with a `Flag`."""

    def __init__(self, declared: inspect.Parameter) -> None:
        kind, flag = get_args(declared.annotation)
        if get_origin(kind) is Union:
            [kind] = (each for each in get_args(kind) if each is not NoneType)
        typed, self._parse = _FORMS.get(kind, (kind, None))
        self._name = flag.names[0] if flag.names else "--" + declared.name.replace("_", "-")
        self.written: bool = flag.written
        default = _as_typed(declared.default if flag.default is None else flag.default, typed)
        option = Option(
            *(flag.names or [self._name]),
            metavar=flag.metavar or None,
            help=flag.help,
            min=flag.min,
            max=flag.max,
            show_default=default not in (None, False) or typed is int,
            rich_help_panel=flag.heading or None,
        )
        #: The parameter that typer is given.
        self.parameter = declared.replace(
            annotation=Annotated[typed | None, option], default=default
        )

    def value(self, typed: Any) -> Any:
        """The value of what typer parsed."""
        return typed if typed is None or not self._parse else self._parse(typed, self._name)


def has_flag(annotation: Any) -> bool:
    """Whether the annotation declares an option."""
    return get_origin(annotation) is Annotated and isinstance(get_args(annotation)[1], Flag)


def _as_typed(default: Any, typed: Any) -> Any:
    """A default as a user would type it."""
    if isinstance(default, range):
        return f"{default[0]}..{default[-1]}"
    if typed is str and isinstance(default, float):
        return str(default)
    return None if default == () else default


def _names(given: Sequence[str], flag: str) -> list[str]:
    """`--x a --x b` is the same as `--x a,b`."""
    return as_names(",".join(given))


def _one_name(given: Sequence[str], flag: str) -> str | None:
    first, *others = _names(given, flag) or [""]
    if others:
        raise InputError(f"A model has one {flag}. Compare several with `evaluate`.")
    return first or None


def _numbers(given: Sequence[str], flag: str) -> list[int]:
    counts = _names(given, flag)
    if not all(count.isdecimal() and int(count) for count in counts):
        raise InputError(f"{flag} {','.join(counts)!r}: give numbers, as in 50,20,10.")
    return list(map(int, counts))


def _lags(text: str, flag: str) -> list[int]:
    lags: set[int] = set()
    for part in as_names(text.replace("−", "-")) or [""]:
        found = re.fullmatch(r"([-+]?\d{1,3})(?:\s*(?:\.\.|:|-|to)\s*([-+]?\d{1,3}))?", part)
        if not found or not (span := range(int(found[1]), int(found[2] or found[1]) + 1)):
            raise InputError(f"{flag} {text!r}: give whole numbers, such as 0,2,4 or -1..3.")
        lags.update(span)
    return sorted(lags)


def _share(text: str, flag: str) -> float:
    found = re.fullmatch(r"\s*(\d*[.,]?\d+(?:[eE]-\d+)?)\s*(%?)\s*", text)
    share = float(found[1].replace(",", ".")) / (100 if found[2] else 1) if found else 2
    if share > 1:
        raise InputError(f"{flag} is {text!r}. Give a share from 0 to 1, as 0.05 or 5%.")
    return share


def _sizes(text: str, flag: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"\s*(\d+)\s*(?:[-,]\s*(\d+))?\s*", text)):
        raise InputError(f"N-gram sizes {text!r} are unclear. Write them as 3 or 1-5.")
    return int(found[1]), int(found[2] or found[1])


def _label_map(text: str, flag: str) -> dict[str, str]:
    pairs = [part.partition("=") for part in as_names(text)]
    if not all(sign for _, sign, _ in pairs):
        raise InputError(f"{flag} {text!r}: write OLD=NEW pairs, as in false=fake,true=real.")
    return {old.strip(): new.strip() for old, _, new in pairs}


#: For each type of option: what typer is to parse, and what makes the option's value of that.
_FORMS: dict[Any, tuple[Any, Callable[[Any, str], Any] | None]] = {
    kinds.ColumnName: (str, None),
    kinds.ColumnNames: (str, None),
    kinds.Day: (str, None),
    kinds.Files: (list[Path], None),
    kinds.Hashtags: (list[str], None),
    kinds.Inputs: (list[Path], None),
    kinds.LabelMap: (str, _label_map),
    kinds.Lags: (str, _lags),
    kinds.Name: (list[str], _one_name),
    kinds.Names: (list[str], _names),
    kinds.NetworkName: (str, None),
    kinds.Numbers: (list[str], _numbers),
    kinds.PathLike: (Path, None),
    kinds.Phrases: (Path, None),
    kinds.Share: (str, _share),
    kinds.Sizes: (str, _sizes),
    kinds.Texts: (list[str], None),
}
