"""Spell out a BERT as an ONNX graph with int8 weights.

The graph is written, not traced, so that it needs no torch and holds only operators of our choice.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

_FUSED = "com.microsoft"


def quantize(rows: np.ndarray, largest: int) -> tuple[np.ndarray, np.ndarray]:
    """Whole numbers up to `largest`, and the scale of each row."""
    scales = np.maximum(np.abs(rows).max(axis=1), 1e-8) / largest
    return np.round(rows / scales[:, None]).astype(np.int8), scales.astype(np.float32)


class Graph:
    """A graph being built from a BertModel's weights. Each method returns its output's name."""

    def __init__(self, weights: Mapping[str, np.ndarray], heads: int, epsilon: float) -> None:
        self.weights, self.heads, self.epsilon = weights, heads, epsilon
        self.nodes: list[Any] = []
        self.tensors: list[Any] = []

    def store(self, name: str, values: np.ndarray | None = None) -> str:
        """A constant: `values`, or the weights of that name."""
        from onnx import numpy_helper

        values = self._floats(name) if values is None else values
        self.tensors.append(numpy_helper.from_array(values, name))
        return name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        """Add one operator to the graph."""
        from onnx import helper

        output = f"x{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def layers(self, states: str, numbers: range) -> str:
        """Transformer layers. Before layer 0 comes the embeddings' normalisation."""
        if numbers.start == 0:
            states = self._normalize(states, "embeddings.LayerNorm")
        for number in numbers:
            states = self._layer(states, f"encoder.layer.{number}")
        return states

    def serialize(
        self,
        inputs: Mapping[str, tuple[type, Sequence[int | str]]],
        output: str,
        shape: Sequence[int | str],
        metadata: Mapping[str, str] | None = None,
    ) -> bytes:
        """The ONNX file. `inputs` gives each one's numpy type and shape."""
        from onnx import helper

        def describe(name: str, kind: type, shape: Sequence[int | str]) -> Any:
            code = helper.np_dtype_to_tensor_dtype(np.dtype(kind))
            return helper.make_tensor_value_info(name, code, shape)

        model = helper.make_model(
            helper.make_graph(
                self.nodes,
                "bert",
                [describe(name, *about) for name, about in inputs.items()],
                [describe(output, np.float32, shape)],
            ),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
            ir_version=8,
        )
        model.graph.initializer.extend(self.tensors)
        helper.set_model_props(model, dict(metadata or {}))
        return bytes(model.SerializeToString())

    def _layer(self, states: str, name: str) -> str:
        parts = [
            self._linear(states, f"{name}.attention.self.{part}")
            for part in ("query", "key", "value")
        ]
        mixed = self.node("MultiHeadAttention", *parts, num_heads=self.heads, domain=_FUSED)
        states = self._residual(mixed, states, f"{name}.attention.output")
        wide = self.node("Gelu", self._linear(states, f"{name}.intermediate.dense"), domain=_FUSED)
        return self._residual(wide, states, f"{name}.output")

    def _residual(self, inputs: str, skipped: str, name: str) -> str:
        summed = self.node("Add", self._linear(inputs, f"{name}.dense"), skipped)
        return self._normalize(summed, f"{name}.LayerNorm")

    def _normalize(self, inputs: str, name: str) -> str:
        scale, shift = self.store(f"{name}.weight"), self.store(f"{name}.bias")
        return self.node("LayerNormalization", inputs, scale, shift, epsilon=self.epsilon)

    def _linear(self, inputs: str, name: str) -> str:
        return self._product(
            inputs, name, self._floats(f"{name}.weight"), self.store(f"{name}.bias")
        )

    def _product(self, inputs: str, name: str, weights: np.ndarray, bias: str = "") -> str:
        # With all eight bits, the sums overflow on CPUs that lack VNNI.
        matrix, scales = quantize(weights, 63)
        stored = self.store(f"{name}.weight", matrix.T), self.store(f"{name}.weight.scale", scales)
        return self.node("DynamicQuantizeMatMul", inputs, *stored, "", bias, domain=_FUSED)

    def _floats(self, name: str) -> np.ndarray:
        return np.asarray(self.weights[name], np.float32)


class SmoothedGraph(Graph):
    """The same network with a third less rounding error, at the same speed.

    A product's input is rounded to 256 levels between its extremes, so a few large values blur the
    rest. After a normalisation those are whole channels, whose size is moved into the weights.
    After the GELU they are whole tokens, so each token gets its own scale.
    """

    def __init__(self, weights: Mapping[str, np.ndarray], heads: int, epsilon: float) -> None:
        super().__init__(weights, heads, epsilon)
        #: For each normalisation's output: that output with level channels, and their sizes.
        self._levelled: dict[str, tuple[str, np.ndarray]] = {}

    def _normalize(self, inputs: str, name: str) -> str:
        output = super()._normalize(inputs, name)
        sizes = np.abs(self._floats(f"{name}.weight")) + np.abs(self._floats(f"{name}.bias"))
        sizes = np.maximum(sizes / max(np.median(sizes), np.float32(1e-6)), 1)
        levelled = self.node("Mul", output, self.store(f"{name}.level", 1 / sizes))
        self._levelled[output] = levelled, sizes
        return output

    def _linear(self, inputs: str, name: str) -> str:
        weights, bias = self._floats(f"{name}.weight"), self.store(f"{name}.bias")
        if inputs in self._levelled:
            levelled, sizes = self._levelled[inputs]
            return self._product(levelled, name, weights * sizes, bias)
        if ".attention." in name:
            return self._product(inputs, name, weights, bias)
        least = self.store(f"{name}.least", np.ones(1, np.float32))
        peaks = self.node("Max", self.node("ReduceMax", inputs, axes=[2]), least)
        product = self._product(self.node("Div", inputs, peaks), name, weights)
        return self.node("Add", self.node("Mul", product, peaks), bias)


class FloatGraph(Graph):
    """The same network without rounding, at less than half the speed."""

    def _linear(self, inputs: str, name: str) -> str:
        matrix = self.store(f"{name}.weight", self._floats(f"{name}.weight").T)
        return self.node("Add", self.node("MatMul", inputs, matrix), self.store(f"{name}.bias"))
