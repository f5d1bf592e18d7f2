"""What ten times the input costs, in time and in private memory."""

import gzip
import json
import os
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path

from harness import measure, run, setup, table

if __name__ == "__main__":
    with setup(__doc__) as bench:

        def lists(count: int) -> Path:
            packed = bench.lists("asr-librispeech-dev-other").read_bytes()
            with (path := bench.scratch / f"lists-{count}.jsonl").open("wb") as file:
                file.writelines(islice(cycle(gzip.decompress(packed).splitlines(True)), count))
            return path

        def pinyin(letters: int) -> Path:
            rows = (bench.data / "zh/pinyin.tsv").read_text().splitlines()
            text = "".join(row.partition("\t")[0].replace(" ", "") for row in rows)
            (path := bench.scratch / f"pinyin-{letters}.txt").write_text(text[:letters] + "\n")
            return path

        def long_transcript(words: int) -> Path:
            """One list, whose only candidate differs from its reference in every tenth word."""
            reference = bench.sample(100_000).read_text().split()[:words]
            heard = [word if n % 10 else "x" for n, word in enumerate(reference)]
            record = {"reference": " ".join(reference), "candidates": [" ".join(heard)]}
            (path := bench.scratch / f"transcript-{words}.jsonl").write_text(json.dumps(record))
            return path

        def one_line(characters: int) -> Path:
            text = bench.corpus("en-train").read_text().replace("\n", " ")
            (path := bench.scratch / f"line-{characters}.txt").write_text((text * 5)[:characters])
            return path

        model = str(bench.scratch / "m.rlm")
        train = ["train", "--order", "5", "--tokenizer", "whitespace", "-o", model]
        jobs: dict[str, tuple[list[str], Callable[[int], Path], int]] = {
            "train": (train, bench.sample, 9_300_000),
            "train --memory 1G": ([*train, "--memory", "1G"], bench.sample, 9_300_000),
            "score": (["score"], bench.sample, 9_300_000),
            "rescore": (["rescore", "-o", os.devnull], lists, 30_000),
            "correct": (["correct", "-o", os.devnull], bench.sample, 100_000),
            "pinyin -k 1000": (["pinyin", "-k", "1000"], pinyin, 1_000),
            "rescore, one text": (["rescore", "-o", os.devnull], long_transcript, 10_000),
            "score, one line": (["score"], one_line, 20_000_000),
        }
        rows = []
        for name in filter(bench.wants, jobs):
            arguments, make, size = jobs[name]
            run("rescorer", *arguments, make(size))  # Fills the caches.
            commands = {
                f"{name} {n:,}": ["rescorer", *arguments, make(n)] for n in (size, 10 * size)
            }
            small, large = measure(commands, bench.runs).values()
            times = (f"{t:.1f}" for t in (small[0], large[0], large.seconds / small.seconds))
            memory = (f"{each.private_bytes / 1e6:,.0f}" for each in (small, large))
            rows.append([f"`{name}`", f"{size:,}", *times, *memory])
        heading = ["Seconds", "Ten times", "Ratio", "Private MB", "Ten times"]
        table(["Command", "Size", *heading], rows)
