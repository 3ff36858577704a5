"""What a post's language or length would score alone."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from misinfo_cli.engine.folds import Split
from misinfo_cli.engine.training_set import TrainingSet


def confound_probabilities(
    data: TrainingSet, splits: Sequence[Split], seed: int
) -> dict[str, np.ndarray]:
    """For each confound, a small tree's probabilities for the splits' test units, in turn."""
    from sklearn.tree import DecisionTreeClassifier

    units = data.units
    lengths = units.characters if units.has_text else data.column("characters")
    alone = {"language alone": pd.get_dummies(units.table["lang"]).to_numpy(float)}
    if not np.isnan(lengths).any():
        alone["length alone"] = lengths[:, None]
    tree = DecisionTreeClassifier(max_leaf_nodes=12, random_state=seed)
    return {
        name: np.vstack(
            [tree.fit(values[a], data.targets[a]).predict_proba(values[b]) for a, b in splits]
        )
        for name, values in alone.items()
    }
