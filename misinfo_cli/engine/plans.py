"""From a command's options to the models to fit and the data to fit them on."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

from misinfo_cli.core.errors import InputError
from misinfo_cli.engine.dataset import Dataset, from_posts, from_table
from misinfo_cli.engine.feature_tables import peek
from misinfo_cli.engine.study import ADDED, Plan, Study, choose, make_plan
from misinfo_cli.io.posts import Inputs, Reading

log = logging.getLogger(__name__)

DEFAULT_METHOD = "stack"


def prepare(
    study: Study,
    inputs: Inputs,
    *,
    methods: Sequence[str] | None,
    classifiers: Sequence[str] | None,
    paper: bool,
    compare: bool,
    given: Mapping[str, Any],
    reading: Reading | None,
    positive: str | None,
    least: int,
    jobs: int,
) -> tuple[list[Plan], list[Dataset]]:
    """`compare` asks for every classifier and group that the paper's protocol compared."""
    reading = reading or Reading()
    methods = [choose("method", name, study.methods) for name in methods or ()]
    in_table, batches = peek(study, inputs, reading)
    is_table = bool(in_table)
    # These are all about the paper's features, which the stack's other members would drown.
    on_features = is_table or paper or classifiers or given.get("groups")
    methods = list(
        dict.fromkeys(methods or [study.feature_method if on_features else DEFAULT_METHOD])
    )
    if (classifiers or given.get("groups")) and not any(study.methods[m].groups for m in methods):
        raise InputError(f"--method {methods[0]} takes neither --classifier nor --groups.")

    if paper and {"ngrams", "stack"} <= set(methods):
        raise InputError("The paper's n-grams are not the stack's. Evaluate the two separately.")

    plans = []
    for method in methods:
        declared, settings = study.methods[method], study.settings(method, given, paper)
        if is_table:
            if "features" not in declared.members:
                raise InputError(f"--method {method} needs posts, not a table of features.")
            if len(declared.members) > 1:
                log.info(f"A table of features has no text, so {method} has only its features.")
            groups = settings.groups if given.get("groups") else study.expand([*in_table, ADDED])
            settings = replace(settings, groups=groups, encoder="none")
        group_sets = [settings.groups]
        names: Sequence[str | None] = classifiers or [None]
        if compare:
            names = classifiers or _installed(declared.protocol.classifiers) or [None]
            if not given.get("groups"):
                parts = (study.expand([name]) for name in declared.protocol.groups)
                group_sets[:0] = [
                    part for part in parts if set(part) < set(settings.groups) - {ADDED}
                ]
        for name in names if declared.classifiers else [None]:
            plan = make_plan(study, method, name, settings)
            plan = replace(plan, members=("features",)) if is_table else plan
            plans += [replace(plan, settings=replace(plan.settings, groups=g)) for g in group_sets]
    load = from_table if is_table else from_posts
    return plans, load(study, batches, plans, reading, positive, least, jobs)


def _installed(classifiers: Sequence[str]) -> list[str]:
    if "xgboost" in classifiers and not find_spec("xgboost"):
        log.info('Left out XGBoost, which is an extra: pip install ".[xgboost]".')
        return [name for name in classifiers if name != "xgboost"]
    return list(classifiers)
