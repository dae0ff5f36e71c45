"""diam-arena debug"""

from dataclasses import replace
from typing import Annotated

import typer

from diam_arena.cli._console import notify
from diam_arena.cli._flags import BUILDING, GUARDS, Flags, with_settings
from diam_arena.cli._games import one_game
from diam_arena.errors import InputError
from diam_arena.settings import Settings, flag_of
from diam_protocol._for_arena import LARGEST_INT


@with_settings(
    *("players", "max_plies", "seed", "move_time", "clock", *GUARDS, *BUILDING),
    players="Seats, with --moves.  [default: 2]",
    max_plies="The game's ply limit, without --game.  [default: 200]",
    seed="The bot's own seed, without --game.  [default: 0]",
    move_time="The time that the bot is told it has, or none. By default the league's, else 1s.",
    sandbox="Run the bot in bubblewrap.  [default: on for a contest's entrant or a URL, else off]",
    clock="The game clock that the bot is told of, like 10s+0.1s. By default the league's.",
)
def command(
    flags: Flags,
    bot: Annotated[str, typer.Argument(metavar="BOT", help="A .py file, a folder, or a built-in name.")],
    game: Annotated[
        str | None,
        typer.Option(
            "--game",
            metavar="DIR|FILE|URL",
            help="A results folder, a file of games.jsonl lines, or a site's game.",
        ),
    ] = None,
    game_id: Annotated[
        str | None,
        typer.Option("--id", metavar="GAME", help="The game's id, or its start. A file of one needs none."),
    ] = None,
    ply: Annotated[
        int | None,
        typer.Option("--ply", metavar="N", help="The move, counted from 0. By default, the bot's last."),
    ] = None,
    moves: Annotated[
        str | None,
        typer.Option("--moves", metavar="MOVES", help="In place of a game: the moves from the empty board."),
    ] = None,
    position: Annotated[
        str | None,
        typer.Option("--position", metavar="POSITION", help="In place of a game. Any --moves go on from it."),
    ] = None,
) -> None:
    """Ask a bot for one move again, to see why it played that.

    The bot gets the game's seed and is walked through its earlier turns. What it prints appears at once,
    and breakpoint() works in Python. No limit is enforced. Your own bot runs with no sandbox, and a
    contest's entrant is guarded as it was there.

    \b
    Examples:
      diam-arena debug mybot --game results/latest --id 3fa9 --ply 14
      diam-arena debug mybot --game lost-1.json --ply 14
      diam-arena debug mybot --game https://diam.example.edu/c/main/games/3fa9
      diam-arena debug mybot.py --moves "O@a M@b"
      diam-arena debug mybot.py --position "OM/-/R/-/-/-/B/- 2 4"
    """
    from diam_arena.bots.builds.confinement import confined
    from diam_arena.bots.finding import typed_source
    from diam_arena.leagues.contest import for_one_bot
    from diam_arena.workbench.debug import ask_again
    from diam_arena.workbench.hosting import game_after, hosting
    from diam_arena.workbench.question import from_game, from_moves, from_position

    settings = Settings.parse({"seed": "0", **flags})
    source = typed_source(bot)
    is_set_up = moves is not None or position is not None
    if game is not None and not is_set_up:
        for name in ("players", "max_plies", "seed"):
            if name in flags:
                raise InputError(f"{flag_of(name)} goes with --moves.", "Leave it out: the game has its own.")
        limits = settings.limits() if flags.keys() & {"move_time", "clock"} else None
        question = from_game(source, one_game(game, game_id, source.origin), ply, limits)
        if question.packages is not None:
            settings = Settings.parse({"packages": question.packages, **settings.given})
    elif is_set_up and game is None:
        if game_id is not None or ply is not None:
            raise InputError(
                "--id and --ply go with --game.", "Without it, the bot is asked for the next move."
            )
        if settings.seed > LARGEST_INT:
            raise InputError(f"--seed {settings.seed}: a bot's seed is at most {LARGEST_INT}.")
        limits = settings.limits(source.own_limits)
        if position is None:
            start = game_after(moves or "", settings.players, settings.max_plies)
            question = from_moves(start, settings.seed, limits)
        else:
            players = settings.players if "players" in flags else None
            question = from_position(
                position, moves or "", players, settings.max_plies, settings.seed, limits
            )
    else:
        raise InputError(
            "Which move?",
            'Give either --game, with a folder, a file or a link, or --moves "O@a M@b", or --position.',
        )
    settings = for_one_bot(settings, source, question.run, notify)
    if not settings.contest and "sandbox" not in flags:
        settings = replace(settings, sandbox="off")
    with hosting(confined(source, settings), settings, notify) as host:
        answered = ask_again(host, question)
    raise typer.Exit(0 if answered else 1)
