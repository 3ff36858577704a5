"""The options of the text studies' commands. One that is left out has its study's default."""

from typing import Annotated, Literal, TypedDict

from misinfo_cli.core.options import (
    LABELS,
    OUTPUT,
    Day,
    Flag,
    Inputs,
    Name,
    Names,
    NetworkName,
    Numbers,
    PathLike,
    Phrases,
    Share,
    Sizes,
)

POSTS, FEATURES, MODEL = "Which posts count", "Features", "The model"
HOLDING_OUT, VERDICTS = "What is held out", "Verdicts"

FOLDS, THRESHOLD = 5, 0.5

MinPosts = Annotated[
    int | None, Flag(POSTS, "N", "Judge no author with fewer posts. [default: 10]", min=1)
]
PerPost = Annotated[
    bool | None,
    Flag(
        MODEL,
        "",
        "Judge single posts, or authors. [default: as the study and the labels suggest]",
        ["--per-post/--per-author"],
    ),
]
Positive = Annotated[
    str | None, Flag(LABELS, "LABEL", "The class to detect, where it isn't obvious.")
]
Keep = Annotated[Names | None, Flag(OUTPUT, "A,B", "Columns of the input to carry along.")]


class GroupOptions(TypedDict, total=False):
    """Which features to compute."""

    groups: Annotated[Names, Flag(FEATURES, "A,B", "Feature groups. The study's help lists them.")]


class FeedOptions(TypedDict, total=False):
    """How many of an author's posts count."""

    min_posts: MinPosts
    max_posts: Annotated[
        int,
        Flag(
            POSTS,
            "N",
            "Use an author's latest N posts; 0 is all. [default: 100 or 500, by method]",
            min=0,
        ),
    ]


class PostOptions(TypedDict, total=False):
    """Which kinds of post count."""

    reposts: Annotated[
        bool,
        Flag(POSTS, "", "Count an author's reposts. [default: no]", ["--reposts/--no-reposts"]),
    ]
    english_only: Annotated[
        bool,
        Flag(
            POSTS,
            "",
            "Leave out posts in other languages. [default: only for the paper's method]",
            ["--english-only/--any-language"],
        ),
    ]


class ZeroShotOptions(TypedDict, total=False):
    """How emotions and idioms are scored."""

    scorer: Annotated[
        Literal["student", "exact"],
        Flag(
            FEATURES,
            "",
            "What scores emotions and idioms. `exact` is BART, which is slow. [default: student]",
        ),
    ]
    zero_shot_model: Annotated[
        NetworkName, Flag(FEATURES, "NAME", "Another NLI model, as the exact scorer.")
    ]
    bfloat16: Annotated[
        bool, Flag(FEATURES, "", "Run the exact scorer faster and a little less exactly.")
    ]
    student: Annotated[
        PathLike, Flag(FEATURES, "FILE", "Your own student, from `misinfo models distill`.")
    ]
    idioms: Annotated[Phrases, Flag(FEATURES, "FILE", "Your own phrases, one a line.")]


class TaggerOptions(TypedDict, total=False):
    """What finds the parts of speech."""

    tagger: Annotated[
        NetworkName,
        Flag(
            FEATURES,
            "NAME",
            "A spaCy model to use in place of the bundled tagger.",
            ["--spacy-model"],
        ),
    ]


class FeatureOptions(
    GroupOptions, PostOptions, FeedOptions, ZeroShotOptions, TaggerOptions, total=False
):
    """The options of every study's features."""

    #: A file like the bundled reference for personality.
    personality: PathLike


class FitOptions(FeatureOptions, total=False):
    """What `train` and `evaluate` share."""

    per_post: PerPost
    protocol: Annotated[
        Literal["sound", "paper"],
        Flag(
            MODEL,
            "",
            "`paper` follows the paper's own procedure, which may flatter the score.",
            default="sound",
        ),
    ]
    undersample: Annotated[
        bool,
        Flag(MODEL, "", "Train on equally many of each class.", ["--undersample/--no-undersample"]),
    ]
    encoder: Annotated[
        NetworkName,
        Flag(
            MODEL,
            "NAME",
            "The Hugging Face encoder that the stack embeds with, or that the transformer "
            "fine-tunes. `none` gives a stack that needs no download.",
        ),
    ]
    char_ngrams: Annotated[Sizes, Flag(MODEL, "N-M", "Sizes of character n-grams.")]
    word_ngrams: Annotated[Sizes, Flag(MODEL, "N-M", "Sizes of word n-grams.")]
    positive: Positive


class TrainOptions(FitOptions, total=False):
    """The options of `train`."""

    method: Annotated[Name, Flag(MODEL, "M", "The method. [default: stack]")]
    classifier: Annotated[Name, Flag(MODEL, "C", "The classifier for the paper's features.")]


class EvaluateOptions(FitOptions, total=False):
    """The options of `evaluate`."""

    methods: Annotated[
        Names, Flag(MODEL, "M,...", "Methods to compare. [default: stack]", ["--method"])
    ]
    classifiers: Annotated[
        Names, Flag(MODEL, "C,...", "Classifiers for the paper's features.", ["--classifier"])
    ]
    folds: Annotated[int, Flag(HOLDING_OUT, "N", "How many folds.", min=2, default=FOLDS)]
    repeats: Annotated[int, Flag(HOLDING_OUT, "N", "Repeat with other folds.", min=1)]
    test: Annotated[Inputs, Flag(HOLDING_OUT, "FILE", "Train on INPUT, and score this.")]
    test_from: Annotated[
        Day, Flag(HOLDING_OUT, "DATE", "Train before this date, and score the rest.")
    ]
    leave_out: Annotated[
        str, Flag(HOLDING_OUT, "COLUMN", "Hold out each of its values in turn, such as an event.")
    ]
    fewer_posts: Annotated[
        Numbers, Flag(HOLDING_OUT, "N,...", "Also score authors on so few posts.")
    ]
    keep: Keep


class VerdictOptions(TypedDict, total=False):
    """How a probability becomes a verdict."""

    threshold: Annotated[
        Share,
        Flag(VERDICTS, "P", "Give the positive class from this probability on.", default=THRESHOLD),
    ]
    prevalence: Annotated[
        Share, Flag(VERDICTS, "P", "How common the positive class is in this input, as 0.05 or 5%.")
    ]
    judge_all: Annotated[bool, Flag(VERDICTS, "", "Also judge what is unlike the training data.")]
