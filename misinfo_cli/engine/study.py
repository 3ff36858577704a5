"""What a study is: a declaration of its unit, clean-up, feature families and methods."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.workers import parallel_map
from misinfo_cli.engine.settings import NO_ENCODER, Settings
from misinfo_cli.learn.classifiers import CLASSIFIERS, Classifier
from misinfo_cli.networks import hub

R = TypeVar("R")

#: The one feature that is learned from the training units, and so is not a family's.
ENTROPY = "entropy"
#: The group of the columns that a user added to a `features` table.
ADDED = "added"

#: Fewer posts than this are described before a worker could start.
_FEW_POSTS = 10_000
_POSTS_A_TASK = 2_000


@dataclass(frozen=True)
class Family:
    """Features that are computed together, for each post."""

    groups: tuple[str, ...]
    #: A group's columns.
    columns: Callable[[str, Settings], Sequence[str]]
    #: Posts (`unit`, `text`, `lang`, `is_repost`), settings and jobs → one row a post.
    describe: Callable[[pd.DataFrame, Settings, int], pd.DataFrame]
    #: How an author's posts are summed up. The mean alone keeps the column's name.
    statistics: tuple[str, ...] = ("mean",)
    #: A last step for the authors' table, given their languages.
    finish: Callable[[pd.DataFrame, pd.Series, Settings], pd.DataFrame] | None = None
    #: Names exactly the networks that the family uses, for a model file to keep.
    pin: Callable[[Settings], Settings] = lambda settings: settings

    def chosen(self, settings: Settings) -> list[str]:
        """The family's groups that `settings` asks for."""
        return [group for group in self.groups if group in settings.groups]

    def post_columns(self, settings: Settings) -> dict[str, str]:
        """Those groups' columns, each with its group."""
        groups = self.chosen(settings)
        return {column: group for group in groups for column in self.columns(group, settings)}

    def summary_names(self, column: str) -> list[str]:
        """The authors' columns that a posts' column becomes."""
        if self.statistics == ("mean",):
            return [column]
        return [f"{column}_{statistic}" for statistic in self.statistics]


def simple_family(
    group: str,
    columns: Sequence[str],
    describe: Callable[[Any], pd.DataFrame],
    *,
    whole_posts: bool = False,
    statistics: tuple[str, ...] = ("mean",),
) -> Family:
    """One group that needs no network. `describe` takes the texts or, if asked, the posts."""

    def in_parts(posts: pd.DataFrame, _: Settings, jobs: int) -> pd.DataFrame:
        return pd.concat(map_parts(describe, posts, jobs, whole_posts))

    return Family((group,), lambda *_: columns, in_parts, statistics)


