"""The options of the post reader."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from misinfo_cli.io.tables.reader import Inputs


@dataclass(frozen=True)
class Reading:
    """How to read posts where the columns' names and contents do not say.

    A column is given by its name, or by its number from 1. Several text columns are joined.
    `"none"` leaves the user, the id or the time empty.
    """

    text_column: str | int | Sequence[str | int] | None = None
    user_column: str | int | None = None
    label_column: str | int | None = None
    labels: Inputs | None = None
    label_map: Mapping[str, str] = field(default_factory=dict)
    date_order: str | None = None
    id_column: str | int | None = None
    time_column: str | int | None = None
    no_header: bool = False
    encoding: str | None = None
    private_chats: bool = False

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
