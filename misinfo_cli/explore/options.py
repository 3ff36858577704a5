"""The options of the commands that need no labels."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, TypedDict

from misinfo_cli.core.options import OUTPUT, Flag, Hashtags, Names, NetworkName, PathLike

CLAIMS = "Claims and matching"

if TYPE_CHECKING:
    import pandas as pd

#: A path, a table in memory, or the claims themselves.
type ClaimsInput = PathLike | pd.DataFrame | Sequence[str]

TOP, MATCH_THRESHOLD, HASHTAG_THRESHOLD = 1, 0.5, 100

Languages = Annotated[
    Names, Flag("", "CODE,...", "Keep these languages, and posts whose language is unknown.")
]


class MatchOptions(TypedDict, total=False):
    """The options of `match`."""

    claim_columns: Annotated[
        Names,
        Flag(
            CLAIMS,
            "NAME,...",
            "The claim's column, then any others to compare posts with. "
            "[default: claim, and other text such as title and keywords]",
        ),
    ]
    top: Annotated[int, Flag(CLAIMS, "K", "Give each post's K best claims.", min=1, default=TOP)]
    threshold: Annotated[
        float, Flag(CLAIMS, "P", "The lowest score that is a match.", default=MATCH_THRESHOLD)
    ]
    encoder: Annotated[
        NetworkName,
        Flag(
            CLAIMS,
            "MODEL",
            "A Hugging Face sentence encoder, or a folder. [default: an English one where "
            "the post and the claims are English, and else a multilingual one]",
        ),
    ]
    by: Annotated[
        str,
        Flag(
            OUTPUT,
            "PERIOD|COLUMN",
            "Count each claim's posts by day, week, month, or a column such as user.",
        ),
    ]
    share: Annotated[
        bool, Flag(OUTPUT, "", "With --by, give shares of the row's posts in place of counts.")
    ]
    keep: Annotated[
        Names, Flag(OUTPUT, "COLUMN,...", "Add these columns of the posts, such as user,text.")
    ]


class FilterOptions(TypedDict, total=False):
    """The options of the hashtag filter."""

    threshold: Annotated[
        int,
        Flag(
            "",
            "N",
            "Add hashtags seen with a seed more than N times.",
            min=0,
            default=HASHTAG_THRESHOLD,
        ),
    ]
    expand: Annotated[
        bool,
        Flag(
            "",
            "",
            "Add hashtags, or apply --seeds as it is.",
            ["--expand/--no-expand"],
            default=True,
        ),
    ]
    exclude: Annotated[
        Hashtags, Flag("", "TAG,...|FILE", "Hashtags that keep no post, such as generic ones.")
    ]
    lang: Languages
