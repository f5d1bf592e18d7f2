"""CTC decoding beside flashlight and pyctcdecode; names, confidences, long input and lattices."""

import json
import os
from collections.abc import Callable, Mapping
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

import rescorer
from harness import Setup, measure, medians, run, setup, table
from rescorer.ranking.logistic_regression import logistic_regression
from rescorer.runtime.arrays import Array
from rescorer_plugins.speech.calibration import are_right
from rescorer_plugins.speech.ctc import timing

SOURCES = "libri", "earn", "ocean"
HOUR_FRAMES = 180_000

Transcriber = Callable[[Array], str]


def measured(bench: Setup, transcripts: Path, reference: Path, *options: object) -> Any:
    """Run `rescorer measure`, with each utterance's source as its speaker."""
    ids = [line.split()[0] for line in reference.read_text().splitlines()]
    (sources := bench.scratch / "sources").write_text(
        "".join(f"{i} {i.split('-')[0]}\n" for i in ids)
    )
    command = ["measure", transcripts, "--reference", reference, "--speakers", sources, "--json"]
    return json.loads(run("rescorer", *command, *options).output)


def by_source(bench: Setup, transcripts: Path) -> list[str]:
    figures = measured(bench, transcripts, bench.data / "speech/text")
    return [f"{f['wer']:.2f}" for f in (figures, *map(figures["speakers"].get, SOURCES))]


def flashlight(labels: list[str], model: Path) -> Transcriber:
    from flashlight.lib.text import decoder as fl
    from flashlight.lib.text.decoder.kenlm import KenLM
    from flashlight.lib.text.dictionary import Dictionary

    known = rescorer.load(model).words()[3:]  # type: ignore[attr-defined]
    words = [word for word in known if {*word.upper()} <= {*labels}]
    dictionary, space = Dictionary([*words, "<unk>"]), labels.index("|")
    lm, trie = KenLM(str(model), dictionary), fl.Trie(len(labels), space)
    start = lm.start(False)
    for number, word in enumerate(words):
        trie.insert([*map(labels.index, word.upper()), space], number, lm.score(start, number)[1])
    trie.smear(fl.SmearingMode.MAX)
    options = fl.LexiconDecoderOptions(
        100, len(labels), 25, 2.2, -1, -np.inf, 0, False, fl.CriterionType.CTC
    )
    search = fl.LexiconDecoder(options, trie, lm, space, 0, len(words), [], False)

    def transcribe(frames: Array) -> str:
        best = search.decode(frames.ctypes.data, *frames.shape)[0]
        return " ".join(words[number] for number in best.words if number >= 0)

    return transcribe


def pyctcdecode(labels: list[str], model: Path) -> Transcriber:
    from pyctcdecode import build_ctcdecoder

    words = rescorer.load(model).words()[3:]  # type: ignore[attr-defined]
    search = build_ctcdecoder([*map(str.lower, labels)], str(model), words, alpha=0.8, beta=1.5)
    return partial(search.decode, beam_width=100)


def accuracy_and_speed(bench: Setup, frames: Mapping[str, Array], labels: list[str]) -> None:
    speech, out = bench.data / "speech", bench.scratch / "decoded.txt"
    run("rescorer", "convert", "en", model := bench.scratch / "en.binary", "--to", "kenlm-probing")
    decoder = rescorer.Decoder(labels)
    peers = {"flashlight": flashlight(labels, model), "pyctcdecode": pyctcdecode(labels, model)}
    texts: dict[str, list[str]] = {}

    def ours(name: str, k: int) -> None:
        texts[name] = [each[0].text for each in decoder.decode(frames, k=k)]  # type: ignore[index]

    def theirs(name: str) -> None:
        texts[name] = [*map(peers[name], frames.values())]

    tasks: dict[str, Callable[[], object]] = {name: partial(theirs, name) for name in peers}
    tasks |= {
        name: partial(ours, name, k) for name, k in (("rescorer", 1), ("rescorer, 10-best", 10))
    }
    os.environ["RESCORER_THREADS"] = "1"
    tasks["rescorer"]()
    seconds = medians(tasks, bench.runs)
    del os.environ["RESCORER_THREADS"]
    texts["Greedy"] = [
        "".join(labels[n] for n, _ in groupby(each.argmax(axis=1)) if n > 3)
        .replace("|", " ")
        .lower()
        for each in frames.values()
    ]
    rows = []
    for name in ("Greedy", *tasks):
        out.write_text(
            "".join(f"{id} {text}\n" for id, text in zip(frames, texts[name], strict=True))
        )
        time = seconds.get(name)
        speed = [f"{time:.2f}", f"{time / seconds['rescorer']:.1f}"] if time else ["", ""]
        rows.append([name, *by_source(bench, out), *speed])
    folded = [
        "--reference",
        speech / "text",
        "--folds",
        5,
        "-o",
        lists := out.with_suffix(".jsonl"),
    ]
    run("rescorer", "decode", speech / "emissions.npz", *folded)
    rows.append(["rescorer, `--folds 5`", *by_source(bench, lists), "", ""])
    table(["WER", "All", *SOURCES, "Seconds", "Ratio"], rows)
    confidence({"CTC": lists})


