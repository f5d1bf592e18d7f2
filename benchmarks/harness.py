"""What the benchmarks share: their options, timing by turns, and tables."""

import argparse
import lzma
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple


class Setup(NamedTuple):
    data: Path
    scratch: Path
    runs: int

    def corpus(self, name: str) -> Path:
        """A corpus as plain text, so that no program is timed on decompressing it."""
        path = self.scratch / f"{name}.txt"
        if not path.exists():
            path.write_bytes(lzma.decompress((self.data / f"corpus/{name}.txt.xz").read_bytes()))
        return path

    def lists(self, name: str) -> Path:
        return self.data / f"nbest/{name}.jsonl.gz"


@contextmanager
def setup(description: str | None) -> Iterator[Setup]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="holds corpus/ and nbest/")
    parser.add_argument("--runs", type=int, default=5, help="how often each timing is taken")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        yield Setup(options.data, Path(scratch), options.runs)


class Finished(NamedTuple):
    output: str
    peak_bytes: int


def run(program: str, *arguments: object) -> Finished:
    """Run a program from beside this Python, or else from the PATH."""
    path = shutil.which(program, path=Path(sys.executable).parent) or shutil.which(program)
    if not path:
        sys.exit(f"{program} is not installed. See docs/benchmarks.md.")
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen([path, *map(str, arguments)], stdout=output, stderr=errors)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{program} failed:\n{errors.read()}")
        return Finished(output.read(), usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))


def medians(tasks: Mapping[str, Callable[[], object]], runs: int) -> dict[str, float]:
    """Each task's median seconds. They take turns, so that a slow spell falls on all of them."""
    seconds: dict[str, list[float]] = {name: [] for name in tasks}
    for turn in range(1, runs + 1):
        print(f"{', '.join(tasks)}: {turn} of {runs}", file=sys.stderr)
        for name, task in tasks.items():
            start = time.perf_counter()
            task()
            seconds[name].append(time.perf_counter() - start)
    return {name: statistics.median(times) for name, times in seconds.items()}


def table(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print a Markdown table."""
    for row in (heading, ["---"] * len(heading), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)
