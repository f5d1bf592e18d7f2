"""A cached kernel is used again just as long as nothing that was compiled into it has changed."""

import os
import subprocess
import sys
from pathlib import Path

KERNEL = """
import outer
from rescorer.plugin_api import kernel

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
from rescorer.plugin_api import helper

OFFSET = 100

@helper
def scaled(x):
    return 2 * x
"""


def answer():
    """The kernel's result in a new process, and whether it had to be compiled."""
    program = "import main, outer; print(main.answer(outer.Box(5)))"
    variables = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    result = subprocess.run(
        [sys.executable, "-c", program], env=variables, capture_output=True, text=True, check=True
    )
    return int(result.stdout), "Compiling" in result.stderr


def edit(name, old, new):
    Path(name).write_text(Path(name).read_text().replace(old, new))


def test_a_change_in_a_helper_a_constant_or_an_operation_is_noticed():
    for name, source in {"main.py": KERNEL, "outer.py": OUTER, "inner.py": INNER}.items():
        Path(name).write_text(source)
    assert answer() == (110, True)
    edit("inner.py", "OFFSET =", "# A comment changes no code.\nOFFSET =")
    assert answer() == (110, False)
    edit("inner.py", "2 * x", "3 * x")
    assert answer() == (115, True)
    edit("inner.py", "100", "200")
    assert answer() == (215, True)
    edit("outer.py", "value * 1", "value * 2")
    assert answer() == (230, True)
