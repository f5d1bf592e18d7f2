"""This checkout beside an earlier commit: whether each job gives the same result, and its time.

Each version runs in a process of its own, with its own caches, and the two take turns.
"""

import hashlib
import os
import subprocess
import sys
from collections.abc import Callable
from functools import cache, partial
from itertools import count
from pathlib import Path
from shutil import rmtree
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import rescorer
from harness import RELEASE, ROOT, Setup, import_path, medians, run, setup, table


def jobs(bench: Setup, own: Path) -> dict[str, Callable[[], object]]:
    """Make the jobs, which return their results. They use only the public API and the commands."""
    model, output, sentence = own / "m.rlm", own / "output", own / "sentence.txt"
    sentence.write_text("Is their a bus to teh station?\n")
    text, test = bench.corpus("en-train"), bench.corpus("en-test")
    lines, edits = test.read_text().splitlines(), count()
    english, chinese, syllables = (
        [line.partition("\t")[0] for line in (bench.data / name).read_text().splitlines()]
        for name in ("spelling/ewt.tsv", "zh/cscd-ns.tsv", "zh/pinyin.tsv")
    )
    document = "\n\n".join(" ".join(english[n : n + 5]) for n in range(0, 600, 5))
    other, clean = (bench.lists(f"asr-librispeech-dev-{name}") for name in ("other", "clean"))
    train = "train", text, "--order", 5, "--tokenizer", "whitespace", "-o"
    loaded: Callable[[object], Any] = cache(rescorer.load)

    def command(*arguments: object) -> str:
        return run("python", "-P", "-m", "rescorer", *arguments).output

    def written(path: Path, *arguments: object) -> object:
        printed = command(*arguments, path)
        with path.open("rb") as file:
            return printed, hashlib.file_digest(file, "md5").digest()

    clean_lines = (bench.data / "spelling/clean.tsv").read_text().splitlines()
    prose, turns = [*english, *(line.partition("\t")[0] for line in clean_lines)], count()

    for scores in own.glob("cache/scores-*"):
        scores.unlink()

    def second_pass() -> object:
        """Each turn has other sentences, about 2,000 words, so that no score is in the cache."""
        part = "\n".join(prose[next(turns) :: 18])
        return _edits(rescorer.correct(part, "hf:HuggingFaceTB/SmolLM2-135M"))

    def first_pinyin() -> str:
        (typed := own / "pinyin.txt").write_text("ni hao\n")
        with TemporaryDirectory() as empty, patch.dict(os.environ, RESCORER_CACHE=empty):
            return command("pinyin", typed)

    def evaluate() -> str:
        rmtree(own / "report", ignore_errors=True)
        return command("evaluate", ROOT / "config.yaml", "-o", own / "report").split("The report")[
            0
        ]

    return {
        "`--help`": lambda: bool(command("--help")),
        "`train`, a 5-gram": partial(written, model, *train),
        "`train --memory 600M`": partial(written, output, *train[:-1], "--memory", "600M", "-o"),
        "`score`, one sentence": partial(command, "score", sentence, "-m", model),
        "`score`, `en-train`": partial(command, "score", text),
        "`rescore --tune`": partial(written, output, "rescore", other, "--tune", clean, "-o"),
        "`rescore`, 30,000 lists": partial(written, output, "rescore", *[other] * 10, "-o"),
        "`correct`, one sentence": partial(command, "correct", sentence),
        "`correct`, `en-test`": partial(command, "correct", test),
        "`evaluate`, the demo": evaluate,
        "`model.score`, `en-test`": lambda: loaded(model).score(lines).tobytes(),
        "`model.predict`": lambda: [
            [word for word, _ in loaded("en").predict(line[: line.find(" ", 20)])]
            for line in lines[:500]
        ],
        "`correct`, a text": lambda: _edits(rescorer.correct("\n".join(english * 5))),
        "`correct`, each sentence": lambda: [_edits(rescorer.correct(s)) for s in english[:150]],
        "`correct`, with SmolLM2": second_pass,
        "`pinyin`, with no model built": first_pinyin,
        "`check`, after an edit": lambda: [
            rescorer.check(f"{document} {next(edits)}", markup="markdown") for _ in range(30)
        ],
        "`correct`, Chinese": lambda: _edits(rescorer.correct("\n".join(chinese[:300]), "zh")),
        "`pinyin`, each sentence": lambda: [rescorer.pinyin(s)[0].text for s in syllables[:300]],
    }


def _edits(correction: Any) -> list[tuple[object, ...]]:
    found = (*correction.edits, *correction.suggestions)
    return [
        (e.start, e.replacement, e.kind, e.confidence, sorted(e.features.items())) for e in found
    ]


def serve(bench: Setup, own: Path) -> None:
    """List the jobs. Then run each that standard input names, and answer with its result's hash."""
    known = jobs(bench, own)
    print("\t".join(known), flush=True)
    for line in sys.stdin:
        result = known[line.strip()]()
        print(hashlib.md5(repr(result).encode()).hexdigest(), flush=True)


class Version:
    def __init__(self, bench: Setup, name: str, source: Path) -> None:
        (own := bench.scratch / f"version-{name}").mkdir(exist_ok=True)
        variables = {
            "PYTHONPATH": import_path(source),
            "RESCORER_CACHE": str(own / "cache"),
            "VERSION_FOLDER": str(own),
        }
        self._process: Any = subprocess.Popen(
            [sys.executable, __file__, "--data", bench.data, "--scratch", bench.scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | variables,
        )
        self.jobs = self._answer().split("\t")

    def run(self, job: str) -> str:
        print(job, file=self._process.stdin, flush=True)
        return self._answer()

    def _answer(self) -> str:
        return self._process.stdout.readline().strip() or sys.exit("A version failed.")


def compare(bench: Setup) -> None:
    source = bench.released_source()
    old, new, rows = Version(bench, RELEASE, source), Version(bench, "now", ROOT), []
    for job in filter(bench.wants, new.jobs):
        same = old.run(job) == new.run(job)  # This also fills the caches.
        turns = {f"{job} before": partial(old.run, job), "now": partial(new.run, job)}
        before, now = medians(turns, bench.runs).values()
        rows.append(
            [job, "yes" if same else "NO", f"{before:.2f}", f"{now:.2f}", f"{now / before:.2f}"]
        )
    table(["Job", "Same result", f"Seconds at {RELEASE}", "Seconds now", "Ratio"], rows)


if __name__ == "__main__":
    with setup(__doc__) as bench:
        if folder := os.environ.get("VERSION_FOLDER"):
            serve(bench, Path(folder))
        else:
            compare(bench)
