"""The commands that every text study has."""

from typer import Typer

from misinfo_cli.cli.study_learning import add_learning_commands
from misinfo_cli.cli.study_options import Answers, Features
from misinfo_cli.cli.study_using import add_using_commands


def add_study_commands(
    app: Typer, study: str, features: type[Features] = Features, answers: type[Answers] = Answers
) -> None:
    """Add the commands for the study of that name, with its own options."""
    add_learning_commands(app, study, features)
    add_using_commands(app, study, answers)
