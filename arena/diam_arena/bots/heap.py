"""`{heap_mb}` in a bot's `run`, for runtimes that size their heap by the machine and take no variable."""

from collections.abc import Mapping, Sequence

HEAP = "{heap_mb}"
# Outside its heap, a JVM or Node takes about this much, and more as the heap grows.
_RUNTIME_MB = 64
_SMALLEST_MB = 16


def with_heap(command: Sequence[str], env: Mapping[str, str]) -> list[str]:
    """`command` with the heap that fits the DIAM_MEMORY_MB of `env`. With none, such a word is dropped."""
    limit = env.get("DIAM_MEMORY_MB", "")
    if not limit.isdecimal():
        return [word for at, word in enumerate(command) if HEAP not in word or not at]
    heap = max(_SMALLEST_MB, int(limit) * 7 // 8 - _RUNTIME_MB)
    return [word.replace(HEAP, str(heap)) for word in command]
