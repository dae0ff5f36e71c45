"""diam-arena new"""

from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder. It names the bot.")],
    lang: Annotated[
        str, typer.Option(metavar="LANGUAGE", help="python, c, cpp, java, javascript, go, rust or ruby.")
    ] = "python",
    stdio: Annotated[
        bool, typer.Option("--stdio", help="For cpp: talk over stdin and stdout, and so need no libraries.")
    ] = False,
) -> None:
    """Start a bot of your own, from one that works.

    \b
    Examples:
      diam-arena new mybot
      diam-arena new mybot --lang rust
      diam-arena new mybot --lang cpp --stdio
    """
    from diam_arena.text import printable
    from diam_arena.workbench.new import new_bot

    print(printable(new_bot(folder, lang, stdio=stdio)))
