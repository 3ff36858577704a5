"""Score a study's methods on units that they were not fitted on."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import Day, as_names
from misinfo_cli.core.workers import parallel_map
from misinfo_cli.engine.commands.evaluation import Evaluation, Outcome, summarise
from misinfo_cli.engine.data.folds import Split
from misinfo_cli.engine.data.training_set import TrainingSet, training_sets
from misinfo_cli.engine.data.units import PostFilter, Unit, Units, join
from misinfo_cli.engine.fitting import designs
from misinfo_cli.engine.fitting.designs import Design
from misinfo_cli.engine.fitting.everyday import everyday_units, flagged_share
from misinfo_cli.engine.fitting.fit import (
    announce,
    compute_views,
    expected_seconds,
    fit_plan,
    one_job,
)
from misinfo_cli.engine.fitting.plans import Plan, choose_methods, follows_paper, make_plans
from misinfo_cli.engine.loader import Loader
from misinfo_cli.engine.options import FOLDS, EvaluateOptions
from misinfo_cli.engine.study import Study
from misinfo_cli.io.labels.reader import no_labels_hint
from misinfo_cli.io.tables.values import parse_moment
from misinfo_cli.learn.calibration import softmax

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Fold:
    plan: Plan
    data: TrainingSet
    split: Split
    seed: int
    paper: bool
    everyday: Units | None

    def run(self) -> tuple[np.ndarray, float, float]:
        """The test units' probabilities at each length, training accuracy, and everyday flags."""
        train, test = (self.data.take(rows) for rows in self.split)
        ensemble = fit_plan(self.plan, train, self.seed, calibrated=not self.paper).ensemble
        versions = test.units, *test.shortened.values()
        probabilities = np.array([softmax(ensemble.log_odds(units)) for units in versions])
        fit = np.nan
        if self.paper:
            fit = np.mean(softmax(ensemble.log_odds(train.units)).argmax(axis=1) == train.targets)
        return probabilities, float(fit), flagged_share(ensemble, self.everyday)


def evaluate(loader: Loader, options: EvaluateOptions, seed: int) -> Evaluation:
    """By folds, or on `test`, on the units from `test_from` on, or on each value of `leave_out`."""
    study, jobs, paper = loader.study, loader.jobs, follows_paper(options)
    test, test_from, leave_out = options.get("test"), options.get("test_from"), loader.by
    classifiers = as_names(options.get("classifiers"))
    folds, repeats = options.get("folds", FOLDS), options.get("repeats")
    fewer_posts = np.atleast_1d(options.get("fewer_posts", [])).tolist()
    if sum(given is not None for given in (test, test_from, leave_out)) > 1:
        raise InputError("Give only one of `test=`, `test_from=` and `leave_out=`.")
    named = test is not None or bool(test_from or leave_out)
    on_features = bool(loader.is_table or paper or classifiers)
    methods = choose_methods(study, as_names(options.get("methods")), options, on_features)
    kind = loader.read(options.get("per_post"), options)
    if (fewer_posts or test_from) and loader.is_table:
        raise InputError("`fewer_posts=` and `test_from=` need posts, not a table of features.")
    reading = replace(loader.reading, disagreements=None)  # the sheet is of the input's posts
    tested = None if test is None else Loader(study, test, reading, keep=loader.keep, jobs=jobs)
    if tested and (tested.read(kind == "post", options), tested.is_table) != (
        kind,
        loader.is_table,
    ):
        raise InputError("`test=` must be of the input's kind: posts, or a table of features.")

    plans = make_plans(
        study,
        methods,
        classifiers,
        options,
        kind,
        table_groups=loader.table_groups,
        paper=paper,
        compare=paper,
    )
    sets: dict[PostFilter, list[TrainingSet]] = {}
    made: dict[tuple[object, ...], Design] = {}
    runs: list[tuple[Plan, Design]] = []
    for plan in plans:
        if plan.post_filter not in sets:
            units = _units(loader, tested, kind, plan.post_filter, test_from)
            hint, least = no_labels_hint(loader.stream.head), max(folds, 4)
            sets[plan.post_filter] = training_sets(
                units, options.get("positive"), study.by_language, least, hint
            )
        for data in sets[plan.post_filter]:
            if (key := (plan.post_filter, data.lang, paper and plan.method)) not in made:
                data = data.with_shortened(fewer_posts)
                if named:
                    made[key] = designs.named_parts(data, not leave_out, paper, seed)
                elif paper:
                    own = study.methods[plan.method].protocol
                    made[key] = designs.paper_splits(
                        data, own, plan.undersample, folds, repeats, seed
                    )
                else:
                    made[key] = designs.sound_folds(data, folds, repeats or 1, seed)
            runs.append((plan.adapt(made[key].data.units), made[key]))
    runs.sort(key=lambda run: run[1].data.lang)
    announce(sum(expected_seconds(p, d.data, len(d.splits)) for p, d in runs), jobs)
    outcomes = list(_run(study, runs, seed, paper, jobs))
    how = "test" if test is not None else f"from {test_from}" if test_from else ""
    return summarise(
        study, outcomes, loader, paper, f"each {leave_out}" if leave_out else how, seed
    )


def _units(
    loader: Loader, tested: Loader | None, kind: Unit, keeps: PostFilter, test_from: Day | None
) -> Units:
    units = loader.select(kind, keeps)
    if tested:
        return join([units, tested.select(kind, keeps).assign(group=designs.TEST)])
    if test_from:
        latest = units.posts["time"].groupby(units.owners).max().reindex(units.table.index)
        if latest.isna().all():
            raise InputError("`test_from=` needs posts with times. Give `time_column=`.")
        start = parse_moment(test_from, "`test_from=`", loader.reading.date_order)
        units = units.assign(group=np.where(latest >= start.tz_localize(None), designs.TEST, ""))
        return units.assign(note=units.table["note"].mask(latest.isna(), "without a time"))
    return units


def _run(
    study: Study,
    runs: Sequence[tuple[Plan, Design]],
    seed: int,
    paper: bool,
    jobs: int,
) -> Iterator[Outcome]:
    # Fine-tuning has workers of its own, so then the folds wait in this process.
    here = any(member.fitted_once for plan, _ in runs for member in plan.members.values())
    here |= sum(len(design.splits) for _, design in runs) == 1
    folds = []
    for plan, design in runs:
        compute_views(plan, design.data)
        everyday = everyday_units(study, design.data, plan.table.columns if plan.table else {})
        if everyday and not paper and design.data.units.has_text:
            compute_views(plan, replace(design.data, units=everyday, shortened={}))
        else:
            everyday = None
        data = design.data if here else one_job(design.data)
        folds += [_Fold(plan, data, s, seed, paper, everyday) for s in design.splits]
    results = iter(
        list(parallel_map(_Fold.run, folds, jobs=1 if here else jobs, description="Folds"))
    )
    for plan, design in runs:
        probabilities, fits, flagged = zip(*(next(results) for _ in design.splits), strict=True)
        yield Outcome(plan, design, np.hstack(probabilities), fits, float(np.mean(flagged)))
