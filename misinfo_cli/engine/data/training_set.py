"""Labelled units, ready to fit on: their classes, and which of them belong together."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.engine.data.classes import find_classes, to_targets
from misinfo_cli.engine.data.fingerprints import Signatures, digests
from misinfo_cli.engine.data.folds import Splitter
from misinfo_cli.engine.data.units import CONFLICT, Units
from misinfo_cli.io.posts.stream import report_drops
from misinfo_cli.learn.calibration import class_shares
from misinfo_cli.text.copies import similar_groups
from misinfo_cli.text.language import UNKNOWN

log = logging.getLogger(__name__)

#: The language of a model that takes any.
ANY = "all"
#: What `sample` writes under `chosen` for a unit that it drew at random.
RANDOM = "random"

#: The share of words and word pairs from which two feeds, or two posts, are near-copies.
SIMILARITY = {"author": 0.5, "post": 0.6}
_UNLABELLED = "without a label"


@dataclass(frozen=True)
class TrainingSet:
    """One language's labelled units, in an order that does not depend on the input's.

    Their table also has `target`, numbers for `account` and `copy`, `position` in the input, and
    `randomly_sampled`, which is false for a unit that `sample` picked for a reason.
    """

    lang: str
    classes: tuple[str, ...]
    units: Units
    #: The same authors with fewer posts each, by that number.
    shortened: Mapping[int, Units] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.units)

    def column(self, name: str) -> np.ndarray:
        return self.units.table[name].to_numpy()

    @property
    def targets(self) -> np.ndarray:
        """Each unit's place in `classes`."""
        return self.column("target")

    @property
    def splitter(self) -> Splitter:
        return Splitter(self.targets, self.column("account"), self.column("copy"))

    @property
    def shares(self) -> np.ndarray:
        """Each class's share of the population."""
        return class_shares(self.targets[self.column("randomly_sampled")], len(self.classes))

    def take(self, rows: np.ndarray) -> TrainingSet:
        shortened = {posts: units.take(rows) for posts, units in self.shortened.items()}
        return replace(self, units=self.units.take(rows), shortened=shortened)

    def with_shortened(self, lengths: Iterable[int]) -> TrainingSet:
        return replace(self, shortened={posts: self.units.latest(posts) for posts in lengths})

    def balanced_rows(self, seed: int) -> np.ndarray:
        """The rows that are left when no account may have too much of a class.

        A model would learn that account for the class, and no fold could stand for the others.
        """
        table = self.units.table.sample(frac=1, random_state=seed)
        kept = []
        for target, part in table.groupby("target"):
            sizes = part["account"].value_counts().to_numpy()
            limit, cap = max(1 / 3, 1 / len(sizes) + 0.15), sizes[0]
            while cap > 1 and cap > limit * np.minimum(sizes, cap).sum():
                cap = int(limit * np.minimum(sizes, cap).sum())
            kept.append(part.groupby("account").head(max(1, cap)).index)
            if cap < sizes[0]:
                log.warning(
                    f"The account {part['user'].mode()[0]!r} has {sizes[0] / len(part):.0%} of the "
                    f"class {self.classes[target]!r}, so only {max(1, cap):,} posts of an account "
                    f"count there. Left out {len(part) - len(kept[-1]):,}."
                )
        return np.sort(np.concatenate(kept))

    def require_groups(self, least: int, advice: str = "") -> None:
        """Refuse a class that comes from too few accounts to tell the class from the account."""
        groups = self.splitter.groups()
        for target, label in enumerate(self.classes):
            members = self.targets == target
            if (count := len(np.unique(groups[members]))) < least:
                users = self.units.table["user"][members].replace("", None).value_counts()
                named = f" ({', '.join(map(repr, users.index[:3]))})" if len(users) else ""
                raise InputError(
                    f"Too few accounts: the class {label!r} has {count}{named}, counting copies as "
                    f"one, and needs {least}. Add more{advice if count > 1 else ''}."
                )


