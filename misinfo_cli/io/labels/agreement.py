"""Labels from several coders: how well they agree, and which label stands."""

import pandas as pd


def krippendorff_alpha(counts: pd.DataFrame) -> float:
    """Alpha for nominal labels, from each unit's (row's) votes for each label (column).

    1 is perfect agreement, and 0 that of chance. Units with one vote say nothing.
    """
    votes = counts[counts.sum(axis=1) > 1].to_numpy(float)
    sizes, totals = votes.sum(axis=1), votes.sum(axis=0)
    observed = ((sizes**2 - (votes**2).sum(axis=1)) / (sizes - 1)).sum()
    expected = totals.sum() ** 2 - (totals**2).sum()
    return 1 - (totals.sum() - 1) * observed / expected if expected else float("nan")


def majority(counts: pd.DataFrame) -> pd.Series:
    """Each unit's commonest label; empty where there is a tie."""
    tied = counts.eq(counts.max(axis=1), axis=0).sum(axis=1) > 1
    return counts.idxmax(axis=1).mask(tied, "")


def describe(counts: pd.DataFrame, shown: int = 50) -> str:
    """A note on the units that more than one coder labelled."""
    alpha, disputed = krippendorff_alpha(counts), counts[(counts > 0).sum(axis=1) > 1]
    measured = "undefined, as all have one label" if pd.isna(alpha) else f"{alpha:.2f}"
    note = f"Labelled in several files: {len(counts):,}. Krippendorff's alpha is {measured}."
    if disputed.empty:
        return note
    ties = int((majority(disputed) == "").sum())
    listed = [
        f"  {key}: " + ", ".join(f"{label} {n}" for label, n in votes[votes > 0].items())
        for key, votes in disputed.head(shown).iterrows()
    ]
    if len(disputed) > shown:
        listed.append(f"  and {len(disputed) - shown:,} more")
    note += f" Disagreements: {len(disputed):,}, of which ties, left unlabelled: {ties:,}."
    return "\n".join([note, *listed])
