"""What is wrong just now, for the organiser, and when to try each thing again."""

import time
import traceback
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from django.db import DatabaseError

from diam_arena.bots.builds.toolchains import MissingToolchainError
from diam_arena.engine.helper import WorkerLost
from diam_arena.errors import ArenaError, MachineError

_MOST_SHOWN = 20


class MendableError(MachineError):
    """A trouble of the site's own, whose cure is written for its organiser."""


def worded(error: BaseException) -> str:
    """Return an error's own words, or the traceback of one that nobody foresaw.

    Most cures for the machine say to run a command again, which the runner does by itself.
    """
    if isinstance(error, MachineError) and not isinstance(error, MendableError | MissingToolchainError):
        return error.cause
    if isinstance(error, ArenaError | WorkerLost | OSError | DatabaseError):
        return str(error)
    return f"This is a bug in Diam Arena; please report it.\n{''.join(traceback.format_exception(error))}"


@dataclass
class _Trouble:
    text: str
    pause: float
    until: float


class Troubles:
    """The runner's present troubles, each known by what it concerns."""

    def __init__(self, log: Callable[[str], None]) -> None:
        self._log = log
        self._all: dict[Hashable, _Trouble] = {}

    def note(self, about: Hashable, text: str, least: float = 1, most: float = 30) -> None:
        """Note a trouble. The pause before the next try doubles each time, from `least` seconds to `most`."""
        old = self._all.get(about)
        if not old or old.text != text:
            self._log(text)
        pause = min(max(2 * old.pause if old else 0, least), most)
        self._all[about] = _Trouble(text, pause, time.monotonic() + pause)

    def clear(self, about: Hashable) -> None:
        self._all.pop(about, None)

    def must_wait(self, about: Hashable) -> bool:
        return about in self._all and time.monotonic() < self._all[about].until

    def text(self) -> str:
        """List the troubles, for any thread. One that was not met again long after its pause has passed."""
        now = time.monotonic()
        texts = [*dict.fromkeys(each.text for each in list(self._all.values()) if now < each.until + 600)]
        more = [f"And {len(texts) - _MOST_SHOWN:,} more."] if len(texts) > _MOST_SHOWN else []
        return "\n".join(texts[:_MOST_SHOWN] + more)
