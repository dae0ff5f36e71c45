"""diam-arena games"""

import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from diam_arena.cli._console import notify
from diam_arena.errors import InputError
from diam_arena.settings import Settings
from diam_arena.text import count, one_line, suggest

if TYPE_CHECKING:
    from diam_arena.results.store import Store

_SHOWN = 50
_MOST = 10**12


def command(
    folder: Annotated[
        str, typer.Argument(metavar="[DIR]", help="A results folder.")
    ] = Settings.out.as_posix(),
    bot: Annotated[
        str | None, typer.Option("--bot", metavar="NAME", help="This entrant's games, seen from its side.")
    ] = None,
    opponent: Annotated[
        str | None, typer.Option("--opponent", metavar="NAME", help="Games against this entrant.")
    ] = None,
    result: Annotated[
        str | None, typer.Option("--result", metavar="win|draw|loss", help="How they ended for --bot.")
    ] = None,
    reason: Annotated[
        str | None, typer.Option("--reason", metavar="REASON", help="Why they ended, like diam or timeout.")
    ] = None,
    run: Annotated[
        int | None, typer.Option("--run", metavar="N", help="The games of an earlier run, not the latest.")
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="Every stored game, of any run and any try.")] = False,
    moves: Annotated[bool, typer.Option("--moves", help="A row for each move of those games.")] = False,
    limit: Annotated[
        int | None,
        typer.Option(
            "--limit", metavar="N", min=1, max=_MOST, help=f"Only the first N games. A table shows {_SHOWN}."
        ),
    ] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, with every column.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every column.")] = False,
) -> None:
    """List the games of a results folder, or their moves.

    It changes nothing, and works while a league is playing.

    \b
    Examples:
      diam-arena games results/latest --bot mybot --result loss
      diam-arena games results/latest --reason timeout --json
      diam-arena games results/latest --moves --csv > moves.csv
    """
    from diam_arena.game.records import FORFEITS
    from diam_arena.report import flat_tables as flat
    from diam_arena.results.store import Store
    from diam_arena.results.store.search import GameFilter, count_games, find_games, replaced_tries

    if as_csv and as_json:
        raise InputError("Give --csv or --json, not both.")
    if every and run is not None:
        raise InputError("Give --run or --all, not both.")
    result = _choice("--result", result, [*flat.SCORES])
    reason = _choice("--reason", reason, ["diam", "repetition", "move_limit", "resign", *FORFEITS])
    if result in ("win", "loss") and bot is None and opponent is None:
        raise InputError(f"--result {result}: whose?", "Add --bot NAME.")
    with Store.open(Path(folder).expanduser(), run) as store:
        bot, opponent = _entrant(store, "--bot", bot, every), _entrant(store, "--opponent", opponent, every)
        teams, replaced = store.run().teams, replaced_tries(store)
        wanted = GameFilter(
            name=bot,
            opponent=opponent,
            score=flat.SCORES[result] if result else None,
            reason=reason,
            run=None if every else store.run_number,
        )
        most = limit or (_MOST if as_csv or as_json else _SHOWN)
        records = find_games(store, wanted, limit=most)
        kind = flat.MoveRow if moves else flat.GameRow
        rows = (
            row
            for record in records
            for row in (
                flat.move_rows(record) if moves else [flat.game_row(record, bot, opponent, teams, replaced)]
            )
        )
        if as_csv or as_json:
            if isinstance(sys.stdout, io.TextIOWrapper):
                # What pandas expects of a file, whatever the system's own encoding is.
                sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
            (flat.write_as_csv if as_csv else flat.write_as_json)(sys.stdout, kind._fields, rows)
        elif found := count_games(store, wanted):
            columns = list(flat.IN_A_TERMINAL[kind])
            if every and replaced and not moves:
                columns.append("replaced")
            print(flat.as_text(columns, rows), flush=True)
            more = f", of which these are the first {most:,}. For more, raise --limit or add --csv"
            notify(f"\n{count(found, 'game')}{more if found > most else ''}.")
        else:
            notify(
                "No stored game matches."
                if every
                else "No game of this run matches. --all searches every run."
            )


def _choice(flag: str, given: str | None, choices: list[str]) -> str | None:
    if given is not None and given.lower() not in choices:
        raise InputError(f'{flag} "{one_line(given)}": not a known choice.', suggest(given, choices))
    return given and given.lower()


def _entrant(store: "Store", flag: str, given: str | None, every: bool) -> str | None:
    from diam_arena.results.store.search import entrant_names

    name, run = given and one_line(given), store.run()
    names = [*run.teams, *run.names]
    if name is None or name in names:
        return run.teams[name][0] if name in run.teams else name
    stored = entrant_names(store)
    if name not in stored:
        raise InputError(f'{flag}: "{name}" is not an entrant.', suggest(name, stored if every else names))
    if not every:
        raise InputError(
            f'{flag}: "{name}" played only in other runs.', "Add --all, or choose one with --run."
        )
    return name
