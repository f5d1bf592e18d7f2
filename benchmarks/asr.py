"""Word error rates of ASR rescoring with the default model."""

import gzip
import json
from pathlib import Path
from typing import Any

from harness import Setup, run, setup, table

SETS = [
    "librispeech-dev-clean",
    "librispeech-dev-other",
    "atis",
    "commonvoice-rankonly",
    "tedlium3-rankonly",
]


def rescore(bench: Setup, lists: Path, *options: object) -> Any:
    output = bench.scratch / "out.jsonl"
    return json.loads(run("rescorer", "rescore", lists, *options, "-o", output, "--json").output)


def halves(bench: Setup, lists: Path) -> tuple[Path, Path]:
    lines = gzip.decompress(lists.read_bytes()).splitlines(keepends=True)
    first, second = bench.scratch / "first.jsonl", bench.scratch / "second.jsonl"
    first.write_bytes(b"".join(lines[: len(lines) // 2]))
    second.write_bytes(b"".join(lines[len(lines) // 2 :]))
    return first, second


def cross_validated(bench: Setup, lists: Path) -> float:
    """The WER of the whole file, where each half is rescored with weights from the other."""
    first, second = halves(bench, lists)
    errors = words = 0
    for test, dev in ((first, second), (second, first)):
        size = sum(len(json.loads(line)["reference"].split()) for line in test.open())
        errors += rescore(bench, test, "--tune", dev)["rescored"] * size
        words += size
    return errors / words


if __name__ == "__main__":
    with setup(__doc__) as bench:
        rows = []
        for name in SETS:
            lists = bench.lists(f"asr-{name}")
            tuned = rescore(bench, lists, "--tune", lists)
            figures = [
                tuned["first_pass"],
                rescore(bench, lists)["rescored"],
                cross_validated(bench, lists),
                tuned["rescored"],
                tuned["oracle"],
            ]
            rows.append([name, *(f"{figure:.2f}" for figure in figures)])
        table(["Lists", "First pass", "Untuned", "Held out", "Tuned on itself", "Oracle"], rows)
        clean, other = (bench.lists(f"asr-{name}") for name in SETS[:2])
        across = rescore(bench, other, "--tune", clean)["rescored"]
        print(f"dev-other, tuned on dev-clean: {across:.2f}")
