"""Emotions and idioms: how far each post agrees with each phrase, from 0 to 1."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.networks.encoders import hub
from misinfo_cli.networks.zero_shot.exact import exact_logits
from misinfo_cli.networks.zero_shot.phrases import EMOTIONS, IDIOMS, check_phrases, slug
from misinfo_cli.networks.zero_shot.student import open_student, student_logits
from misinfo_cli.text.entities import strip_entities

GROUPS = ("emotions", "idioms")
SCORERS = ("student", "exact")


def phrases_by_column(
    groups: Collection[str], idioms: Sequence[str] | None = None
) -> dict[str, str]:
    """Each column's phrase. `idioms` replaces the paper's 44."""
    if unknown := sorted(set(groups) - set(GROUPS)):
        raise InputError(f"Unknown group {unknown[0]!r}. Choose from {', '.join(GROUPS)}.")
    named: dict[str, str] = {}
    if "emotions" in groups:
        named |= {f"emotion_{emotion}": emotion for emotion in EMOTIONS}
    if "idioms" in groups:
        idioms = IDIOMS if idioms is None else idioms
        check_phrases(idioms)
        named |= {f"idiom_{slug(idiom)}": idiom for idiom in idioms}
    return named


def columns(groups: Collection[str], idioms: Sequence[str] | None = None) -> list[str]:
    """The columns that `score_posts` gives, in order."""
    return list(phrases_by_column(groups, idioms))


def student_idioms(student: Path | None) -> tuple[str, ...]:
    """The idioms that a student knows: its phrases after the eight emotions."""
    return open_student(student).phrases[len(EMOTIONS) :]


def score_posts(
    texts: Sequence[str],
    *,
    groups: Collection[str],
    scorer: str = "student",
    student: Path | None = None,
    model: str = hub.ZERO_SHOT_MODEL,
    revision: str | None = None,
    idioms: Sequence[str] | None = None,
    bfloat16: bool = False,
    jobs: int = 1,
) -> pd.DataFrame:
    """One row a post. A post with nothing but links and mentions has no scores (NaN).

    Without `idioms`, the exact scorer takes the paper's and a student takes its own. `bfloat16`
    lets the exact scorer be faster on hardware that has it, and a little less exact.
    """
    if scorer not in SCORERS:
        raise InputError(f"Unknown scorer {scorer!r}. Choose from {', '.join(SCORERS)}.")
    if scorer == "student" and idioms is None:
        idioms = student_idioms(student)
    named = phrases_by_column(groups, idioms)
    phrases = list(named.values())

    plain = [strip_entities(text) for text in texts]
    rows = {text: row for row, text in enumerate(dict.fromkeys(filter(None, plain)))}
    # The last row stays empty, for the posts without words.
    logits = np.full((len(rows) + 1, len(phrases)), np.nan)
    if scorer == "student":
        logits[:-1] = _ask_student(student, list(rows), phrases, jobs)
    elif rows:
        logits[:-1] = exact_logits(
            list(rows), phrases, model=model, revision=revision, bfloat16=bfloat16, jobs=jobs
        )
    scores = 1 / (1 + np.exp(-logits))
    return pd.DataFrame(scores[[rows.get(text, -1) for text in plain]], columns=list(named))


def _ask_student(path: Path | None, texts: list[str], phrases: list[str], jobs: int) -> np.ndarray:
    student = open_student(path)
    # The same spelling wins; failing that, capitals and punctuation may differ.
    known = {slug(phrase): column for column, phrase in enumerate(student.phrases)}
    known |= {phrase: column for column, phrase in enumerate(student.phrases)}
    wanted = [known.get(phrase, known.get(slug(phrase), -1)) for phrase in phrases]
    if -1 in wanted:
        raise InputError(
            f"{path or 'The bundled student'} was not trained on {phrases[wanted.index(-1)]!r}. "
            "Use --scorer exact, or train a student with `misinfo models distill`."
        )
    return student_logits(path, texts, jobs)[:, wanted]
