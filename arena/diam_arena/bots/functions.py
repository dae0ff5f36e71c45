"""The built-in bots as functions, for games in the caller's own process."""

import builtins
from functools import cache, partial
from types import ModuleType
from typing import Any

from diam_arena.bots.builtin import BUILTIN, BUILTIN_FOLDER, MASTER, depth_of, is_builtin
from diam_arena.errors import InputError
from diam_arena.game import solver
from diam_arena.settings import Settings
from diam_protocol import Turn
from diam_protocol._for_arena import UNTIMED_MS, Bot, quote


def builtin_bot(name: str) -> Bot:
    """A built-in bot, such as "expert" or "master:8", as a function from a `Turn` to a move.

    It plays as it does in a league. Raises InputError, or MachineError if `master` lacks the solver.

    >>> from diam_protocol import play_game
    >>> play_game(builtin_bot("greedy"), builtin_bot("random")).outcome()
    Outcome(winner=0, reason='diam')
    """
    if not isinstance(name, str) or not is_builtin(name):
        raise InputError(
            f"{quote(name)} is not a built-in bot: those are {', '.join(BUILTIN)} and {MASTER}:N.",
            "For a bot of your own, import its function.",
        )
    kind = name.partition(":")[0]
    if kind != MASTER:
        choose: Bot = _script(BUILTIN[kind][1][0]).choose
        return choose
    depth = depth_of(name)
    solver.require(f"The bot {name}")
    master = _script("master.py")
    if depth is None:
        return partial(_timed, partial(master.choose, solver.Solver(master.TABLE_BYTES)))
    return partial(master.choose, solver.Solver(master.TABLE_BYTES), depth=depth)


def _timed(choose: Bot, turn: Turn) -> str:
    """Ask `choose` for a move under a time limit.

    `master` thinks for as long as it may, so an untimed turn gets a league's usual limit.
    """
    if turn.time_ms == UNTIMED_MS:
        turn.time_ms = Settings().move_time or UNTIMED_MS
    return choose(turn)


@cache
def _script(file: str) -> ModuleType:
    """Load a built-in bot's file as a module.

    It stays out of `sys.modules`, where the caller may have a `search` or a `greedy` of their own.
    """
    path = BUILTIN_FOLDER / file
    module = ModuleType(path.stem)
    vars(module).update(__file__=str(path), __builtins__=vars(builtins) | {"__import__": _import})
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _import(name: str, *rest: Any, **named: Any) -> ModuleType:
    is_helper = (BUILTIN_FOLDER / f"{name}.py").is_file()
    return _script(f"{name}.py") if is_helper else __import__(name, *rest, **named)
