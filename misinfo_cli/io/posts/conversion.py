"""Rows whose roles are known → rows of the post table."""

import logging
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.missing import MISSING
from misinfo_cli.io import exports
from misinfo_cli.io.labels.spelling import is_damaged
from misinfo_cli.io.posts.batches import FIELD_NAMES, Batch
from misinfo_cli.io.posts.hashtags import listed_tags, written_tags
from misinfo_cli.io.posts.ids import DerivedIds
from misinfo_cli.io.posts.repairs import repaired
from misinfo_cli.io.posts.roles import Roles
from misinfo_cli.io.tables import names
from misinfo_cli.io.tables.columns import find_column, plain
from misinfo_cli.io.tables.header import distinct
from misinfo_cli.io.tables.values import TimeParser, parse_flags
from misinfo_cli.text.language import languages

log = logging.getLogger(__name__)

MAX_POST_LENGTH = 100_000

#: Deleted accounts are not one author.
_NOBODY = (*MISSING, "[deleted]", "[removed]")
_KNOWN = frozenset(map(plain, (*names.POST_ID, *names.USER, *names.TIME)))
_PROFILE_ID = r"""["'](?:id|id_str|did)["']: ["']?([\w:-]+)"""
_UNTIMED = "times could not be read, and were left empty"
_ROUNDED = (
    "user ids were rounded by a spreadsheet, so accounts may be merged. Use the original file"
)


@dataclass
class Conversion:
    """Converts one run's batches, and keeps what there is to say about them."""

    date_order: str | None = None
    ids: DerivedIds = field(default_factory=DerivedIds)
    _parsers: dict[str, TimeParser] = field(default_factory=dict)
    _mended: Counter[str] = field(default_factory=Counter)
    _faults: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    _announced: set[str] = field(default_factory=set)

    def post_table(self, batch: Batch, roles: Roles, detect_language: bool = True) -> pd.DataFrame:
        """The batch with the post table's columns first."""
        cells = exports.adapt_table(batch.cells.reset_index(drop=True))
        blank = pd.Series("", index=cells.index, dtype="str")

        def column(name: str | None) -> pd.Series:
            return cells[name] if name else blank

        text = _texts(cells.set_axis(batch.cells.index), roles, batch.name, self._mended)
        text = text.set_axis(cells.index)
        handle = _key(column(roles.handle), _NOBODY)
        user = self._users(_key(column(roles.user), _NOBODY), handle, batch.name)
        time = self._times(column(roles.time), column(roles.clock), batch)
        posts = {
            "id": self.ids.fill(_key(column(roles.id), MISSING), user, time, text),
            "user": user,
            "time": time,
            "lang": languages(column(roles.lang), text) if detect_language else blank,
            "text": text,
            "is_repost": parse_flags(cells[roles.repost])
            if roles.repost
            else _reposts(cells, text),
            "hashtags": listed_tags(cells[roles.hashtags])
            if roles.hashtags
            else written_tags(text),
            "label": column(roles.label),
        }
        if roles.handle:
            posts["handle"] = handle
        return pd.concat([pd.DataFrame(posts), _other_columns(cells, roles)], axis=1)

    def announce(self, batch: Batch, roles: Roles) -> None:
        """Say which column got which role, unless an earlier file had the same."""
        if batch.name in self._announced:
            return
        cells = exports.adapt_table(batch.cells)
        given = {"text": roles.text, "id": [roles.id], "user": [roles.user]}
        given |= {"time": [roles.time, roles.clock], "label": [roles.label]}
        filled = {
            role: " + ".join(filter(None, columns))
            for role, columns in given.items()
            if any(name and (cells[name] != "").any() for name in columns)
        }
        line = ", ".join(f"{role} = {name}" for role, name in filled.items())
        if empty := [role for role in given if role not in filled]:
            line += f"; no {', '.join(empty)}"
        if line not in self._announced:
            log.info(f"{batch.name}: {line.removeprefix('; ')}.")
            if "id" in filled and 2 * cells[roles.id].nunique() < cells[roles.text[-1]].nunique():
                log.warning(
                    f"{batch.name}: {roles.id!r} is the same for different posts. "
                    'Choose another with `id_column=`, or give `id_column="none"`.'
                )
            for role, close in roles.doubts.items():
                log.warning(
                    f"{batch.name}: the {role} could be {' or '.join(map(repr, close[:4]))}, "
                    f"and was left empty. Choose with `{role}_column=`."
                )
        self._announced |= {batch.name, line}

    def report(self) -> None:
        """Say what was mended, and what could not be."""
        if mended := [f"{count:,} {damage}" for damage, count in (+self._mended).items()]:
            log.info(f"Restored the text of posts: {', '.join(mended)}.")
        for name, faults in self._faults.items():
            for fault, count in (+faults).items():
                log.warning(f"{name}: {count:,} {fault}.")

    def _users(self, users: pd.Series, handles: pd.Series, where: str) -> pd.Series:
        if (nested := users.str.startswith("{")).any():  # pandas writes a whole profile so
            users = users.mask(nested, users[nested].str.extract(_PROFILE_ID)[0].fillna(users))
        rounded = is_damaged(users)
        self._faults[where][_ROUNDED] += int((rounded & (handles == "")).sum())
        return users.mask((rounded | (users == "")) & (handles != ""), handles)

    def _times(self, written: pd.Series, clock: pd.Series, batch: Batch) -> pd.Series:
        if clock.name:
            alone = clock.str.match(r"\d\d?:\d\d") & ~written.str.contains(r":|^\d*$")
            written = written.mask(alone, written + " " + clock).rename(written.name)
        parser = self._parsers.setdefault(batch.name, TimeParser(batch.name, self.date_order))
        times = parser.parse(written.set_axis(batch.cells.index)).set_axis(written.index)
        self._faults[batch.name][_UNTIMED] += int(written[times.isna()].str.contains(r"\d").sum())
        return times


