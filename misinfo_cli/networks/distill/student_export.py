"""Write a trained BERT encoder and its head as a student file, with int8 weights."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from misinfo_cli.networks.encoders.graph import Graph, quantize
from misinfo_cli.networks.zero_shot.student import FORMAT, MAX_TOKENS

_SHAPE = (
    *("vocab_size", "hidden_size", "intermediate_size"),
    *("num_hidden_layers", "num_attention_heads", "layer_norm_eps"),
)
_WORDS = "embeddings.word_embeddings.weight"
_PLACES = "embeddings.position_embeddings.weight"
_TYPES = "embeddings.token_type_embeddings.weight"


def student_file(
    weights: Mapping[str, np.ndarray],
    config: Any,
    tokenizer: str,
    *,
    phrases: Sequence[str],
    teacher: str,
    posts: int,
) -> bytes:
    """`weights` are a BertModel's, plus `head.weight` and `head.bias` for the mean token."""
    graph = Graph(weights, config.num_attention_heads, config.layer_norm_eps)
    states = graph.layers(_look_up(graph), range(config.num_hidden_layers))
    pooled = graph.node("ReduceMean", states, axes=[1], keepdims=0)
    product = graph.node("MatMul", pooled, graph.store("head.weight", weights["head.weight"].T))
    logits = graph.node("Add", product, graph.store("head.bias"))

    about = {"format": FORMAT, "phrases": list(phrases), "teacher": teacher, "posts": posts}
    about["encoder"] = {name: getattr(config, name) for name in _SHAPE}
    return graph.serialize(
        {"tokens": (np.int64, [1, "length"]), "positions": (np.int64, ["length"])},
        logits,
        [1, len(phrases)],
        {"student": json.dumps(about), "tokenizer": tokenizer},
    )


def student_encoder(file: bytes) -> tuple[dict[str, np.ndarray], dict[str, Any], str]:
    """The other way: a checked student's BertModel weights, configuration and tokenizer."""
    from onnx import ModelProto, numpy_helper

    model = ModelProto.FromString(file)
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    weights = {_TYPES: np.zeros_like(stored[_PLACES][:1])}
    for name, values in stored.items():
        if values.dtype == np.int8:
            values = values * stored[f"{name}.scale"]
            weights[name] = values if name == _WORDS else values.T
        elif not name.startswith("head.") and not name.endswith(".scale"):
            weights[name] = values
    shape = json.loads(metadata["student"])["encoder"]
    config = {name: shape[name] for name in _SHAPE}
    config |= {"max_position_embeddings": len(stored[_PLACES]), "type_vocab_size": 1}
    return weights, config, metadata["tokenizer"]


def _look_up(graph: Graph) -> str:
    """A student carries its word table, so that it is one file."""
    from onnx import TensorProto

    table, scales = quantize(graph.weights[_WORDS], 127)
    rows = graph.node("Gather", graph.store(_WORDS, table), "tokens")
    sizes = graph.node("Gather", graph.store(f"{_WORDS}.scale", scales[:, None]), "tokens")
    words = graph.node("Mul", graph.node("Cast", rows, to=TensorProto.FLOAT), sizes)
    places = graph.store(_PLACES, graph.weights[_PLACES][:MAX_TOKENS] + graph.weights[_TYPES][0])
    return graph.node("Add", words, graph.node("Gather", places, "positions"))
