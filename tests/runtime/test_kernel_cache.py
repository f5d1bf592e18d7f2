"""A cached kernel is used again just as long as nothing that was compiled into it has changed."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

KERNEL = """
import outer
from rescorer.runtime.kernels import kernel

@kernel
def answer(box):
    return outer.step(box)
"""
OUTER = """
from typing import NamedTuple
from inner import OFFSET, scaled
from rescorer.runtime.kernels import helper, operation

class Box(NamedTuple):
    value: int

@operation
def opened(box): ...

@opened.register(Box)
def _opened(box):
    return box.value * 1

@helper
def step(box):
    return scaled(opened(box)) + OFFSET
"""
INNER = """
from rescorer.runtime.kernels import helper

OFFSET = 100

@helper
def scaled(x):
    return 2 * x
"""


@pytest.fixture(autouse=True)
def modules():
    for name, source in {"main.py": KERNEL, "outer.py": OUTER, "inner.py": INNER}.items():
        Path(name).write_text(source)


def answer(**variables):
    """The kernel's result in a new process, and whether it had to be compiled."""
    program = "import main, outer; print(main.answer(outer.Box(5)))"
    variables = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"} | variables
    result = subprocess.run(
        [sys.executable, "-c", program], env=variables, capture_output=True, text=True, check=True
    )
    return int(result.stdout), "Compiling" in result.stderr


def edit(name, old, new):
    Path(name).write_text(Path(name).read_text().replace(old, new))


def test_a_change_in_a_helper_a_constant_or_an_operation_is_noticed():
    assert answer() == (110, True)
    edit("inner.py", "OFFSET =", "# A comment changes no code.\nOFFSET =")
    assert answer() == (110, False)
    edit("inner.py", "2 * x", "3 * x")
    assert answer() == (115, True)
    edit("inner.py", "100", "200")
    assert answer() == (215, True)
    edit("outer.py", "value * 1", "value * 2")
    assert answer() == (230, True)


def test_the_code_of_an_earlier_release_is_removed():
    answer(NUMBA_CACHE_DIR="compiled")
    edit("main.py", "@kernel", "# The kernel is now on another line.\n@kernel")
    assert answer(NUMBA_CACHE_DIR="compiled") == (110, True)
    assert sorted(path.suffix for path in Path("compiled").rglob("*.nb?")) == [".nbc", ".nbi"]


def test_of_several_processes_one_compiles():
    with ThreadPoolExecutor(3) as pool:
        answers = sorted(pool.map(lambda _: answer(), range(3)))
    assert answers == [(110, False), (110, False), (110, True)]


def test_damaged_code_is_compiled_again():
    answer(NUMBA_CACHE_DIR="compiled")
    for suffix, damage in (
        (".nbi", lambda data: b""),
        (".nbc", lambda data: data[:1000]),
        (".nbc", lambda data: data[:1000] + bytes(1000) + data[2000:]),
    ):
        [path] = Path("compiled").rglob(f"*{suffix}")
        path.write_bytes(damage(path.read_bytes()))
        assert answer(NUMBA_CACHE_DIR="compiled") == (110, True)
    assert answer(NUMBA_CACHE_DIR="compiled") == (110, False)
