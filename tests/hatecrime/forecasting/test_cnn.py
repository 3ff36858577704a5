import importlib.util

import numpy as np
import pytest

from misinfo_cli.core.workers import isolated_map
from misinfo_cli.hatecrime.forecasting import keras_cnn, network
from misinfo_cli.hatecrime.forecasting.cnn import FastCNN
from misinfo_cli.hatecrime.forecasting.network import Windows, initial_weights, train

needs_keras = pytest.mark.skipif(
    not importlib.util.find_spec("tensorflow"), reason="needs the tensorflow extra"
)
#: Validation losses with gains too small to count as the end of a plateau.
LOSSES = [9, 8, 8.5, 7.99995, 8.2, 8.2, 8.2, 8.2, 7, *[7.5] * 30]


def windows(count, channels=3):
    rng = np.random.default_rng(0)
    inputs = rng.uniform(0, 100, (count, 5, channels)).astype(np.float32)
    return Windows(inputs, inputs[:, 1:, 0].copy())


class InOrder:
    """Stands in for the generator, so that both engines see the same batches."""

    permutation = staticmethod(np.arange)
    random = staticmethod(np.ones)


class Scripted:
    def __init__(self):
        self.rates = []

    def epoch(self, windows, rate, rng):
        self.rates.append(rate)

    def predict(self, inputs):
        return np.sqrt(LOSSES[len(self.rates) - 1])

    def save(self):
        return len(self.rates)

    def restore(self, saved):
        self.restored = saved


def scripted():
    learner, nothing = Scripted(), Windows(np.zeros(1), np.zeros(1))
    train(learner, nothing, nothing, 0)
    return learner


def test_the_network_is_the_papers():
    kernels = initial_weights(66, 0)[::2]
    shapes = [(3, 66, 32), (3, 32, 64), (3, 64, 128), (640, 1024), (1024, 4)]
    assert [kernel.shape for kernel in kernels] == shapes
    assert kernels[3].std() == pytest.approx(np.sqrt(2 / (640 + 1024)), rel=0.01)


def test_the_stopping_rule():
    learner = scripted()
    assert learner.rates == pytest.approx([1e-3] * 7 + [1e-4] * 7 + [1e-5] * 5 + [1e-6] * 5)
    assert learner.restored == 9


def test_it_learns_and_can_go_back():
    data, rng = windows(102), np.random.default_rng(0)
    model = FastCNN(initial_weights(3, 0))
    before, saved = model.predict(data.inputs), model.save()
    for _ in range(15):
        model.epoch(data, 1e-3, rng)
    assert np.abs(model.predict(data.inputs) - data.targets).mean() < 8
    model.restore(saved)
    assert np.array_equal(model.predict(data.inputs), before)


def keras_outputs(epochs):
    data, model = windows(30), keras_cnn.build(initial_weights(3, 0), dropout=0)
    model.optimizer.learning_rate = 1e-5 if epochs > 1 else 1e-3
    if epochs:
        model.fit(data.inputs, data.targets, batch_size=4, epochs=epochs, shuffle=False, verbose=0)
    return np.asarray(model(data.inputs)), model.get_weights()


def keras_rates(_):
    model, rules, rates = keras_cnn.build(initial_weights(3, 0)), keras_cnn.callbacks(), []
    model.stop_training = False
    for rule in rules:
        rule.set_model(model)
        rule.on_train_begin()
    while not model.stop_training:
        rates.append(float(model.optimizer.learning_rate))
        for rule in rules:
            rule.on_epoch_end(len(rates) - 1, {"val_loss": LOSSES[len(rates) - 1]})
    return rates


@pytest.mark.slow
@needs_keras
@pytest.mark.parametrize("epochs", [0, 1, 30])
def test_both_engines_give_the_same_outputs_and_take_the_same_steps(epochs):
    """Thirty epochs let units fall idle, at a rate so low that rounding errors do not grow."""
    ((expected, weights),) = isolated_map(keras_outputs, [epochs])
    data, model = windows(30), FastCNN(initial_weights(3, 0), dropout=0)
    assert np.allclose(FastCNN(weights).predict(data.inputs), expected, atol=1e-3)
    for _ in range(epochs):
        model.epoch(data, 1e-5 if epochs > 1 else network.RATE, InOrder)
    assert np.allclose(model.predict(data.inputs), expected, atol=0.05)


@pytest.mark.slow
@needs_keras
def test_both_engines_lower_the_rate_and_stop_alike():
    (rates,) = isolated_map(keras_rates, [None])
    assert scripted().rates == pytest.approx(rates)
