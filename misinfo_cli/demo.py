"""The demo: each study on synthetic data, and whether it finds what was planted there."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from misinfo_cli import api
from misinfo_cli.api import CONSPIRACY, HKFAKE, PAN_PROFILE
from misinfo_cli.core.progress import track
from misinfo_cli.engine.commands.estimate import estimate
from misinfo_cli.engine.loader import Loader
from misinfo_cli.explore.hashtag_filter import HashtagFilter
from misinfo_cli.hatecrime import synthetic as crime
from misinfo_cli.hatecrime.crimes.series import read_crimes
from misinfo_cli.hatecrime.findings import describe_links
from misinfo_cli.hatecrime.links import sound_test
from misinfo_cli.hatecrime.trends.searches import read_searches
from misinfo_cli.io.tables.output import write_table
from misinfo_cli.report.hatecrime_links import links_page
from misinfo_cli.report.page import Page, Section
from misinfo_cli.report.study.estimate import describe_estimate, estimate_page
from misinfo_cli.report.study.evaluation import describe_accuracy
from misinfo_cli.report.study.model import feature_bars
from misinfo_cli.studies import find_study, synthetic

_SHOWN = 8


@dataclass(frozen=True)
class _Trial:
    study: str
    planted: str
    found: bool
    sections: list[Section]


def demo_page(folder: Path, seed: int = 0, jobs: int = 0) -> Page:
    """Write the data to `folder/synthetic` and study it. Nothing is downloaded."""
    (data := folder / "synthetic").mkdir(parents=True, exist_ok=True)
    runs = (_conspiracy, _pan_profile, _hkfake, _hatecrime)
    trials = [run(data, seed, jobs) for run in track(runs, "Studies")]
    road = _road(data, seed, jobs)
    rows = [
        (trial.study, trial.planted, "yes" if trial.found else "no") for trial in (*trials, road)
    ]
    summary = pd.DataFrame(rows, columns=["study", "what was planted", "found"])
    finding = (
        f"{sum(trial.found for trial in trials)} of {len(trials)} studies found what was planted."
        "\n\nAll the data is synthetic, and far easier than real data. This page shows that the "
        "tools work, not how accurate they are."
    )
    sections = [section for trial in (*trials, road) for section in trial.sections]
    return Page("misinfo demo", finding, [Section("Summary", table=summary), *sections])


def _text_study(
    study: str, path: Path, method: str, title: str, seed: int, jobs: int
) -> tuple[bool, pd.DataFrame, list[Section]]:
    """Whether a method clearly beats guessing, and the features that point to the positive."""
    metrics = api.evaluate(study, path, methods=[method], seed=seed, jobs=jobs).metrics
    model = api.train(study, path, method=method, seed=seed, jobs=jobs)
    top = api.drivers(study, model).query("points_to != ''").groupby("lang").head(_SHOWN)
    sections = [
        Section(
            f"{study}: {title}" + ("" if lang == "all" else f" ({lang})"),
            describe_accuracy(metrics[metrics["lang"] == lang], f"held-out {model.unit}s"),
            feature_bars(features, model.labels),
        )
        for lang, features in top.groupby("lang")
    ]
    clear = bool((metrics["accuracy_low"] > metrics["majority_accuracy"]).all())
    return clear, top[top["points_to"] == model.labels[1]], sections


def _conspiracy(data: Path, seed: int, jobs: int) -> _Trial:
    write_table(synthetic.conspiracy_posts(seed), path := data / "authors.csv")
    title = "who writes like a conspiracy theorist?"
    clear, top, sections = _text_study(CONSPIRACY, path, "paper", title, seed, jobs)
    planted = f"One class more often says things like “{synthetic.SUSPICIONS[0]}”"
    return _Trial(CONSPIRACY, planted, clear and "idioms" in set(top["group"]), sections)


def _pan_profile(data: Path, seed: int, jobs: int) -> _Trial:
    write_table(synthetic.spreader_posts(seed), path := data / "spreaders.csv")
    title = "who spreads fake news?"
    clear, top, sections = _text_study(PAN_PROFILE, path, "ngrams", title, seed, jobs)
    baits = [synthetic.BAIT[row.lang] == row.feature for row in top.itertuples()]
    planted = f"Spreaders post more links, and say “{'” or “'.join(synthetic.BAIT.values())}”."
    return _Trial(PAN_PROFILE, planted, clear and any(baits), sections)


def _hkfake(data: Path, seed: int, jobs: int) -> _Trial:
    write_table(synthetic.event_posts(seed), data / "tweets.csv")
    (data / "seeds.txt").write_text(f"#{synthetic.SEED_TAG}\n", encoding="utf-8")
    chosen = HashtagFilter([synthetic.SEED_TAG])
    write_table(chosen.posts(data / "tweets.csv"), path := data / "event.csv")
    tags = chosen.hashtags()
    clear, top, sections = _text_study(HKFAKE, path, "paper", "which posts are fake?", seed, jobs)
    text = "The count is how often a hashtag comes with the seed. The kept ones choose the posts."
    sections.insert(0, Section("hkfake: which posts are on the event?", text, table=tags))
    planted = (
        f"#{synthetic.COMPANION_TAG} travels with #{synthetic.SEED_TAG}, and fake posts end in "
        "exclamation marks."
    )
    on_event = set(tags["hashtag"][tags["kept"]]) == {synthetic.SEED_TAG, synthetic.COMPANION_TAG}
    found = clear and on_event and "exclamation_marks" in set(top["feature"])
    return _Trial(HKFAKE, planted, found, sections)


def write_collection(data: Path, seed: int = 0) -> None:
    """The tutorial's files: crimes, searches, posts that follow one search, and their labels."""
    incidents, searches = crime.synthetic_study(seed)
    posts = synthetic.collection(searches.set_index("week")[crime.PLANTED_TERM], seed)
    for name, table in {
        "incidents": incidents,
        "searches": searches,
        "collection": posts.drop(columns="label"),
        "answers": posts[["id", "label"]],
        "claims": pd.DataFrame(synthetic.CLAIMS.items(), columns=["id", "claim"]),
    }.items():
        write_table(table, data / f"{name}.csv")


