"""What to label next."""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.wording import counted
from misinfo_cli.engine.commands.predict import kept_columns
from misinfo_cli.engine.data.classes import to_targets
from misinfo_cli.engine.data.fingerprints import Signatures
from misinfo_cli.engine.data.folds import Splitter
from misinfo_cli.engine.data.training_set import RANDOM, SIMILARITY
from misinfo_cli.engine.data.units import CONFLICT, Units
from misinfo_cli.engine.fitting.plans import post_filter
from misinfo_cli.engine.loader import Loader
from misinfo_cli.engine.members.ngrams import NgramMember
from misinfo_cli.engine.options import FeatureOptions
from misinfo_cli.io.posts.stream import report_drops
from misinfo_cli.learn.metrics import class_aucs
from misinfo_cli.text.copies import similar_groups
from misinfo_cli.text.everyday import count_tokens

log = logging.getLogger(__name__)

COVERAGE, UNCERTAIN = "coverage", "uncertain"

#: The part of the first batch, and of later ones, that is drawn at random.
_FIRST_RANDOM, _LATER_RANDOM = 0.5, 0.2
#: This part of the collection is kept for random draws. If others were taken from it for a
#: reason, what was left would no longer stand for the whole.
_RESERVE = 0.1
#: Picks for a reason are made among so much of a larger collection.
_POOL_CHARACTERS = 6_000_000
_EXCERPT_POSTS, _EXCERPT_CHARACTERS = 12, 280
#: Twice the labels that add less AUC than this have stopped helping.
_FLAT = 0.01


def sample(
    loader: Loader,
    n: int,
    options: FeatureOptions,
    *,
    per_post: bool | None = None,
    random: bool = False,
    seed: int = 0,
) -> pd.DataFrame:
    """A sheet of `id`, an empty `label`, `text`, `chosen` and what the loader keeps.

    The order of its rows gives no hint.
    """
    if loader.is_table:
        raise InputError("A coder needs the posts, not a table of features.")
    if n < 1:
        raise InputError(f"`n=` is {n}; it must be at least 1.")
    loader.study = replace(loader.study, clean=None)  # a coder reads the posts as they were
    kind = loader.read(per_post, options)
    units = loader.select(kind, post_filter(loader.study, kind, options))
    # To ask again would give the same coders a second vote. Someone has to settle these.
    notes = units.table["note"].mask(units.table["label"] == CONFLICT, "with conflicting labels")
    report_drops("Left out", kind, notes)
    units = units.take(notes == "")
    keys = pd.util.hash_array(units.table["id"].to_numpy(), hash_key=f"{seed:016}")
    units = units.take(np.argsort(keys, kind="stable"))
    labels = units.table["label"]
    open_rows = np.flatnonzero(labels == "")
    if not len(open_rows):
        raise InputError(f"Every {kind} has a label. To ignore those, give `label_column=`.")
    if n > len(open_rows):
        log.info(f"Only {counted(len(open_rows), kind)} can be drawn.")
    picks = dict.fromkeys(open_rows[:n], RANDOM) if random else _pick(units, labels, n, seed)
    last = max((row for row, why in picks.items() if why == RANDOM), default=0)
    if not units.table["chosen"][:last].isin(["", RANDOM]).all():
        log.warning(
            "Over a tenth of the collection has now been drawn at random, so the draws skip units "
            "that were chosen earlier for another reason. The sample is no longer quite random."
        )
    rows = np.random.default_rng(seed).permutation(list(picks))
    chosen = units.take(rows)
    sheet = {"id": chosen.table["id"], "label": "", "text": _excerpts(chosen)}
    sheet["chosen"] = [picks[row] for row in rows]
    return pd.DataFrame(sheet | kept_columns(chosen.table, loader, kind, sheet))


