"""The paper's CNN in plain Keras: the reference for `cnn`. It needs the `tensorflow` extra."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from misinfo_cli.hatecrime.forecasting import network
from misinfo_cli.hatecrime.forecasting.network import Windows


def build(weights: Sequence[np.ndarray], dropout: float = network.DROPOUT) -> Any:
    """The compiled model, holding `weights`."""
    keras = _keras()
    layers = keras.layers
    model = keras.Sequential(
        [
            keras.Input((network.WEEKS_IN, weights[0].shape[1])),
            *(
                layers.Conv1D(filters, network.KERNEL, padding="same", activation="relu")
                for filters in network.FILTERS
            ),
            layers.Flatten(),
            layers.Dense(network.UNITS, activation="relu"),
            layers.Dropout(dropout),
            layers.Dense(network.WEEKS_OUT),
        ]
    )
    model.set_weights(weights)
    model.compile(keras.optimizers.Adam(network.RATE), loss="mse")
    return model


def callbacks() -> list[Any]:
    """The paper's rules for stopping and for lowering the learning rate."""
    rules = _keras().callbacks
    return [
        rules.EarlyStopping(patience=network.PATIENCE, restore_best_weights=True),
        rules.ReduceLROnPlateau(
            factor=network.PLATEAU_FACTOR,
            patience=network.PLATEAU_PATIENCE,
            min_lr=network.LOWEST_RATE,
        ),
    ]


def forecast(learn: Windows, stop: Windows, inputs: np.ndarray, seed: int) -> np.ndarray:
    """Train a model, and give its forecasts for `inputs`."""
    keras = _keras()
    keras.backend.clear_session()
    keras.utils.set_random_seed(seed)
    model = build(network.initial_weights(inputs.shape[-1], seed))
    model.fit(
        learn.inputs,
        learn.targets,
        validation_data=(stop.inputs, stop.targets),
        batch_size=network.BATCH,
        epochs=network.MOST_EPOCHS,
        callbacks=callbacks(),
        verbose=0,
    )
    return np.asarray(model(inputs, training=False))


@cache
def _keras() -> Any:
    os.environ.update(KERAS_BACKEND="tensorflow", TF_CPP_MIN_LOG_LEVEL="3")
    # One thread, so that results do not depend on the number of cores.
    os.environ.update(TF_NUM_INTRAOP_THREADS="1", TF_NUM_INTEROP_THREADS="1")
    # TensorFlow's libraries write to stderr as they load, whatever the log level.
    stderr = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            import keras
            import tensorflow

            tensorflow.constant(0)
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
    return keras
