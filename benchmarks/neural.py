"""Causal scoring beside minicons, and what a neural model gains on LibriSpeech."""

import gzip
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, groupby, product
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from minicons.scorer import IncrementalLMScorer
from transformers import AutoModelForCausalLM, AutoTokenizer

import rescorer
from asr import SEEDS, over_seeds, rescore
from harness import Setup, medians, setup, table
from rescorer.plugin_api import Array
from rescorer.ranking.tuning import cross_validation
from rescorer.text.writing import written_form

MODEL = "HuggingFaceTB/SmolLM2-135M"


def every(bench: Setup, step: int) -> Path:
    lines = gzip.decompress(bench.lists("asr-librispeech-dev-other").read_bytes()).splitlines(True)
    (path := bench.scratch / f"every-{step}.jsonl").write_bytes(b"".join(lines[::step]))
    return path


def minicons(name: str) -> IncrementalLMScorer:
    network = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    return IncrementalLMScorer(network, "cpu", tokenizer=AutoTokenizer.from_pretrained(name))


def by_minicons(peer: IncrementalLMScorer, texts: list[str], size: int) -> None:
    for start in range(0, len(texts), size):
        peer.sequence_score(texts[start : start + size], reduction=torch.sum, bos_token=True)


@contextmanager
def without_cache() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as empty, patch.dict(os.environ, RESCORER_CACHE=empty):
        yield


def speed(bench: Setup, name: str) -> list[str]:
    records = map(json.loads, every(bench, 100).read_text().splitlines())
    texts = [c["text"].lower() + "." for record in records for c in record["candidates"]]
    peer, model = minicons(name), rescorer.load(f"hf:{name}")
    network, tokenizer, by_peer = peer.model, peer.tokenizer, partial(by_minicons, peer, texts)

    def by_rescorer() -> Array:
        with without_cache():
            return model.score(texts, eos=False)

    def plain(text: str) -> float:
        ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer.encode(text)]])
        with torch.inference_mode():
            return float(network(ids).logits[0, :-1].log_softmax(-1).gather(1, ids.T[1:]).sum())

    difference = np.abs(np.subtract(by_rescorer(), [*map(plain, texts)])).max()
    trials = medians({str(size): partial(by_peer, size) for size in (2, 5, 10, 20, 40)}, 1)
    best = int(min(trials, key=trials.__getitem__))
    tasks = {"minicons": partial(by_peer, best), "rescorer": by_rescorer}
    theirs, ours = medians(tasks, bench.runs).values()  # type: ignore[arg-type]
    figures = [f"{theirs:.1f}", f"{ours:.1f}", f"{theirs / ours:.1f}", f"{difference:.0e}"]
    return [name, str(best), *figures]


def chapters(bench: Setup) -> Path:
    """Every fifth chapter of dev-other."""
    lines = every(bench, 1).read_text().splitlines(True)
    runs = [[*run] for _, run in groupby(lines, lambda x: json.loads(x)["id"].rsplit("-", 1)[0])]
    (path := bench.scratch / "chapters.jsonl").write_text("".join(chain(*runs[::5])))
    return path


def accuracy(bench: Setup) -> None:
    lists, both = chapters(bench), ["-m", "en", "-m", f"hf:{MODEL}"]
    systems = {
        "`en`": [],
        "`en` and SmolLM2, `--exact`": [*both, "--exact"],
        "`en` and SmolLM2": both,
        "with `--documents-from-ids`": [*both, "--documents-from-ids"],
        "and `--recombine`": [*both, "--documents-from-ids", "--recombine"],
    }
    rows = [[name, over_seeds(bench, lists, "--folds", 5, *each)] for name, each in systems.items()]
    summary = rescore(bench, lists)
    heading = f"{summary['lists']} lists (first pass {summary['first_pass']:.2f})"
    table([heading, "Cross-validated (mean, range)"], rows)


def held_out_wer(records: list[Any], **options: Any) -> float:
    """Rank each third with weights from the rest, as a user would. Unlike --folds, this prunes."""
    errors = words = 0
    for seed, (training, testing) in product(SEEDS, cross_validation(len(records), 3)):
        dev, test = ([records[n] for n in part] for part in (training, testing))
        size = sum(len(record["reference"].split()) for record in test)
        errors += (
            size * rescorer.rescore(test, tune=dev, seed=seed, **options).summary()["rescored"]
        )
        words += size
    return errors / words


def ranking(bench: Setup) -> None:
    """Rank with and without estimates. The timed runs start with an empty cache."""
    records = [*map(json.loads, chapters(bench).read_text().splitlines())]
    sample, model = records[::8], rescorer.load(f"hf:{MODEL}")
    texts = [written_form(c["text"]) for record in sample for c in record["candidates"]]

    def rank(**options: Any) -> None:
        with without_cache():
            list(rescorer.rescore(sample, **options))

    tasks, errors = {"minicons": partial(by_minicons, minicons(MODEL), texts, 10)}, {}
    systems = {"SmolLM2": [model], "`en` and SmolLM2": [rescorer.load("en"), model]}
    for name, models in systems.items():
        for label, exact in ((f"{name}, `--exact`", True), (name, False)):
            errors[label] = f"{held_out_wer(records, models=models, exact=exact):.2f}"
            weights = rescorer.tune(records, models, exact=exact)
            tasks[label] = partial(rank, models=models, weights=weights, exact=exact)
    seconds = medians(tasks, bench.runs)
    rows = [
        [
            name,
            f"{len(sample) / each:.1f}",
            f"{seconds['minicons'] / each:.1f}",
            errors.get(name, ""),
        ]
        for name, each in seconds.items()
    ]
    table(["Ranking", "Lists a second", "Ratio to minicons", "WER"], rows)


def scoring(bench: Setup) -> None:
    heading = ["Model", "Batch", "minicons, s", "rescorer, s", "Ratio", "Largest difference"]
    table(heading, [speed(bench, name) for name in ("distilbert/distilgpt2", MODEL)])


if __name__ == "__main__":
    with setup(__doc__) as bench:
        for part in (scoring, accuracy, ranking):
            if bench.wants(part.__name__):
                part(bench)
