"""Every smoothing, pruning, prediction, and adapting `en` to a domain."""

import json
from functools import partial
from itertools import islice
from pathlib import Path

import treebank

import rescorer
from asr import halves, rescore
from harness import Setup, medians, run, setup, table
from rescorer.api import load_ngrams

DEFAULT = "modified-kneser-ney"
SMOOTHINGS = [
    DEFAULT,
    "kneser-ney",
    "absolute-discounting",
    "jelinek-mercer",
    "good-turing",
    "witten-bell",
    "add-k:k=0.01",
    "add-k",
    "stupid-backoff",
    "mle",
]


def penn_treebank(_: Setup) -> None:
    # Under another name, the corpus's <unk> is a word like any other.
    train, valid, test = (
        treebank.penn[part].replace("<unk>", "UNK").splitlines()
        for part in ("train", "valid", "test")
    )

    def perplexity(smoothing: str, order: int) -> str:
        held_out = valid if smoothing == "jelinek-mercer" else None
        model = rescorer.train(
            train, order=order, smoothing=smoothing, tokenizer="whitespace", held_out=held_out
        )
        return f"{model.perplexity(test).perplexity:,.2f}" if model.normalised else "none"

    rows = [[f"`{name}`", *(perplexity(name, n) for n in (2, 3, 5))] for name in SMOOTHINGS]
    table(["Penn Treebank", "Order 2", "Order 3", "Order 5"], rows)


def training_times(bench: Setup) -> None:
    options = ["--order", 5, "--tokenizer", "whitespace", "-o", bench.scratch / "m.rlm"]
    command = partial(run, "rescorer", "train", bench.corpus("en-train"), *options, "--smoothing")
    names = [name for name in SMOOTHINGS if ":" not in name]
    seconds = medians({name: partial(command, name) for name in names}, bench.runs)
    rows = [(f"`{n}`", f"{s:.1f}", f"{s / seconds[DEFAULT]:.2f}") for n, s in seconds.items()]
    table(["Training a 5-gram", "Seconds", "Against the default"], rows)


def pruning(bench: Setup) -> None:
    train, test, rows = bench.corpus("en-train"), bench.corpus("en-test"), []
    for order in (3, 5):
        trained = partial(rescorer.train, train, order=order, tokenizer="whitespace")
        whole = trained()
        rows.append([order, "none", f"{sum(whole.info()['ngrams']):,}"])
        rows[-1] += [f"{whole.perplexity(test).perplexity:.2f}"] * 2
        for cutoffs in ([0, 0, 1], [0, 1], [0, 2], [0, 10]):
            by_count = trained(prune=cutoffs)
            size = sum(by_count.info()["ngrams"])
            models = by_count, rescorer.prune(whole, size=size)
            figures = [f"{model.perplexity(test).perplexity:.2f}" for model in models]
            rows.append([order, ",".join(map(str, cutoffs)), f"{size:,}", *figures])
    table(["Order", "`--prune`", "N-grams", "Perplexity, by count", "By entropy"], rows)


def prediction(bench: Setup) -> None:
    model = load_ngrams("en")
    with bench.corpus("en-test").open() as lines:
        prompts = [" ".join(line.split()[:4]) for line in islice(lines, 500)]
    tasks = {"predict": lambda: [model.predict(prompt) for prompt in prompts]}
    seconds = medians(tasks, bench.runs)["predict"]
    print(f"The top 10 words from en: {1000 * seconds / len(prompts):.2f} ms\n")


def atis_parts(bench: Setup) -> tuple[Path, Path, Path, Path]:
    """Return the text to train on, a held-out text, the lists of that, and the lists to test."""
    first, test = halves(bench, bench.lists("asr-atis"))
    lines = first.read_text().splitlines(keepends=True)
    dev, text, held_out = (bench.scratch / name for name in ("dev.jsonl", "a.txt", "b.txt"))
    cut = len(lines) * 3 // 4
    dev.write_text("".join(lines[cut:]))
    for path, part in ((text, lines[:cut]), (held_out, lines[cut:])):
        path.write_text("".join(json.loads(line)["reference"] + "\n" for line in part))
    return text, held_out, dev, test


def adaptation(bench: Setup) -> None:
    """The recipe of docs/adapting.md. The model, its weights and the test share no list."""
    text, held_out, dev, test = atis_parts(bench)
    domain, mixed = bench.scratch / "a.rlm", bench.scratch / "mixed.rlm"
    run("rescorer", "train", text, "-o", domain)
    run("rescorer", "mix", "en", domain, "--held-out", held_out, "-o", mixed)
    rows = []
    for label, model in (("`en`", "en"), ("The domain's trigram", domain), ("Mixed", mixed)):
        result = rescore(bench, test, "-m", model, "--tune", dev)
        [figures] = result["models"].values()
        rows.append([label, f"{figures['perplexity']:.2f}", f"{result['rescored']:.2f}"])
    table(["ATIS", "Perplexity", f"WER (first pass {result['first_pass']:.2f})"], rows)


if __name__ == "__main__":
    with setup(__doc__) as bench:
        for part in (penn_treebank, adaptation, prediction, pruning, training_times):
            if bench.wants(part.__name__):
                part(bench)
