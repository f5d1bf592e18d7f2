"""The corrector's accuracy and calibration, and its speed beside symspellpy."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from importlib.resources import files

import numpy as np
from symspellpy import SymSpell, Verbosity

import rescorer
from fit_spelling import FOLDS, SECOND_MODEL, WITH_ERRORS, corrector_with, fitter, fold_of, pairs_of
from harness import Setup, medians, run, setup, table
from rescorer_plugins.spelling.correction import metrics
from rescorer_plugins.spelling.correction.alignment import word_edits
from rescorer_plugins.spelling.correction.corrector import Corrector
from rescorer_plugins.spelling.correction.weights import CONTEXT

SETS = ["ewt", "holbrook", "jfleg", "homophones", "wiki-realword", "clean", "ewt-clean"]


def accuracy(bench: Setup, corrector: Corrector) -> list[str]:
    """Correct each fold of each file as one text, with weights fitted on the other folds."""
    fit, counts = fitter(bench, corrector), defaultdict[str, list[metrics.EditCounts]](list)
    for fold in range(FOLDS):
        corrector.weights = fit(fold)
        for name in SETS:
            pairs = [pair for pair in pairs_of(bench, name) if fold_of(pair) == fold]
            sources, targets = zip(*pairs, strict=True)
            outputs = corrector.correct("\n".join(sources)).text.split("\n")
            counts[name] += map(metrics.edit_counts, sources, targets, outputs)
    keys = {name: "correct_sentences_changed" if "clean" in name else "f1" for name in SETS}
    return [f"{metrics.figures(counts[name])[key]:.1f}" for name, key in keys.items()]


def calibration(bench: Setup) -> None:
    found = []
    for source, target in pairs_of(bench, *WITH_ERRORS, "clean"):
        wanted = word_edits(source.lower(), target.lower())
        for edit in rescorer.correct(source, threshold=0.1).edits:
            output = source[: edit.start] + edit.replacement + source[edit.end :]
            found.append((edit.confidence, word_edits(source.lower(), output.lower()) <= wanted))
    confidences, right = np.array(found).T
    bands = np.digitize(confidences, [0.3, 0.5, 0.7, 0.9])
    rows = [
        [f"{confidences[band].mean():.2f}", f"{right[band].mean():.2f}", band.sum()]
        for band in (bands == n for n in range(5))
    ]
    table(["Mean confidence", "Share right", "Edits"], rows)


def speed(bench: Setup) -> None:
    sentences = [source for source, _ in pairs_of(bench, *WITH_ERRORS, "clean", "ewt-clean")]
    text, peer = "\n".join(sentences), SymSpell()
    peer.load_dictionary(str(files("symspellpy") / "frequency_dictionary_en_82_765.txt"), 0, 1)
    words, some = re.findall(r"[a-z']+", text.lower()), sentences[::10]
    tasks = {
        "`rescorer.correct`": lambda: rescorer.correct(text),
        "`lookup`": lambda: [peer.lookup(word, Verbosity.TOP) for word in words],
        "`lookup_compound`": lambda: [peer.lookup_compound(sentence, 2) for sentence in some],
    }
    sizes = [len(text.split())] * 2 + [len(" ".join(some).split())]
    seconds = medians(tasks, bench.runs)
    rates = [size / time for size, time in zip(sizes, seconds.values(), strict=True)]
    rows = [
        (n, f"{rate:,.0f}", f"{rates[0] / rate:.2f}") for n, rate in zip(tasks, rates, strict=True)
    ]
    table(["Program", "Words a second", "rescorer over it"], rows)
    (file := bench.scratch / "sentence.txt").write_text("Is their a bus to teh station?\n")
    line = " ".join(sentences)
    tasks = {
        "One sentence, in process": lambda: [rescorer.correct(sentence) for sentence in some],
        "One sentence, whole command": partial(run, "rescorer", "correct", file),
        "A line of 1 MB": partial(rescorer.correct, (line * 30)[:1_000_000]),
        "A line of 10 MB": partial(rescorer.correct, (line * 30)[:10_000_000]),
        "A word of 10,000 letters": partial(rescorer.correct, "ab" * 5_000),
    }
    seconds = medians(tasks, bench.runs)
    seconds["One sentence, in process"] /= len(some)
    table(["Text", "Seconds"], [(name, f"{time:.3g}") for name, time in seconds.items()])


if __name__ == "__main__":
    with setup(__doc__) as bench:
        correctors: dict[str, Callable[[], Corrector]] = {
            "`en` alone": lambda: corrector_with({CONTEXT: 0.0}),
            "The default": lambda: corrector_with({}),
            "With SmolLM2-135M": lambda: corrector_with({}, [rescorer.load(SECOND_MODEL)]),
        }
        rows = [[n, *accuracy(bench, make())] for n, make in correctors.items() if bench.wants(n)]
        table(["Models", *SETS], rows)
        for part in (calibration, speed):
            if bench.wants(part.__name__):
                part(bench)
