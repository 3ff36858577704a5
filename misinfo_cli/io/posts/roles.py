"""Which column is the text, the author, the time and the id.

An option settles a role. So does a known name, unless the content belies it. Otherwise the content
decides, with the words of the names as hints.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace

import pandas as pd

from misinfo_cli.io.exports.labelling import lone_answer
from misinfo_cli.io.posts.reading import Reading
from misinfo_cli.io.posts.repairs import Markup, find_markup
from misinfo_cli.io.tables import names
from misinfo_cli.io.tables.columns import choose_column, find_column, plain
from misinfo_cli.io.tables.profile import Column

SAMPLE_ROWS = 2_000

_EPOCH = r"1\d{9}(?:\d{3}){0,2}(?:\.\d+)?"
_HANDLE = r"@\S+|(?=\S*[A-Za-z]{2})\S*[\d_]\S*"


@dataclass(frozen=True)
class Roles:
    """The columns of one file, by role. `clock` has the time of day where `time` has the date."""

    id: str | None = None
    user: str | None = None
    time: str | None = None
    clock: str | None = None
    lang: str | None = None
    text: tuple[str, ...] = ()
    label: str | None = None
    handle: str | None = None
    repost: str | None = None
    hashtags: str | None = None
    #: Whether the table is a post table already, or an export's function has made it one.
    converted: bool = False
    #: Whether only the content says that these rows are posts.
    guessed: bool = False
    markup: Markup = None
    #: The roles for which several columns came close.
    doubts: dict[str, list[str]] = field(default_factory=dict)
    #: The columns that are named as texts are and hold nothing, where no text was found.
    empty_texts: Sequence[str] = ()

    def extended(self, later: Roles, columns: Iterable[str]) -> Roles:
        """These roles for a later batch of JSON records, which may have other fields."""
        present, changes = set(columns), {}
        for role in (each.name for each in fields(self)[:10]):
            own = getattr(self, role)
            if not own or not present.issuperset([own] if isinstance(own, str) else own):
                changes[role] = getattr(later, role)
        return replace(self, converted=later.converted, **changes)


def find_roles(cells: pd.DataFrame, reading: Reading, where: str) -> Roles:
    """The roles, from a table's first rows. Without a text, no other role is looked for."""
    return _Finder(cells, reading, where).roles()


