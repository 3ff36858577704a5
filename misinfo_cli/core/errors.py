"""The errors that the project raises on purpose, each with its exit code.

A message or a note names a parameter as Python spells it, in backticks and with its `=`. The
command line shows the flag instead:

    `label_column=`     --label-column
    `date_order="dmy"`  --date-order dmy
    `judge_all=True`    --judge-all
    `cnn=False`         --no-cnn
"""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

#: The parameters whose flags have other names.
_FLAGS = {"start": "from", "end": "to", "languages": "lang", "methods": "method"}
_FLAGS |= {"classifiers": "classifier"}
_PARAMETER = re.compile(r"`([a-z][a-z0-9_]*)=([^`\n]*)`")


class MisinfoError(Exception):
    """A failure whose message is meant for the user: the file, the row, the cause, the fix."""

    exit_code = 1


class InputError(MisinfoError):
    """Wrong usage or wrong input."""

    exit_code = 2


class TryLaterError(MisinfoError):
    """A passing fault, such as a rate limit: the same command may work later."""

    exit_code = 75


def with_flags(message: str) -> str:
    """The message as the command line shows it."""

    def flag(found: re.Match[str]) -> str:
        name, value = _FLAGS.get(found[1], found[1].replace("_", "-")), found[2]
        if value == "False":
            return f"--no-{name}"
        if value in ("", "True"):
            return f"--{name}"
        return f"--{name} " + re.sub(r"""^(["'])(\S+)\1$""", r"\2", value)

    return _PARAMETER.sub(flag, message)


@contextmanager
def numerical_warnings_off() -> Iterator[None]:
    """Silence a fit's warnings about convergence and the like, but not its deprecations."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        warnings.simplefilter("ignore", RuntimeWarning)
        yield
