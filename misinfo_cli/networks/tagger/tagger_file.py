"""The tagger's file: labels in JSON and weights in NumPy's format, in one zip.

The file holds no spaCy config and none of spaCy's own serialisation. The pipeline is assembled
here from spaCy's versioned architectures and then given the weights, so a file can name no code
and no other file, and it outlives changes in how spaCy saves its models.

Importing this module imports spaCy, and so torch.
"""

import json
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from spacy.lang.en import English
from spacy.language import Language
from spacy.parts_of_speech import IDS as POS_IDS
from spacy.training import Example
from thinc.api import Model, use_ops

from misinfo_cli.core.errors import InputError

FORMAT = 1
WIDTH, DEPTH, PIECES = 96, 4, 3
HIDDEN_WIDTH, HIDDEN_PIECES = 64, 2
EMBEDDING_ROWS = {"NORM": 24_000, "PREFIX": 500, "SUFFIX": 5_000, "SHAPE": 1_500}

# `tags` and `pos` are lists; `parser` and `ner` map each kind of move to its labels' frequencies.
Labels = dict[str, Any]

_MAX_UNPACKED_BYTES = 32 * 2**20
_MAX_LABELS_BYTES = 2**15


def build_pipeline(labels: Labels) -> Language:
    """An untrained pipeline whose four components share one encoder."""
    # NumPy's BLAS multiplies these matrices about three times as fast as thinc's own.
    with use_ops("numpy", use_blis=False):
        nlp = English()
        for name, model in _architectures().items():
            nlp.add_pipe(name, config={"model": model})
    pos = {f"POS={name}": POS_IDS[name] for name in labels["pos"]}
    options = {
        "tok2vec": {},
        "tagger": {"labels": labels["tags"]},
        "morphologizer": {"labels": {"morph": dict.fromkeys(pos, ""), "pos": pos}},
        "parser": {"labels": labels["parser"]},
        "ner": {"labels": labels["ner"]},
    }
    sample = [Example.from_dict(nlp.make_doc("A sample"), {})]
    for name, component in nlp.pipeline:
        component.initialize(lambda: sample, nlp=nlp, **options[name])
    return nlp


def parameters(nlp: Language) -> Iterator[tuple[str, Model, str]]:
    """Each array of weights: its key in the file, its layer, and its name in that layer."""
    for component_name, component in nlp.pipeline:
        layers = [layer for layer in component.model.walk(order="dfs_pre") if layer.param_names]
        for number, layer in enumerate(layers):
            for name in layer.param_names:
                yield f"{component_name}.{number}.{layer.name}.{name}", layer, name


def write_tagger(nlp: Language, labels: Labels, path: Path) -> None:
    """Save a pipeline that `build_pipeline(labels)` made, in half precision."""
    with zipfile.ZipFile(path, "w") as archive:
        with archive.open(_member("labels.json"), "w") as file:
            file.write(json.dumps({"format": FORMAT, **labels}).encode())
        for key, layer, name in parameters(nlp):
            with archive.open(_member(f"{key}.npy"), "w") as file:
                np.save(file, layer.get_param(name).astype("<f2"))


def read_tagger(path: Path) -> Language:
    """Load a file that `write_tagger` wrote."""
    try:
        with zipfile.ZipFile(path) as archive:
            nlp = build_pipeline(_read_labels(archive))
            for key, layer, name in parameters(nlp):
                layer.set_param(name, _read_weights(archive, key, layer.get_param(name).shape))
    except OSError as error:
        raise InputError(f"{path}: cannot read the tagger: {error.strerror or error}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path}: not a tagger file, or a damaged one: {error}") from error
    return nlp


def _architectures() -> dict[str, dict[str, Any]]:
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": WIDTH}
    classifier = {"@architectures": "spacy.Tagger.v2", "tok2vec": listener}
    transitions = {
        "@architectures": "spacy.TransitionBasedParser.v2",
        "tok2vec": listener,
        "extra_state_tokens": False,
        "hidden_width": HIDDEN_WIDTH,
        "maxout_pieces": HIDDEN_PIECES,
        "use_upper": True,
    }
    encoder = {
        "@architectures": "spacy.Tok2Vec.v2",
        "embed": {
            "@architectures": "spacy.MultiHashEmbed.v2",
            "width": WIDTH,
            "attrs": list(EMBEDDING_ROWS),
            "rows": list(EMBEDDING_ROWS.values()),
            "include_static_vectors": False,
        },
        "encode": {
            "@architectures": "spacy.MaxoutWindowEncoder.v2",
            "width": WIDTH,
            "depth": DEPTH,
            "window_size": 1,
            "maxout_pieces": PIECES,
        },
    }
    return {
        "tok2vec": encoder,
        "tagger": classifier,
        "morphologizer": classifier,
        "parser": {**transitions, "state_type": "parser"},
        "ner": {**transitions, "state_type": "ner"},
    }


def _member(name: str) -> zipfile.ZipInfo:
    """An entry without a date, so that the same weights make the same file."""
    member = zipfile.ZipInfo(name)
    member.compress_type = zipfile.ZIP_DEFLATED
    return member


def _read_labels(archive: zipfile.ZipFile) -> Labels:
    unpacked = sum(member.file_size for member in archive.infolist())
    if (
        unpacked > _MAX_UNPACKED_BYTES
        or archive.getinfo("labels.json").file_size > _MAX_LABELS_BYTES
    ):
        raise ValueError("it is too large")
    labels = json.loads(archive.read("labels.json"))
    if labels["format"] != FORMAT:
        raise InputError(
            f"{archive.filename}: the tagger has format {labels['format']!r}, and this version "
            f"reads format {FORMAT}. Upgrade misinfo."
        )
    # spaCy indexes C arrays by the kind of move, unchecked.
    for name, kinds in (("parser", "01234"), ("ner", "012345")):
        moves = labels[name]
        if not isinstance(moves, dict) or set(moves) != set(kinds):
            raise ValueError(f"its {name} has other moves than spaCy's")
        labels[name] = {int(kind): dict(counts) for kind, counts in moves.items()}
    return labels


def _read_weights(archive: zipfile.ZipFile, key: str, shape: tuple[int, ...]) -> np.ndarray:
    with archive.open(f"{key}.npy") as file:
        np.lib.format.read_magic(file)
        if np.lib.format.read_array_header_1_0(file) != (shape, False, np.dtype("<f2")):
            raise ValueError(f"{key} is not a half-precision array of shape {shape}")
        weights = np.frombuffer(file.read(), "<f2").reshape(shape).astype(np.float32)
    if not np.isfinite(weights).all():
        raise ValueError(f"{key} holds values that are not finite")
    return weights
