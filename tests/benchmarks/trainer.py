"""The sharded trainer against a plain transformers loop: trainer.py [POSTS] [JOBS]

One epoch over every layer of all-MiniLM-L6-v2, on the same batches of PAN 2024's English posts.
Imports are not timed.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from misinfo_cli.networks.encoders import hub, torch_models
from misinfo_cli.networks.encoders.checkpoint import Checkpoint
from misinfo_cli.networks.finetune.training import FineTuning
from tests.benchmarks.timing import DATA, row


def plain(training, threads):
    torch.set_num_threads(threads)
    torch.manual_seed(0)
    folder = training.checkpoint.folder
    tokenizer = AutoTokenizer.from_pretrained(folder)
    # Like ours, it has no dropout and leaves the word table alone. Unlike ours, it cuts long posts.
    network = AutoModelForSequenceClassification.from_pretrained(folder).eval()
    network.get_input_embeddings().requires_grad_(False)
    optimizer = torch.optim.AdamW(network.parameters(), 1e-4, fused=True)
    for rows in training.batches()[0]:
        texts = [training.inputs[at] for at in rows]
        batch = tokenizer(texts, padding=True, truncation=True, max_length=256, return_tensors="pt")
        with torch.autocast("cpu", torch.bfloat16, enabled=torch_models.has_fast_bfloat16()):
            loss = network(**batch, labels=torch.tensor(training.targets[rows])).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
    return network.classifier.weight.detach().numpy()


def sharded(training, threads):
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as name:
        head, _ = training.run(Path(name), whole=False, threads=threads, steps=Path(name, "steps"))
    return head.weight


def main(count=200, jobs=2):
    posts = pd.read_csv(DATA / "pan24/en_train.csv.gz").sample(count, random_state=0)
    training = FineTuning(
        checkpoint=Checkpoint.fetch(hub.ENCODER_MODEL),
        frozen_layers=0,
        prefix="",
        inputs=posts["text"].tolist(),
        means=np.random.default_rng(0).normal(size=(count, 384)),
        targets=(posts["label"] == "conspiracy").to_numpy(int),
        sample_weight=np.ones(count),
        held_out=np.array([], int),
        n_classes=2,
        epochs=1,
        seed=0,
    )
    row("loop", "threads", "wall seconds", "CPU seconds", "the same weights as on one thread")
    for loop in (plain, sharded):
        results = []
        for threads in (1, jobs):
            wall, cpu = time.perf_counter(), time.process_time()
            results.append(loop(training, threads))
            seconds = time.perf_counter() - wall, time.process_time() - cpu
            same = np.array_equal(results[0], results[-1])
            row(loop.__name__, threads, *(f"{each:.1f}" for each in seconds), same)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
