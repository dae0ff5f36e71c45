"""diam-arena games"""

import io
import sys
from typing import Annotated

import typer

from diam_arena.cli._console import notify
from diam_arena.cli._games import is_on_a_site, listed
from diam_arena.errors import InputError
from diam_arena.settings import Settings
from diam_arena.text import count

_SHOWN = 50
_MOST = 10**12


def command(
    place: Annotated[
        str,
        typer.Argument(
            metavar="[DIR|URL]", help="A results folder, or the address of a competition or a round."
        ),
    ] = Settings.out.as_posix(),
    bot: Annotated[
        str | None,
        typer.Option("--bot", "--entrant", metavar="NAME", help="This entrant's games, seen from its side."),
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
    """List the games of a results folder or of a site, or their moves.

    It changes nothing, and works while a league is playing. On a site it lists your own games, the newest
    first. `site:` stands for the competition that you last submitted to.

    \b
    Examples:
      diam-arena games results/latest --bot mybot --result loss
      diam-arena games results/latest --reason timeout --json
      diam-arena games results/latest --moves --csv > moves.csv
      diam-arena games https://diam.example.edu/c/main --result loss
    """
    from diam_arena.report import flat_tables as flat
    from diam_arena.report.game_lists import Asked
    from diam_arena.report.search_words import reason_named, result_named

    if as_csv and as_json:
        raise InputError("Give --csv or --json, not both.")
    if every and run is not None:
        raise InputError("Give --run or --all, not both.")
    asked = Asked(
        bot, opponent, result_named("--result", result), reason_named("--reason", reason), run, every
    )
    most = limit or (_MOST if as_csv or as_json else _SHOWN)
    with listed(place, asked, most) as (records, found, bot, opponent, teams, replaced):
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
        elif found:
            columns = list(flat.IN_A_TERMINAL[kind])
            if every and replaced and not moves:
                columns.append("replaced")
            print(flat.as_text(columns, rows), flush=True)
            more = f", of which these are the first {most:,}. For more, raise --limit or add --csv"
            notify(f"\n{count(found, 'game')}{more if found > most else ''}.")
        elif every or is_on_a_site(place):
            notify("No stored game matches.")
        else:
            notify("No game of this run matches. --all searches every run.")
