"""The `misinfo` command, and the one place where errors become messages and exit codes."""

import importlib
import logging
import os
import signal
import sys
import traceback
from typing import Annotated

import typer

from misinfo_cli import __version__
from misinfo_cli.cli.console import log, say
from misinfo_cli.cli.group import new_group
from misinfo_cli.core.errors import InputError, MisinfoError, with_flags
from misinfo_cli.core.workers import relax_garbage_collector
from misinfo_cli.io import cache
from misinfo_cli.studies import STUDIES

#: Each name, and the module and group that it runs. `_COMMANDS` are commands, not groups.
GROUPS = {
    "demo": ("tools", "demo_app"),
    "conspiracy": ("studies", "conspiracy"),
    "pan-profile": ("studies", "pan_profile"),
    "hkfake": ("studies", "hkfake"),
    "hatecrime": ("hatecrime", "app"),
    "posts": ("posts", "app"),
    "score": ("tools", "score_app"),
    "models": ("models", "app"),
    "cache": ("tools", "cache_app"),
}
_COMMANDS = {"demo", "score"}


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"misinfo {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Tools for people who study misinformation. Start with `misinfo demo`."""


def build_app(only: str | None = None) -> typer.Typer:
    """The whole command line or, to start quickly, the part under the name `only`."""
    app = new_group(_root.__doc__ or "")
    app.callback()(_root)
    for name in [only] if only in GROUPS else GROUPS:
        module, attribute = GROUPS[name]
        group = getattr(importlib.import_module(f"misinfo_cli.cli.{module}"), attribute)
        app.add_typer(group, name=None if name in _COMMANDS else name)
    # A study that has no options of its own needs no module here.
    for name in (name for name in STUDIES if name not in GROUPS):
        from misinfo_cli.cli.study_commands import add_study_commands

        add_study_commands(group := new_group(f"The study {name}."), name)
        app.add_typer(group, name=name)
    return app


def run(arguments: list[str]) -> int:
    """Run a command line and return its exit code."""
    try:
        app = typer.main.get_command(build_app(arguments[0] if arguments else None))
        with app.make_context("misinfo", list(arguments)) as context:
            app.invoke(context)
    except typer.Exit as stop:
        return stop.exit_code
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has what it wanted. Python would complain when it flushes stdout at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        return _report(error)
    return 0


def _report(error: Exception) -> int:
    if isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):  # as DuckDB wraps it
        return 130
    if hasattr(error, "format_message"):  # a usage error; typer does not export their class
        context, message = getattr(error, "ctx", None), error.format_message()
        if context and message == context.get_help():
            say(message)
        else:
            say(
                f"Error: {message}" + (f"\nTry '{context.command_path} --help'." if context else "")
            )
        return InputError.exit_code
    if log.level == logging.DEBUG:
        traceback.print_exception(error)
    if isinstance(error, MisinfoError):
        say(f"Error: {with_flags(str(error))}")
        return error.exit_code
    if isinstance(error, MemoryError):
        say("Error: out of memory. Lower --jobs, or give fewer posts at a time.")
        return InputError.exit_code
    if isinstance(error, OSError) and error.strerror:
        say(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}.")
        return InputError.exit_code
    cause = (str(error).splitlines() or [""])[0]
    say(f"Error: a fault in misinfo ({type(error).__name__}: {cause}). --debug shows where.")
    return MisinfoError.exit_code


def main() -> None:
    """The entry point."""
    if "_MISINFO_COMPLETE" in os.environ:
        build_app()(prog_name="misinfo")
    # Leave by an exception, so that half-written files are removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    relax_garbage_collector()
    cache.keep_library_files()
    sys.exit(run(sys.argv[1:]))
