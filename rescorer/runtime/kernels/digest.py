"""A digest of all that goes into a kernel's machine code, as the key of its cache.

numba looks only at the kernel's own file. It would go on using code that has an old version of
a helper, or an old value of a constant, from another file compiled into it.
"""

from collections.abc import Callable, Iterator, Sequence
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from rescorer.runtime.kernels.helpers import HELPERS, OPERATIONS
from rescorer.runtime.keys import cache_key

_CONSTANTS = int, float, str, bytes, tuple, np.generic, np.dtype


def kernel_digest(kernel: Callable[..., Any], classes: Sequence[type]) -> str:
    """Hash the kernel, the helpers that it reaches, and the constants that they read.

    `classes` are those of the kernel's arguments, which choose the implementations of operations.
    """
    facts: list[object] = []
    functions = [kernel]
    for function in functions:  # The list grows as helpers are found.
        blocks = [*_code_blocks(function.__code__)]
        facts += [function.__defaults__, *map(_instructions, blocks)]
        for value in _globals_used(function, blocks):
            if isinstance(value, np.ndarray):
                facts += [value.dtype, value.shape, value.tobytes()]
            elif isinstance(value, _CONSTANTS):
                facts.append(value)
            elif value in OPERATIONS:
                functions += [f for f in map(value.dispatch, classes) if f not in functions]
            elif value in HELPERS and value not in functions:
                functions.append(value)
    return cache_key(*facts)


def _code_blocks(code: CodeType) -> Iterator[CodeType]:
    """Yield a function's code, and that of the comprehensions and functions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_blocks(constant)


def _instructions(code: CodeType) -> tuple[object, ...]:
    """Describe what some code does, but not the file or the line where it stands."""
    constants = [constant for constant in code.co_consts if not isinstance(constant, CodeType)]
    return code.co_code, code.co_names, constants


def _globals_used(function: Callable[..., Any], blocks: Sequence[CodeType]) -> Iterator[Any]:
    """Yield the value of each global that the code names, directly or as `module.name`."""
    names = [*dict.fromkeys(name for block in blocks for name in block.co_names)]
    namespaces = [function.__globals__]
    for namespace in namespaces:  # The list grows as modules are found.
        for value in (namespace[name] for name in names if name in namespace):
            if not isinstance(value, ModuleType):
                yield value
            elif value is not np and not any(vars(value) is known for known in namespaces):
                namespaces.append(vars(value))