def training_sets(
    units: Units, positive: str | None, by_language: bool, least: int, hint: str = ""
) -> list[TrainingSet]:
    """The usable, labelled units: a set for each language, or one for all."""
    table, kind = units.table, units.kind
    reasons = table["note"].mask(table["label"] == "", _UNLABELLED)
    reasons = reasons.mask(table["label"] == CONFLICT, "with conflicting labels")
    labelled = ~table["label"].isin(["", CONFLICT])
    if not labelled.any():
        report_drops("Left out", kind, reasons[reasons != _UNLABELLED])
        raise InputError(
            f"No {kind} has one label. Give `label_column=` or `labels=`. {hint}".strip()
        )
    classes = find_classes(table["label"][labelled], positive)
    units = units.assign(target=to_targets(table["label"], classes), position=table.index)

    routes = pd.Series(ANY, table.index)
    if by_language:
        usable = units.table[reasons == ""]
        fewest = pd.crosstab(usable["lang"], usable["target"]).min(axis=1)
        known = [lang for lang, count in fewest.items() if count >= least and lang != UNKNOWN]
        known = known or usable["lang"].mode().tolist()[:1]
        routes = route(table["lang"], known)
        reasons = reasons.mask((reasons == "") & ~routes.isin(known), "in a language with too few")
        units = units.assign(lang=routes)
    report_drops("Left out", kind, reasons)
    sets = []
    for lang in sorted(set(routes[reasons == ""])) or [ANY]:
        part = units.take((reasons == "") & (routes == lang))
        _require_units(part, classes, least, (~table["english"] & (table["note"] != "")).any())
        sets.append(TrainingSet(lang, classes, _with_groups(_in_own_order(part))))
    return sets


def route(langs: pd.Series, known: Sequence[str]) -> pd.Series:
    """The language whose model judges each unit. A lone model takes those of unknown language."""
    if ANY in known:
        return pd.Series(ANY, langs.index)
    return langs.replace(UNKNOWN, known[0]) if len(known) == 1 else langs


def _in_own_order(units: Units) -> Units:
    keys = units.table[["id", "user", "target"]].assign(digest=digests(units))
    units = units.assign(digest=keys["digest"])
    return units.take(keys.sort_values(["digest", "id", "user", "target"]).index.to_numpy())


def _with_groups(units: Units) -> Units:
    table = units.table
    owners = pd.factorize(table["user"].replace("", None))[0]
    accounts = np.where(owners < 0, owners.max() + 1 + np.arange(len(table)), owners)
    copies = similar_groups(Signatures().transform(units), SIMILARITY[units.kind])
    for _, members in pd.Series(copies).groupby(table["target"]):
        sizes = members.value_counts()
        if sizes.iloc[0] > max(2, len(members) / 2):
            log.warning(
                f"Most {units.kind}s of a class are near-copies of each other, so only exact "
                "copies are kept apart. Scores show how well that one template is recognised."
            )
            exact = pd.factorize(table["digest"])[0] + len(table)
            copies = np.where(copies == sizes.index[0], exact, copies)
    randomly_sampled = table["chosen"].isin(["", RANDOM])
    if not randomly_sampled.any():
        log.warning(
            "No label was drawn at random, so scores and probabilities hold only for units like "
            "the chosen ones. Add some with `sample` and `random=True`."
        )
    return units.assign(
        account=accounts, copy=copies, randomly_sampled=randomly_sampled | ~randomly_sampled.any()
    )


def _require_units(units: Units, classes: Sequence[str], least: int, foreign: bool) -> None:
    counts = np.bincount(units.table["target"], minlength=len(classes))
    if (count := counts.min()) >= least:
        return
    advice = "Add more, or lower `folds=`." if count > 3 else "Add more."
    if len(classes) > 2:
        advice = "Add more, or merge or drop the class with `label_map=`."
    if foreign:
        advice = "The paper's features are for English only; the default method takes any language."
    raise InputError(
        f"Too few {units.kind}s: the class {classes[int(counts.argmin())]!r} has {count} that can "
        f"be used, and needs {least}. {advice}"
    )
