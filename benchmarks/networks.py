"""Our own neural models: on the Penn Treebank, beside a plain training loop, and on ATIS."""

import sys
import time
from functools import partial
from typing import Any

import torch
import treebank

import rescorer
from asr import rescore
from harness import Setup, medians, run, setup, table
from rescorer.neural.corpus import read_text
from rescorer.neural.fitting import MAX_GRADIENT, WEIGHT_DECAY, Fitting
from rescorer.ngram.counting.rules import Rules
from rescorer.plugins.corpora import read_corpus
from rescorer.plugins.registry import registry
from toolkit import atis_parts

TRAININGS = ("lstm", 2), ("lstm", 5), ("lstm:batching=random", 5), ("feedforward", 5)
# Under another name, the corpus's <unk> is a word like any other.
TRAIN, VALID, TEST = (
    treebank.penn[part].replace("<unk>", "UNK").splitlines() for part in ("train", "valid", "test")
)


def penn_treebank(bench: Setup) -> None:
    ngrams = rescorer.train(TRAIN, order=5, tokenizer="whitespace")
    rows = [["Kneser-Ney, order 5", "", "", "", f"{ngrams.perplexity(TEST).perplexity:.1f}", ""]]
    for name, epochs in TRAININGS:
        start = time.perf_counter()
        model = rescorer.train_neural(
            TRAIN, name, held_out=VALID, epochs=epochs, tokenizer="whitespace"
        )
        minutes = (time.perf_counter() - start) / 60
        figures = (
            model.perplexity(TEST, carry_state=True),
            model.perplexity(TEST),
            rescorer.mix([model, ngrams], held_out=VALID).perplexity(TEST),
        )
        rows.append(
            [f"`{name}`", str(epochs), f"{minutes:.0f}", *(f"{f.perplexity:.1f}" for f in figures)]
        )
        print(rows[-1], file=sys.stderr)
    table(
        ["Model", "Epochs", "Minutes", "State carried", "Sentences apart", "Mixed with the 5-gram"],
        rows,
    )


def plain_loop(trainer: Any, tokens: Any, words: int) -> None:
    """Train for an epoch as a textbook does, with the same network, optimiser and clipping."""
    module, rows, steps, window = (
        trainer.network(words),
        trainer.batch,
        trainer.steps,
        trainer.window,
    )
    optimiser = torch.optim.AdamW(
        module.parameters(), trainer.learning_rate, weight_decay=WEIGHT_DECAY, fused=True
    )
    ids, state = torch.tensor(tokens).long(), tuple[Any, ...]()
    if trainer.shuffled:
        spans = ids.unfold(0, window + steps, steps)
        batches = [spans[some] for some in torch.randperm(len(spans)).split(rows)]
    else:
        lanes = ids[: len(ids) // rows * rows].view(rows, -1)
        batches = [lanes[:, n : n + steps + 1] for n in range(0, lanes.shape[1] - 1, steps)]
    for batch in batches[: len(ids) // (rows * steps)]:
        features, state = module(batch[:, :-1], tuple(each.detach() for each in state))
        logits = module.output(features).flatten(0, 1)
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(logits, batch[:, window:].flatten()).backward()
        torch.nn.utils.clip_grad_norm_(module.parameters(), MAX_GRADIENT)
        optimiser.step()


def speed(bench: Setup) -> None:
    """One epoch of the start of the text, with the whole vocabulary and one sentence held out."""
    text = read_text(read_corpus(TRAIN), read_corpus(VALID[:1]), Rules("whitespace"))
    text, rows = text._replace(tokens=text.tokens[:42_000]), []

    def ours(trainer: Any) -> None:
        Fitting(trainer, text, 0, "", torch.device("cpu")).run(1, None)

    for name in ("lstm", "feedforward"):
        trainer = registry().create("trainer", name)
        plain = partial(plain_loop, trainer, text.tokens, len(text.vocabulary))
        seconds = medians({"plain": plain, "ours": partial(ours, trainer)}, bench.runs)
        speeds = [f"{len(text.tokens) / each:,.0f}" for each in seconds.values()]
        rows.append([f"`{name}`", *speeds, f"{seconds['plain'] / seconds['ours']:.2f}"])
    table(["Tokens a second", "A plain loop", "rescorer", "Ratio"], rows)


def atis(bench: Setup) -> None:
    text, held_out, dev, test = atis_parts(bench)
    trigram, lstm, mixed = (
        bench.scratch / name for name in ("trigram.rlm", "lstm.safetensors", "mixed.safetensors")
    )
    run("rescorer", "train", text, "-o", trigram)
    run("rescorer", "train", text, "-o", lstm, "--architecture", "lstm", "--held-out", held_out)
    run("rescorer", "mix", trigram, lstm, "--held-out", held_out, "-o", mixed)
    systems = {
        "The domain's trigram": ["-m", trigram],
        "Its LSTM": ["-m", lstm],
        "Both, mixed": ["-m", mixed],
        "Both, with a weight each": ["-m", trigram, "-m", lstm],
    }
    rows = []
    for label, models in systems.items():
        result = rescore(bench, test, *models, "--tune", dev)
        figures = [
            " and ".join(f"{each[name]:.2f}" for each in result["models"].values())
            for name in ("perplexity", "perplexity_without_oov")
        ]
        rows.append([label, *figures, f"{result['rescored']:.2f}"])
    wer = f"WER (first pass {result['first_pass']:.2f})"
    table(["ATIS", "Perplexity", "Without unknown words", wer], rows)


if __name__ == "__main__":
    with setup(__doc__) as bench:
        for part in (speed, atis, penn_treebank):
            if bench.wants(part.__name__):
                part(bench)
