"""diam-arena analyse"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from diam_arena.cli._console import notify, with_progress
from diam_arena.cli._solver import DEFAULT_DEPTH, DEFAULT_MEMORY, Depth, Memory, make_solvers, parse_depth
from diam_arena.errors import InputError
from diam_arena.settings import Settings

if TYPE_CHECKING:
    from diam_protocol import Position

_PURPOSE = "diam-arena analyse"


def command(
    folder: Annotated[
        str | None, typer.Argument(metavar="[DIR]", help="A league's results folder.", show_default=False)
    ] = None,
    position: Annotated[
        str | None, typer.Option("--position", metavar="TEXT", help="A board, the players and the ply.")
    ] = None,
    moves: Annotated[
        str | None,
        typer.Option("--moves", metavar="TEXT", help="Moves from the empty board, or from --position."),
    ] = None,
    players: Annotated[
        str | None, typer.Option("--players", metavar="2|3|4", help="Seats, for --moves.  [default: 2]")
    ] = None,
    depth: Depth = DEFAULT_DEPTH,
    memory: Memory = DEFAULT_MEMORY,
    jobs: Annotated[
        str | None, typer.Option("--jobs", metavar="N", help="Games at once. By default, one for each core.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Solve a position, or find where a league's games were lost.

    The search is exact as far as it goes, and ignores the draw rules. A league's analysis is stored, and
    shown by `replay` and report.html; run the same command again to resume it. It needs the [solver] extra.

    \b
    Examples:
      diam-arena analyse --position="OM/-/R/-/-/-/B/- 2 4" --depth 11
      diam-arena analyse --moves "O@a M@a R@c B@g" --json
      diam-arena analyse results/latest
    """
    plies = parse_depth(depth)
    given = {"players": players, "jobs": jobs}
    settings = Settings.parse({name: value for name, value in given.items() if value is not None})
    if folder is not None:
        if (position, moves, players) != (None, None, None):
            raise InputError(
                f'"{folder}" was read as a league\'s folder, which cannot go with --position, --moves or '
                "--players.",
                "Give one or the other, and put a position or a list of moves in quotes.",
            )
        _analyse_league(Path(folder).expanduser(), plies, memory, settings.jobs, as_json)
    elif position is None and moves is None:
        raise InputError(
            "There is nothing to analyse.",
            'Give a league\'s folder, --moves "O@a M@b", or --position="OM/-/R/-/-/-/B/- 2 4".',
        )
    else:
        start = _position_of(position, moves or "", settings.players if players else None)
        _analyse_position(start, plies, memory, as_json)


def _position_of(text: str | None, moves: str, players: int | None) -> "Position":
    from diam_arena.workbench.question import read_position
    from diam_protocol import IllegalMoveError, NotationError, Position, parse_move

    position = Position(players=players or 2) if text is None else read_position(text, players)
    try:
        for move in moves.replace(",", " ").split():
            position = position.play(parse_move(move))
    except (NotationError, IllegalMoveError) as error:
        raise InputError(f"--moves, with {position.players} players: {error}.") from None
    return position


def _analyse_position(position: "Position", depth: int, memory: str, as_json: bool) -> None:
    from diam_arena.results.analysis.position import deepen, position_data, position_text

    (solver,) = make_solvers(_PURPOSE, memory)
    if not as_json:
        print(f"{position.draw()}\nPosition: {position}\n", flush=True)
    deepen(solver, position, depth, notify)
    if as_json:
        print(json.dumps(position_data(solver, position, depth)))
    else:
        for line in position_text(solver, position, depth):
            print(line, flush=True)


def _analyse_league(folder: Path, depth: int, memory: str, jobs: int | None, as_json: bool) -> None:
    from contextlib import closing

    from diam_arena.report.results import write_results
    from diam_arena.results.analysis.league import analyse_games, unanalysed
    from diam_arena.results.analysis.summary import league_data, league_text
    from diam_arena.results.store import Store
    from diam_arena.system.machine import usable_cores
    from diam_arena.text import count

    with Store.open(folder) as store:
        if store.is_copy:
            # Analyses are kept, so an old store is upgraded on the disk.
            Store.open_to_write(store.folder).close()
    with Store.open(folder) as store:
        total, _ = store.progress()
        if not total:
            raise InputError(f"{store.folder} holds no finished game yet.", "Let its league play first.")
        if ids := unanalysed(store, depth):
            solvers = make_solvers(_PURPOSE, memory, min(len(ids), jobs or len(usable_cores())))
            done = max(total - len(ids), 0)
            resumed = f", of which {done:,} are already analysed" if done else ""
            notify(f"{count(done + len(ids), 'game')}{resumed}.")
            try:
                with closing(analyse_games(store, ids, solvers, depth)) as games:
                    for _game in with_progress(games, done, done + len(ids)):
                        pass
            except KeyboardInterrupt:
                notify("Interrupted. Run the same command again to analyse the rest.")
                raise
        print(json.dumps(league_data(store, depth)) if as_json else league_text(store, depth), flush=True)
        write_results(store)
        notify(f"Open report.html in {store.folder} to see the marked moves in each game.")
