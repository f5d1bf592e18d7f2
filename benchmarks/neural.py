"""Causal scoring beside minicons, and what a neural model gains on LibriSpeech."""

import gzip
import json
import os
import tempfile
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from minicons.scorer import IncrementalLMScorer
from transformers import AutoModelForCausalLM, AutoTokenizer

import rescorer
from asr import rescore
from harness import Setup, medians, setup, table
from rescorer.plugin_api import Array

MODEL = "HuggingFaceTB/SmolLM2-135M"


def every(bench: Setup, step: int) -> Path:
    lines = gzip.decompress(bench.lists("asr-librispeech-dev-other").read_bytes()).splitlines(True)
    (path := bench.scratch / f"every-{step}.jsonl").write_bytes(b"".join(lines[::step]))
    return path


def speed(bench: Setup, name: str) -> list[str]:
    records = map(json.loads, every(bench, 100).read_text().splitlines())
    texts = [c["text"].lower() + "." for record in records for c in record["candidates"]]
    network = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(name)
    peer = IncrementalLMScorer(network, "cpu", tokenizer=tokenizer)
    model = rescorer.load(f"hf:{name}")

    def by_minicons(size: int) -> None:
        for start in range(0, len(texts), size):
            peer.sequence_score(texts[start : start + size], reduction=torch.sum, bos_token=True)

    def by_rescorer() -> Array:
        with tempfile.TemporaryDirectory() as empty, patch.dict(os.environ, RESCORER_CACHE=empty):
            return model.score(texts, eos=False)

    def plain(text: str) -> float:
        ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer.encode(text)]])
        with torch.inference_mode():
            return float(network(ids).logits[0, :-1].log_softmax(-1).gather(1, ids.T[1:]).sum())

    difference = np.abs(np.subtract(by_rescorer(), [*map(plain, texts)])).max()
    trials = medians({str(size): partial(by_minicons, size) for size in (2, 5, 10, 20, 40)}, 1)
    best = int(min(trials, key=trials.__getitem__))
    tasks = {"minicons": partial(by_minicons, best), "rescorer": by_rescorer}
    theirs, ours = medians(tasks, bench.runs).values()  # type: ignore[arg-type]
    figures = [f"{theirs:.1f}", f"{ours:.1f}", f"{theirs / ours:.1f}", f"{difference:.0e}"]
    return [name, str(best), *figures]


def accuracy(bench: Setup) -> None:
    lists, rows = every(bench, 5), []
    systems = {
        "`en`": ["-m", "en"],
        "SmolLM2-135M": ["-m", f"hf:{MODEL}"],
        "Both, with consensus": ["-m", "en", "-m", f"hf:{MODEL}", "--consensus"],
    }
    for label, options in systems.items():
        results = [
            rescore(bench, lists, *options, *o) for o in ([], ["--folds", 5], ["--tune", lists])
        ]
        rows.append([label, *(f"{result['rescored']:.2f}" for result in results)])
    heading = f"WER (first pass {results[0]['first_pass']:.2f})"
    table([heading, "Untuned", "Cross-validated", "Tuned on itself"], rows)


if __name__ == "__main__":
    with setup(__doc__) as bench:
        heading = ["Model", "Batch", "minicons, s", "rescorer, s", "Ratio", "Largest difference"]
        table(heading, [speed(bench, name) for name in ("distilbert/distilgpt2", MODEL)])
        accuracy(bench)
