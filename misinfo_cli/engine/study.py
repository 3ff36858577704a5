"""A study declares its unit, clean-up, feature families and methods."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from misinfo_cli.core.errors import InputError
from misinfo_cli.engine.data.units import PostFilter, Unit
from misinfo_cli.engine.families import Family
from misinfo_cli.engine.members import Member
from misinfo_cli.engine.members.table import ADDED
from misinfo_cli.engine.options import FitOptions
from misinfo_cli.learn.classifiers import Classifier

if TYPE_CHECKING:
    import pandas as pd

    from misinfo_cli.engine.data.training_set import TrainingSet


@dataclass(frozen=True)
class Exhibit:
    """`chart` names one of the report's `CHARTS`, and `data` is that function's arguments."""

    title: str
    text: str
    chart: str
    data: Mapping[str, Any]


@dataclass(frozen=True)
class PaperProtocol:
    """How a paper evaluated: plain folds or, with `test_share`, random splits."""

    test_share: float | None = None
    repeats: int = 1
    classifiers: tuple[str, ...] = ()
    #: Feature groups that it compared with each other and with all of them together.
    groups: tuple[str, ...] = ()
    #: Its own members, where the sound method's differ.
    members: Mapping[str, Member] = field(default_factory=dict)


@dataclass(frozen=True)
class Method:
    """Members whose scores are blended. With `groups`, one more is a classifier on those."""

    members: Mapping[str, Member] = field(default_factory=dict)
    groups: tuple[str, ...] = ()
    #: The first is the default. The shared `CLASSIFIERS` can be named as well.
    classifiers: Mapping[str, Classifier] = field(default_factory=dict)
    #: Its own defaults for options.
    options: FitOptions = field(default_factory=FitOptions)
    protocol: PaperProtocol = field(default_factory=PaperProtocol)


@dataclass(frozen=True)
class Study:
    """Posts → units → features → a verdict."""

    name: str
    unit: Unit
    families: tuple[Family, ...]
    methods: Mapping[str, Method]
    #: The method that is the paper's features with a classifier.
    feature_method: str
    papers: tuple[str, ...] = ()
    author_filter: PostFilter = field(default_factory=PostFilter)
    #: The fewest posts of an author whom `features` describes, if fewer than a verdict needs.
    min_described: int | None = None
    #: Whether to judge posts, without being asked, where the labels can't be authors'.
    per_post_if_needed: bool = False
    #: Names that stand for several groups.
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    clean: Callable[[str], str] | None = None
    by_language: bool = False
    #: The paper's figures, from a training set, its features with their groups, and a seed.
    exhibits: (
        Callable[[TrainingSet, pd.DataFrame, Mapping[str, str], int], Sequence[Exhibit]] | None
    ) = None

    @property
    def groups(self) -> list[str]:
        """Every group of features."""
        return [group for family in self.families for group in family.groups]

    def columns(self, kind: Unit) -> dict[str, str]:
        """Every feature that the study computes by default, with its group."""
        return {n: group for family in self.families for n, group in family.columns(kind).items()}

    def expand(self, groups: Iterable[str]) -> tuple[str, ...]:
        """Groups and aliases as groups, in the study's order."""
        named: set[str] = set()
        for name in groups:
            name = choose("group", name, [*self.aliases, *self.groups, ADDED])
            named.update(self.aliases.get(name, [name]))
        if not named:
            raise InputError(f"`groups=` is empty. Choose from {', '.join(self.groups)}.")
        return tuple(group for group in (*self.groups, ADDED) if group in named)


def choose(what: str, name: str, known: Collection[str]) -> str:
    """`name` as `known` spells it, or an error that lists the choices."""
    if (spelled := name.strip().lower().replace("_", "-")) not in known:
        raise InputError(f"Unknown {what} {name!r}. Choose from {', '.join(known)}.")
    return spelled
