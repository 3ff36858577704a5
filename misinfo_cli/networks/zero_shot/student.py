"""The student: a small network that gives every phrase's score in one pass. It needs no torch.

A student is one ONNX file. Its metadata holds the tokenizer and, as JSON, the phrases and origin.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.workers import parallel_map
from misinfo_cli.networks.encoders.runtime import open_session

BUNDLED_STUDENT = Path(__file__).parents[1] / "data" / "student.onnx"
FORMAT = 1
MAX_TOKENS = 128

# None of these takes a subgraph, a tensor or a path as an attribute.
_OPERATORS = {
    *("Add", "Cast", "Gather", "LayerNormalization", "MatMul", "Mul", "ReduceMean"),
    *("DynamicQuantizeMatMul", "Gelu", "MultiHeadAttention"),
}
_POSTS_A_TASK = 250


@dataclass(frozen=True)
class Student:
    """An opened student file."""

    phrases: tuple[str, ...]
    teacher: str
    posts: int
    tokenizer: Any
    session: Any

    def logits(self, texts: Sequence[str]) -> np.ndarray:
        """A row a text and a column a phrase, on the teacher's scale."""
        logits = np.empty((len(texts), len(self.phrases)), np.float32)
        # One post a pass: the int8 scale of a batch would make a post depend on its neighbours.
        for row, text in enumerate(texts):
            tokens = np.array([self.tokenizer.encode(text).ids], np.int64)
            feed = {"tokens": tokens, "positions": np.arange(tokens.size, dtype=np.int64)}
            logits[row] = self.session.run(None, feed)[0]
        return logits


def student_logits(path: Path | None, texts: Sequence[str], jobs: int = 1) -> np.ndarray:
    """`Student.logits` on several cores, or on a cluster."""
    tasks = list(batched(texts, _POSTS_A_TASK, strict=False)) or [()]
    score = partial(_score, path and path.resolve())
    results = parallel_map(score, tasks, jobs=jobs, threads=True, description="Scoring")
    return np.concatenate(list(results))


def _score(path: Path | None, texts: Sequence[str]) -> np.ndarray:
    return open_student(path).logits(texts)


def open_student(path: Path | None) -> Student:
    """The student in `path`, or the bundled one. This runs no code and reads no other file."""
    path = path or BUNDLED_STUDENT
    status = path.stat()
    return _open(path.resolve(), (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=2)
def _open(path: Path, _version: tuple[int, ...]) -> Student:
    data = path.read_bytes()
    try:
        return parse_student(data)
    except MemoryError:
        raise
    except Exception as error:  # protobuf, tokenizers and onnxruntime share no narrower class
        cause = str(error).partition("\n")[0][:100]
        raise InputError(
            f"{path} is not a student that this version can use ({cause}). "
            "Make one with `misinfo models distill`."
        ) from error


def parse_student(data: bytes) -> Student:
    """A student from its file's bytes."""
    from tokenizers import Tokenizer

    # Ours needs no check, and loading the library for it would be a tenth of a short run.
    if data != BUNDLED_STUDENT.read_bytes():
        _check_inert(data)
    session = open_session(data)

    metadata = session.get_modelmeta().custom_metadata_map
    if "student" not in metadata:
        raise ValueError("it lists no phrases")
    about = json.loads(metadata["student"])
    if about["format"] != FORMAT:
        raise ValueError(f"its format is {about['format']}, not {FORMAT}")
    tokenizer = Tokenizer.from_str(metadata["tokenizer"])
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)

    phrases = tuple(map(str, about["phrases"]))
    student = Student(phrases, str(about["teacher"]), int(about["posts"]), tokenizer, session)
    if not np.isfinite(student.logits(["A first post."])).all():
        raise ValueError("its scores are not numbers")
    return student


def _check_inert(data: bytes) -> None:
    """ONNX lets a tensor name a file to read, and tensors can sit in many places."""
    import onnx

    model = onnx.ModelProto.FromString(data)
    graph = model.graph
    attributes = [attribute for node in graph.node for attribute in node.attribute]
    fields = {field.name for attribute in attributes for field, _ in attribute.ListFields()}
    if (
        model.functions
        or model.training_info
        or graph.sparse_initializer
        or any(tensor.external_data or tensor.data_location for tensor in graph.initializer)
        or not fields <= {"name", "type", "f", "i", "ints"}
        or not {node.op_type for node in graph.node} <= _OPERATORS
    ):
        raise ValueError("it holds more than a plain network")
