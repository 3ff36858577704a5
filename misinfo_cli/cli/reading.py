"""The arguments and options of every command that reads posts."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from misinfo_cli.cli.options import DateOrder

if TYPE_CHECKING:
    from misinfo_cli.io.posts import Reading

Inputs = Annotated[
    list[Path], Argument(metavar="INPUT...", help="Files, folders or archives; - is stdin.")
]
Positive = Annotated[
    str | None, Option(metavar="LABEL", help="The class to detect, where it isn't obvious.")
]
LabelColumn = Annotated[str | None, Option(metavar="NAME", help="The labels' column.")]
LabelMap = Annotated[
    str | None,
    Option(metavar="OLD=NEW,...", help="Rename labels, to fold many into two; OLD= drops one."),
]


@dataclass(frozen=True)
class Columns:
    """Where the posts' parts are."""

    text_column: Annotated[str | None, Option(metavar="NAME", help="The text's column.")] = None
    user_column: Annotated[str | None, Option(metavar="NAME", help="The author's column.")] = None
    label_column: LabelColumn = None
    labels: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Labels by post id, user id or handle. May be repeated."),
    ] = None
    label_map: LabelMap = None
    date_order: DateOrder = None

    def reading(self) -> "Reading":
        """The same, as the library takes it."""
        from misinfo_cli.io.labels import parse_label_map
        from misinfo_cli.io.posts import Reading

        return Reading(**{**vars(self), "label_map": parse_label_map(self.label_map)})

    def files(self, inputs: list[Path]) -> list[Path]:
        """All that is read."""
        return [*inputs, *(self.labels or ())]
