"""The LSTM that the paper sets beside its CNN. It loads torch, so run it in the isolated pool."""

import copy
from typing import Any

import numpy as np

from misinfo_cli.hatecrime.forecasting import network
from misinfo_cli.hatecrime.forecasting.network import Windows
from misinfo_cli.hatecrime.forecasting.windows import WindowSplit

#: The paper gives no size. The training rules are the CNN's.
UNITS = 64


def forecast(split: WindowSplit, seed: int) -> np.ndarray:
    """Train an LSTM, and give its forecasts for the scored windows."""
    model = _LSTM(split.learn.inputs.shape[-1], seed)
    network.train(model, split.learn, split.stop, seed)
    return model.predict(split.score.inputs)


class _LSTM:
    def __init__(self, channels: int, seed: int) -> None:
        import torch

        torch.manual_seed(seed)
        self._torch, nn = torch, torch.nn
        head = nn.Sequential(nn.Dropout(network.DROPOUT), nn.Linear(UNITS, network.WEEKS_OUT))
        self._layers = nn.ModuleList([nn.LSTM(channels, UNITS, batch_first=True), head])
        self._adam = torch.optim.Adam(self._layers.parameters(), eps=network.EPSILON, fused=True)

    def _forward(self, inputs: np.ndarray) -> Any:
        recurrent, head = self._layers
        return head(recurrent(self._torch.from_numpy(inputs))[0][:, -1])

    def epoch(self, windows: Windows, rate: float, rng: np.random.Generator) -> None:
        self._layers.train()
        self._adam.param_groups[0]["lr"] = rate
        order = rng.permutation(len(windows.inputs))
        for batch in np.split(order, range(network.BATCH, len(order), network.BATCH)):
            self._adam.zero_grad()
            targets = self._torch.from_numpy(windows.targets[batch])
            (self._forward(windows.inputs[batch]) - targets).square().mean().backward()
            self._adam.step()

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        self._layers.eval()
        return self._forward(inputs).detach().numpy()

    def save(self) -> Any:
        return copy.deepcopy(self._layers.state_dict())

    def restore(self, saved: Any) -> None:
        self._layers.load_state_dict(saved)
