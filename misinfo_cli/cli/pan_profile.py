"""`misinfo pan-profile`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from misinfo_cli.cli.group import new_group
from misinfo_cli.cli.options import OUTPUT
from misinfo_cli.cli.study import add_study_commands
from misinfo_cli.cli.study_options import Answers, Features, MaxPosts, MinPosts, option

if TYPE_CHECKING:
    from misinfo_cli.io.tables.output import Frames

app = new_group(
    """Which authors spread fake news; one model for each language.

    \b
    Methods:     stack, stylometry, ngrams, transformer
    Classifiers: forest, tree, knn, svm, and those of `conspiracy`
    Groups:      style, personality, feed
    """
)


@dataclass(frozen=True)
class _Features(Features):
    min_posts: MinPosts = None
    max_posts: MaxPosts = None


@dataclass(frozen=True)
class _Answers(Answers):
    pan_output: Annotated[
        Path | None,
        option(OUTPUT, "DIR", "Also write PAN's answers, DIR/LANG/ID.xml. It implies --judge-all."),
    ] = None

    def needs(self) -> list[str]:
        return ["lang"] if self.pan_output else []

    def write(self, verdicts: Frames, positive: str) -> Frames:
        from misinfo_cli.io.exports.pan import write_answers

        for batch in verdicts:
            if self.pan_output:
                judged = batch[batch["prediction"] != ""]
                types = (judged["prediction"] == positive).astype(int)
                write_answers(judged.assign(type=types), self.pan_output)
            yield batch


add_study_commands(app, "pan-profile", _Features, _Answers)
