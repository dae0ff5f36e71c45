"""The command `diam-arena submit`."""

import getpass
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from diam_arena.cli._console import notify
from diam_arena.errors import InputError
from diam_arena.text import printable

_VERDICTS = {
    "active": "passed its check, and plays now.",
    "retired": "passed its check, but a later upload plays.",
    "rejected": "was rejected. Any version that was playing goes on.",
}


def command(
    bot: Annotated[str, typer.Argument(metavar="BOT", help="Its file, its folder, or an archive of that.")],
    to: Annotated[str, typer.Option("--to", metavar="URL", help="The site's address.")],
    competition: Annotated[
        str | None,
        typer.Option(
            "--competition",
            metavar="NAME",
            help="As in its page's address. By default the one that --to names, or that you are in, or main.",
        ),
    ] = None,
    save_token: Annotated[
        bool, typer.Option("--save-token", help="Remember the token in DIAM_API_TOKEN for this site.")
    ] = False,
    no_wait: Annotated[bool, typer.Option("--no-wait", help="Do not wait for the verdict.")] = False,
) -> None:
    """Upload a bot to a competition, and wait for its verdict.

    It needs an API token from your account's page: in the variable DIAM_API_TOKEN, or saved earlier. With
    neither it asks for one, and saves it. The exit status is 1 if the bot is rejected.

    \b
    Examples:
      diam-arena submit mybot --to https://diam.example.edu
      diam-arena submit mybot.py --to http://127.0.0.1:8000 --competition spring
    """
    from diam_arena.site import client

    origin = client.origin_of(to)
    name, data = client.packed(Path(bot).expanduser())
    token = os.environ.get(client.TOKEN_VARIABLE, "").strip() or client.saved_tokens().get(origin, "")
    if not token and sys.stdin and sys.stdin.isatty():
        token, save_token = getpass.getpass(f"Paste an API token from {origin}: ").strip(), True
    if not token:
        raise InputError(
            f"There is no token for {origin}.",
            f"Make one on your account's page there, and set the variable {client.TOKEN_VARIABLE} to it.",
        )
    site = client.Client(origin, token)
    site.require_final_address()
    competition = competition or client.competition_in(to) or site.usual_competition()
    version = site.upload(competition, name, data)
    if save_token:
        notify(f"The token is saved in {client.save_token(origin, token)}.")
    which = f"Version {version['id']} of {version['entrant']}"
    uploaded = f"{which} is uploaded to {competition}: {origin}/c/{competition}/mine"
    if no_wait:
        print(printable(uploaded))
        return
    notify(uploaded)
    notify("Waiting for its check, which goes on if you press Ctrl-C.")
    version = site.verdict(version, notify)
    verdict = f"{which} {_VERDICTS.get(version['status'], version['status'])}"
    page = f"{origin}/c/{competition}/versions/{version['id']}"
    score = version.get("score") and f"Its provisional score and feedback will be at {page}"
    said = [version.get("detail"), verdict, version.get("hand_in"), score]
    print(printable("\n\n".join(filter(None, said))))
    if version["status"] == "rejected":
        raise typer.Exit(1)
