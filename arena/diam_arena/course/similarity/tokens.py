"""Has Pygments cut texts into tokens, in helper processes: a text can make its patterns run for hours."""

import json
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Timer
from typing import NamedTuple, TypeVar

from diam_arena.errors import MachineError
from diam_arena.system.children import DEVNULL, Child
from diam_arena.system.machine import usable_cores

T = TypeVar("T")
SECONDS_A_FILE = 20.0
_MOST_HELPERS = 8
_TEXTS_A_HELPER = 100


class Text(NamedTuple):
    language: str
    """The language, as Pygments names it."""
    text: str


def tokenise(texts: Iterable[Text], keep: Callable[[list[str], list[int]], T]) -> dict[Text, T]:
    """Return what `keep` makes of each text's tokens and their lines. One that takes too long is missing.

    Raises MachineError.
    """
    waiting: SimpleQueue[Text] = SimpleQueue()
    for text in dict.fromkeys(texts):
        waiting.put(text)
    done: dict[Text, T] = {}
    helpers = min(len(usable_cores()), _MOST_HELPERS, 1 + waiting.qsize() // _TEXTS_A_HELPER)

    def work() -> None:
        while not waiting.empty():
            _run_helper(waiting, lambda text, answer: done.__setitem__(text, keep(*json.loads(answer))))

    with ThreadPoolExecutor(helpers) as pool:
        try:
            for future in [pool.submit(work) for _ in range(helpers)]:
                future.result()
        finally:
            with suppress(Empty):
                while waiting.get_nowait():
                    pass
    return done


def _run_helper(waiting: SimpleQueue[Text], answered: Callable[[Text, bytes], None]) -> None:
    """Feed texts to one helper, until none waits or one has cost the helper its life."""
    command = [sys.executable, "-P", str(Path(__file__).with_name("lexer.py"))]
    try:
        helper = Child(command, stderr=DEVNULL)
    except OSError as error:
        raise MachineError(f"Cannot start Python to compare the code: {error}.", "Run this again.") from None
    with suppress(Empty, OSError), helper:
        while True:
            text = waiting.get_nowait()
            watch = Timer(SECONDS_A_FILE, helper.kill)
            watch.start()
            try:
                helper.send(json.dumps(text).encode() + b"\n")
                answer = helper.stdout.readline()
            finally:
                watch.cancel()
            if not answer.endswith(b"\n"):
                return
            answered(text, answer)
