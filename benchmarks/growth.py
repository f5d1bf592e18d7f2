"""What ten times the input costs, in time and in private memory."""

import gzip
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

        model = str(bench.scratch / "m.rlm")
        train = ["train", "--order", "5", "--tokenizer", "whitespace", "-o", model]
        jobs: dict[str, tuple[list[str], Callable[[int], Path], int]] = {
            "train": (train, bench.sample, 9_300_000),
            "train --memory 1G": ([*train, "--memory", "1G"], bench.sample, 9_300_000),
            "score": (["score"], bench.sample, 9_300_000),
            "rescore": (["rescore", "-o", os.devnull], lists, 30_000),
            "correct": (["correct", "-o", os.devnull], bench.sample, 100_000),
        }
        rows = []
        for name, (arguments, make, size) in jobs.items():
            run("rescorer", *arguments, make(size))  # Fills the caches.
            commands = {
                f"{name} {n:,}": ["rescorer", *arguments, make(n)] for n in (size, 10 * size)
            }
            small, large = measure(commands, bench.runs).values()
            times = (f"{t:.1f}" for t in (small[0], large[0], large.seconds / small.seconds))
            memory = (f"{each.private_bytes / 1e6:,.0f}" for each in (small, large))
            rows.append([f"`{name}`", f"{size:,}", *times, *memory])
        heading = ["Seconds", "Ten times", "Ratio", "Private MB", "Ten times"]
        table(["Command", "Words or lists", *heading], rows)
