"""Plain `--help`, with the options under headings and no description cut short."""

import inspect
from typing import Any

from typer.core import TyperCommand, TyperGroup

from misinfo_cli.core.options import INPUT, LABELS, OUTPUT, RUNNING

#: These follow a command's own headings.
_SHARED = (INPUT, LABELS, OUTPUT, RUNNING)


class Command(TyperCommand):
    """Groups the options by their `rich_help_panel`."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for parameter in self.get_params(ctx):
            if (record := parameter.get_help_record(ctx)) is None:
                continue
            heading = getattr(parameter, "rich_help_panel", None) or "Options"
            if parameter.param_type_name == "argument":
                heading, record = "Arguments", (_metavar(parameter), record[1])
            elif "--help" in parameter.opts:
                heading = RUNNING
            sections.setdefault(heading, []).append(record)
        own = [heading for heading in sections if heading not in _SHARED]
        for heading in filter(sections.get, [*own, *_SHARED]):
            with formatter.section(heading):
                formatter.write_dl(sections[heading], col_max=26)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = [each for each in self.get_params(ctx) if each.param_type_name == "argument"]
        names = [_metavar(each) if each.required else f"[{_metavar(each)}]" for each in arguments]
        return ["[OPTIONS]", *names]


class Group(TyperGroup):
    """Wraps its commands' descriptions, and knows where a misplaced command belongs."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        rows = [
            (name, " ".join(inspect.cleandoc(command.help or "").split("\n\n")[0].split()))
            for name, command in self.commands.items()
            if not command.hidden
        ]
        with formatter.section("Commands"):
            formatter.write_dl(rows)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        unknown = args[0] not in self.commands and not ctx.resilient_parsing
        if unknown and (paths := _paths_to(args[0], self, ctx.command_path)):
            ctx.fail(f"No such command {args[0]!r}. Did you mean {' or '.join(paths)}?")
        return super().resolve_command(ctx, args)


def _metavar(argument: Any) -> str:
    return (argument.metavar or argument.name.upper()).strip("[]")


def _paths_to(name: str, group: Any, path: str) -> list[str]:
    found = []
    for child, command in getattr(group, "commands", {}).items():
        found += [f"'{path} {child}'"] if child == name else []
        found += _paths_to(name, command, f"{path} {child}")
    return found
