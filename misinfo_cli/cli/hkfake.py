"""`misinfo hkfake`."""

from dataclasses import dataclass

from misinfo_cli.cli.group import command, new_group
from misinfo_cli.cli.hkfake_filter import filter_posts
from misinfo_cli.cli.hkfake_text import clouds, translate
from misinfo_cli.cli.study import add_study_commands
from misinfo_cli.cli.study_options import Features, SpacyModel

app = new_group(
    """Find an event's posts by their hashtags, then tell fake from real.

    \b
    Methods:     stack, paper, ngrams, transformer
    Classifiers: forest, naive-bayes, svm, c45, tree, and those of `conspiracy`
    Groups:      morphology, vocabulary, parts-of-speech, sentiment, entropy, feed
    """
)


@dataclass(frozen=True)
class _Features(Features):
    spacy_model: SpacyModel = None


command(app, "filter")(filter_posts)
command(app)(translate)
command(app)(clouds)
add_study_commands(app, "hkfake", _Features)
