"""Judge new units with a trained model, a chunk at a time."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.workers import isolated_map, worker_count
from misinfo_cli.engine.corpus import CHUNK_POSTS, Corpus, report_drops, spool
from misinfo_cli.engine.dataset import ANY, route
from misinfo_cli.engine.ensemble import Ensemble
from misinfo_cli.engine.feature_tables import peek, read_feature_table
from misinfo_cli.engine.members import TableMember, views_for
from misinfo_cli.engine.model import Model
from misinfo_cli.engine.settings import Settings
from misinfo_cli.engine.study import ADDED, Study
from misinfo_cli.engine.views import Views, describe_posts, make_views, summarise
from misinfo_cli.io.columns import require_column
from misinfo_cli.io.language import UNKNOWN
from misinfo_cli.io.posts import Batch, Inputs, Reading, to_posts
from misinfo_cli.learn.calibration import prior_shift

log = logging.getLogger(__name__)

_FEW_POSTS = 500
#: Fewer are judged before workers could start.
_MANY_POSTS = 3 * CHUNK_POSTS


@dataclass(frozen=True)
class Request:
    """What to judge with, and how. `explained` asks for what each verdict rests on."""

    study: Study
    model: Model
    keep: Sequence[str]
    threshold: float
    prevalence: float | None
    reading: Reading
    jobs: int
    explained: bool = False

    @property
    def settings(self) -> Settings:
        """The model's, with only the groups that it has features of."""
        return replace(self.model.settings, groups=tuple(set(self.model.features.values())))


@dataclass(frozen=True)
class Seen:
    """The units of a chunk that one ensemble judges, as it sees them."""

    rows: np.ndarray
    ensemble: Ensemble
    views: Views
    #: The units' posts and each post's features, unless the input was a `features` table.
    corpus: Corpus | None = None
    post_values: pd.DataFrame | None = None


#: A chunk's units with their verdicts and, if asked for, what those rest on.
Judged = tuple[pd.DataFrame, list[Seen]]


def check_study(study: Study, model: Model) -> None:
    """Refuse another study's model."""
    if model.study != study.name:
        raise InputError(f"That is a {model.study} model. Use it with `misinfo {model.study}`.")


def judge(request: Request, inputs: Inputs) -> Iterator[Judged]:
    """Each chunk of the input, judged."""
    study, prevalence = request.study, request.prevalence
    check_study(study, request.model)
    if prevalence is not None and not 0 < prevalence < 1:
        raise InputError(f"--prevalence is {prevalence}; it must lie between 0 and 1.")
    is_table, batches = peek(study, inputs, request.reading)
    unjudged: Counter[str] = Counter()
    for units, parts in (_from_table if is_table else _from_posts)(request, batches):
        unjudged.update(units["note"][units["note"] != ""])
        yield units, parts
    report_drops("No verdict for", study.unit, unjudged)


def decide(units: pd.DataFrame, model: Model, threshold: float) -> pd.DataFrame:
    """The units with the `prediction` that their `probability` gives."""
    chances = units["probability"]
    verdicts = pd.Series(np.array(model.labels)[(chances >= threshold).astype(int)], units.index)
    return units.assign(prediction=verdicts.astype("str").where(chances.notna(), ""))


def _weigh(request: Request, units: pd.DataFrame, parts: list[Seen]) -> Judged:
    chances, prevalence = np.full(len(units), np.nan), request.prevalence
    for seen in parts:
        shift = prior_shift(seen.ensemble.prevalence, prevalence) if prevalence else 0
        chances[seen.rows] = expit(seen.ensemble.log_odds(seen.views, request.jobs) + shift)
    verdicts = decide(units.assign(probability=chances), request.model, request.threshold)
    return verdicts, parts if request.explained else []


