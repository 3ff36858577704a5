"""Declare commands. Each gets `--quiet`, `--debug` and, with `--jobs`, `--scheduler`."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Annotated, Any, TypedDict, get_type_hints, is_typeddict

import typer

from misinfo_cli.cli import console
from misinfo_cli.cli.flags import FlagOption, has_flag
from misinfo_cli.cli.help import Command, Group
from misinfo_cli.core.cluster import connected
from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import RUNNING, Flag
from misinfo_cli.io.files.destinations import descriptor, replacing

_KEYWORD = inspect.Parameter.KEYWORD_ONLY


class _Verbosity(TypedDict, total=False):
    quiet: Annotated[bool, Flag(RUNNING, "", "Be silent on success.", ["--quiet", "-q"])]
    debug: Annotated[bool, Flag(RUNNING, "", "Show a traceback on failure.")]


class _Cluster(TypedDict, total=False):
    scheduler: Annotated[str, Flag(RUNNING, "ADDRESS", "Run on the Dask cluster at this address.")]


def new_group(help: str, **settings: Any) -> typer.Typer:
    """A group of commands."""
    return typer.Typer(
        cls=Group,
        help=help,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
        **settings,
    )


def command[F: Callable[..., None]](
    group: typer.Typer, name: str | None = None, omit: Collection[str] = ()
) -> Callable[[F], F]:
    """Add a function to a group, without the options named in `omit`.

    A parameter whose type is a dataclass or a `TypedDict` stands for the fields that have a `Flag`,
    so that a set of options is declared once.
    """

    def register(function: F) -> F:
        declared = inspect.signature(function).parameters.values()
        flat = [
            each for parameter in declared for each in _flatten(parameter) if each.name not in omit
        ]
        has_jobs = any(each.name == "jobs" for each in flat)
        for shared in (_Cluster, _Verbosity) if has_jobs else (_Verbosity,):
            flat += _fields(shared)
        flags = {each.name: FlagOption(each) for each in flat if has_flag(each.annotation)}

        @functools.wraps(function)
        def run(**typed: Any) -> None:
            console.configure(quiet=bool(typed["quiet"]), debug=bool(typed["debug"]))
            parsed = typed | {name: flag.value(typed[name]) for name, flag in flags.items()}
            values = {name: value for name, value in parsed.items() if value is not None}
            written = [name for name, flag in flags.items() if flag.written]
            with replacing(_outputs(values, written)), connected(values.get("scheduler")):
                function(**{each.name: _gather(each, values) for each in declared})

        shown = [flags[each.name].parameter if each.name in flags else each for each in flat]
        run.__signature__ = inspect.Signature(shown)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in shown}
        group.command(name, cls=Command)(run)
        return function

    return register


def _flatten(parameter: inspect.Parameter) -> list[inspect.Parameter]:
    kind = parameter.annotation
    if is_typeddict(kind) or dataclasses.is_dataclass(kind):
        return [each for each in _fields(kind) if has_flag(each.annotation)]
    return [parameter.replace(kind=_KEYWORD)]


@functools.cache
def _fields(kind: Any) -> list[inspect.Parameter]:
    """A `TypedDict`'s own fields come before those that it inherits."""
    if is_typeddict(kind):
        inherited = [
            each for base in kind.__orig_bases__ if is_typeddict(base) for each in _fields(base)
        ]
        own = [
            name for name in kind.__annotations__ if name not in {each.name for each in inherited}
        ]
        hints = get_type_hints(kind, include_extras=True)
        return [
            *(
                inspect.Parameter(name, _KEYWORD, default=None, annotation=hints[name])
                for name in own
            ),
            *inherited,
        ]
    return [
        inspect.Parameter(field.name, _KEYWORD, default=field.default, annotation=field.type)
        for field in dataclasses.fields(kind)
    ]


def _gather(parameter: inspect.Parameter, values: dict[str, Any]) -> Any:
    kind = parameter.annotation
    if is_typeddict(kind) or dataclasses.is_dataclass(kind):
        return kind(
            **{each.name: values[each.name] for each in _flatten(parameter) if each.name in values}
        )
    return values.get(parameter.name, parameter.default)


def _outputs(values: dict[str, Any], outputs: Collection[str]) -> list[Path]:
    """The files to be written. One that can't or mustn't be is refused before the work."""

    def paths(written: bool) -> Iterator[Path]:
        for name, value in values.items():
            if (name in outputs) == written:
                listed = value if isinstance(value, list | tuple) else [value]
                yield from (path for path in listed if isinstance(path, Path))

    taken = {path.resolve() for path in paths(written=False)}
    for path in paths(written=True):
        if path.resolve() in taken and descriptor(path) is None:
            raise InputError(f"{path} is also an input or another output. Choose another name.")
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the name of a file to write.")
        if not path.parent.is_dir():
            raise InputError(f"{path}: the folder {path.parent} does not exist. Create it first.")
        taken.add(path.resolve())
    return list(paths(written=True))
