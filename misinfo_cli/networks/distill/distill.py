"""Distil an NLI model's scores for some phrases into a student."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.workers import isolated_map
from misinfo_cli.io import cache
from misinfo_cli.networks.distill import student_training, teacher
from misinfo_cli.networks.distill.score_loss import Scale
from misinfo_cli.networks.distill.spread import main_axes, post_states, spread
from misinfo_cli.networks.distill.student_calibration import calibrate
from misinfo_cli.networks.distill.student_export import student_file
from misinfo_cli.networks.distill.student_training import Schedule
from misinfo_cli.networks.encoders import hub
from misinfo_cli.networks.zero_shot.phrases import EMOTIONS, check_phrases
from misinfo_cli.networks.zero_shot.student import BUNDLED_STUDENT, open_student, parse_student
from misinfo_cli.text.entities import strip_entities

log = logging.getLogger(__name__)

FEWEST_POSTS = 50
FEWEST_ANSWERS_A_PHRASE = 20
_ANSWERS_A_PHRASE = 400
_HELD_OUT = 0.1
_CALIBRATION_POSTS = 3000


@dataclass(frozen=True)
class Distilled:
    """A student's file, and each phrase's correlation with the teacher on posts held out."""

    file: bytes
    fidelity: pd.DataFrame


def distill(
    texts: Iterable[str],
    idioms: Sequence[str],
    *,
    answers: int | None = None,
    max_posts: int = 20_000,
    model: str = hub.ZERO_SHOT_MODEL,
    start: str | None = None,
    schedule: Schedule | None = None,
    jobs: int = 1,
) -> Distilled:
    """Train a student for the eight emotions and `idioms` on a sample of `texts`.

    The teacher scores `answers` pairs of a post and a phrase. Training starts from `start`, a
    student's file or a BERT model, or else from the bundled student.
    """
    schedule = schedule or Schedule()
    check_phrases(idioms)
    phrases = [*EMOTIONS, *idioms]
    answers = answers or _ANSWERS_A_PHRASE * len(phrases)
    if answers < (fewest := FEWEST_ANSWERS_A_PHRASE * len(phrases)):
        raise InputError(f"{len(phrases)} phrases need at least {fewest:,} --pairs, not {answers}.")
    posts = sample_posts(texts, max_posts, schedule.seed)
    origin = find_start(start)
    folder = hub.fetch(model)

    post, phrase = teacher.draw_pairs(len(posts), len(phrases), answers, schedule.seed)
    pairs = [(posts[row], phrases[column]) for row, column in zip(post, phrase, strict=True)]
    logits, states = teacher.query_teacher(folder, pairs, answers, name=model, jobs=jobs)
    labels = np.full((len(posts), len(phrases)), np.nan, np.float32)
    labels[post, phrase] = logits

    log.info(f"Training the student on {len(posts):,} posts.")
    name = Path(model).resolve().name if Path(model).is_dir() else model
    data = DistillationData(
        posts, phrases, labels, post_states(states, post, phrase), name, origin, schedule
    )
    [distilled] = isolated_map(teach, [data], jobs=jobs)
    return distilled


def find_start(start: str | None) -> Path:
    """The student's file or the model's folder that training starts from."""
    if not start:
        return BUNDLED_STUDENT
    if not Path(start).is_file():
        return hub.fetch(start)
    open_student(Path(start))
    return Path(start)


def sample_posts(texts: Iterable[str], most: int, seed: int) -> list[str]:
    """Distinct texts without their links and mentions, in an order that only the seed decides."""
    kept: dict[bytes, str] = {}
    count = 0
    for text in texts:
        count += 1
        if plain := strip_entities(text):
            kept[cache.key(str(seed), plain)] = plain
        if len(kept) > 2 * most:
            kept = dict(sorted(kept.items())[:most])
    posts = [text for _, text in sorted(kept.items())[:most]]
    if len(posts) < FEWEST_POSTS:
        raise InputError(
            f"Only {len(posts)} distinct posts have words, and a student needs {FEWEST_POSTS}; "
            "thousands are better. For so few, use --scorer exact."
        )
    if len(posts) < count:
        reason = "the rest are over --max-posts" if len(posts) == most else "the rest repeat others"
        log.info(f"Using {len(posts):,} of {count:,} posts: {reason} or have no words.")
    return posts


@dataclass(frozen=True)
class DistillationData:
    """All that training needs. `labels` and `states` have a row a post."""

    posts: Sequence[str]
    phrases: Sequence[str]
    #: The teacher's logits, NaN where it was not asked.
    labels: np.ndarray
    states: np.ndarray
    teacher: str
    start: Path
    schedule: Schedule
    held_out: float = _HELD_OUT


def teach(data: DistillationData) -> Distilled:
    """Train and export. This loads torch."""
    order = np.random.default_rng(data.schedule.seed).permutation(len(data.posts))
    held = order < data.held_out * len(data.posts)
    labels = np.where(held[:, None], np.nan, data.labels)
    scale = Scale.of(labels)
    standard = scale.standardise(labels)
    guesses = spread(data.states, standard, scale, data.schedule.seed)

    posts = [post for post, out in zip(data.posts, held, strict=True) if not out]
    tokenizer, encoder = student_training.load_encoder(data.start, posts, data.schedule.layers)
    tokens = [tokenizer.encode(post).ids for post in posts]
    states = main_axes(data.states)[~held]
    head = student_training.fine_tune(
        encoder, tokens, guesses[~held], standard[~held], states, scale, data.schedule
    )
    weights = {name: value.numpy() for name, value in encoder.state_dict().items()}
    matrix = head.weight.detach().numpy() * scale.deviation[:, None]
    bias = head.bias.detach().numpy() * scale.deviation + scale.mean

    def export(slope: float, shifts: np.ndarray | float) -> bytes:
        return student_file(
            weights | {"head.weight": slope * matrix, "head.bias": slope * bias + shifts},
            encoder.config,
            tokenizer.to_str(),
            phrases=data.phrases,
            teacher=data.teacher,
            posts=len(posts),
        )

    rows = order.argsort()[: max(held.sum(), _CALIBRATION_POSTS)]
    found = parse_student(export(1, 0)).logits([data.posts[row] for row in rows])
    unseen = np.where(held[rows, None], data.labels[rows], np.nan)
    slope, shifts = calibrate(found, unseen, np.nanmean(expit(labels), axis=0))
    table = fidelity(data.phrases, slope * found + shifts, unseen)
    return Distilled(export(slope, shifts), table)


def fidelity(phrases: Sequence[str], student: np.ndarray, truth: np.ndarray) -> pd.DataFrame:
    """Each phrase's correlation between two sets of logits, as scores, where `truth` is known."""
    correlation = pd.DataFrame(expit(student)).corrwith(pd.DataFrame(expit(truth)))
    posts = (~np.isnan(truth)).sum(axis=0)
    return pd.DataFrame(
        {"phrase": phrases, "posts": posts, "correlation": correlation.where(posts > 2)}
    )
