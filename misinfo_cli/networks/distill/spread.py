"""Guess the teacher's answer to every phrase from what it computed while answering one.

The teacher's hidden states describe the post whichever phrase was asked, so a regression on
them fills in the pairs that there was no time to ask. Phrases that go together share their labels.
"""

import numpy as np

from misinfo_cli.networks.distill.score_loss import Scale
from misinfo_cli.networks.encoders import torch_models

_PENALTY = 0.5
_ROUNDS = 2
_SHRINKAGE = 0.1
_EPOCHS, _FEWEST_STEPS, _BATCH = 25, 200, 256


def post_states(states: np.ndarray, posts: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """One row a post from one row a pass, less what is due to the phrase that was asked."""
    states = states.astype(np.float32)
    for phrase in np.unique(asked):
        states[asked == phrase] -= states[asked == phrase].mean(axis=0)
    means = np.zeros((posts.max() + 1, states.shape[1]), np.float32)
    for post, row in zip(posts, states, strict=True):
        means[post] += row
    means /= np.maximum(np.bincount(posts), 1)[:, None]
    means /= np.maximum(means.std(axis=0), 1e-6) * means.shape[1] ** 0.5
    return means


def main_axes(states: np.ndarray, most: int = 256) -> np.ndarray:
    """The states along their principal axes, with a mean square of 1."""
    axes = np.linalg.eigh(states.T @ states)[1][:, -most:]
    parts = states @ axes
    return parts / max(float(parts.std()), 1e-6)


def spread(states: np.ndarray, labels: np.ndarray, scale: Scale, seed: int) -> np.ndarray:
    """Predict all of `labels`, which are standardised and NaN where unknown. This loads torch."""
    answered = ~np.isnan(labels).all(axis=1)
    linear = states @ fit_linear(states[answered], labels[answered])
    return (linear + 2 * _by_network(states, labels, answered, scale, seed)) / 3


def fit_linear(states: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Weights, fitted in turns with how alike the phrases are."""
    identity = np.eye(labels.shape[1])
    covariance = 0.6 * identity + 0.4
    for _ in range(_ROUNDS):
        weights = _ridge(states, labels, covariance)
        guesses = states @ weights
        unit = guesses / np.maximum(np.linalg.norm(guesses, axis=0), 1e-12)
        covariance = (1 - _SHRINKAGE) * unit.T @ unit + _SHRINKAGE * identity
    return weights


def _ridge(states: np.ndarray, labels: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Ridge regression in which the phrases' weights have this prior `covariance`."""
    from scipy.sparse.linalg import LinearOperator, cg

    known = ~np.isnan(labels)
    root = np.linalg.cholesky(covariance).astype(np.float32)
    shape = (states.shape[1], labels.shape[1])

    def normal_equations(flat: np.ndarray) -> np.ndarray:
        fitted = states @ (flat.reshape(shape) @ root.T) * known
        return (states.T @ fitted @ root).ravel() + _PENALTY * flat

    right = (states.T @ np.nan_to_num(labels) @ root).ravel()
    operator = LinearOperator((right.size, right.size), normal_equations, dtype=np.float32)
    solution, _ = cg(operator, right, rtol=2e-3, maxiter=80)
    return solution.reshape(shape) @ root.T


def _by_network(
    states: np.ndarray, labels: np.ndarray, answered: np.ndarray, scale: Scale, seed: int
) -> np.ndarray:
    import torch
    from torch import nn

    torch.manual_seed(seed)
    width = states.shape[1]
    network = nn.Sequential(
        nn.Linear(width, 512), nn.GELU(), nn.Dropout(0.3), nn.Linear(512, labels.shape[1])
    )
    inputs = torch.from_numpy(states) * width**0.5
    known, wanted = torch.tensor(~np.isnan(labels)), torch.tensor(np.nan_to_num(labels))
    usable = torch.tensor(np.flatnonzero(answered))
    steps = max(_FEWEST_STEPS, _EPOCHS * len(usable) // _BATCH)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=2, fused=True)
    pace = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, 1e-3, total_steps=steps, pct_start=0.1, cycle_momentum=False
    )
    # Drawing fresh dropout for the inputs at every step would take longer than the step.
    masks = 2.0 * (torch.rand(1024, width) < 0.5)
    bfloat16 = torch_models.device_name() == "cpu" and torch_models.has_fast_bfloat16()
    for _ in range(steps):
        rows = usable[torch.randint(len(usable), (_BATCH,))]
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            found = network(inputs[rows] * masks[torch.randint(len(masks), (_BATCH,))])
        (scale.errors(found.float(), wanted[rows]) * known[rows]).sum(dim=1).mean().backward()
        optimizer.step()
        optimizer.zero_grad()
        pace.step()
    with torch.inference_mode():
        return network.eval()(inputs).numpy()
