"""Each feature's share of each unit's log-odds: SHAP values, scaled by its member's weight."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from misinfo_cli.core.workers import worker_count
from misinfo_cli.engine.ensemble import Ensemble
from misinfo_cli.engine.members import Member, NgramMember, TableMember, with_entropy
from misinfo_cli.engine.views import Views


@dataclass(frozen=True)
class Shares:
    """One member's shares, a row a unit. Less `offsets`, each column is centred on training."""

    name: str
    member: Member
    #: Features' names, or n-grams' keys.
    features: np.ndarray
    groups: np.ndarray
    matrix: sparse.csr_array
    offsets: np.ndarray
    #: The features' own values, where they have any.
    values: np.ndarray | None = None
    #: The offsets of n-grams that no unit here has.
    unseen: float = 0.0

    def by_group(self) -> dict[str, np.ndarray]:
        """Each group's total share."""
        members = {group: self.groups == group for group in np.unique(self.groups).tolist()}
        return {
            group: self.matrix @ among.astype(float) - self.offsets[among].sum() - self.unseen
            for group, among in members.items()
        }


def find_shares(
    ensemble: Ensemble, views: Views, groups: Mapping[str, str], jobs: int
) -> Iterator[Shares]:
    """The shares of every member that has a say. Embeddings and the like are one feature each."""
    for (name, member), weight in zip(ensemble.members.items(), ensemble.weights, strict=True):
        if not weight:
            continue
        if isinstance(member, NgramMember):
            counts = views["ngrams"]
            offsets = weight * counts.align(member.model.keys, member.typical)
            unseen = weight * member.typical.sum(dtype=float) - offsets.sum(dtype=float)
            matrix, own = member.model.shares(counts) * weight, np.full(len(offsets), name)
            yield Shares(name, member, counts.keys, own, matrix, offsets, unseen=unseen)
            continue
        if isinstance(member, TableMember):
            table = with_entropy(views, member.entropy)[member.model.columns]
            features, values = list(table.columns), table.to_numpy()
            dense = member.model.shapley(table, worker_count(jobs))
        else:
            features, values, dense = [name], None, member.score(views, jobs)[:, None]
        own = np.array([groups.get(feature, name) for feature in features])
        matrix = sparse.csr_array(weight * dense)
        yield Shares(name, member, np.array(features), own, matrix, np.zeros(len(features)), values)
