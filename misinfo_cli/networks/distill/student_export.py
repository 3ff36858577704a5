"""Write a trained BERT encoder and its head as a student file, with int8 weights.

The graph is spelled out, not traced, so that it holds only the operators that a student may have.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from misinfo_cli.networks.zero_shot.student import FORMAT, MAX_TOKENS

_FUSED = "com.microsoft"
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
    from onnx import TensorProto, helper

    graph = _Graph(weights, config.layer_norm_eps)
    states = graph.embed()
    for layer in range(config.num_hidden_layers):
        states = graph.layer(states, f"encoder.layer.{layer}", config.num_attention_heads)
    pooled = graph.node("ReduceMean", states, axes=[1], keepdims=0)
    product = graph.node("MatMul", pooled, graph.store("head.weight", weights["head.weight"].T))
    logits = graph.node("Add", product, graph.store("head.bias"))

    describe = helper.make_tensor_value_info
    inputs = [
        describe("tokens", TensorProto.INT64, [1, "length"]),
        describe("positions", TensorProto.INT64, ["length"]),
    ]
    outputs = [describe(logits, TensorProto.FLOAT, [1, len(phrases)])]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "student", inputs, outputs, graph.tensors),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
        ir_version=8,
    )
    about = {"format": FORMAT, "phrases": list(phrases), "teacher": teacher, "posts": posts}
    about["encoder"] = {name: getattr(config, name) for name in _SHAPE}
    helper.set_model_props(model, {"student": json.dumps(about), "tokenizer": tokenizer})
    return bytes(model.SerializeToString())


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


def _quantize(rows: np.ndarray, largest: int) -> tuple[np.ndarray, np.ndarray]:
    scales = np.maximum(np.abs(rows).max(axis=1), 1e-8) / largest
    return np.round(rows / scales[:, None]).astype(np.int8), scales.astype(np.float32)


class _Graph:
    def __init__(self, weights: Mapping[str, np.ndarray], epsilon: float) -> None:
        self.weights, self.epsilon = weights, epsilon
        self.nodes: list[Any] = []
        self.tensors: list[Any] = []

    def store(self, name: str, values: np.ndarray | None = None) -> str:
        from onnx import numpy_helper

        values = self.weights[name] if values is None else values
        self.tensors.append(numpy_helper.from_array(values, name))
        return name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        from onnx import helper

        output = f"x{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def embed(self) -> str:
        from onnx import TensorProto

        table, scales = _quantize(self.weights[_WORDS], 127)
        rows = self.node("Gather", self.store(_WORDS, table), "tokens")
        sizes = self.node("Gather", self.store(f"{_WORDS}.scale", scales[:, None]), "tokens")
        words = self.node("Mul", self.node("Cast", rows, to=TensorProto.FLOAT), sizes)
        places = self.store(_PLACES, self.weights[_PLACES][:MAX_TOKENS] + self.weights[_TYPES][0])
        summed = self.node("Add", words, self.node("Gather", places, "positions"))
        return self.normalize(summed, "embeddings.LayerNorm")

    def layer(self, states: str, name: str, heads: int) -> str:
        parts = [
            self.linear(states, f"{name}.attention.self.{part}")
            for part in ("query", "key", "value")
        ]
        mixed = self.node("MultiHeadAttention", *parts, num_heads=heads, domain=_FUSED)
        states = self.residual(mixed, states, f"{name}.attention.output")
        wide = self.node("Gelu", self.linear(states, f"{name}.intermediate.dense"), domain=_FUSED)
        return self.residual(wide, states, f"{name}.output")

    def residual(self, inputs: str, skipped: str, name: str) -> str:
        summed = self.node("Add", self.linear(inputs, f"{name}.dense"), skipped)
        return self.normalize(summed, f"{name}.LayerNorm")

    def normalize(self, inputs: str, name: str) -> str:
        scale, shift = self.store(f"{name}.weight"), self.store(f"{name}.bias")
        return self.node("LayerNormalization", inputs, scale, shift, epsilon=self.epsilon)

    def linear(self, inputs: str, name: str) -> str:
        # With all eight bits, the sums overflow on CPUs that lack VNNI.
        matrix, scales = _quantize(self.weights[f"{name}.weight"], 63)
        stored = self.store(f"{name}.weight", matrix.T), self.store(f"{name}.weight.scale", scales)
        bias = self.store(f"{name}.bias")
        return self.node("DynamicQuantizeMatMul", inputs, *stored, "", bias, domain=_FUSED)
