"""`misinfo conspiracy`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from misinfo_cli.cli.group import new_group
from misinfo_cli.cli.study import add_study_commands
from misinfo_cli.cli.study_options import (
    FEATURES,
    POSTS,
    Features,
    MaxPosts,
    MinPosts,
    SpacyModel,
    option,
)

app = new_group(
    """Which posts, or authors, read like conspiracy theory.

    \b
    Methods:     stack, paper, ngrams, transformer
    Classifiers: lightgbm, logistic, knn, naive-bayes, svm, mlp, ridge, lda,
                 qda, tree, forest, xgboost
    Groups:      emotions, idioms, linguistic (or its parts: lexical,
                 syntactical, semantic, structural, readability), feed
    """
)


@dataclass(frozen=True)
class _Features(Features):
    reposts: Annotated[
        bool | None,
        option(POSTS, "", "Count an author's reposts. [default: no]", show_default=False),
    ] = None
    english_only: Annotated[
        bool | None,
        option(
            POSTS,
            "",
            "Leave out posts in other languages. [default: only for the paper's method]",
            "--english-only/--any-language",
            show_default=False,
        ),
    ] = None
    min_posts: MinPosts = None
    max_posts: MaxPosts = None
    scorer: Annotated[
        Literal["student", "exact"] | None,
        option(
            FEATURES,
            "",
            "What scores emotions and idioms. `exact` is BART, which is slow. [default: student]",
        ),
    ] = None
    zero_shot_model: Annotated[
        str | None, option(FEATURES, "NAME", "Another NLI model, as the exact scorer.")
    ] = None
    bfloat16: Annotated[
        bool,
        option(
            FEATURES, "", "Run the exact scorer faster and a little less exactly.", "--bfloat16"
        ),
    ] = False
    student: Annotated[
        Path | None, option(FEATURES, "FILE", "Your own student, from `misinfo models distill`.")
    ] = None
    idioms: Annotated[Path | None, option(FEATURES, "FILE", "Your own phrases, one a line.")] = None
    spacy_model: SpacyModel = None

    def parameters(self) -> dict[str, Any]:
        from misinfo_cli.networks.zero_shot.phrases import read_phrases

        idioms = read_phrases(self.idioms) if self.idioms else None
        return super().parameters() | {"idioms": idioms, "bfloat16": self.bfloat16 or None}


add_study_commands(app, "conspiracy", _Features)
