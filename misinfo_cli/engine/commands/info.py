"""What a model file says about itself."""

from collections.abc import Callable

import pandas as pd

from misinfo_cli.core.options import PathLike
from misinfo_cli.engine.data.training_set import ANY
from misinfo_cli.engine.model.file import open_model
from misinfo_cli.engine.study import Study

_SHARES = {
    "kept": "held-out units given a verdict",
    "everyday_flagged": "everyday text flagged without the check",
}


def model_info(path: PathLike, find_study: Callable[[str], Study]) -> pd.DataFrame:
    """`property` and `value`: what it is, what it was trained on, and how well it did."""
    model, manifest = open_model(path, find_study)
    rows = [
        ("format", str(manifest["format_version"])),
        ("study", model.study),
        ("method", model.method),
        ("unit", model.unit),
        ("classes", ", ".join(model.labels)),
        *(("member", text) for text in dict.fromkeys(each.describe() for each in model.members)),
        *((f"input {name}", digest) for name, digest in model.provenance.get("inputs", ())),
        ("seed", str(model.provenance.get("seed", "not recorded"))),
    ]
    for lang, scores in model.provenance.get("scores", {}).items():
        where = "" if lang == ANY else f" ({lang})"
        rows.append((f"training units{where}", f"{scores['units']:,}"))
        for name in (name for name in scores if f"{name}_low" in scores):
            interval = f"{scores[f'{name}_low']:.3f}–{scores[f'{name}_high']:.3f}"
            rows.append((f"held-out {name}{where}", f"{scores[name]:.3f} ({interval})"))
        rows += [(text + where, f"{scores[n]:.1%}") for n, text in _SHARES.items() if n in scores]
    versions = ", ".join(f"{name} {version}" for name, version in manifest["libraries"].items())
    return pd.DataFrame([*rows, ("libraries", versions)], columns=["property", "value"])
