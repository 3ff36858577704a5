"""BART with int8 products: for the student's training labels, never for measuring it.

One scale a tensor ruins BART. Here each token and each output has its own, and the inputs' outliers
are first moved into the weights (SmoothQuant). This needs a C++ compiler and pays off with VNNI.
"""

from functools import cache
from pathlib import Path

import torch

from misinfo_cli.networks.distill import teacher
from misinfo_cli.networks.zero_shot import nli


@torch.compile(dynamic=True)
def _quantize(inputs, smoothing):
    inputs = inputs.float() / smoothing
    scales = inputs.abs().amax(dim=1, keepdim=True).clamp_min(1e-6) / 127
    return (inputs / scales).round().to(torch.int8), scales


@torch.compile(dynamic=True)
def _restore(products, token_scales, output_scales, bias):
    return (products.float() * token_scales * output_scales + bias).to(torch.bfloat16)


class Int8Linear(torch.nn.Module):
    def __init__(self, plain: torch.nn.Linear, peaks: torch.Tensor) -> None:
        super().__init__()
        weight = plain.weight.float()
        self.smoothing = (peaks.clamp_min(1e-3) / weight.abs().amax(dim=0).clamp_min(1e-4)).sqrt()
        weight = weight * self.smoothing
        self.scales = weight.abs().amax(dim=1) / 127
        self.matrix = (weight / self.scales[:, None]).round().to(torch.int8)
        self.bias = plain.bias.float()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        tokens, scales = _quantize(inputs.flatten(0, -2), self.smoothing)
        outputs = _restore(torch._int_mm(tokens, self.matrix.T), scales, self.scales, self.bias)
        return outputs.unflatten(0, inputs.shape[:-1])


@cache
def load_int8(calibration: tuple[nli.Pair, ...], folder: Path) -> nli.NliModel:
    """The teacher, smoothed by the activations that `calibration` gives it."""
    nli_model = teacher.load_fast(folder)
    if nli_model.network.dtype != torch.bfloat16 or nli_model.network.device.type != "cpu":
        return nli_model
    peaks = {}

    def record(layer, arguments):
        tokens = torch.nn.functional.normalize(arguments[0].float().flatten(0, -2), dim=1)
        peaks[layer] = tokens.abs().amax(dim=0).maximum(peaks.get(layer, torch.zeros(1)))

    layers = {
        name: layer
        for name, layer in nli_model.network.named_modules()
        if isinstance(layer, torch.nn.Linear) and ".layers." in name
    }
    for layer in layers.values():
        layer.register_forward_pre_hook(record)
    nli_model.logits(calibration)
    for name, layer in layers.items():
        nli_model.network.set_submodule(name, Int8Linear(layer, peaks[layer]))
    return nli_model