class _Finder:
    def __init__(self, cells: pd.DataFrame, reading: Reading, where: str) -> None:
        self._reading, self._where, self._rows = reading, where, len(cells)
        self._all = list(cells.columns)
        self._free = {name: Column(name, cells) for name in cells.columns}
        self._converted = bool(find_column(cells.columns, ["is_repost"]))
        self._is_post_table = self._converted and self._all[:3] == ["id", "user", "time"]
        self._doubts: dict[str, list[str]] = {}
        self._guessed = False
        self._empty: list[str] = []

    def roles(self) -> Roles:
        reading = self._reading
        options = {"id": reading.id_column, "user": reading.user_column}
        options["time"] = reading.time_column
        options["label"] = reading.label_column if reading.labels is None else None
        given = {role: name for role, name in options.items() if name is not None}
        for name in given.values():
            self._free.pop(choose_column(self._all, name) or "", None)
        if not (text := self._text()):
            return Roles(doubts=self._doubts, guessed=True, empty_texts=self._empty)
        markup = None if self._converted else find_markup(text[-1])
        for column in text:
            self._free.pop(column.name, None)

        def settle(role: str, find: Callable[[], Column | None]) -> str | None:
            if role not in given:
                return self._take(find())
            if given[role] == "none" and role != "label":
                return None
            return choose_column(self._all, given[role], self._where, f"`{role}_column=`")

        label = settle("label", lambda: self._first(names.LABEL) or self._lone_answer())
        time = settle("time", self._time)
        lang = self._take(self._first(names.LANG))
        user = settle("user", self._named_user)
        handle = self._take(self._handle())
        id = settle("id", self._id)
        if not (user or "user" in given or self._is_post_table):
            user = self._take(self._unnamed_user())
        flags = (each for each in self._named(names.REPOST) if each.share(r"[2-9]|\d\d+") == 0)
        return Roles(
            id=id,
            user=user,
            time=time,
            clock=self._take(self._clock()) if time else None,
            lang=lang,
            text=tuple(column.name for column in text),
            label=label,
            handle=handle,
            repost=self._take(next(flags, None)),
            hashtags=self._take(self._first(names.HASHTAGS)),
            converted=self._converted,
            guessed=self._guessed,
            markup=markup,
            doubts=self._doubts,
        )

    def _text(self) -> list[Column]:
        if self._reading.text_columns:
            whole = choose_column(self._all, str(self._reading.text_column))
            chosen = [choose_column(self._all, name) for name in self._reading.text_columns]
            found = [self._free.get(name or "") for name in ([whole] if whole else chosen)]
            return list(filter(None, found)) if all(found) else []
        if self._converted and (own := self._first(["text"])):
            return [own]
        named = self._named(names.TEXT)
        body = next((column for column in named if _is_text(column) or not self._rows), None)
        body = body or self._unnamed_text()
        titles = self._own_prose(titles=True)
        title = min(titles, key=lambda column: (column.depth, len(column.words)), default=None)
        if body is None and title and title.unique < 0.2:
            # A title that many rows share is their thread's, if anything else has sentences.
            prose = [each for each in self._free.values() if each.kind == "prose"]
            self._sole("text", [*(each for each in prose if each.unique > 0.5), title])
        if body is None and (title or self._doubts):
            self._guessed = not named
            return [title] if title and not self._doubts else []
        if (body := body or next(iter(named), None)) is None:
            return []
        self._guessed = body not in named
        # One file may have Reddit's `selftext` for its posts, and `body` for its comments.
        parts = [each for each in named if each.kind == "prose" and each.fills_gaps_of(body)]
        # Comments come with the title of what they are about.
        stands_alone = body.has(["comment", "tweet", "full"])
        if title and title.distinct > len(title.values) / 2 and not stands_alone:
            parts.insert(0, title)
        return [*parts, body]

    def _own_prose(self, *, titles: bool) -> list[Column]:
        foreign = names.OTHER_WORDS | names.AUTHOR_WORDS
        return [
            column
            for column in self._free.values()
            if column.ends_in(names.TITLE_WORDS) == titles and not column.has(foreign)
            if column.kind == "prose"
        ]

    def _unnamed_text(self) -> Column | None:
        prose = self._own_prose(titles=False)
        prose = [column for column in prose if column.unique > 0.05 or column.distinct > 50]
        hinted = [column for column in prose if column.has(names.TEXT_WORDS)]
        hinted = [column for column in hinted if not column.has(names.SUMMARY_WORDS)]
        hinted = hinted or [column for column in prose if column.has(names.SUMMARY_WORDS)]
        if not hinted:
            prose = self._unhinted_text(prose)
        ranked = sorted(hinted or prose, key=lambda column: -column.unique * column.length)
        ranked = [each for each in ranked if each.unique >= ranked[0].unique / 2]
        # `caption` is more surely the text than `first_comment`, and that than `comment_thread`.
        ranked = _best(ranked, lambda each: (each.ends_in(names.TEXT_WORDS), -each.depth))
        ranked = _best(ranked, lambda each: each.has(names.TEXT_WORDS) and len(each.words) == 1)
        close = [
            column
            for column in ranked[1:]
            if column.length >= min(8, ranked[0].length / 2) and column.values != ranked[0].values
        ]
        return self._sole("text", [*ranked[:1], *close])

    def _unhinted_text(self, prose: list[Column]) -> list[Column]:
        """Sentences under no telling name are the text only if nothing speaks against it."""
        empty = [
            column.name
            for column in self._free.values()
            if not column.values and column.ends_in(names.TEXT_WORDS)
            if not column.has(names.OTHER_WORDS | names.AUTHOR_WORDS)
        ]
        if self._rows and empty and not self._own_prose(titles=True):
            self._empty = empty
        if (self._rows and empty) or self._is_mostly_numbers():
            return []
        variety = max((title.distinct for title in self._own_prose(titles=True)), default=0)
        return [
            column
            for column in prose
            if not column.has(names.GROUPING_WORDS) and column.distinct >= variety / 2
        ]

    def _is_mostly_numbers(self) -> bool:
        """Whether it looks like a table of features, to which someone may have added remarks."""
        kinds = [column.kind for column in list(self._free.values())[:200]]
        return "prose" not in kinds or kinds.count("number") >= max(5, 0.6 * len(kinds))

    def _lone_answer(self) -> Column | None:
        return self._free.get(lone_answer(self._free) or "")

    def _time(self) -> Column | None:
        if self._converted and (column := self._first(["time"])):
            return column
        named = self._named(names.TIME)
        if found := next((each for each in named if each.kind == "date" or _is_epoch(each)), None):
            return found
        foreign = names.OTHER_WORDS | names.AUTHOR_WORDS
        own = [column for column in self._free.values() if not column.has(foreign)]
        hinted = [column for column in own if column.has(names.TIME_WORDS)]
        dates = [column for column in hinted if column.kind == "date" or _is_epoch(column)]
        # The parser knows more spellings of a date than a look at the column does.
        unclear = [column for column in named if column.kind not in ("clock", "blank")]
        dates = dates or unclear[:1] or [column for column in own if column.kind == "date"]
        if not dates:
            return next(iter(named), None)
        dates = _best(dates, lambda column: (column.filled > 0.5, -column.depth))
        making = ("created", "create", "creation", "published", "publish", "posted")
        dates = _best(dates, lambda column: column.has(making))
        dates = _best(dates, lambda column: _is_epoch(column) or column.share(".*:.*") > 0.5)
        # The same moment is often given twice, as a number and as text.
        return self._sole("time", _best(dates, _is_epoch))

    def _clock(self) -> Column | None:
        hinted = (each for each in self._free.values() if each.ends_in(["time", "hora", "uhrzeit"]))
        own = (each for each in hinted if not each.has(names.OTHER_WORDS | names.AUTHOR_WORDS))
        return next((column for column in own if column.kind == "clock"), None)

    def _named_user(self) -> Column | None:
        named = self._named(names.USER)
        if self._is_post_table and named:
            return named[0]
        sound = (each for each in named if each.kind not in ("blank", "flag", "nested"))
        if found := next(sound, None):
            return found
        hinted = [
            column
            for column in self._free.values()
            if column.has(names.AUTHOR_WORDS) and not column.has(names.OTHER_WORDS)
            if column.ends_in(names.KEY_WORDS | names.NAME_WORDS | names.AUTHOR_WORDS)
            if column.kind in ("word", "prose") or (column.kind == "number" and _is_key(column))
            if column.length < 8
        ]
        place = ("channel", "page")
        ranked = _best(hinted, lambda each: (each.filled > 0.5, not each.has(place), _is_key(each)))
        return min(ranked, key=lambda each: len(each.words)) if ranked else next(iter(named), None)

    def _handle(self) -> Column | None:
        hinted = (
            column
            for column in self._free.values()
            if column.has(names.AUTHOR_WORDS) and not column.has(names.OTHER_WORDS)
            if plain(column.name).endswith(("handle", "username", "screenname", "uniqueid"))
        )
        return self._first(names.HANDLE) or next(hinted, None)

    def _unnamed_user(self) -> Column | None:
        """Handles that repeat. Other names that repeat may as well be topics, and are a doubt."""
        sure, possible = [], []
        for column in self._free.values():
            if column.has(names.OTHER_WORDS | names.GROUPING_WORDS) or column.ends_in(["id"]):
                continue
            if column.kind != "word" or column.filled < 0.9 or column.share(r".*[,/#].*") > 0.1:
                continue
            repeats = 3 <= column.distinct < 0.98 * len(column.values)
            # Where the text has a known name, so would a plain author have.
            handles = self._guessed and repeats and column.share(_HANDLE) > 0.3
            if handles or column.share(r"@\S+") > 0.9:
                sure.append(column)
            elif self._guessed and repeats and column.distinct > 12:
                possible.append(column.name)
        if possible and not sure:
            self._doubts["user"] = possible
        most = max((column.distinct for column in sure), default=0)
        return self._sole("user", [column for column in sure if column.distinct > most / 2])

    def _id(self) -> Column | None:
        if self._is_post_table:
            return self._free.get("id")
        named = self._named(names.POST_ID)
        if not self._first(["id"]):
            named = _best(named, _is_reply_id) + named
        if named and (_is_identifier(named[0]) or not self._rows):
            return named[0]
        foreign = names.OTHER_WORDS | names.AUTHOR_WORDS
        hinted = [
            column
            for column in self._free.values()
            if column.ends_in(names.ID_WORDS) and not column.has(foreign)
        ]
        own = [each for each in hinted if set(each.words) <= names.ID_WORDS | names.POST_WORDS]
        # A counter that is called `id` may be what a file of labels refers to.
        rivals = [each for each in own if not each.has(["video", "article"])] if named else own
        if found := next(filter(_is_identifier, [*named, *rivals]), None):
            return found
        if named:
            return next((column for column in named if column.unique > 0.9), named[0])
        coded = [each for each in self._free.values() if self._guessed and not each.has(foreign)]
        coded = [each for each in coded if each.share(r"\d{9,}|\S*\d\S*") == 1 and _is_code(each)]
        return next((each for each in [*own, *hinted, *coded] if each.unique == 1), None)

    def _named(self, known: Sequence[str]) -> list[Column]:
        found = dict.fromkeys(find_column(self._free, [name]) for name in known)
        return [self._free[name] for name in found if name]

    def _first(self, known: Sequence[str]) -> Column | None:
        return self._free.get(find_column(self._free, known) or "")

    def _take(self, column: Column | None) -> str | None:
        return self._free.pop(column.name).name if column else None

    def _sole(self, role: str, columns: Sequence[Column]) -> Column | None:
        if len(columns) > 1:
            self._doubts[role] = [column.name for column in columns]
        return columns[0] if len(columns) == 1 else None


def _best(columns: list[Column], merit: Callable[[Column], bool | tuple[int, ...]]) -> list[Column]:
    merits = list(map(merit, columns))
    return [column for column, own in zip(columns, merits, strict=True) if own == max(merits)]


def _is_text(column: Column) -> bool:
    """A post of a word or two is still one, but `post` may hold ids, and `message` a status."""
    if column.kind == "word":
        return column.length > 1.2 or column.ends_in(["text"])
    return column.kind == "prose"


def _is_epoch(column: Column) -> bool:
    return column.share(_EPOCH) > 0.9


def _is_key(column: Column) -> bool:
    return column.ends_in(names.KEY_WORDS)


def _is_reply_id(column: Column) -> bool:
    return plain(column.name) in map(plain, names.REPLY_ID) and column.unique > 0.9


def _is_identifier(column: Column) -> bool:
    """Collections hold some posts twice, so an id need not be quite unique."""
    rounded = column.share(r".*\d[eE]\+\d\d") > 0
    return column.unique > 0.7 and not rounded and not column.is_counter


def _is_code(column: Column) -> bool:
    return column.kind == "word" or column.share(r"\d{9,}") == 1
