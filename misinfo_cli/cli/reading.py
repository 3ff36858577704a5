"""The arguments and options of every command that reads posts."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from misinfo_cli.cli.options import INPUT, LABELS, DateOrder

if TYPE_CHECKING:
    from misinfo_cli.io.posts.reading import Reading

Inputs = Annotated[
    list[Path], Argument(metavar="INPUT...", help="Files, folders or archives; - is stdin.")
]
Positive = Annotated[
    str | None,
    Option(
        metavar="LABEL", help="The class to detect, where it isn't obvious.", rich_help_panel=LABELS
    ),
]
LabelColumn = Annotated[
    str | None, Option(metavar="COLUMN", help="The column of labels.", rich_help_panel=LABELS)
]
LabelMap = Annotated[
    str | None,
    Option(
        metavar="OLD=NEW,...",
        help="Rename or merge labels. OLD= alone leaves those posts unlabelled.",
        rich_help_panel=LABELS,
    ),
]


def _column(help: str) -> Any:
    return Option(metavar="COLUMN", help=help, rich_help_panel=INPUT)


def _switch(flag: str, help: str) -> Any:
    return Option(flag, help=help, rich_help_panel=INPUT)


@dataclass(frozen=True)
class Columns:
    """Where the posts' parts are."""

    text_column: Annotated[
        str | None, _column("The text's column, by name or by number from 1. A,B joins two.")
    ] = None
    user_column: Annotated[str | None, _column("The author's column, or none.")] = None
    id_column: Annotated[str | None, _column("The column of post ids, or none.")] = None
    time_column: Annotated[str | None, _column("The column of times, or none.")] = None
    date_order: DateOrder = None
    no_header: Annotated[bool, _switch("--no-header", "The first row is a post.")] = False
    encoding: Annotated[
        str | None,
        Option(metavar="NAME", help="The files' encoding, such as cp1250.", rich_help_panel=INPUT),
    ] = None
    private_chats: Annotated[
        bool, _switch("--private-chats", "Also read the private chats in an account's export.")
    ] = False
    label_column: LabelColumn = None
    labels: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE",
            help="A file of labels, by post id, user id or handle. Repeat it for more files.",
            rich_help_panel=LABELS,
        ),
    ] = None
    label_map: LabelMap = None

    def reading(self) -> Reading:
        """The same, as the library takes it."""
        from misinfo_cli.io.labels.reader import parse_label_map
        from misinfo_cli.io.posts.reading import Reading

        return Reading(**{**vars(self), "label_map": parse_label_map(self.label_map)})

    def files(self, inputs: list[Path]) -> list[Path]:
        """All that is read."""
        return [*inputs, *(self.labels or ())]
