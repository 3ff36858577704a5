"""The ways to hold units out: folds, a paper's splits, a file, a date, or a column's values."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from misinfo_cli.core.errors import InputError
from misinfo_cli.engine.data.folds import Split, Splitter, undersample
from misinfo_cli.engine.data.training_set import TrainingSet
from misinfo_cli.engine.study import PaperProtocol

log = logging.getLogger(__name__)

#: The `group` of the units that `test=` or `test_from=` holds out.
TEST = "test"

_MOST_PARTS = 50


@dataclass(frozen=True)
class Design:
    """The units, their splits with a name each, and the groups that intervals resample."""

    data: TrainingSet
    splits: list[Split]
    names: list[str]
    groups: np.ndarray


def sound_folds(data: TrainingSet, folds: int, repeats: int, seed: int) -> Design:
    """Folds that keep accounts and copies on one side."""
    data = data.take(data.balanced_rows(seed))
    data.require_groups(folds, ", or lower `folds=`")
    splitter = data.splitter
    splits = [split for n in range(repeats) for split in splitter.split(folds, seed + 1000 * n)]
    if not splits:
        raise InputError(
            "Too few units: no fold has two of each class to train on, once accounts and copies "
            "are kept apart. Add more varied posts."
        )
    if unused := sum(len(data) - len(train) - len(test) for train, test in splits):
        log.info(
            "Copies link too many accounts to share a fold, so copies of test posts were left out "
            f"of training: {unused / len(splits):,.0f} a fold."
        )
    return _numbered(data, splits, splitter.groups())


def paper_splits(
    data: TrainingSet,
    protocol: PaperProtocol,
    balance: bool,
    folds: int,
    repeats: int | None,
    seed: int,
) -> Design:
    """The paper's splits, which ignore accounts and copies. It balances before it splits."""
    data = data.take(undersample(data.targets, seed)) if balance else data
    data, repeats = _ungrouped(data), repeats or protocol.repeats
    if protocol.test_share:
        splits = data.splitter.holdouts(protocol.test_share, repeats, seed)
    else:
        splits = [s for n in range(repeats) for s in data.splitter.split(folds, seed + 1000 * n)]
    return _numbered(data, splits, np.arange(len(data)))


def named_parts(data: TrainingSet, only_test: bool, paper: bool, seed: int) -> Design:
    """Hold out each `group` in turn, or only `TEST`, and train on what shares nothing with it."""
    data = _ungrouped(data) if paper else data
    groups, splitter = data.column("group"), data.splitter
    names = [TEST] if only_test else sorted(set(groups) - {""})
    if len(names) > _MOST_PARTS:
        raise InputError(f"`leave_out=` has {len(names):,} values, and the limit is {_MOST_PARTS}.")
    splits = []
    for name in names:
        train, test = _apart(splitter, groups == name, name)
        if not splitter.can_train((train, test)):
            raise InputError(
                f"Too few units: {name!r} has {len(test):,} labelled ones, and leaves "
                f"{len(train):,} to train on, of which each class needs two."
            )
        splits.append((train[data.take(train).balanced_rows(seed)], test))
    return Design(data, splits, names, splitter.groups())


def _apart(splitter: Splitter, test: np.ndarray, name: str) -> Split:
    """Shared accounts leave the training part too, unless they are most of it."""
    shared = ~test & np.isin(splitter.accounts, splitter.accounts[test])
    most = shared.sum() > (~test).sum() / 2
    split = splitter.purge(~test if most else ~test & ~shared, test)
    if most:
        log.warning(
            f"{name}: most training units are by accounts that are tested too. They stay, so the "
            "score holds for known accounts, and may flatter for new ones."
        )
    if removed := (~test).sum() - len(split[0]):
        by_account = 0 if most else shared.sum()
        log.info(
            f"{name}: left out of training {by_account:,} by accounts that are tested, and "
            f"{removed - by_account:,} copies of tested texts."
        )
    return split


def _ungrouped(data: TrainingSet) -> TrainingSet:
    each = np.arange(len(data))
    return replace(data, units=data.units.assign(account=each, copy=each))


def _numbered(data: TrainingSet, splits: list[Split], groups: np.ndarray) -> Design:
    return Design(data, splits, [str(n + 1) for n in range(len(splits))], groups)
