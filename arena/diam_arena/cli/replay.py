"""diam-arena replay"""

from pathlib import Path
from typing import Annotated

import typer

from diam_arena.cli._console import notify
from diam_arena.cli._games import one_game
from diam_arena.errors import InputError
from diam_arena.files import replacing


def command(
    source: Annotated[
        str,
        typer.Argument(
            metavar="DIR|FILE|URL", help="A results folder, a file of games.jsonl lines, or a site's game."
        ),
    ],
    game: Annotated[
        str | None,
        typer.Argument(metavar="[GAME]", help="Its id, or the start of it. A file of one game needs none."),
    ] = None,
    ply: Annotated[
        int | None,
        typer.Option("--ply", metavar="N", min=0, help="Draw the board after N plies, not at the end."),
    ] = None,
    html: Annotated[
        str | None, typer.Option("--html", metavar="FILE", help="Write the game as a page of its own.")
    ] = None,
    public: Annotated[
        bool, typer.Option("--public", help="Leave logs, fault details, info and paths out of that page.")
    ] = False,
) -> None:
    """Show one game, with the bots' logs for it.

    \b
    Examples:
      diam-arena replay results/latest 3fa9
      diam-arena replay results/latest 3fa9 --html game.html
      diam-arena replay lost-game.json --ply 12
      diam-arena replay https://diam.example.edu/c/main/games/3fa9
      diam-arena replay site: 3fa9
    """
    from diam_arena.report.replay import is_game_page, replay_page, replay_text

    if html is None:
        if public:
            raise InputError("--public is for an exported page.", "Add --html game.html.")
        print(replay_text(one_game(source, game), ply))
        return
    if ply is not None:
        raise InputError(
            "--ply is for the terminal.", f"Leave it out, and open the page as {html}#ply={ply}."
        )
    target = Path(html).expanduser()
    # A slip of the arguments must not overwrite the game's own file, or a store.
    if target.suffix.lower() not in (".html", ".htm") or target.is_dir():
        raise InputError(f'--html "{html}" is not the name of a page.', "Give one like game.html.")
    if not target.parent.is_dir():
        raise InputError(
            f"--html {target}: there is no folder {target.parent}.", "Make it, or choose another."
        )
    if target.exists() and not is_game_page(target):
        raise InputError(
            f"--html {target}: that file is there already, and is not an exported game.",
            "Choose another name, or delete it first.",
        )
    page = replay_page(one_game(source, game, for_page=True), public)
    verb = "Replaced the game in" if target.exists() else "Wrote"
    with replacing(target) as file:
        file.write(page)
    notify(f"{verb} {target}. Open it in a browser.")
