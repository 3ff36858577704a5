"""Fit a plan: tune each member, score every unit from a fold that left it out, blend, refit."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from misinfo_cli.core.workers import parallel_map, worker_count
from misinfo_cli.engine.data.folds import Split, undersample
from misinfo_cli.engine.data.training_set import TrainingSet
from misinfo_cli.engine.fitting.blending import cross_fitted_log_odds, fit_blends
from misinfo_cli.engine.fitting.ensemble import Ensemble
from misinfo_cli.engine.fitting.plans import Plan
from misinfo_cli.engine.members import Member
from misinfo_cli.engine.members.ngrams import SHARD_CHARACTERS
from misinfo_cli.learn.calibration import Blend

log = logging.getLogger(__name__)

#: Less work than this is done before workers could start.
_WORTH_WORKERS_SECONDS = 10


@dataclass(frozen=True)
class Fit:
    """An ensemble, the folds that it was calibrated on, and the members' scores there."""

    ensemble: Ensemble
    splits: list[Split]
    #: By unit, member and class; NaN for a unit that no fold held out.
    scores: np.ndarray
    #: Which of those members are slow. The ensemble has none of them if they added nothing.
    slow: np.ndarray

    def held_out(self, data: TrainingSet, seed: int) -> np.ndarray:
        """Each unit's log-odds from members, and a blend, that were fitted without it; or NaN."""
        log_odds = cross_fitted_log_odds(self.scores, self.slow, data, seed)
        used = ~self.slow | bool(self.ensemble.full_blends)
        return np.where(np.isnan(self.scores[:, used]).any(axis=1), np.nan, log_odds)


@dataclass(frozen=True)
class _Task:
    member: Member
    data: TrainingSet
    train: np.ndarray
    #: None for the fit on all units.
    test: np.ndarray | None
    seed: int

    def run(self) -> tuple[Member | None, np.ndarray | None]:
        """The fitted member if it is to be kept, and the test units' scores at each length."""
        data = self.data
        if self.test is None:
            return self.member.fit(
                data.units.take(self.train), data.targets[self.train], self.seed
            ), None
        tested = [units.take(self.test) for units in (data.units, *data.shortened.values())]
        split = self.train, self.test
        fitted, scores = self.member.fit_once(data.units, data.targets, split, tested, self.seed)
        return (fitted if _fitted_once(self.member, data) else None), scores


def fit_plan(plan: Plan, data: TrainingSet, seed: int, calibrated: bool = True) -> Fit:
    """Fit on these units alone. A lone member that is not `calibrated` keeps its own scores."""
    splits = inner_splits(data, seed)

    def rows_of(train: np.ndarray) -> np.ndarray:
        return train[undersample(data.targets[train], seed)] if plan.undersample else train

    # Other folds than the calibration's, which the choice would otherwise flatter.
    tuning = [(rows_of(train), test) for train, test in inner_splits(data, seed + 1)]
    tasks: list[tuple[str, _Task]] = []
    calibrated = calibrated or len(plan.members) > 1
    for name, member in plan.members.items():
        member = member.tune(data.units, data.targets, tuning, seed)
        once = _fitted_once(member, data) and calibrated and bool(splits)
        parts: list[tuple[np.ndarray, np.ndarray | None]] = [*splits] if calibrated else []
        parts = parts[:1] if once else [*parts, (np.arange(len(data)), None)]
        tasks += [(name, _Task(member, data, rows_of(a), b, seed)) for a, b in parts]

    shape = 1 + len(data.shortened), len(data), len(plan.members), len(data.classes)
    scores = np.full(shape, np.nan)
    members = dict(plan.members)
    results = _run([task for _, task in tasks], data)
    for (name, task), (fitted, found) in zip(tasks, results, strict=True):
        members[name] = fitted or members[name]
        if found is not None:
            scores[:, task.test, list(members).index(name)] = found
    lengths = [full_length(data), *data.shortened]
    slow = np.array([member.slow for member in members.values()])
    if calibrated:
        blends, full_blends = fit_blends(scores, slow, data)
    else:
        blends, full_blends = [Blend(np.ones(1), np.zeros(len(data.classes)))] * len(lengths), []
    if calibrated and not full_blends:
        members = {name: member for name, member in members.items() if not member.slow}
        blends = [Blend(blend.weights[~slow], blend.bias) for blend in blends]
    return Fit(
        Ensemble(members, data.shares, lengths, blends, full_blends), splits, scores[0], slow
    )


def compute_views(plan: Plan, data: TrainingSet) -> None:
    """Compute each member's views of the units once, for every fold to share."""
    for member in plan.members.values():
        for units in (data.units, *data.shortened.values()):
            for view in member.views(units):
                units.view(view)


def inner_splits(data: TrainingSet, seed: int) -> list[Split]:
    """Five folds. With very much text, one small fold calibrates, and is not trained on."""
    splitter, large = data.splitter, _is_large(data)
    splits = splitter.split(max(2, min(20 if large else 5, splitter.fewest_groups())), seed)
    return splits[:1] if large else splits


def full_length(data: TrainingSet) -> int:
    """How many posts all but the shortest training feeds have."""
    posts = data.units.table["posts"].dropna()
    return int(posts.quantile(0.1)) if len(posts) else 1


def expected_seconds(plan: Plan, data: TrainingSet, fits: int) -> float:
    """Roughly how long one core takes to fit the plan so many times."""
    return sum(
        member.seconds(data.units, fits * (1 if _fitted_once(member, data) else 5))
        for member in plan.members.values()
    )


def announce(seconds: float, jobs: int) -> None:
    """Say so first if the work is long."""
    if (minutes := seconds / worker_count(jobs) / 60) > 1:
        span = f"{minutes / 60:.0f} hours" if minutes > 120 else f"{minutes + 0.5:.0f} minutes"
        log.info(f'This takes roughly {span} on a CPU. `method="ngrams"` is the quickest.')


def _fitted_once(member: Member, data: TrainingSet) -> bool:
    return member.fitted_once or _is_large(data)


def _is_large(data: TrainingSet) -> bool:
    return data.units.characters.sum() > 2 * SHARD_CHARACTERS


def _run(
    tasks: Sequence[_Task], data: TrainingSet
) -> list[tuple[Member | None, np.ndarray | None]]:
    """Fine-tuning shares out its own work, so it waits in this process."""
    shared = [task for task in tasks if not task.member.fitted_once]
    seconds = sum(t.member.seconds(data.units, 1) - t.member.seconds(data.units, 0) for t in shared)
    jobs = data.units.jobs if seconds > _WORTH_WORKERS_SECONDS else 1
    alone = one_job(data)
    in_workers = [replace(task, data=alone) for task in shared]
    done = iter(list(parallel_map(_Task.run, in_workers, jobs=jobs, description="Fitting")))
    return [task.run() if task.member.fitted_once else next(done) for task in tasks]


def one_job(data: TrainingSet) -> TrainingSet:
    """For a worker, which must not start workers of its own."""
    shortened = {posts: replace(units, jobs=1) for posts, units in data.shortened.items()}
    return replace(data, units=replace(data.units, jobs=1), shortened=shortened)
