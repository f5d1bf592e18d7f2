"""Rescoring 290,000 lists, beside a script on KenLM's module and beside the commit AGAINST."""

import gzip
import json
import sys
from pathlib import Path

from harness import RELEASE, Setup, import_path, measure, run, setup, table

SCRIPT = """
import json, sys, kenlm
model, out = kenlm.Model(sys.argv[1]), open(sys.argv[3], "w")
for item in map(json.loads, open(sys.argv[2])):
    total = lambda c: c["scores"]["first_pass"] + 0.5 * model.score(c["text"].lower())
    print(item["id"], max(item["candidates"], key=total)["text"], file=out)
"""
_LISTS = 290_000


def repeated(bench: Setup, count: int, references: bool) -> Path:
    """A file of LibriSpeech's dev-other, over and over."""
    path = bench.scratch / f"lists-{count}-{references}.jsonl"
    if not path.exists():
        data = gzip.decompress(bench.lists("asr-librispeech-dev-other").read_bytes())
        records = [*map(json.loads, data.splitlines())]
        kept = [{k: v for k, v in r.items() if references or k != "reference"} for r in records]
        lines = [json.dumps(record) + "\n" for record in kept]
        with path.open("w") as file:
            file.writelines(lines[n % len(lines)] for n in range(count))
    return path


def compare(bench: Setup, heading: str, commands: dict[str, list[object]], out: Path) -> None:
    """Time some commands, of which the first is the peer."""
    measure(commands, 1)
    found = measure(commands, bench.runs, dict.fromkeys(commands, out))
    peer = next(iter(found.values())).seconds
    rows = [
        (name, f"{each.seconds:.1f}", f"{peer / each.seconds:.2f}", f"{each.peak_bytes / 1e6:.0f}")
        for name, each in found.items()
    ]
    table([heading, "Seconds", "Speed", "Peak MB"], rows)


def winners(bench: Setup) -> None:
    model, out = bench.scratch / "en.binary", bench.scratch / "out.txt"
    if not model.exists():
        run("rescorer", "convert", "en", arpa := model.with_suffix(".arpa"))
        run("build_binary", "-i", arpa, model)
    lists, tenth = (repeated(bench, count, False) for count in (_LISTS, _LISTS // 10))
    options = "--output-format", "kaldi", "-o", out
    commands: dict[str, list[object]] = {
        "The script": [sys.executable, "-c", SCRIPT, model, lists, out],
        "`rescore`": ["rescorer", "rescore", lists, *options],
        "`rescore`, a tenth of the lists": ["rescorer", "rescore", tenth, *options],
    }
    compare(bench, "JSON Lines to Kaldi text", commands, out)


def everything(bench: Setup) -> None:
    lists, out = repeated(bench, _LISTS, True), bench.scratch / "out.jsonl"
    command = [sys.executable, "-P", "-m", "rescorer", "rescore", lists, "-o", out]
    earlier = ["env", f"PYTHONPATH={import_path(bench.released_source())}", *command]
    compare(bench, "References in, JSON Lines out", {RELEASE: earlier, "Now": command}, out)


if __name__ == "__main__":
    with setup(__doc__) as bench:
        for part in (winners, everything):
            if bench.wants(part.__name__):
                part(bench)
