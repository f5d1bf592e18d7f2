import io
import math
import os
import subprocess
import sys
import wave
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from hypothesis.configuration import set_hypothesis_home_dir

import rescorer
import skipping
from rescorer.cli import console
from rescorer.cli.main import run
from rescorer.plugins.registry import registry
from rescorer.runtime import kernels
from samples import program

if "PYTEST_XDIST_WORKER" in os.environ:  # torch's threads would spin while they wait for a core.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
set_hypothesis_home_dir(Path(__file__).parents[1] / ".hypothesis")
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    skipping.add_options(parser)


def pytest_configure(config):
    config.pluginmanager.register(skipping.Skips(config))


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    """Keep the tests out of the user's cache. Parallel workers share one, to build each model once.

    TESTS_CACHE names a folder to use instead, in which an earlier run may have built the models.
    """
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent
    folder = os.environ.get("TESTS_CACHE", shared / "cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RESCORER_CACHE", str(folder))
        patch.setenv("RESCORER_DICTIONARY", f"{folder}/words.txt")
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        yield


@pytest.fixture(autouse=True)
def _scratch_folder_and_compiled_kernels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RESCORER_DICTIONARY", str(tmp_path / "personal/words.txt"))
    monkeypatch.setattr(kernels, "interpreter_budget", 0)


@pytest.fixture(scope="session")
def en(_private_cache):
    return rescorer.load("en")


@pytest.fixture
def tiny():
    """The bigram model of two lines. Its figures agree with KenLM's."""
    return rescorer.train(["red fox", "red hen"], order=2)


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs a command in this process, and checks its status. `status=None` allows 0 and 1."""
    monkeypatch.setattr(console, "_LINE_SECONDS", math.inf)  # A slow machine prints the same.

    def command(*arguments, stdin="", status=0):
        data = stdin if isinstance(stdin, bytes) else stdin.encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        capsys.readouterr()
        result = Result(run([str(argument) for argument in arguments]), *capsys.readouterr())
        assert result.status in ((0, 1) if status is None else (status,)), result.err
        return result

    return command


@pytest.fixture
def refused(cli):
    """Runs a command that must end with one error, and returns it."""

    def command(*arguments, stdin=""):
        lines = cli(*arguments, stdin=stdin, status=2).err.splitlines()
        [error] = [line for line in lines if not line.startswith("note: ")]
        return error.removeprefix("error: ")

    return command


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs a module as a plugin package, through the public entry point."""
    modules = []

    def package(name, source):
        folder = tmp_path / "site"
        (folder / f"{name}-1.dist-info").mkdir(parents=True)
        (folder / f"{name}-1.dist-info/METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (folder / f"{name}-1.dist-info/entry_points.txt").write_text(f"[rescorer]\nx = {name}\n")
        (folder / f"{name}.py").write_text(source)
        monkeypatch.syspath_prepend(folder)
        modules.append(name)
        registry.cache_clear()

    yield package
    registry.cache_clear()
    for name in modules:
        sys.modules.pop(name, None)


@pytest.fixture
def kenlm():
    return pytest.importorskip("kenlm", reason="the peer kenlm is not installed")


@pytest.fixture(scope="session")
def pocketsphinx():
    return pytest.importorskip("pocketsphinx", reason="the peer pocketsphinx is not installed")


@pytest.fixture
def lmplz():
    return program("lmplz")


@pytest.fixture
def speak():
    """A function that synthesises a sentence into speech.wav, and returns its samples."""

    def samples(text):
        subprocess.run(
            [program("flite"), "-voice", "slt", "-t", text, "-o", "speech.wav"], check=True
        )
        with wave.open("speech.wav") as file:
            return np.frombuffer(file.readframes(file.getnframes()), "<i2")

    return samples


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
