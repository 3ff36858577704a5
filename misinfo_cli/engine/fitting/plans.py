"""From a command's options to the models to fit."""

import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import as_names
from misinfo_cli.engine.data.units import PostFilter, Unit, Units
from misinfo_cli.engine.families import Family
from misinfo_cli.engine.members import Member
from misinfo_cli.engine.members.table import ADDED, TableMember
from misinfo_cli.engine.options import FeatureOptions, FitOptions
from misinfo_cli.engine.study import Method, Study, choose
from misinfo_cli.learn.classifiers import CLASSIFIERS

log = logging.getLogger(__name__)


DEFAULT_METHOD = "stack"
#: The name of the member that takes a method's `groups`.
FEATURES = "features"


@dataclass(frozen=True)
class Plan:
    """One model to fit."""

    method: str
    members: Mapping[str, Member]
    post_filter: PostFilter
    undersample: bool = False

    @property
    def table(self) -> TableMember | None:
        """The member on the study's features, if there is one."""
        member = self.members.get(FEATURES)
        return member if isinstance(member, TableMember) else None

    def adapt(self, units: Units) -> Plan:
        """Keep the members that suit these units, and settle their options."""
        adapted = {name: member.adapt(units) for name, member in self.members.items()}
        return replace(self, members={name: each for name, each in adapted.items() if each})


def follows_paper(options: FitOptions) -> bool:
    """Whether the paper's own protocol was asked for."""
    return choose("protocol", options.get("protocol", "sound"), ("sound", "paper")) == "paper"


def choose_methods(
    study: Study, methods: Sequence[str], options: FitOptions, on_features: bool
) -> list[str]:
    """The methods that were named. The default is the stack, unless all is about the features."""
    default = study.feature_method if on_features or "groups" in options else DEFAULT_METHOD
    return list(
        dict.fromkeys(choose("method", name, study.methods) for name in methods or [default])
    )


def make_plans(
    study: Study,
    methods: Sequence[str],
    classifiers: Sequence[str],
    options: FitOptions,
    kind: Unit,
    *,
    table_groups: Collection[str] = (),
    paper: bool = False,
    compare: bool = False,
) -> Iterator[Plan]:
    """`compare` asks for every classifier and group that the paper's protocol compared."""
    if (classifiers or "groups" in options) and not any(study.methods[m].groups for m in methods):
        raise InputError(f'`method="{methods[0]}"` takes neither `classifier=` nor `groups=`.')
    for name in methods:
        method = study.methods[name]
        own: FitOptions = {**method.options, **options}
        declared = (paper and method.protocol.members) or method.members
        members = {key: member.configured(own) for key, member in declared.items()}
        plan = Plan(name, members, post_filter(study, kind, own), own.get("undersample", False))
        if table_groups:
            if not method.groups:
                raise InputError(f'`method="{name}"` needs posts, not a table of features.')
            if members:
                log.info(f"A table of features has no text, so {name} has only its features.")
            plan = replace(plan, members={})
            own.setdefault("groups", [*table_groups, ADDED])
        if not method.groups:
            yield plan
            continue
        groups = chosen_groups(study, method, own)
        group_sets = [groups]
        if compare and "groups" not in options:
            parts = (study.expand([group]) for group in method.protocol.groups)
            group_sets[:0] = [part for part in parts if set(part) < set(groups) - {ADDED}]
        known = {**CLASSIFIERS, **method.classifiers}
        usual = (compare and _installed(method.protocol.classifiers)) or list(method.classifiers)[
            :1
        ]
        for classifier in (choose("classifier", each, known) for each in classifiers or usual):
            table = TableMember(
                families=families(study, groups, own),
                groups=groups,
                classifier_name=classifier,
                classifier=known[classifier],
            )
            for part in group_sets:
                yield replace(plan, members={**plan.members, FEATURES: replace(table, groups=part)})


def chosen_groups(study: Study, method: Method, options: FeatureOptions) -> tuple[str, ...]:
    """The groups that were named, or else the method's and those of any family given an option."""
    if "groups" in options:
        return study.expand(as_names(options["groups"]))
    changed = [family for family in study.families if family.configured(options) != family]
    asked = [group for family in changed for group in family.groups]
    return study.expand([*method.groups, *asked])


def families(study: Study, groups: Collection[str], options: FeatureOptions) -> tuple[Family, ...]:
    """The families that have any of `groups`, with only those."""
    chosen = ((each, tuple(g for g in each.groups if g in groups)) for each in study.families)
    return tuple(replace(each.configured(options), groups=own) for each, own in chosen if own)


def post_filter(study: Study, kind: Unit, options: FeatureOptions) -> PostFilter:
    """The study's filter for that kind of unit, with the options that were given."""
    chosen = (study.author_filter if kind == "author" else PostFilter()).configured(options)
    if 0 < chosen.max_posts < chosen.min_posts:
        if "min_posts" in options:
            raise InputError(f"`min_posts=` is above `max_posts=` ({chosen.max_posts}).")
        return replace(chosen, min_posts=chosen.max_posts)
    return chosen


def _installed(classifiers: Sequence[str]) -> list[str]:
    if "xgboost" in classifiers and not find_spec("xgboost"):
        log.info('Left out XGBoost, which is an extra: pip install ".[xgboost]".')
        return [name for name in classifiers if name != "xgboost"]
    return list(classifiers)
