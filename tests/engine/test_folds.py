import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from misinfo_cli.engine.data.folds import Splitter, undersample

units = st.lists(
    st.tuples(st.integers(0, 2), st.integers(0, 12), st.integers(0, 60)), min_size=10, max_size=60
)


@given(units, st.integers(2, 5), st.integers(0, 9))
def test_no_account_or_copy_is_on_both_sides_and_every_class_is_trained_on(rows, folds, seed):
    targets, accounts, copies = np.array(rows).T
    splits = Splitter(targets, accounts, copies).split(folds, seed)
    tested = [row for _, test in splits for row in test]
    assert len(tested) == len(set(tested))
    for train, test in splits:
        assert not set(accounts[train]) & set(accounts[test])
        assert not set(copies[train]) & set(copies[test])
        assert set(targets[train]) == set(targets)


def test_splits_are_stratified():
    targets, each = (np.arange(100) < 20).astype(int), np.arange(100)
    splitter = Splitter(targets, each, each)
    for _, test in [*splitter.split(5, 0), *splitter.holdouts(0.2, 3, 0)]:
        assert np.bincount(targets[test]).tolist() == [16, 4]
    assert np.bincount(targets[undersample(targets, 0)]).tolist() == [20, 20]


def test_the_seed_changes_the_folds_of_accounts_that_all_differ_in_size():
    accounts = np.repeat(np.arange(20), np.arange(5, 25))
    splitter = Splitter(accounts % 2, accounts, np.arange(len(accounts)))
    partitions = {
        frozenset(frozenset(accounts[test]) for _, test in splitter.split(5, seed))
        for seed in range(5)
    }
    assert len(partitions) == 5
