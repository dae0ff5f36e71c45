"""diam-arena league"""

from contextlib import ExitStack
from typing import Annotated

import typer

from diam_arena.cli._console import notify, with_progress
from diam_arena.cli._flags import Flags, with_settings


@with_settings()
def command(
    flags: Flags,
    bots: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[LEAGUE.toml | BOT...]",
            help="Built-in names, .py files, folders, or a class's download. By default, the sample bots.",
            show_default=False,
        ),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only count the games and bound the time.")
    ] = False,
    live: Annotated[
        bool, typer.Option("--live", help="Serve the public report on this machine while the league plays.")
    ] = False,
) -> None:
    """Play a round robin, and write the results.

    Run the same command again to resume it. The built-in bots are random, greedy, mirror, lookahead,
    expert and master.

    \b
    Examples:
      diam-arena league
      diam-arena league mybot.py greedy expert --openings 50 --move-time 100ms
      diam-arena league club.toml --players 4 --partners mixed
    """
    from diam_arena.api.entrants import league_entrants
    from diam_arena.api.league_file import read_league
    from diam_arena.cli._runs import describe_work, showing_results
    from diam_arena.execution.session import Session
    from diam_arena.text import count
    from diam_arena.tournaments.games import contenders_of, starts_for
    from diam_arena.tournaments.round_robin import RoundRobin

    settings, arguments = read_league(bots or [], flags)
    sources, gauntlet = league_entrants(arguments, settings, notify)
    starts = starts_for(settings, notify)
    schedule = RoundRobin(contenders_of(sources, settings), starts, settings, gauntlet)
    if dry_run:
        print(describe_work(schedule, settings))
        return
    if live:
        from diam_arena.report.live import serving, sparing_a_core

        settings = sparing_a_core(settings)
    with Session(settings, sources, notify) as session, ExitStack() as server:
        schedule = RoundRobin(contenders_of(session.sources, settings), starts, settings, gauntlet)
        session.begin("league", schedule)
        if live:
            notify(f"Watch the league at {server.enter_context(serving(settings.out))}")
        with showing_results(session):
            stored, total = session.store.progress()
            resumed = f", of which {stored:,} are already stored" if stored else ""
            notify(f"{len(session.sources)} entrants, {count(total, 'game')}{resumed}.")
            for _ in with_progress(session.play(schedule), stored, total):
                pass
