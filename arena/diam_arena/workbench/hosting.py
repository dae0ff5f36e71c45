"""Runs one bot from the command's own process, where a league would use a worker."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from diam_arena.bots.builds.builder import Builder
from diam_arena.bots.builds.cache import release
from diam_arena.bots.builds.program import Program, is_sealed
from diam_arena.bots.source import Source
from diam_arena.errors import InputError
from diam_arena.settings import Settings
from diam_arena.system.folders import cache_folder, cache_note, temporary_root
from diam_arena.system.machine import pin, prepare_to_host_bots, usable_cores
from diam_arena.system.processes import kill_marked
from diam_arena.system.sandbox import Sandbox, choose_sandbox
from diam_protocol import Game, IllegalMoveError, NotationError
from diam_protocol._for_arena import DEFAULT_MAX_PLIES


@dataclass(frozen=True)
class Host:
    program: Program
    sandbox: Sandbox | None
    workspace: Path


@contextmanager
def hosting(source: Source, settings: Settings, notify: Callable[[str], None]) -> Iterator[Host]:
    """Build `source`, and give it a league's conditions. Raises MachineError.

    On the way out the bot's processes are ended, and no others, and this process is as it was.
    """
    hidden = [cache_folder(), *filter(None, [source.origin])]
    if note := cache_note():
        notify(note)
    sandbox = choose_sandbox(settings.sandbox, hidden, notify)
    with ExitStack() as undo:
        builder = Builder(sandbox, notify, settings.build_time, settings.offline, is_sealed(settings))
        program = builder.prepare(source)
        undo.callback(release, program.folder)
        pin(usable_cores()[0], undo)
        prepare_to_host_bots(undo)
        workspace = Path(tempfile.mkdtemp(prefix="diam-", dir=temporary_root()))
        undo.callback(shutil.rmtree, workspace, ignore_errors=True)
        # Ctrl-C can fall between a process's start and the note of it.
        undo.callback(kill_marked, workspace.name)
        yield Host(program, sandbox, workspace)


def game_after(moves: str, players: int, max_plies: int = DEFAULT_MAX_PLIES) -> Game:
    """The game that `--moves` sets up. Raises InputError unless it is legal and still goes on."""
    try:
        game = Game(moves, players=players, max_plies=max_plies)
    except (NotationError, IllegalMoveError) as error:
        raise InputError(
            f"--moves: {error}.",
            f'Give every move from the empty board, like "O@a M@b", and --players if it is not {players}.',
        ) from None
    if outcome := game.outcome():
        raise InputError(
            f"--moves: the game is over after them ({outcome.reason}).", "Leave out the last one."
        )
    return game
