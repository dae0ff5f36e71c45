"""diam-arena match"""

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


@with_settings(
    without=(
        "partners",
        "gauntlet",
        "skip_unbuildable",
        "format",
        "rounds",
        "games",
        "tie_breaks",
        "seeding",
        "top",
    ),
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
    dry_run: DryRun = False,
    live: Live = False,
    host: Host = None,
    port: Port = None,
    keep_serving: KeepServing = False,
    retry: Retry = None,
    as_json: AsJson = False,
) -> None:
    """Find out whether bot A is stronger than bot B.

    They play each opening from both sides. Run the same command again to resume the match, or with more
    --openings to extend it.

    \b
    Examples:
      diam-arena match mybot.py lookahead
      diam-arena match new.py old.py --sprt 0 50 --move-time 100ms
    """
    from diam_arena.leagues.planning import plan_match, sprt_bounds

    settings, bounds = with_folder(bots, flags), sprt and sprt_bounds(sprt)
    if dry_run:
        from diam_arena.leagues.dry_run import describe

        print(describe(plan_match(bots, settings.given, bounds, notify), retry or ()))
    else:
        play = partial(diam_arena.play_match, *bots, sprt=bounds, retry=retry or ())
        play_and_show(
            "match",
            play,
            settings,
            live=live,
            host=host,
            port=port,
            keep_serving=keep_serving,
            as_json=as_json,
            with_bar=not sprt,
        )
