"""`misinfo conspiracy`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from misinfo_cli.cli.group import new_group
from misinfo_cli.cli.study import add_study_commands
from misinfo_cli.cli.study_options import Features, MaxPosts, MinPosts, SpacyModel

app = new_group(
    """Which authors write like conspiracy theorists, from text alone.

    \b
    Methods:     stack, paper, transformer
    Classifiers: lightgbm, logistic, knn, naive-bayes, svm, mlp, ridge, lda,
                 qda, tree, forest, xgboost
    Groups:      emotions, idioms, linguistic (or its parts: lexical,
                 syntactical, semantic, structural, readability), feed
    """
)


@dataclass(frozen=True)
class _Features(Features):
    reposts: Annotated[bool, Option(help="Count reposts.")] = False
    english_only: Annotated[
        bool, Option("--english-only/--any-language", help="Leave out other languages.")
    ] = True
    min_posts: MinPosts = None
    max_posts: MaxPosts = None
    scorer: Annotated[
        Literal["student", "exact"] | None,
        Option(help="What scores emotions and idioms; exact is BART (slow). [default: student]"),
    ] = None
    zero_shot_model: Annotated[
        str | None, Option(metavar="NAME", help="Any NLI model, as the exact scorer.")
    ] = None
    bfloat16: Annotated[
        bool, Option("--bfloat16", help="A faster, less exact `exact` scorer, on hardware for it.")
    ] = False
    student: Annotated[
        Path | None, Option(metavar="FILE", help="Your own, from `misinfo models distill`.")
    ] = None
    idioms: Annotated[Path | None, Option(metavar="FILE", help="Your own phrases, one a line.")] = (
        None
    )
    spacy_model: SpacyModel = None

    def settings(self) -> dict[str, Any]:
        from misinfo_cli.networks.zero_shot.phrases import read_phrases

        scorer = self.scorer or ("exact" if self.zero_shot_model else None)
        idioms = read_phrases(self.idioms) if self.idioms else None
        return super().settings() | {"scorer": scorer, "idioms": idioms}


add_study_commands(app, "conspiracy", _Features)