def post_texts(batch: Batch, roles: Roles) -> pd.Series:
    """The posts' whole texts, as the post table will have them."""
    return _texts(exports.adapt_table(batch.cells), roles, batch.name, Counter())


def _texts(cells: pd.DataFrame, roles: Roles, where: str, mended: Counter[str]) -> pd.Series:
    parts = []
    for name in roles.text:
        texts = cells[name]
        if (too_long := texts.str.len() > MAX_POST_LENGTH).any():
            raise InputError(
                f"{where}, line {too_long.idxmax()}: a post is longer than "
                f"{MAX_POST_LENGTH:,} characters. Shorten or remove it."
            )
        texts = texts if roles.converted else repaired(texts, roles.markup, mended)
        if texts.str.contains("\r\n", regex=False).any():
            texts = texts.str.replace(r"\r+\n", "\n", regex=True)
        parts.append(texts)
    if len(parts) == 1:
        return parts[0]
    rows = zip(
        *(part.mask(part.str.strip().isin(MISSING), "").tolist() for part in parts), strict=True
    )
    return pd.Series(map(_joined, rows), cells.index, dtype="str")


def _joined(parts: tuple[str, ...]) -> str:
    """A body that starts with its title, which may be cut, does not get it twice."""
    pairs = zip(parts, [*parts[1:], ""], strict=True)
    return "\n\n".join(
        part for part, later in pairs if not _opens(later, part.rstrip(".… ") or part)
    )


def _opens(body: str, title: str) -> bool:
    return body.startswith(title) or body.lstrip("#* ").startswith(title)


def _reposts(cells: pd.DataFrame, texts: pd.Series) -> pd.Series:
    reposted = texts.str.startswith("RT ")
    if original := find_column(cells.columns, names.REPOSTED):
        reposted |= ~cells[original].isin([*MISSING, "false", "False", "FALSE", "0"])
    if kind := find_column(cells.columns, names.POST_TYPE):
        reposted |= cells[kind].str.fullmatch("(?i)retweet(?:ed)?|repost(?:ed)?")
    return reposted


def _key(cells: pd.Series, absent: tuple[str, ...]) -> pd.Series:
    ids = cells.str.strip()
    ids = ids.mask(ids.isin(absent), "")
    # pandas writes a column of ids that has a gap as `12.0`.
    if ids.str.endswith(".0").any() and ids.str.fullmatch(r"(?:\d+\.0)?").all():
        return ids.str.removesuffix(".0")
    return ids


def _other_columns(cells: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """A column that got its role by content, and a title, also stay under their own names."""
    used = [roles.text[-1], roles.lang, roles.label, roles.repost, roles.hashtags]
    keys = (roles.id, roles.user, roles.time, roles.clock, roles.handle)
    used += [
        name for name in keys if name and (plain(name) in _KNOWN or name.startswith("column_"))
    ]
    others = cells[[name for name in cells if name not in used]]
    titles = [f"source_{name}" if plain(name) in FIELD_NAMES else name for name in others]
    return others.set_axis(distinct(titles), axis=1)
