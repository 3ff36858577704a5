"""The options of the post reader."""

from dataclasses import dataclass, replace
from typing import Annotated

from misinfo_cli.core.options import (
    INPUT,
    LABELS,
    ColumnName,
    ColumnNames,
    DateOrder,
    Flag,
    Inputs,
    LabelMap,
    PathLike,
    Sheet,
)

LabelColumn = Annotated[
    ColumnName | None,
    Flag(LABELS, "COLUMN", "The column of labels. With --labels, A,B are two coders' columns."),
]
Renaming = Annotated[
    LabelMap | None,
    Flag(
        LABELS, "OLD=NEW,...", "Rename or merge labels. OLD= alone leaves those posts unlabelled."
    ),
]


@dataclass(frozen=True)
class Reading:
    """How to read posts where the columns' names and contents do not say.

    A column is given by its name, or by its number from 1. Several text columns are joined.
    `"none"` leaves the user, the id or the time empty.
    """

    text_column: Annotated[
        ColumnNames | None,
        Flag(INPUT, "COLUMN", "The text's column, by name or by number from 1. A,B joins two."),
    ] = None
    user_column: Annotated[
        ColumnName | None, Flag(INPUT, "COLUMN", "The author's column, or none.")
    ] = None
    label_column: LabelColumn = None
    labels: Annotated[
        Inputs | None,
        Flag(
            LABELS,
            "FILE",
            "A file of labels, by post id, user id or handle. Repeat it for more files.",
        ),
    ] = None
    label_map: Renaming = None
    date_order: DateOrder = None
    id_column: Annotated[
        ColumnName | None, Flag(INPUT, "COLUMN", "The column of post ids, or none.")
    ] = None
    time_column: Annotated[
        ColumnName | None, Flag(INPUT, "COLUMN", "The column of times, or none.")
    ] = None
    no_header: Annotated[bool, Flag(INPUT, "", "The first row is a post.")] = False
    encoding: Annotated[str | None, Flag(INPUT, "NAME", "The files' encoding, such as cp1250.")] = (
        None
    )
    private_chats: Annotated[
        bool, Flag(INPUT, "", "Also read the private chats in an account's export.")
    ] = False
    sheet: Sheet = None
    disagreements: Annotated[
        PathLike | None,
        Flag(
            LABELS,
            "FILE",
            "Write what the coders disagree on, as a sheet for someone to settle.",
            written=True,
        ),
    ] = None

    @property
    def text_columns(self) -> list[str]:
        """The columns that `text_column` lists."""
        given = [] if self.text_column is None else self.text_column
        parts = str(given).split(",") if isinstance(given, str | int) else given
        return [str(part).strip() for part in parts]

    @property
    def named_columns(self) -> list[str]:
        """Every column that is given by its name."""
        others = (self.user_column, self.label_column, self.id_column, self.time_column)
        given = [*self.text_columns, *(str(name) for name in others if name)]
        return [name for name in given if not name.isdecimal() and name != "none"]


def with_labels(reading: Reading | None, labels: Inputs | None) -> Reading | None:
    """Return `reading` with the files or tables of labels that a function was given, if any."""
    return reading if labels is None else replace(reading or Reading(), labels=labels)