def _routes(model: Model, units: pd.DataFrame) -> Iterator[tuple[Ensemble, np.ndarray]]:
    """Each ensemble with its units. One in a language that the model lacks gets a note."""
    routes = route(units["lang"], list(model.ensembles))
    lacking = ~routes.isin(model.ensembles) & (units["note"] == "")
    notes = ("no model for language " + routes).where(routes != UNKNOWN, "language unknown")
    units.loc[lacking, "note"] = notes[lacking]
    for lang, ensemble in model.ensembles.items():
        if (wanted := ((routes == lang) & (units["note"] == "")).to_numpy()).any():
            if lang != ANY:
                units.loc[wanted, "lang"] = lang
            yield ensemble, wanted


def _from_posts(request: Request, batches: Iterable[Batch]) -> Iterator[Judged]:
    study, model, settings = request.study, request.model, request.settings
    if added := [name for name, group in model.features.items() if group == ADDED]:
        raise InputError(
            f"The model was trained with added columns, such as {added[0]!r}. "
            "Give it a `features` table that has them, not posts."
        )
    if scorer := settings.scorer_name():
        log.info(f"Emotions and idioms are scored by {scorer}.")
    members = [name for ensemble in model.ensembles.values() for name in ensemble.members]
    # The other views share out their own work, and theirs is most of it.
    by_chunk = views_for(members, ()) == ["ngrams"] and worker_count(request.jobs) > 1
    posts = to_posts(batches, request.reading, authors=study.unit == "author")
    with spool(posts, study, settings, request.keep) as spooled:
        chunks, judge_chunk = spooled.chunks("Predicting"), partial(_judge_chunk, request)
        if by_chunk and spooled.rows > _MANY_POSTS and not request.explained:
            yield from isolated_map(judge_chunk, chunks, jobs=request.jobs, pool="chunks")
        else:
            yield from map(judge_chunk, chunks)


def _judge_chunk(request: Request, chunk: Corpus) -> Judged:
    routes = _routes(request.model, chunk.units)
    parts = [_see(request, ensemble, chunk, wanted) for ensemble, wanted in routes]
    return _weigh(request, chunk.units, parts)


def _see(request: Request, ensemble: Ensemble, chunk: Corpus, wanted: np.ndarray) -> Seen:
    study, settings, jobs = request.study, request.settings, request.jobs
    corpus, values = chunk.take(wanted), None
    names = set(views_for(list(ensemble.members), settings.groups))
    # With few posts, the time goes into loading libraries, so the encoder loads beside the rest.
    few = len(corpus.posts) <= _FEW_POSTS and worker_count(jobs) > 1
    aside = names & {"embeddings"} if few else set()
    with ThreadPoolExecutor(1, "encoder") as thread:
        later = thread.submit(make_views, study, corpus, settings, aside, 1)
        views = make_views(study, corpus, settings, names - aside - {"table"}, jobs)
        if "table" in names:
            values = describe_posts(study, corpus, settings, jobs)
            views["table"] = summarise(study, corpus, values, settings)
            if aside:
                ensemble.members["features"].score(views, jobs)  # loads LightGBM
        return Seen(np.flatnonzero(wanted), ensemble, views | later.result(), corpus, values)


def _from_table(request: Request, batches: Iterable[Batch]) -> Iterator[Judged]:
    study, model, reading = request.study, request.model, request.reading
    members = [member for each in model.ensembles.values() for member in each.members.values()]
    if not all(isinstance(member, TableMember) and not member.entropy for member in members):
        raise InputError("This model reads the text itself. Give it posts, not a `features` table.")
    for units, table, batch in read_feature_table(study, batches, reading, model.settings):
        table = pd.DataFrame(
            {n: table[require_column(table, [n], batch.name)] for n in model.features}
        )
        for place, name in enumerate(request.keep):
            column = require_column(batch.cells.columns, [name], batch.name, "--keep")
            units[f"kept_{place}"] = batch.cells[column].array
        parts = [
            Seen(np.flatnonzero(wanted), ensemble, {"table": table[wanted]})
            for ensemble, wanted in _routes(model, units)
        ]
        yield _weigh(request, units, parts)
