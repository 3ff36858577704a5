"""The commands on posts that need no model."""

from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Literal, Unpack

import pandas as pd

from misinfo_cli.api.batches import whole
from misinfo_cli.api.reports import write_report
from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import (
    Day,
    Hashtags,
    Inputs,
    Names,
    PathLike,
    Report,
    as_names,
    given_options,
)
from misinfo_cli.core.wording import strings
from misinfo_cli.explore.hashtag_filter import (
    HONG_KONG_SEEDS,
    Filtered,
    HashtagFilter,
    given_hashtags,
)
from misinfo_cli.explore.inspection import Inspection, inspect_posts
from misinfo_cli.explore.options import HASHTAG_THRESHOLD, ClaimsInput, FilterOptions, MatchOptions
from misinfo_cli.io.posts.reading import Reading
from misinfo_cli.io.posts.selection import Selection, read_users
from misinfo_cli.io.posts.stream import PostStream
from misinfo_cli.io.posts.table import read_posts as read_posts
from misinfo_cli.io.tables.values import parse_moment
from misinfo_cli.networks.encoders.hub import TRANSLATION_MODEL


def post_batches(
    inputs: Inputs,
    reading: Reading | None = None,
    *,
    lang: str | Collection[str] = (),
    start: Day | None = None,
    end: Day | None = None,
    users: str | Collection[str] | Path = (),
    contains: str | Collection[str] = (),
    label: str | None = None,
) -> Iterator[pd.DataFrame]:
    """The post table, as `posts convert` writes it. `start` and `end` are included."""
    reading = reading or Reading()
    if label is not None and (reading.labels is not None or reading.label_column):
        raise InputError(
            "`label=` gives every post one label. Leave out `labels=`, `label_column=`."
        )
    selection = Selection(
        strings(lang),
        parse_moment(start, "`start=`", reading.date_order) if start else None,
        parse_moment(end, "`end=`", reading.date_order, last=True) if end else None,
        read_users(users) if isinstance(users, Path) else strings(users),
        strings(contains),
    )
    batches = PostStream(inputs, reading, selection=selection).table()
    return batches if label is None else (posts.assign(label=label.strip()) for posts in batches)


def inspect(inputs: Inputs, *, reading: Reading | None = None, report: Report = None) -> Inspection:
    """What would spoil a study: see `.findings`."""
    result = inspect_posts(stream := PostStream(inputs, reading))
    if report:
        from misinfo_cli.report.posts.inspection import inspection_page

        write_report(inspection_page(result), report, stream.sources)
    return result


def match_batches(
    inputs: Inputs,
    claims: ClaimsInput,
    *,
    reading: Reading | None = None,
    report: Report = None,
    jobs: int = 0,
    **options: Unpack[MatchOptions],
) -> Iterator[pd.DataFrame]:
    """Each post's best claims or, with `by`, each claim's count of posts.

    `claims` is a path, a DataFrame or a list of sentences.
    """
    from misinfo_cli.explore.claims.matching import Matching
    from misinfo_cli.explore.claims.totals import MatchSummary

    matching = Matching(inputs, claims, reading, given_options(options, MatchOptions), jobs)
    summary = MatchSummary()
    yield from matching.batches(summary if report else None)
    if report:
        from misinfo_cli.report.posts.claims import claims_page

        page = claims_page(matching.matcher, summary, matching.stream.by)
        write_report(page, report, [*matching.stream.sources, claims])


def filter_batches(
    inputs: Inputs,
    seeds: Hashtags | None = None,
    reading: Reading | None = None,
    *,
    on_counts: Callable[[pd.DataFrame], object] | None = None,
    **options: Unpack[FilterOptions],
) -> Iterator[pd.DataFrame]:
    """The posts of `filter_posts`. `on_counts` is given the hashtags' table before the first."""
    options = given_options(options, FilterOptions)
    chosen = HashtagFilter(
        given_hashtags(HONG_KONG_SEEDS if seeds is None else seeds),
        options.get("threshold", HASHTAG_THRESHOLD),
        given_hashtags(options.get("exclude", ())),
        options.get("expand", True),
    )
    for number, posts in enumerate(chosen.posts(inputs, reading, as_names(options.get("lang")))):
        if on_counts and number == 0:
            on_counts(chosen.hashtags())
        yield posts


def filter_posts(
    inputs: Inputs,
    seeds: Hashtags | None = None,
    reading: Reading | None = None,
    **options: Unpack[FilterOptions],
) -> Filtered:
    """Keep the posts that carry a seed, or a hashtag seen with one over `threshold` times.

    `seeds` and `exclude` are hashtags, or files of them. The default seeds are the paper's.
    """
    counts: list[pd.DataFrame] = []
    posts = whole(filter_batches)(inputs, seeds, reading, on_counts=counts.append, **options)
    return Filtered(posts, *counts)


def translation_batches(
    inputs: Inputs,
    *,
    backend: Literal["local", "google"] = "local",
    model: str = TRANSLATION_MODEL,
    prefix: str = "",
    languages: Names = "zh",
    reading: Reading | None = None,
    jobs: int = 0,
) -> Iterator[pd.DataFrame]:
    """The post table, with the posts in `languages` put into English."""
    from misinfo_cli.networks.translate import translation

    posts = PostStream(inputs, reading).batches("keep")
    return translation.translate(
        posts, backend=backend, model=model, prefix=prefix, languages=as_names(languages), jobs=jobs
    )


def word_counts(
    inputs: Inputs,
    *,
    by: Literal["label", "lang", "both", "none"] | None = None,
    words: int = 400,
    exclude: Names = (),
    picture: PathLike | None = None,
    font: Path | None = None,
    reading: Reading | None = None,
    report: Report = None,
    seed: int = 0,
) -> pd.DataFrame:
    """`group, word, count` for each group's commonest words. `picture` gets their clouds."""
    from misinfo_cli.explore.word_counts import count_words

    grouping = {"both": ["label", "lang"], "none": []}.get(by, [by]) if by else None
    stream = PostStream(inputs, reading)
    counts = count_words(stream, grouping, most=words, exclude=as_names(exclude))
    if picture or report:
        from misinfo_cli.report.posts.clouds import cloud_page, draw_clouds, save_sheet

        clouds = draw_clouds(counts, font, seed)
        if picture:
            save_sheet(clouds, Path(picture))
        if report:
            write_report(cloud_page(clouds), report, stream.sources, seed)
    return counts


convert_posts = whole(post_batches)
match = whole(match_batches)
translate = whole(translation_batches)
