"""The text studies: each is a declaration for the engine."""

from importlib import import_module
from typing import TYPE_CHECKING

from misinfo_cli.core.errors import InputError

if TYPE_CHECKING:
    from misinfo_cli.engine.study import Study

#: Each study's name, and the module that declares it as `STUDY`.
STUDIES = {
    "conspiracy": "misinfo_cli.studies.conspiracy",
    "pan-profile": "misinfo_cli.studies.pan_profile",
    "hkfake": "misinfo_cli.studies.hkfake",
}


def find_study(study: str | Study) -> Study:
    """The study of that name, imported when first asked for."""
    if not isinstance(study, str):
        return study
    if not (module := STUDIES.get(study.strip().lower().replace("_", "-"))):
        raise InputError(f"Unknown study {study!r}. Choose from {', '.join(STUDIES)}.")
    return import_module(module).STUDY
