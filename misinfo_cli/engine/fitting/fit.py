"""Fit a plan: tune each member, score every unit from a fold that left it out, blend, refit."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from misinfo_cli.core.workers import parallel_map, worker_count
from misinfo_cli.engine.data.folds import Split, undersample
from misinfo_cli.engine.data.training_set import TrainingSet
from misinfo_cli.engine.fitting.ensemble import SURE, Ensemble
from misinfo_cli.engine.fitting.plans import Plan
from misinfo_cli.engine.members import Member
from misinfo_cli.engine.members.ngrams import SHARD_CHARACTERS
from misinfo_cli.learn.calibration import Blend, calibrate, class_shares, prior_shift, softmax

log = logging.getLogger(__name__)

#: Less work than this is done before workers could start.
_WORTH_WORKERS_SECONDS = 10
#: The part of the weight that it would have alone which a member is expected to keep in a blend:
#: a quick one beside the first, and a slow one beside all the quick ones.
_QUICK_PRIOR, _SLOW_PRIOR = 0.25, 0.55
#: The slow members stay only if they cut the loss on the units that they are asked about by this.
_WORTH_ASKING = 0.01


@dataclass(frozen=True)
class Fit:
    """An ensemble, the folds it was calibrated on, and each unit's log-odds there, or NaN."""

    ensemble: Ensemble
    splits: list[Split]
    held_out: np.ndarray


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

    columns = len(data.classes) if len(data.classes) > 2 else 1
    scores = np.full((1 + len(data.shortened), len(data), len(plan.members), columns), np.nan)
    members = dict(plan.members)
    results = _run([task for _, task in tasks], data)
    for (name, task), (fitted, found) in zip(tasks, results, strict=True):
        members[name] = fitted or members[name]
        if found is not None:
            scores[:, task.test, list(members).index(name)] = found
    lengths = [full_length(data), *data.shortened]
    if not calibrated:
        own = [Blend(np.ones(1), np.zeros(columns))] * len(lengths)
        return Fit(Ensemble(members, data.shares, lengths, own), splits, scores[0, :, 0])
    return _blend(members, scores, data, lengths, splits)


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


def _blend(
    members: dict[str, Member],
    scores: np.ndarray,
    data: TrainingSet,
    lengths: list[int],
    splits: list[Split],
) -> Fit:
    slow = np.array([member.slow for member in members.values()])
    blends = [_calibrate(each, ~slow, data) for each in scores]
    known = np.nan_to_num(scores[0])
    held_out = np.where(
        np.isnan(scores[0][:, ~slow]).any(axis=1), np.nan, blends[0].log_odds(known)
    )
    full_blends: list[Blend] = []
    if slow.any():
        full_blends = [_with_slow(*pair, slow, data) for pair in zip(blends, scores, strict=True)]
        full = full_blends[0].log_odds(scores[0])
        unsure = softmax(held_out).max(axis=1) < SURE
        asked = unsure & ~np.isnan(full[:, 0])
        before, after = (_loss(each[asked], data.targets[asked]) for each in (held_out, full))
        if after < (1 - _WORTH_ASKING) * before:
            held_out = np.where(unsure[:, None] | np.isnan(full), full, held_out)
        else:
            members = {name: member for name, member in members.items() if not member.slow}
            blends, full_blends = [Blend(b.weights[~slow], b.bias) for b in blends], []
    return Fit(Ensemble(members, data.shares, lengths, blends, full_blends), splits, held_out)


def _with_slow(quick: Blend, scores: np.ndarray, slow: np.ndarray, data: TrainingSet) -> Blend:
    """The quick members count as one here, and a slow one is expected to count as much."""
    first = np.einsum("umc,m->uc", scores[:, ~slow], quick.weights[~slow])
    both = np.concatenate([first[:, None], scores[:, slow]], axis=1)
    blend = _calibrate(both, np.ones(both.shape[1], bool), data, _SLOW_PRIOR)
    weights = quick.weights * blend.weights[0]
    weights[slow] = blend.weights[1:]
    return Blend(weights, blend.bias)


def _calibrate(
    scores: np.ndarray, used: np.ndarray, data: TrainingSet, prior: float = _QUICK_PRIOR
) -> Blend:
    """The blend of the `used` members, for a population with the training set's shares."""
    rows, weights = ~np.isnan(scores[:, used]).any(axis=(1, 2)), np.zeros(len(used))
    classes, randomly_sampled = len(data.classes), data.column("randomly_sampled")[rows]
    even = np.full(classes, 1 / classes)
    if len(np.unique(data.targets[rows])) < classes or not randomly_sampled.any():
        return Blend(weights, prior_shift(even, data.shares))
    groupings = [data.column("account")[rows], data.column("copy")[rows]]
    blend = calibrate(scores[rows][:, used], data.targets[rows], groupings, randomly_sampled, prior)
    weights[used] = blend.weights
    seen = class_shares(data.targets[rows][randomly_sampled], classes)
    return Blend(weights, blend.bias + prior_shift(seen, data.shares))


def _loss(log_odds: np.ndarray, targets: np.ndarray) -> float:
    return -np.log(softmax(log_odds)[np.arange(len(log_odds)), targets].clip(1e-12)).sum()
