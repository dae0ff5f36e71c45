"""diam-arena play"""

import random
from typing import Annotated

import typer

from diam_arena.cli._console import notify
from diam_arena.cli._flags import BUILDING, GUARDS, LIMITS, Flags, with_settings
from diam_arena.errors import InputError
from diam_arena.settings import Settings


@with_settings(
    *("players", "seed", "max_plies", *LIMITS, *GUARDS, *BUILDING),
    seed="Chooses the bot's seeds. By default, a new one each time.",
    move_time="The bot's limit per move, or none. You have no limit.  [default: 1s]",
)
def command(
    flags: Flags,
    bot: Annotated[str, typer.Argument(metavar="BOT", help="A built-in name, a .py file, or a folder.")],
    seat: Annotated[int, typer.Option("--seat", metavar="N", help="Your seat. Seat 0 moves first.")] = 0,
    moves: Annotated[
        str, typer.Option("--moves", metavar="MOVES", help="Start after these, not from the empty board.")
    ] = "",
) -> None:
    """Play against a bot yourself, in the terminal.

    The bot takes every other seat, your partner's too. From weak to strong, the built-in bots are random,
    greedy, lookahead, expert and master.

    \b
    Examples:
      diam-arena play greedy
      diam-arena play mybot --seat 1
      diam-arena play expert --players 4 --seat 2 --moves "O@a M@h R@c B@a"
    """
    from diam_arena.bots.builds.confinement import confined
    from diam_arena.bots.finding import typed_source
    from diam_arena.leagues.contest import for_one_bot
    from diam_arena.workbench.hosting import game_after, hosting
    from diam_arena.workbench.play import play_against

    settings = Settings.parse({"seed": random.randrange(1_000_000), **flags})
    if not 0 <= seat < settings.players:
        raise InputError(
            f"--seat {seat}: with {settings.players} players the seats are 0 to {settings.players - 1}."
        )
    start = game_after(moves, settings.players, settings.max_plies)
    source = typed_source(bot)
    settings = for_one_bot(settings, source, None, notify)
    with hosting(confined(source, settings), settings, notify) as host:
        started = play_against(host, start, seat, settings.seed, settings.limits())
    raise typer.Exit(0 if started else 1)
