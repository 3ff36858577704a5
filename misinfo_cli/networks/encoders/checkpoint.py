"""What an encoder's folder holds: its shape, its weights, and how it is meant to be used."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from misinfo_cli.core.errors import InputError
from misinfo_cli.networks.encoders import hub

_MAX_TOKENS = 512
_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "bfloat16"}
_POOLING_FLAGS = {"cls_token": "cls", "mean_tokens": "mean", "max_tokens": "max"}
# The e5 models state their prefix only in their model cards.
_E5 = re.compile(r"(^|[/-])e5-(small|base|large)(-v2|-unsupervised)?$")


@dataclass(frozen=True)
class Checkpoint:
    """A saved encoder. `name` is for messages, and `identity` changes when the files do."""

    name: str
    folder: Path = field(compare=False)
    identity: str
    #: A file of weights that take the place of some of the folder's.
    overlay: Path | None = field(default=None, compare=False)

    @classmethod
    def fetch(cls, model: str, revision: str | None = None) -> Checkpoint:
        """A hub model or a folder, provided that its weights are in a format that holds no code."""
        folder = hub.fetch(model, revision)
        if not any(folder.glob("model*.safetensors")):
            raise InputError(f"{model} has no safetensors weights. Choose an encoder with them.")
        return cls(model, folder, hub.identity(folder))

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Turn whatever a damaged file raises into an error that names the model."""
        try:
            yield
        except InputError, MemoryError, OSError:
            raise
        except Exception as error:  # tokenizers and onnxruntime raise bare exceptions
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"{self.name} can't be loaded ({cause}).") from error

    def settings(self, name: str = "config.json") -> Any:
        """One of the folder's JSON files; empty if it is not there."""
        path = self.folder / name
        try:
            return json.loads(path.read_bytes()) if path.exists() else {}
        except ValueError as error:
            raise InputError(f"{self.name}: {name} is damaged ({error}).") from error

    def is_plain_bert(self) -> bool:
        """Whether this is a BERT, RoBERTa or XLM-RoBERTa, which `graph` can spell out."""
        config = self.settings()
        return (
            config.get("model_type") in ("bert", "roberta", "xlm-roberta")
            and config.get("hidden_act") == "gelu"
            and config.get("position_embedding_type", "absolute") == "absolute"
            and not config.get("is_decoder")
            and "auto_map" not in config
            and (self.folder / "tokenizer.json").is_file()
        )

    def token_limit(self, positions: int) -> int:
        """The longest input: the one that sentence-transformers names, if any."""
        trained = self.settings("sentence_bert_config.json").get("max_seq_length")
        return min(limit for limit in (trained, positions, _MAX_TOKENS) if limit and limit > 0)

    def pooling(self) -> str:
        """How the model's makers turn its tokens' states into one: `mean` unless they say."""
        modules = self.settings("modules.json")
        paths = [module["path"] for module in modules if module["type"].endswith("Pooling")]
        if not paths:
            return "mean"
        if not (config := self.settings(f"{paths[0]}/config.json")):
            raise InputError(f"{self.name} lacks {paths[0]}/config.json. Copy the whole model.")
        prefix = "pooling_mode_"
        flags = [
            key.removeprefix(prefix) for key in config if key.startswith(prefix) and config[key]
        ]
        modes = [_POOLING_FLAGS.get(flag, flag) for flag in flags]
        return str(config.get("pooling_mode") or "+".join(modes) or "mean")

    def prefix(self) -> str:
        """What the model expects before each text."""
        config = self.settings("config_sentence_transformers.json")
        if default := config.get("default_prompt_name"):
            return str(config["prompts"][default])
        names = self.name, self.settings().get("_name_or_path") or ""
        return "query: " if any(_E5.search(name.rstrip("/").lower()) for name in names) else ""

    def tensors(self) -> dict[str, np.ndarray]:
        """The weights under a BertModel's names. They are mapped: only what is used is read."""
        tensors = {}
        files = sorted(self.folder.glob("model*.safetensors"))
        for path in [*files, self.overlay] if self.overlay else files:
            for name, values in _map_safetensors(path).items():
                name = name.removeprefix("bert.").removeprefix("roberta.")
                tensors[name.replace(".gamma", ".weight").replace(".beta", ".bias")] = values
        return tensors


def refuse_missing(model: str | Path, missing: Collection[str]) -> None:
    """Raise if a checkpoint lacks any weights."""
    if missing:
        raise InputError(
            f"{model} lacks {len(missing)} of its weights, such as {min(missing)}. "
            "Download or save it again, or choose a model that was trained for this task."
        )


def _map_safetensors(path: Path) -> dict[str, np.ndarray]:
    """The library's reader would copy a word table of hundreds of megabytes, to use a few rows."""
    data = np.asarray(np.memmap(path, np.uint8, "r"))
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    tensors = {}
    for name, about in json.loads(data[8:start].tobytes()).items():
        if name == "__metadata__" or about["dtype"] not in _TYPES:
            continue
        if about["dtype"] == "BF16":
            import ml_dtypes  # noqa: F401 (it teaches numpy the type)
        first, end = about["data_offsets"]
        values = data[start + first : start + end].view(_TYPES[about["dtype"]])
        tensors[name] = values.reshape(about["shape"])
    return tensors
