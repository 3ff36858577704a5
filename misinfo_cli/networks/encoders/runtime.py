"""Run a BERT with int8 weights in onnxruntime. This needs no torch, and any thread may call it."""

import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from misinfo_cli.io import cache
from misinfo_cli.networks.encoders import hub
from misinfo_cli.networks.encoders.checkpoint import Checkpoint, refuse_missing
from misinfo_cli.networks.encoders.graph import FloatGraph, SmoothedGraph
from misinfo_cli.networks.encoders.windows import Windower

#: Part of the cache's keys. Raise it when a change here or in `graph` changes results.
VERSION = "1"

_KIND = "converted networks"
_TABLES = tuple(f"embeddings.{of}_embeddings.weight" for of in ("word", "position", "token_type"))
_LAYER_PARTS = (
    *("attention.self.query", "attention.self.key", "attention.self.value"),
    *("attention.output.dense", "attention.output.LayerNorm"),
    *("intermediate.dense", "output.dense", "output.LayerNorm"),
)


def open_session(graph: bytes) -> Any:
    """An onnxruntime session that computes on the caller's thread alone."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case the caller imported it before this package
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    # The graph comes fused. The one fusion left, of a sum and its norm, makes it slower.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # Left to guess, onnxruntime could read the bytes as its own format, which is never checked.
    options.add_session_config_entry("session.load_model_format", "ONNX")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class OnnxEncoder:
    """A plain BERT. Its layers are converted once and cached; its tables stay on the disk."""

    def __init__(self, checkpoint: Checkpoint, int8: bool = True) -> None:
        config, weights = checkpoint.settings(), checkpoint.tensors()
        self.checkpoint, self.config, self.weights = checkpoint, config, weights
        self.int8 = int8
        self.depth = config["num_hidden_layers"]
        layers = range(self.depth)
        parts = [f"encoder.layer.{number}.{part}" for number in layers for part in _LAYER_PARTS]
        names = [
            f"{p}.{end}" for p in ("embeddings.LayerNorm", *parts) for end in ("weight", "bias")
        ]
        refuse_missing(checkpoint.name, {*_TABLES, *names} - set(weights))

        self.words, places, types = (weights[name] for name in _TABLES)
        # RoBERTa and its kin number their positions from after the padding token's.
        first = 0 if config["model_type"] == "bert" else config.get("pad_token_id", 1) + 1
        self.limit = checkpoint.token_limit(len(places) - first)
        self.places = places[first:].astype(np.float32) + types[0].astype(np.float32)
        self.width = self.words.shape[1]

        self.windower = _windower(checkpoint.folder, len(self.words))
        self._sessions: dict[range, Any] = {}
        self._converting = threading.Lock()

    def states(self, windows: Iterable[list[int]]) -> Iterator[np.ndarray]:
        """Each window's last states, a row a token."""
        return (self.run(self.look_up(window), range(self.depth)) for window in windows)

    def look_up(self, window: list[int]) -> np.ndarray:
        """What layer 0 takes."""
        return self.words[window].astype(np.float32, copy=False) + self.places[: len(window)]

    def run(self, states: np.ndarray, layers: range) -> np.ndarray:
        """One window: the int8 scale of a batch would make a text depend on its neighbours."""
        if layers not in self._sessions:
            with self._converting, self.checkpoint.loading():
                if layers not in self._sessions:
                    self._sessions[layers] = open_session(self._graph(layers))
        return self._sessions[layers].run(None, {"states": states[None]})[0][0]

    def _graph(self, layers: range) -> bytes:
        def convert() -> bytes:
            epsilon = self.config.get("layer_norm_eps", 1e-12)
            builder = SmoothedGraph if self.int8 else FloatGraph
            graph = builder(self.weights, self.config["num_attention_heads"], epsilon)
            shape: list[int | str] = [1, "length", self.width]
            output = graph.layers("states", layers)
            return graph.serialize({"states": (np.float32, shape)}, output, shape)

        key = cache.key(VERSION, self.checkpoint.identity, str(layers), str(self.int8))
        return cache.cached_value(_KIND, key, convert)


def _windower(folder: Path, words: int) -> Windower:
    from tokenizers import Tokenizer

    # Only a known model, as another could have added tokens that this file lacks.
    pieces = folder / "sentencepiece.bpe.model"
    if pieces.is_file() and hub.identity(folder).startswith(f"{hub.MULTILINGUAL_MODEL}@"):
        return Windower.of_xlm_roberta(pieces)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    if tokenizer.get_vocab_size() > words:
        raise ValueError("its tokenizer has more words than its weights")
    return Windower.of(tokenizer)