def _pick(units: Units, labels: pd.Series, n: int, seed: int) -> dict[int, str]:
    """Rows with their reasons. `units` is in random order."""
    reserve = int(_RESERVE * len(units))
    drawn = round(n * (_LATER_RANDOM if (labels != "").any() else _FIRST_RANDOM))
    open_rows = np.flatnonzero(labels == "")
    first, rest = open_rows[: 2 * drawn], open_rows[open_rows >= reserve]
    rest = rest[: max(5 * n, (units.characters[rest].cumsum() < _POOL_CHARACTERS).sum())]
    rows = np.unique(np.concatenate([np.flatnonzero(labels != ""), first, rest]))
    units, labels = units.take(rows), labels.iloc[rows].reset_index(drop=True)
    copies = similar_groups(units.view(Signatures()), SIMILARITY[units.kind])
    taken, picks = set(copies[labels != ""]), dict[int, str]()

    def take(candidates: np.ndarray, count: int, why: str) -> None:
        for row in candidates:
            if len(picks) < count and copies[row] not in taken:
                taken.add(copies[row])
                picks[row] = why

    start = np.flatnonzero(np.isin(rows, first))
    # Without its copies, a draw from a collection that is full of them is no random sample.
    repeated = pd.Series(copies[start[:drawn]]).duplicated() | np.isin(
        copies[start[:drawn]], list(taken)
    )
    if is_random := repeated.sum() <= 0.1 * drawn:
        take(start, drawn, RANDOM)
    pool = np.flatnonzero(np.isin(rows, rest))
    counts = labels[labels != ""].str.lower().value_counts()
    if len(pool) and (counts >= 2).sum() >= 2:
        known = np.flatnonzero(labels.str.lower().isin(counts.index[counts >= 2]))
        targets = to_targets(labels[known], sorted(counts.index[counts >= 2]))
        take(
            pool[np.argsort(_margins(units, known, targets, copies, seed)[pool], kind="stable")],
            n,
            UNCERTAIN,
        )
    elif len(pool) > n - len(picks) > 0:
        take(pool[_medoids(units.take(pool), n - len(picks), seed)], n, COVERAGE)
    take(np.append(pool, start), n, COVERAGE)
    if not is_random:
        log.info("The collection has many copies, so true scores need a batch with `random=True`.")
    return {rows[row]: why for row, why in picks.items()}


def _medoids(units: Units, count: int, seed: int) -> np.ndarray:
    """The unit at the middle of each of so many clusters of topics."""
    from sklearn.cluster import MiniBatchKMeans
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.metrics import pairwise_distances_argmin
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    counts = count_tokens(units.texts, units.owners, len(units)).matrix
    weighted = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    vectors, sizes, _ = randomized_svd(weighted, 64, n_iter=2, random_state=seed)
    topics = normalize(vectors * sizes)
    clusters = MiniBatchKMeans(count, init="random", n_init=1, random_state=seed).fit(topics)
    return pairwise_distances_argmin(clusters.cluster_centers_, topics)


def _margins(
    units: Units, known: np.ndarray, targets: np.ndarray, copies: np.ndarray, seed: int
) -> np.ndarray:
    """How sure an SVM on the labels so far is of each unit. It says whether labels still help."""
    member = NgramMember().adapt(units)
    assert member and member.weighting
    member = replace(member, weighting=replace(member.weighting, balanced=True))
    units.view(member.view)
    _say_progress(member, units.take(known), Splitter(targets, copies[known], copies[known]), seed)
    scores = member.fit(units.take(known), targets, seed).decision_function(units)
    return np.diff(np.sort(scores)[:, -2:])[:, 0]


def _say_progress(member: NgramMember, units: Units, splitter: Splitter, seed: int) -> None:
    targets, aucs = splitter.targets, []
    if np.bincount(targets).min() < 20:
        log.info("The rarest class has under 20 labels, so more will help.")
        return
    for train, test in splitter.split(5, seed):
        half = train[np.argsort(targets[train], kind="stable")][::2]
        for rows in (half, train):
            scores = member.fit(units.take(rows), targets[rows], seed).decision_function(
                units.take(test)
            )
            aucs.append(class_aucs(scores, targets[test]).mean())
    if aucs:
        half_auc, auc = np.nanmean(np.reshape(aucs, (-1, 2)), axis=0)
        verdict = (
            "More labels have stopped helping" if auc - half_auc < _FLAT else "Labels still help"
        )
        log.info(
            f"{verdict}: among the {len(units):,} labelled, a quick model's AUC is {auc:.3f}, and "
            f"{half_auc:.3f} from half of them."
        )


def _excerpts(units: Units) -> list[str]:
    """A post as it is; of a feed, some posts from its start to its end, one a line."""
    if units.kind == "post":
        return units.texts
    excerpts = []
    for _, feed in units.posts["text"].groupby(units.owners):
        places = np.unique(np.linspace(0, len(feed) - 1, _EXCERPT_POSTS).astype(int))
        lines = (" ".join(text.split()) for text in feed.iloc[places])
        cut = (
            line if len(line) <= _EXCERPT_CHARACTERS else f"{line[:_EXCERPT_CHARACTERS]}…"
            for line in lines
        )
        excerpts.append("\n".join(f"• {line}" for line in cut))
    return excerpts
