import json

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.workers import isolated_map
from misinfo_cli.networks.distill.student_export import student_encoder
from misinfo_cli.networks.encoders.checkpoint import Checkpoint
from misinfo_cli.networks.encoders.torch_encoder import TorchEncoder
from misinfo_cli.networks.zero_shot.student import open_student, student_logits
from tests.tiny_zero_shot import head, synthetic_posts, tiny_student


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tiny_student(tmp_path_factory.mktemp("student"), ["Wake up!"])


def mean_states(task):
    folder, texts = task
    encoder = TorchEncoder(Checkpoint.fetch(str(folder)))
    windows = [next(encoder.windower.windows(text, 128)) for text in texts]
    return np.array([states.mean(axis=0) for states in encoder.states(windows)])


def test_the_file_computes_what_transformers_does(path):
    texts, weights = synthetic_posts(30), head(9, 32)
    [states] = isolated_map(mean_states, [(path.parent, texts)])
    expected = states @ weights["head.weight"].T + weights["head.bias"]
    assert expected.std(axis=0).mean() > 0.3
    np.testing.assert_allclose(open_student(path).logits(texts), expected, atol=0.1)


def test_the_encoder_can_be_taken_out_again(path):
    weights, config, _ = student_encoder(path.read_bytes())
    original = load_file(path.parent / "model.safetensors")
    assert config["num_hidden_layers"] == 2
    assert set(weights) == {name for name in original if "pooler" not in name}
    for name in weights:
        if "position" not in name and "token_type" not in name:
            np.testing.assert_allclose(weights[name], original[name], atol=0.005)


@given(st.lists(st.text(max_size=300), min_size=1, max_size=5))
def test_any_post_gets_the_same_finite_scores_alone_as_in_company(path, texts):
    student = open_student(path)
    together = student.logits(texts)
    assert np.isfinite(together).all()
    np.testing.assert_array_equal(student.logits(texts[-1:]), together[-1:])


def test_jobs_change_nothing(path):
    student, texts = open_student(path), [*synthetic_posts(600), "lie " * 5000]
    np.testing.assert_array_equal(student_logits(path, texts, jobs=2), student.logits(texts))


def name_another_file(model):
    onnx.external_data_helper.set_external_data(model.graph.initializer[-1], "other.bin")


def hide_a_tensor(model):
    attribute = onnx.helper.make_attribute("value", model.graph.initializer[-1])
    model.graph.node[0].attribute.append(attribute)


def use_another_operator(model):
    model.graph.node[-1].op_type = "Sub"


def drop_the_metadata(model):
    del model.metadata_props[:]


def come_from_the_future(model):
    model.metadata_props[0].value = json.dumps({"format": 2})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (name_another_file, "more than a plain network"),
        (hide_a_tensor, "more than a plain network"),
        (use_another_operator, "more than a plain network"),
        (drop_the_metadata, "lists no phrases"),
        (come_from_the_future, "format is 2"),
    ],
)
def test_only_plain_students_are_opened(path, tmp_path, change, cause):
    model = onnx.load(path)
    change(model)
    (tmp_path / "changed.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(InputError, match=cause):
        open_student(tmp_path / "changed.onnx")


@pytest.mark.parametrize("length", [0, 1000])
def test_a_cut_off_file_is_wrong_input(path, tmp_path, length):
    (tmp_path / "cut.onnx").write_bytes(path.read_bytes()[:length])
    with pytest.raises(InputError, match=r"cut\.onnx is not a student"):
        open_student(tmp_path / "cut.onnx")
