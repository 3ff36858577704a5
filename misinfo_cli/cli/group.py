"""Declare commands. Each gets `--quiet`, `--debug` and, with `--jobs`, `--scheduler`."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from misinfo_cli.cli import console
from misinfo_cli.cli.help import Command, Group
from misinfo_cli.cli.options import RUNNING, WRITTEN
from misinfo_cli.core.cluster import connected
from misinfo_cli.core.errors import InputError
from misinfo_cli.io.files.destinations import descriptor, replacing

_KEYWORD = inspect.Parameter.KEYWORD_ONLY


@dataclasses.dataclass(frozen=True)
class _Verbosity:
    quiet: Annotated[
        bool, typer.Option("--quiet", "-q", help="Be silent on success.", rich_help_panel=RUNNING)
    ] = False
    debug: Annotated[
        bool, typer.Option("--debug", help="Show a traceback on failure.", rich_help_panel=RUNNING)
    ] = False


@dataclasses.dataclass(frozen=True)
class _Cluster:
    scheduler: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="Run on the Dask cluster at this address.",
            rich_help_panel=RUNNING,
        ),
    ] = None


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
    group: typer.Typer, name: str | None = None, **bundles: type
) -> Callable[[F], F]:
    """Add a function to a group.

    A parameter whose type is a dataclass stands for that dataclass's fields, so that a set of
    options is declared once and shared between commands. `bundles` gives parameters a subclass of
    the dataclass that they declare.
    """

    def register(function: F) -> F:
        declared = [
            parameter.replace(annotation=bundles.get(parameter.name, parameter.annotation))
            for parameter in inspect.signature(function, eval_str=True).parameters.values()
        ]
        flat = [option for parameter in declared for option in _flatten(parameter)]
        has_jobs = any(option.name == "jobs" for option in flat)
        for shared in (_Cluster, _Verbosity) if has_jobs else (_Verbosity,):
            flat += _flatten(inspect.Parameter("shared", _KEYWORD, annotation=shared))

        @functools.wraps(function)
        def run(**values: Any) -> None:
            console.configure(quiet=values["quiet"], debug=values["debug"])
            with replacing(_outputs(flat, values)), connected(values.get("scheduler")):
                function(**{parameter.name: _gather(parameter, values) for parameter in declared})

        run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
        run.__annotations__ = {option.name: option.annotation for option in flat}
        group.command(name, cls=Command)(run)
        return function

    return register


def _flatten(parameter: inspect.Parameter) -> list[inspect.Parameter]:
    if not _is_bundle(parameter):
        return [parameter.replace(kind=_KEYWORD)]
    return [
        inspect.Parameter(field.name, _KEYWORD, default=field.default, annotation=field.type)
        for field in dataclasses.fields(parameter.annotation)
    ]


def _gather(parameter: inspect.Parameter, values: dict[str, Any]) -> Any:
    if not _is_bundle(parameter):
        return values[parameter.name]
    return parameter.annotation(**{part.name: values[part.name] for part in _flatten(parameter)})


def _is_bundle(parameter: inspect.Parameter) -> bool:
    return isinstance(parameter.annotation, type) and dataclasses.is_dataclass(parameter.annotation)


def _outputs(options: list[inspect.Parameter], values: dict[str, Any]) -> list[Path]:
    """The files to be written. One that can't or mustn't be is refused before the work."""

    def paths(written: bool) -> Iterator[Path]:
        for option in options:
            if (WRITTEN in get_args(option.annotation)) == written:
                value = values[option.name]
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