def map_parts(
    function: Callable[[Any], R], posts: pd.DataFrame, jobs: int, whole_posts: bool = False
) -> Iterator[R]:
    """`function` of the texts, or whole posts, a few thousand at a time. A unit stays together."""
    first_rows = posts["unit"].searchsorted(posts["unit"])
    parts = [part for _, part in posts.groupby(first_rows // _POSTS_A_TASK)]
    tasks = [part if whole_posts else part["text"].tolist() for part in parts]
    return parallel_map(function, tasks, jobs=jobs if len(posts) > _FEW_POSTS else 1)


@dataclass(frozen=True)
class Protocol:
    """How a paper evaluated: plain folds or, with `test_share`, random splits."""

    test_share: float | None = None
    repeats: int = 1
    classifiers: tuple[str, ...] = ()
    #: Feature groups that it compared with each other and with all of them together.
    groups: tuple[str, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Method:
    """A `--method`: the `MEMBERS` whose scores are blended, and what the table member uses."""

    members: tuple[str, ...]
    groups: tuple[str, ...] = ()
    #: The first is the default. The shared `CLASSIFIERS` can be named as well.
    classifiers: Mapping[str, Classifier] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    protocol: Protocol = Protocol()


@dataclass(frozen=True)
class Study:
    """Posts → units → features → a verdict."""

    name: str
    unit: Literal["author", "post"]
    families: tuple[Family, ...]
    methods: Mapping[str, Method]
    #: The method that is the paper's features with a classifier.
    feature_method: str
    defaults: Settings = field(default_factory=Settings)
    #: Names that stand for several groups.
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    clean: Callable[[str], str] | None = None
    by_language: bool = False
    #: Models judge no author with fewer posts, though `features` still describes them.
    fewest_judged: int = 1

    @property
    def groups(self) -> list[str]:
        """Every group of features."""
        own = [group for family in self.families for group in family.groups]
        return own + [ENTROPY] * (ENTROPY in self.methods[self.feature_method].groups)

    def expand(self, groups: Iterable[str]) -> tuple[str, ...]:
        """Groups and aliases as groups, in the study's order."""
        named: set[str] = set()
        for name in groups:
            name = choose("group", name, [*self.aliases, *self.groups, ADDED])
            named.update(self.aliases.get(name, [name]))
        if not named:
            raise InputError(f"--groups is empty. Choose from {', '.join(self.groups)}.")
        return tuple(group for group in (*self.groups, ADDED) if group in named)

    def feature_groups(self, settings: Settings, per_post: bool = False) -> dict[str, str]:
        """Each feature that `settings` asks for, with its group."""
        per_post = per_post or self.unit == "post"
        groups = {
            name: group
            for family in self.families
            for column, group in family.post_columns(settings).items()
            for name in ([column] if per_post else family.summary_names(column))
        }
        return groups | ({ENTROPY: ENTROPY} if ENTROPY in settings.groups else {})

    def settings(self, method: str, given: Mapping[str, Any], paper: bool = False) -> Settings:
        """The study's defaults, then the method's, then what was `given` and is not None."""
        declared = self.methods[method]
        chosen = {name: value for name, value in given.items() if value is not None}
        if "groups" in chosen:
            chosen["groups"] = self.expand(chosen["groups"]) if declared.groups else ()
        protocol = declared.protocol.settings if paper else {}
        fewest = max(self.defaults.min_posts, self.fewest_judged)
        usual = {"groups": declared.groups, "min_posts": fewest, **declared.settings, **protocol}
        settings = replace(self.defaults, **(usual | chosen))
        if 0 < settings.max_posts < settings.min_posts:
            if "min_posts" in chosen:
                raise InputError(f"--min-posts is above --max-posts ({settings.max_posts}).")
            settings = replace(settings, min_posts=settings.max_posts)
        return settings


@dataclass(frozen=True)
class Plan:
    """One model to fit."""

    method: str
    members: tuple[str, ...]
    settings: Settings
    classifier_name: str = ""
    classifier: Classifier | None = None


def choose(what: str, name: str, known: Collection[str]) -> str:
    """`name` as `known` spells it, or an error that lists the choices."""
    if (spelled := name.strip().lower().replace("_", "-")) not in known:
        raise InputError(f"Unknown {what} {name!r}. Choose from {', '.join(known)}.")
    return spelled


def make_plan(study: Study, method: str, classifier: str | None, settings: Settings) -> Plan:
    """The plan for a method, with the networks that it uses pinned."""
    declared = study.methods[method]
    members = declared.members
    if settings.encoder == NO_ENCODER:
        if members == ("transformer",):
            raise InputError("--method transformer needs an encoder to fine-tune.")
        members = tuple(member for member in members if member != "embeddings")
    if {"embeddings", "transformer"} & set(members):
        settings = replace(settings, encoder_revision=hub.revision(settings.encoder))
    for family in study.families:
        settings = family.pin(settings) if family.chosen(settings) else settings
    if not declared.classifiers:
        return Plan(method, members, settings)
    known = {**CLASSIFIERS, **declared.classifiers}
    name = choose("classifier", classifier or next(iter(declared.classifiers)), known)
    return Plan(method, members, settings, name, known[name])
