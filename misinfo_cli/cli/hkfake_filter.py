"""`misinfo hkfake filter`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from misinfo_cli.cli.options import WRITTEN, Output, split
from misinfo_cli.cli.posts import Languages
from misinfo_cli.cli.reading import Columns, Inputs


def filter_posts(
    inputs: Inputs,
    columns: Columns,
    out: Output,
    seeds: Annotated[
        Path | None,
        Option(metavar="FILE", help="Hashtags, one a line. [default: the Hong Kong list]"),
    ] = None,
    threshold: Annotated[
        int, Option(min=0, metavar="N", help="Add hashtags seen with a seed more than N times.")
    ] = 100,
    expand: Annotated[bool, Option(help="Add hashtags, or apply --seeds as it is.")] = True,
    exclude: Annotated[
        list[str] | None,
        Option(metavar="TAG,...|FILE", help="Hashtags that keep no post, such as generic ones."),
    ] = None,
    hashtags: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write each hashtag's count and lift; --seeds reads it back."),
        WRITTEN,
    ] = None,
    lang: Languages = None,
) -> None:
    """Keep the posts that carry a seed hashtag, or one that often comes with a seed."""
    from misinfo_cli.cli.emit import emit
    from misinfo_cli.explore.hashtag_filter import (
        HONG_KONG_SEEDS,
        HashtagFilter,
        given_hashtags,
        read_hashtags,
    )
    from misinfo_cli.io.tables.output import format_of, write_table

    format = format_of(hashtags) if hashtags and hashtags.suffix != ".txt" else "csv"
    excluded = given_hashtags(exclude or ())
    chosen = HashtagFilter(read_hashtags(seeds or HONG_KONG_SEEDS), threshold, excluded, expand)

    def batches() -> Iterator[Any]:
        for number, posts in enumerate(chosen.posts(inputs, columns.reading(), split(lang) or ())):
            # The counts are whole by now, and `| head` must not lose them.
            if hashtags and number == 0:
                write_table(chosen.hashtags(), hashtags, format)
            yield posts

    emit(batches(), out)
