"""Give posts the labels of some files: match each file, count the coders' votes, and report."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import PathLike
from misinfo_cli.core.wording import counted, first_few
from misinfo_cli.io.files.scratch import Spool
from misinfo_cli.io.labels import agreement
from misinfo_cli.io.labels.coders import coder_names, short_names
from misinfo_cli.io.labels.matching import LabelFile, Match, PostKeys, among
from misinfo_cli.io.labels.reader import FINAL
from misinfo_cli.io.labels.spelling import tidy
from misinfo_cli.io.tables import names
from misinfo_cli.io.tables.columns import find_column

log = logging.getLogger(__name__)

#: The column that is true for a post whose labels disagree, and which therefore has none.
TWO_LABELS = "@two_labels"


@dataclass(frozen=True)
class LabelJoin:
    """Joins files of labels to posts. Among coders, after `label_map`, the majority's stands."""

    tables: Sequence[tuple[str, pd.DataFrame]]
    #: Whether an `id` that fits posts and authors equally is taken as an author's.
    authors_first: bool
    label_map: Mapping[str, str] | None = None
    #: Where to write the sheet of disagreements.
    disagreements: PathLike | None = None

    def apply(self, batches: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        """Add `label`, not yet renamed, `TWO_LABELS`, and `chosen` if a file has it."""
        files = self._files()
        with Spool() as spool:
            tickets = []
            for posts in batches:
                tickets.append(spool.put(posts))
                keys = PostKeys(posts)
                for file in files:
                    file.look_up(keys)
            matches = {file: found for file in files if (found := file.match())}
            if not matches:
                raise InputError(
                    f"{self._where}: no row matches a post id, user id, handle or text in the "
                    "posts. Check the ids (spreadsheets round long ones), or give `user_column=`."
                )
            votes = _votes(matches)
            units, covered = _decided(votes), 0
            if self.disagreements:
                _write_disagreements(votes, units, Path(self.disagreements))
            for posts in map(spool.get, tickets):
                found = _labels_of(posts, units)
                covered += int((found["label"] != "").sum())
                yield posts.assign(**found)
        routes = " and ".join(dict.fromkeys(match.route for match in matches.values()))
        log.info(
            f"{self._where}: {sum(match.rows for match in matches.values()):,} of "
            f"{sum(len(file.rows) for file in files):,} labels matched by {routes}, "
            f"covering {counted(covered, 'post')}."
        )
        if unmatched := [file.name for file in files if file not in matches]:
            log.warning(f"No row of {first_few(unmatched)} matches a post.")
        if line := self._describe_agreement(votes, units):
            log.info(line)

    @property
    def _where(self) -> str:
        return first_few(list(dict.fromkeys(name for name, _ in self.tables)))

    def _files(self) -> list[LabelFile]:
        files = []
        for number, (name, table) in enumerate(self.tables, 1):
            table, labels = table.reset_index(drop=True), tidy(table["label"]).array
            # Tables in memory all have one name.
            is_shared = sum(name == other for other, _ in self.tables) > 1
            coders = coder_names(f"{name} {number}" if is_shared else name, table)
            coders = coders.mask(table[FINAL] != "", FINAL) if FINAL in table else coders
            rows = table.assign(label=labels, coder=coders)
            rows = rows[rows["label"] != ""].reset_index(drop=True)
            if len(rows):
                rows["vote"] = tidy(rows["label"], self.label_map).str.lower()
                files.append(LabelFile(name, rows, self.authors_first))
        if not files:
            raise InputError(f"{self._where}: no label is filled in.")
        return files

    def _describe_agreement(self, votes: pd.DataFrame, units: pd.DataFrame) -> str:
        """One line on the units that more than one coder labelled, if there are any."""
        # Copies that were matched by one row's text are one unit to the coder.
        cast = _cast(votes).drop_duplicates(["file", "row"])
        shared = cast[cast.duplicated("unit", keep=False)]
        if shared.empty:
            return ""
        counts, coders = _counts(shared), sorted(shared["coder"].unique())
        measured = "undefined, as all have one label"
        if not np.isnan(alpha := agreement.krippendorff_alpha(counts)):
            low, high = agreement.alpha_interval(counts)
            measured = f"{alpha:.2f} (95%: {low:.2f} to {high:.2f})"
        what = "author" if shared["of_author"].all() else "post"
        line = (
            f"{len(coders)} coders ({first_few(coders)}) overlap on {counted(len(counts), what)}: "
            f"Krippendorff's alpha is {measured}."
        )
        disputed = units.loc[counts.index].query("disputed")
        if disputed.empty:
            return line
        ties, settled = int(disputed[TWO_LABELS].sum()), int(disputed["settled"].sum())
        line += f" They differ on {len(disputed):,}"
        line += f", of which {settled:,} settled" * bool(settled)
        line += f", with {counted(ties, 'tie')} left unlabelled." if ties else "."
        if settled < len(disputed) and not self.disagreements:
            line += " `disagreements=` writes a sheet to settle them."
        return line


def _votes(matches: Mapping[LabelFile, Match]) -> pd.DataFrame:
    """A row for each `unit` and `coder`. A coder's later label replaces their earlier one."""
    parts = []
    for number, (file, match) in enumerate(matches.items()):
        rows = file.rows[["label", "vote", "coder"]].assign(final=file.rows["coder"] == FINAL)
        if chosen := find_column(file.rows.columns, ["chosen"]):
            rows["chosen"] = file.rows[chosen].str.strip()
        pairs = match.pairs.reset_index(drop=True)
        units = _unit_numbers(pairs, match.of_authors)
        parts.append(
            pairs.join(rows, on="row").assign(unit=units, of_author=match.of_authors, file=number)
        )
    votes = pd.concat(parts, ignore_index=True)
    votes["coder"] = short_names(votes["coder"], votes["unit"])
    if "chosen" in votes:
        # A unit that any sheet drew at random belongs to the random sample.
        drawn = votes["unit"][votes["chosen"].str.lower() == "random"]
        first = votes["chosen"].replace("", None).groupby(votes["unit"]).transform("first")
        votes["chosen"] = first.mask(votes["unit"].isin(drawn), "random").fillna("").astype("str")
    distinct = votes.drop_duplicates(["unit", "coder", "final", "vote"], keep="last")
    latest = distinct.drop_duplicates(["unit", "coder", "final"], keep="last")
    if revised := len(distinct) - len(latest):
        log.info(f"A later label by the same coder replaces {counted(revised, 'earlier one')}.")
    return latest


def _unit_numbers(posts: pd.DataFrame, of_authors: bool) -> np.ndarray:
    """A number for each post or, if asked, for its author."""
    key = posts.reindex(columns=["user"] if of_authors else ["id", "text"], fill_value="")
    return pd.util.hash_pandas_object(key.astype("str"), index=False).to_numpy()


def _cast(votes: pd.DataFrame) -> pd.DataFrame:
    return votes[(votes["vote"] != "") & ~votes["final"]]


def _counts(votes: pd.DataFrame) -> pd.DataFrame:
    return votes.groupby(["unit", "vote"], sort=False).size().unstack(fill_value=0)


def _decided(votes: pd.DataFrame) -> pd.DataFrame:
    """A row for each unit, with its `label`, and whether it is `disputed`, `settled` or tied."""
    units, cast = votes.drop_duplicates("unit").set_index("unit"), _cast(votes)
    differing = cast[cast.groupby("unit")["vote"].transform("nunique") > 1]
    winners = cast.drop_duplicates("unit").set_index("unit")["vote"]
    if len(differing):
        majority = agreement.majority(_counts(differing))
        winners.loc[majority.index] = majority
    won = cast[cast["vote"].to_numpy() == winners.loc[cast["unit"]].to_numpy()]
    final = votes[votes["final"]].iloc[::-1]
    labels = pd.concat([final, won]).drop_duplicates("unit").set_index("unit")["label"]
    disputed = units.index.isin(differing["unit"])
    return units.assign(
        label=labels.reindex(units.index).fillna(""),
        disputed=disputed,
        settled=units.index.isin(final["unit"]),
        **{TWO_LABELS: disputed & ~units.index.isin(labels.index)},
    )


def _labels_of(posts: pd.DataFrame, units: pd.DataFrame) -> pd.DataFrame:
    """The columns that a batch gets. A post's own label comes before its author's."""
    places = np.full(len(posts), -1)
    for of_authors, column in ((True, "user"), (False, "id")):
        known = units[column][units["of_author"] == of_authors]
        rows = np.flatnonzero(among(posts[column], known))
        found = units.index.get_indexer(_unit_numbers(posts.iloc[rows], of_authors))
        places[rows] = np.where(found >= 0, found, places[rows])
    blanks = {"label": "", TWO_LABELS: False} | ({"chosen": ""} if "chosen" in units else {})
    taken = {
        name: units[name].iloc[places].set_axis(posts.index).where(places >= 0, blank)
        for name, blank in blanks.items()
    }
    return pd.DataFrame(taken)


def _write_disagreements(votes: pd.DataFrame, units: pd.DataFrame, path: Path) -> None:
    """The disputes that no sheet has settled, ties first, with each coder's label."""
    from misinfo_cli.io.tables.output import write_table

    disputed = units[units["disputed"] & ~units["settled"]]
    disputed = disputed.sort_values(TWO_LABELS, ascending=False, kind="stable")
    cast = _cast(votes[votes["unit"].isin(disputed.index)])
    by_coder = cast.pivot(index="unit", columns="coder", values="label").add_prefix("label_")
    sheet = pd.DataFrame(
        {
            "id": disputed["id"].mask(disputed["of_author"], disputed["user"]),
            names.FINAL_LABEL[0]: "",
            # An author's post is only an example, as in the sheets of `sample`.
            "text": disputed["text"].mask(disputed["of_author"], "• " + disputed["text"]),
            "majority": disputed["label"],
        }
    )
    write_table(sheet.join(by_coder).fillna("").reset_index(drop=True), path)
    log.info(
        f"{path} has {counted(len(sheet), 'disagreement')}. Fill in final_label, and give "
        "it with the other `labels=`."
    )
