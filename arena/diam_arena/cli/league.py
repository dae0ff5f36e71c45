"""diam-arena league"""

from functools import partial
from typing import Annotated

import typer

import diam_arena
from diam_arena.cli._console import notify
from diam_arena.cli._flags import Flags, with_settings
from diam_arena.cli._runs import (
    AsJson,
    DryRun,
    Host,
    KeepServing,
    Live,
    Port,
    Retry,
    play_and_show,
    with_folder,
)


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
    dry_run: DryRun = False,
    live: Live = False,
    host: Host = None,
    port: Port = None,
    keep_serving: KeepServing = False,
    retry: Retry = None,
    as_json: AsJson = False,
) -> None:
    """Play a round robin, Swiss, knockout or ladder, and write the results.

    Run the same command again to resume it. The built-in bots are random, greedy, mirror, lookahead,
    expert and master.

    A run with other people's code is a contest: it needs the sandbox, hides the arena from the bots, gives
    builds no network, and makes its own seed.

    \b
    Examples:
      diam-arena league
      diam-arena league mybot.py greedy expert --openings 50 --move-time 100ms
      diam-arena league mybot.py "deep=mybot.py --depth 6" greedy
      diam-arena league club.toml --players 4 --partners mixed
      diam-arena league entries --format ladder --games 2000 --out results/club
      diam-arena league --format knockout --seeding results/club --top 8 --out results/final
    """
    settings = with_folder(bots or [], flags)
    if dry_run:
        from diam_arena.leagues.dry_run import describe
        from diam_arena.leagues.planning import plan_league

        print(describe(plan_league(bots or [], settings.given, notify), retry or ()))
    else:
        play = partial(diam_arena.play_league, bots or [], retry=retry or ())
        play_and_show(
            "league",
            play,
            settings,
            live=live,
            host=host,
            port=port,
            keep_serving=keep_serving,
            as_json=as_json,
        )
