# mypy: disable-error-code="misc, untyped-decorator"
"""The numba side of kernels: compiling, and the machine code of the intrinsics."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, event, types
from numba.extending import intrinsic, overload, register_jitable

from rescorer.runtime.kernels.code_cache import attach_cache
from rescorer.runtime.kernels.helpers import HELPERS, OPERATIONS
from rescorer.runtime.kernels.intrinsics import choose, load_uint64, prefetch
from rescorer.runtime.keys import cache_key
from rescorer.runtime.notes import log

# fastmath is off because it assumes finite numbers, and scores can be minus infinity.
# No kernel is passed as a value, so the time to compile a wrapper for that can be saved.
_COMMON = {"error_model": "numpy", "no_cfunc_wrapper": True}
_OPTIONS = _COMMON | {"nogil": True}
# Helpers allocate nothing, so they need not count references to their arrays.
_QUICK = _COMMON | {"_nrt": False}
_INLINE = _QUICK | {"forceinline": True}
_BYTE_POINTER = ir.IntType(8).as_pointer()


class _Notice(event.Listener):
    """Tells the user, once, why the job pauses when a kernel has to be compiled."""

    def __init__(self) -> None:
        self.dispatchers: list[Any] = []
        self._given = False

    def on_start(self, compilation: Any) -> None:
        if not self._given and compilation.data["dispatcher"] in self.dispatchers:
            self._given = True
            log.warning("Compiling the part of the engine that this needs: seconds, and only once.")

    def on_end(self, compilation: Any) -> None:
        pass


_notice = _Notice()
event.register("numba:compile", _notice)


@cache
def _own_digest() -> str:
    """Hash this file, which has the compiler's options and the code of the intrinsics."""
    return cache_key(Path(__file__).read_bytes())


def dispatcher(function: Callable[..., Any], quick: bool = False) -> Any:
    """Make numba's dispatcher for a kernel, and tell numba of every helper so far."""
    for helper in HELPERS:
        _register_helper(helper)
    for generic in OPERATIONS:
        _register_operation(generic)
    compiled = numba.njit(**(_QUICK if quick else _OPTIONS))(function)
    attach_cache(compiled, _own_digest())
    _notice.dispatchers.append(compiled)
    return compiled


def entry_point(compiled: Any, examples: Sequence[Any]) -> Any:
    """Return the compiled code for the examples' types, so that a call skips numba's dispatch."""
    if numba.config.DISABLE_JIT:
        return compiled
    return compiled.compile(tuple(map(numba.typeof, examples)))


@cache
def _register_helper(function: Callable[..., Any]) -> None:
    register_jitable(**_INLINE)(function)


@cache
def _register_operation(generic: Any) -> None:
    def choose_implementation(first: Any, *others: Any) -> Any:
        return generic.dispatch(first.instance_class)

    overload(generic, jit_options=_INLINE, strict=False)(choose_implementation)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Emit the address of `array[index]`, for an intrinsic with those two arguments."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(data, [arguments[1]])


@intrinsic
def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, arguments), _BYTE_POINTER)
        int32 = ir.IntType(32)
        function_type = ir.FunctionType(ir.VoidType(), [_BYTE_POINTER, int32, int32, int32])
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        # The flags ask for a read (0), kept in every level (3) of the data cache (1).
        builder.call(function, [address, int32(0), int32(3), int32(1)])

    return types.void(array, types.int64), generate


@intrinsic
def _load_uint64(typing_context: Any, data: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)

    return types.uint64(data, types.int64), generate


@intrinsic
def _choose(typing_context: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        condition, if_true, if_false = arguments
        int64 = ir.IntType(64)
        # An empty piece of assembly hides from the optimiser that the mask is all ones or zeros.
        mask = builder.sext(condition, int64)
        mask = builder.asm(ir.FunctionType(int64, [int64]), "", "=r,0", [mask], side_effect=False)
        return builder.xor(if_false, builder.and_(builder.xor(if_true, if_false), mask))

    return types.int64(types.boolean, types.int64, types.int64), generate


@overload(choose, jit_options=_INLINE, strict=False)
def _compiled_choose(condition: Any, if_true: Any, if_false: Any) -> Any:
    return lambda condition, if_true, if_false: _choose(condition, if_true, if_false)


@overload(prefetch, jit_options=_INLINE, strict=False)
def _compiled_prefetch(array: Any, index: Any) -> Any:
    return lambda array, index: _prefetch(array, index)


@overload(load_uint64, jit_options=_INLINE, strict=False)
def _compiled_load_uint64(data: Any, index: Any) -> Any:
    return lambda data, index: _load_uint64(data, index)
