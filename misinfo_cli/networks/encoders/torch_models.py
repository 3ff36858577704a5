"""Load transformers' models on the best device. This loads torch: use `isolated_map`."""

import shutil
from functools import cache
from pathlib import Path
from typing import Any

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.workers import isolated_map, worker_count
from misinfo_cli.networks.encoders.checkpoint import refuse_missing


def device_name(_: object = None) -> str:
    """`cuda`, `mps` or `cpu`."""
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def useful_jobs(jobs: int) -> int:
    """`jobs`, or 1 with a GPU, whose memory more workers would only fill with copies of a model.

    This asks a worker, so it is safe to call where torch must not load.
    """
    if worker_count(jobs) == 1:
        return 1
    (device,) = isolated_map(device_name, iter([None]), jobs=jobs)
    return jobs if device == "cpu" else 1


@cache
def has_cuda() -> bool:
    """Whether torch can use an NVIDIA GPU. Only where its driver is installed is a worker asked."""
    return bool(shutil.which("nvidia-smi")) and list(isolated_map(device_name, [None])) == ["cuda"]


def has_fast_bfloat16() -> bool:
    """Whether the device has instructions for bfloat16. Without them it is far slower."""
    import torch

    if device_name() == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device_name() == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def load_pretrained(loader: str, folder: Path, **options: Any) -> tuple[Any, Any]:
    """A folder's tokenizer and network. `loader` names one of transformers' Auto classes."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    local = {"local_files_only": True, "trust_remote_code": False}
    # A configuration could name an attention kernel to download. On posts, plain is as fast.
    options = {"attn_implementation": "eager", **options}
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **local)
        network, loaded = getattr(transformers, loader).from_pretrained(
            folder, output_loading_info=True, **local, **options
        )
    except MemoryError:
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{folder}: transformers can't load this model ({cause}).") from error
    # Without its files, a tokenizer is made up that knows no word, so every text reads the same.
    files = tokenizer.vocab_files_names.values()
    if files and not any((folder / name).is_file() for name in ("tokenizer.json", *files)):
        raise InputError(f"{folder} has no tokenizer files. Save the model's tokenizer there too.")
    # transformers would fill these with random numbers. A bare encoder's pooler is never used.
    missing = [
        name for name in loaded["missing_keys"] if loader != "AutoModel" or "pooler." not in name
    ]
    refuse_missing(folder, missing)
    return tokenizer, network.eval()


def for_inference(network: Any) -> Any:
    """The network on the best device, in the form that is fastest there."""
    import torch

    network.requires_grad_(False).to(device_name())
    if device_name() == "cpu" and network.dtype == torch.float32:
        _use_onednn(network)
    return network


def _use_onednn(network: Any) -> None:
    """The same float32 products by oneDNN, which is nearly twice as fast as MKL on AMD's CPUs."""
    import torch

    class Linear(torch.nn.Module):
        def __init__(self, plain: Any) -> None:
            super().__init__()
            self.weight = plain.weight.to_mkldnn()
            self.bias = None if plain.bias is None else plain.bias.to_mkldnn()

        def forward(self, inputs: Any) -> Any:
            return torch.nn.functional.linear(inputs.to_mkldnn(), self.weight, self.bias).to_dense()

    if torch.backends.mkldnn.is_available() and "AVX" in torch.backends.cpu.get_cpu_capability():
        for name, module in list(network.named_modules()):
            if type(module) is torch.nn.Linear:
                network.set_submodule(name, Linear(module))
