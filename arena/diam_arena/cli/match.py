"""diam-arena match"""

import time
from collections import deque
from contextlib import ExitStack
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from diam_arena.cli._console import notify, with_progress
from diam_arena.cli._flags import Flags, with_settings
from diam_arena.errors import InputError
from diam_arena.text import count, printable

if TYPE_CHECKING:
    from diam_arena.execution.session import Session
    from diam_arena.report.results import Results
    from diam_arena.tournaments.match import Match
    from diam_arena.tournaments.round_robin import RoundRobin

_LINE_EVERY = 5.0


@with_settings(
    without=("partners", "gauntlet", "skip_unbuildable"),
    openings="Pairs of games to play, or the cap on them under --sprt.  [default: 50, or 1000 under --sprt]",
)
def command(
    flags: Flags,
    bots: Annotated[
        list[str],
        typer.Argument(
            metavar="[LEAGUE.toml] A B",
            help="The bot to judge, and its rival. A league's file may give the settings.",
            show_default=False,
        ),
    ],
    sprt: Annotated[
        tuple[str, str] | None,
        typer.Option(
            "--sprt",
            metavar="ELO0 ELO1",
            help="Stop once the games show that A's lead is above ELO0 (pass) or below ELO1 (fail).",
        ),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only count the games and bound the time.")
    ] = False,
    live: Annotated[
        bool, typer.Option("--live", help="Serve the public report on this machine while the match plays.")
    ] = False,
) -> None:
    """Find out whether bot A is stronger than bot B.

    They play each opening from both sides. Run the same command again to resume the match, or with more
    --openings to extend it.

    \b
    Examples:
      diam-arena match mybot.py lookahead
      diam-arena match new.py old.py --sprt 0 50 --move-time 100ms
    """
    from diam_arena.api.entrants import league_entrants
    from diam_arena.api.league_file import read_league
    from diam_arena.cli._runs import describe_work, showing_results
    from diam_arena.execution.session import Session
    from diam_arena.tournaments.games import contenders_of, starts_for
    from diam_arena.tournaments.match import Match, match_settings, parse_sprt
    from diam_arena.tournaments.round_robin import RoundRobin

    test = parse_sprt(sprt) if sprt else None
    settings, arguments = read_league(bots, flags)
    settings = match_settings(settings, sequential=test is not None)
    sources, _ = league_entrants(arguments, settings, notify)
    if len(sources) != 2:
        raise InputError(
            f"A match is between two bots, not {len(sources)}. Give two, like: diam-arena match mybot.py "
            "greedy. To play one bot against many, use: diam-arena league --gauntlet BOT"
        )
    starts = starts_for(settings, notify)
    if dry_run:
        print(describe_work(RoundRobin(contenders_of(sources, settings), starts, settings), settings))
        return
    if live:
        from diam_arena.report.live import serving, sparing_a_core

        settings = sparing_a_core(settings)
    match = Match(sources[0].name, sources[1].name, test)
    with Session(settings, sources, notify) as session, ExitStack() as server:
        schedule = RoundRobin(contenders_of(session.sources, settings), starts, settings)
        session.begin("match", schedule)
        if live:
            notify(f"Watch the match at {server.enter_context(serving(settings.out))}")
        with showing_results(session, partial(_describe, match)):
            _play(match, session, schedule)


def _play(match: "Match", session: "Session", schedule: "RoundRobin") -> None:
    from diam_arena.tournaments.match import pairs_in_order

    stored, total = session.store.progress()
    resumed = f", of which {stored:,} are already stored" if stored else ""
    notify(f"{'Up to ' if match.sprt else ''}{count(total, 'game')}{resumed}.")
    playing = session.play(schedule)
    if not match.sprt:
        playing = with_progress(playing, stored, total)
    began = shown = time.monotonic()
    for pair in pairs_in_order(schedule, session.store, playing):
        match.add(*pair)
        if match.decided:
            # The tables are to show the games that decided it. Any played beyond them stay stored.
            session.begin("match", islice(schedule, match.games))
            return
        # A test may stop at any pair, so it shows how it stands rather than the time left.
        if match.sprt and (now := time.monotonic()) - shown > max(_LINE_EVERY, (now - began) / 20):
            shown = now
            notify(match.progress())
    deque(playing, maxlen=0)  # Lets the progress bar see the last games, and close.


def _describe(match: "Match", results: "Results") -> str:
    from diam_arena.report.tables import remarks

    notes = remarks(results.tables, results.run, results.scheduled, results.folder)
    return printable("\n\n".join([*notes, match.summary(finished=match.games == results.scheduled)]))