def _road(data: Path, seed: int, jobs: int) -> _Trial:
    """Label a sample, train, estimate the weekly share, and test it against crime."""
    posts, answers = data / "collection.csv", pd.read_csv(data / "answers.csv", index_col="id")
    sheets: list[pd.DataFrame] = []
    for size in (400, 200):
        sheet = api.sample(CONSPIRACY, posts, size, labels=sheets or None, per_post=True, seed=seed)
        sheets.append(sheet.assign(label=sheet["id"].map(answers["label"])))
    model = api.train(
        CONSPIRACY, posts, method="ngrams", per_post=True, labels=sheets, seed=seed, jobs=jobs
    )
    study = find_study(CONSPIRACY)
    found = estimate(model, Loader(study, posts, by="week", jobs=jobs))
    links, page = (
        sound_test(data / "incidents.csv", found.table, cnn=False),
        estimate_page(study, model, found),
    )
    truth = (answers["label"] == found.label).mean()
    text = (
        f"A model learned from 600 chosen labels. {describe_estimate(model, found)} "
        f"The true share is {truth:.1%}.\n\n{describe_links(links)[0]}"
    )
    section = replace(page.sections[0], title="From unlabelled posts to a finding", text=text)
    planted = f"Crime follows the share of conspiracy posts by {crime.PLANTED_LAG} weeks."
    lags = links.table["lag"][links.table["significant"]]
    return _Trial("sample, estimate", planted, crime.PLANTED_LAG in set(lags), [section])


def _hatecrime(data: Path, seed: int, jobs: int) -> _Trial:
    write_collection(data, seed)
    paths = data / "incidents.csv", data / "searches.csv"
    crimes = read_crimes([paths[0]])
    links = sound_test(crimes, read_searches([paths[1]]), cnn=False)
    page, alarms = links_page(links, crimes), links.table[links.table["significant"]]
    section = replace(
        page.sections[0], title="hatecrime: do searches predict it?", text=page.finding
    )
    planted = f"Crime follows searches for “{crime.PLANTED_TERM}” by {crime.PLANTED_LAG} weeks."
    found = set(alarms["term"]) == {crime.PLANTED_TERM} and crime.PLANTED_LAG in set(alarms["lag"])
    return _Trial("hatecrime", planted, found, [section])
