"""All splitting. Nothing in a test part was seen in training: no account, and no copy."""

from dataclasses import dataclass

import numpy as np

from misinfo_cli.text.copies import linked

#: The rows to train on, and those to test.
Split = tuple[np.ndarray, np.ndarray]

#: A cluster of accounts and copies that holds more of a class than this can't go into one fold.
_LARGEST_CLUSTER = 0.25


@dataclass(frozen=True)
class Splitter:
    """Stratified folds, outer and inner alike. Each array has a number for every unit."""

    targets: np.ndarray
    accounts: np.ndarray
    copies: np.ndarray

    def groups(self) -> np.ndarray:
        """Units that must stay on one side: an account's and, where that can be, their copies."""
        accounts, copies = (
            np.unique(of, return_inverse=True)[1] for of in (self.accounts, self.copies)
        )
        offset = accounts.max() + 1
        links = np.stack([accounts, copies + offset])
        clusters = linked(links, int(offset + copies.max() + 1))[accounts]
        for target in np.unique(self.targets):
            members = self.targets == target
            largest, alone = (np.bincount(of[members]).max() for of in (clusters, accounts))
            if largest > max(alone, _LARGEST_CLUSTER * members.sum()):
                return accounts
        return clusters

    def fewest_groups(self) -> int:
        """How many groups the class with the fewest has."""
        groups = self.groups()
        return min(len(np.unique(groups[self.targets == t])) for t in np.unique(self.targets))

    def split(self, folds: int, seed: int) -> list[Split]:
        """The folds that leave two of every class to train on, which may be none.

        Where copies tie most accounts together, those of the test units leave the training part.
        Where that would leave too little, each text is tested in one fold only.
        """
        random = np.random.default_rng(seed)
        fold_of = self._assign(folds, random)
        tests = [fold_of == fold for fold in range(folds)]
        splits = [self.purge(~test, test) for test in tests]
        if sum(len(train) for train, _ in splits) < (folds - 1) * len(fold_of) / 2:
            order = random.permutation(len(fold_of))
            _, first, copies = np.unique(self.copies[order], return_index=True, return_inverse=True)
            home = np.empty(len(fold_of), bool)
            home[order] = fold_of[order] == fold_of[order][first][copies]
            splits = [self.purge(~test, test & home) for test in tests]
        return [split for split in splits if self.can_train(split)]

    def purge(self, train: np.ndarray, test: np.ndarray) -> Split:
        """The rows of two masks, with the test units' copies taken out of training."""
        unseen = train & ~np.isin(self.copies, self.copies[test])
        return np.flatnonzero(unseen), np.flatnonzero(test)

    def can_train(self, split: Split) -> bool:
        """Whether there is something to test, and two of every class to train on."""
        counts = np.bincount(self.targets[split[0]], minlength=self.targets.max() + 1)
        return bool(counts.min() >= 2) and len(split[1]) > 0

    def holdouts(self, test_share: float, repeats: int, seed: int) -> list[Split]:
        """Random stratified splits that ignore accounts and copies, as the papers' do."""
        from sklearn.model_selection import StratifiedShuffleSplit

        size = max(self.targets.max() + 1, round(test_share * len(self.targets)))
        splitter = StratifiedShuffleSplit(repeats, test_size=size, random_state=seed)
        return [(np.sort(a), np.sort(b)) for a, b in splitter.split(self.targets, self.targets)]

    def _assign(self, folds: int, random: np.random.Generator) -> np.ndarray:
        """Each group goes to the fold that most lacks its classes; large ones tend to go first.

        scikit-learn's `StratifiedGroupKFold` does the like, but takes seconds for 10,000 groups.
        """
        groups = np.unique(self.groups(), return_inverse=True)[1]
        sizes = np.zeros((groups.max() + 1, self.targets.max() + 1))
        np.add.at(sizes, (groups, self.targets), 1)
        order = np.argsort(-sizes.sum(axis=1) * random.random(len(sizes)))
        held, fold_of = np.zeros((folds, sizes.shape[1])), np.empty(len(sizes), int)
        # The small term lets the emptier fold win a tie.
        for group, weights in zip(order, sizes[order] + 1e-7, strict=True):
            fold_of[group] = fold = (held @ weights).argmin()
            held[fold] += sizes[group]
        return fold_of[groups]


def undersample(targets: np.ndarray, seed: int) -> np.ndarray:
    """Rows that hold all of the smallest class and as many of each other."""
    random, counts = np.random.default_rng(seed), np.bincount(targets)
    rows = (np.flatnonzero(targets == target) for target in range(len(counts)))
    return np.sort(np.concatenate([random.choice(each, counts.min(), False) for each in rows]))