def confidence(files: Mapping[str, Path]) -> None:
    rows = []
    for name, path in files.items():
        shares, outcomes = [], []
        for record in map(json.loads, path.read_text().splitlines()):
            words = record["candidates"][0]["words"]
            shares += [word["confidence"] for word in words]
            outcomes += are_right([word["word"] for word in words], record["reference"])
        sure, right = np.array(shares), np.array(outcomes)
        auc = (1 + np.sign(sure[right][:, None] - sure[~right]).mean()) / 2
        # The expected calibration error compares confidence with accuracy in ten bins.
        error = np.abs(np.bincount((9.999 * sure).astype(int), sure - right)).sum() / len(sure)
        rows.append(
            [name, f"{auc:.3f}", f"{sure.mean():.3f}", f"{right.mean():.3f}", f"{error:.3f}"]
        )
    table(["Word confidence", "AUC", "Mean", "Words right", "Calibration error"], rows)


def coefficients(bench: Setup, frames: Mapping[str, Array], labels: list[str]) -> None:
    """Fit the default confidences. Each unit vector of coefficients reveals one feature."""
    lines = (bench.data / "speech/text").read_text().splitlines()
    references, columns, present = (
        dict(line.split(" ", 1) for line in lines),
        [],
        timing.COEFFICIENTS,
    )
    for timing.COEFFICIENTS in np.eye(len(present)):
        lists: Any = rescorer.decode(frames, labels, k=1)
        shares = np.array([word["confidence"] for each in lists for word in each[0].words])
        columns.append(np.log(np.clip(shares, 1e-4, 1) / np.clip(1 - shares, 1e-4, 1)))
    timing.COEFFICIENTS = present
    pairs = zip(frames, lists, strict=True)
    right = [r for id, each in pairs for r in are_right(each[0].text.split(), references[id])]
    fitted = logistic_regression(np.column_stack(columns), np.array(right), present, 0.01)
    print(f"The coefficients of confidence are {present}, and fit as {fitted.round(2)}.\n")


def names(bench: Setup) -> None:
    speech, out = bench.data / "speech", bench.scratch / "named.jsonl"
    calls, mixed = bench.scratch / "calls.rlm", bench.scratch / "mixed.rlm"
    run("rescorer", "train", speech / "earnings-other-calls.txt", "-o", calls)
    run("rescorer", "mix", "en", calls, "-o", mixed)
    rows, listed = [], ["--words", speech / "names.txt"]
    for name, model in (("`en`", "en"), ("Other calls", calls), ("Both, mixed", mixed)):
        for options in ([], listed):
            run("rescorer", "decode", speech / "emissions.npz", "-m", model, *options, "-o", out)
            figures = measured(bench, out, speech / "text", *listed)
            words, earn = figures["words"], figures["speakers"]["earn"]["wer"]
            found = f"{words['found']} of {words['occurrences']}"
            rows.append(
                [name, "Yes" if options else "No", found, words["false_alarms"], f"{earn:.2f}"]
            )
    table(["Model", "`--words`", "Found", "False", "WER on earn"], rows)


def long_input(bench: Setup, frames: Mapping[str, Array]) -> None:
    commands: dict[str, list[object]] = {}
    for minutes in (6, 60, 240):
        path, every = bench.scratch / f"{minutes}.npy", np.vstack([*frames.values()])
        np.save(path, np.resize(every, (HOUR_FRAMES * minutes // 60, every.shape[1])))
        options = ["--labels", bench.data / "speech/vocab.json", "-o", path.with_suffix(".ctm")]
        options += ["--frame-seconds", "0.02"]
        commands[str(minutes)] = ["rescorer", "decode", path, *options]
    costs = measure(commands, bench.runs).items()
    rows = [
        (name, f"{cost.seconds:.1f}", f"{cost.private_bytes / 1e6:.0f}") for name, cost in costs
    ]
    table(["Minutes in one array", "Seconds", "Private MB"], rows)


def lattices(bench: Setup) -> None:
    folder, out = bench.data / "speech/lattices", bench.scratch / "lattices.jsonl"
    rows = [
        ["pocketsphinx's own best", measured(bench, folder / "onebest", folder / "text")["wer"]]
    ]
    ways: dict[str, list[object]] = {
        "Untuned": [],
        "`--consensus`": ["--consensus"],
        "`--folds 5`": ["--folds", 5],
    }
    for name, options in ways.items():
        command = ["decode", folder, "--reference", folder / "text", "-o", out, "--json", *options]
        summary = json.loads(run("rescorer", *command).output)
        rows.append([name, summary["rescored"]])
    rows.append(["Oracle", summary["oracle"]])
    table(["Lattices", "WER"], [(name, f"{wer:.2f}") for name, wer in rows])
    confidence({"Lattices": out})


if __name__ == "__main__":
    with setup(__doc__) as bench:
        with np.load(bench.data / "speech/emissions.npz") as arrays:
            frames = {id: array.astype(np.float32) for id, array in arrays.items()}
        labels = [*json.loads((bench.data / "speech/vocab.json").read_text())]
        parts = {
            "speed": partial(accuracy_and_speed, bench, frames, labels),
            "coefficients": partial(coefficients, bench, frames, labels),
            "names": partial(names, bench),
            "long": partial(long_input, bench, frames),
            "lattices": partial(lattices, bench),
        }
        for name, part in parts.items():
            if bench.wants(name):
                part()
