"""What the benchmarks share: their options, timing by turns, and tables."""

import argparse
import io
import lzma
import os
import re
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil

ROOT = Path(__file__).parents[1]
RELEASE = os.environ.get("AGAINST", "HEAD")

_SAMPLE_SECONDS = 0.1


class Setup(NamedTuple):
    data: Path
    scratch: Path
    runs: int
    only: str = ""

    def wants(self, row: str) -> bool:
        return bool(re.search(self.only, row))

    def corpus(self, name: str) -> Path:
        """A corpus as plain text, so that no program is timed on decompressing it."""
        path = self.scratch / f"{name}.txt"
        if not path.exists():
            path.write_bytes(lzma.decompress((self.data / f"corpus/{name}.txt.xz").read_bytes()))
        return path

    def sample(self, words: int) -> Path:
        """Text from the 5-gram of `en-train`. A shorter sample is the start of a longer one."""
        path = self.scratch / f"sample-{words}.txt"
        if not path.exists():
            script = Path(__file__).with_name("sampling.py")
            run(sys.executable, script, self.corpus("en-train"), words, path)
        return path

    def lists(self, name: str) -> Path:
        return self.data / f"nbest/{name}.jsonl.gz"

    def released_source(self) -> Path:
        """The files of the commit that this checkout is compared with."""
        if not (source := self.scratch / f"source-{RELEASE}").exists():
            archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
            with tarfile.open(fileobj=io.BytesIO(archive)) as files:
                files.extractall(source, filter="data")
            _write_metadata(source)
        return source


def _write_metadata(source: Path) -> None:
    """Give a version its own entry points, which hide the installed ones on its import path."""
    project = tomllib.loads((source / "pyproject.toml").read_text())["project"]
    points = "".join(f"{k} = {v}\n" for k, v in project["entry-points"]["rescorer"].items())
    (folder := source / "rescorer-0.dist-info").mkdir()
    (folder / "METADATA").write_text("Name: rescorer\nVersion: 0\n")
    (folder / "entry_points.txt").write_text(f"[rescorer]\n{points}")


def import_path(source: Path) -> str:
    """The PYTHONPATH under which Python runs the version in a folder."""
    return os.pathsep.join(map(str, (source, source / "plugins")))


@contextmanager
def setup(description: str | None) -> Iterator[Setup]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="holds corpus/ and nbest/")
    parser.add_argument("--runs", type=int, default=5, help="how often each timing is taken")
    parser.add_argument("--scratch", type=Path, help="a folder that keeps corpora between runs")
    parser.add_argument("--only", default="", help="a pattern for the rows to measure")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        yield Setup(options.data, options.scratch or Path(scratch), options.runs, options.only)


class Finished(NamedTuple):
    output: str
    peak_bytes: int
    private_bytes: int
    """The peak without the pages of files, over all its processes. It is sampled, and on Linux."""


def run(program: str, *arguments: object) -> Finished:
    """Run a program from beside this Python, or else from the PATH."""
    path = shutil.which(program, path=Path(sys.executable).parent) or shutil.which(program)
    if not path:
        sys.exit(f"{program} is not installed. See docs/benchmarks.md.")
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen([path, *map(str, arguments)], stdout=output, stderr=errors)
        with ThreadPoolExecutor(1) as pool:
            ending, private = pool.submit(os.wait4, process.pid, 0), 0
            while wait([ending], _SAMPLE_SECONDS).not_done:
                private = max(private, _private_bytes(process.pid))
        _, process.returncode, usage = ending.result()
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{program} failed:\n{errors.read()}")
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Finished(output.read(), peak, private)


def _private_bytes(pid: int) -> int:
    with suppress(psutil.Error, AttributeError):
        family = [parent := psutil.Process(pid), *parent.children(recursive=True)]
        return sum(held.rss - held.shared for held in map(psutil.Process.memory_info, family))
    return 0


class Measured(NamedTuple):
    seconds: float
    peak_bytes: int
    private_bytes: int


def measure(
    commands: Mapping[str, Sequence[object]], runs: int, outputs: Mapping[str, Path] = {}
) -> dict[str, Measured]:
    """Each command's median time and highest memory."""
    ends: dict[str, list[Finished]] = {name: [] for name in commands}

    def task(name: str) -> None:
        ends[name].append(run(str(commands[name][0]), *commands[name][1:])._replace(output=""))

    def prepare(name: str) -> None:
        """Keep a command from paying to delete its last output, or to flush another's."""
        if name in outputs:
            outputs[name].unlink(missing_ok=True)
        os.sync()

    seconds = medians({name: partial(task, name) for name in commands}, runs, prepare)
    return {
        name: Measured(
            seconds[name], max(e.peak_bytes for e in each), max(e.private_bytes for e in each)
        )
        for name, each in ends.items()
    }


def medians(
    tasks: Mapping[str, Callable[[], object]],
    runs: int,
    prepare: Callable[[str], None] = lambda _: None,
) -> dict[str, float]:
    """Each task's median seconds. They take turns, so that a slow spell falls on all of them."""
    seconds: dict[str, list[float]] = {name: [] for name in tasks}
    for turn in range(1, runs + 1):
        print(f"{', '.join(tasks)}: {turn} of {runs}", file=sys.stderr)
        for name, task in tasks.items():
            prepare(name)
            start = time.perf_counter()
            task()
            seconds[name].append(time.perf_counter() - start)
    return {name: statistics.median(times) for name, times in seconds.items()}


def table(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print a Markdown table."""
    for row in (heading, ["---"] * len(heading), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)
