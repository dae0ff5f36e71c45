"""The seam with Numba: compiling, caching, and the instructions that it does not expose."""

import shutil
from collections.abc import Callable
from typing import Any, TypeVar, cast

from llvmlite import ir
from numba import config, njit, types
from numba.extending import intrinsic, register_jitable

from diam_arena.game.solver._install import code_folder

F = TypeVar("F", bound=Callable[..., Any])

# Nothing here allocates, and counting references to the arrays would cost more than the search.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def compiled(function: F) -> F:
    """Compile a function that only compiled code calls."""
    return cast(F, register_jitable(**_OPTIONS)(function))


def entry_point(signature: str, function: F) -> F:
    """Compile a function for Python to call, or load it from the cache. Raises MachineError."""
    folder = code_folder()
    usual, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        return cast(F, njit(signature, cache=True, nogil=True, **_OPTIONS)(function))
    except Exception:
        # The cache is damaged or its disk is full. A fault in the code itself will recur here.
        shutil.rmtree(folder, ignore_errors=True)
        return cast(F, njit(signature, nogil=True, **_OPTIONS)(function))
    finally:
        config.CACHE_DIR = usual


def _instruction(emit: Callable[..., Any]) -> Callable[..., int]:
    """An operation on one or two 64-bit words, from a function that emits its LLVM code."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit(builder, *arguments)

    def unary(context: Any, x: Any) -> Any:
        return types.int64(types.int64), generate

    def binary(context: Any, x: Any, y: Any) -> Any:
        return types.int64(types.int64, types.int64), generate

    return cast(Callable[..., int], intrinsic(unary if emit.__code__.co_argcount == 2 else binary))


def _rotate(builder: Any, word: Any, bits: Any) -> Any:
    shift = builder.module.declare_intrinsic(
        "llvm.fshl", [word.type], ir.FunctionType(word.type, [word.type] * 3)
    )
    return builder.call(shift, [word, word, bits])


rotate = _instruction(_rotate)
"""Rotate left, by any number of bits modulo 64."""
reverse_bytes = _instruction(lambda builder, word: builder.bswap(word))
count_bits = _instruction(lambda builder, word: builder.ctpop(word))
lowest_bit = _instruction(lambda builder, word: builder.cttz(word, ir.IntType(1)(0)))
times = _instruction(lambda builder, x, y: builder.mul(x, y))
"""A product that wraps round. Numba's own may assume that it never does."""
