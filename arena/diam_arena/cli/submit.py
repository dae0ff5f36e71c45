"""The command `diam-arena submit`."""

from typing import Annotated

import typer

from diam_arena.cli._console import notify
from diam_arena.cli._site import Competition, SaveToken, To
from diam_arena.text import one_line, printable

_VERDICTS = {
    "active": "passed its check, and plays now.",
    "retired": "passed its check, but a later upload plays.",
    "rejected": "was rejected. Any version that was playing goes on.",
}


def command(
    bot: Annotated[
        str,
        typer.Argument(
            metavar="BOT", help="Its file, its folder, an archive, or a commit like mybot@HEAD~1."
        ),
    ],
    to: To = None,
    competition: Competition = None,
    save_token: SaveToken = False,
    no_wait: Annotated[bool, typer.Option("--no-wait", help="Do not wait for the verdict.")] = False,
) -> None:
    """Upload a bot to a competition, and wait for its verdict.

    It needs an API token from your account's page: in the variable DIAM_API_TOKEN, or saved earlier. With
    neither it asks for one, and saves it. A bot goes where it last went, unless another competition may be
    meant. The exit status is 1 if the bot is rejected.

    \b
    Examples:
      diam-arena submit mybot --to https://diam.example.edu
      diam-arena submit mybot.py --to http://127.0.0.1:8000 --competition spring
      diam-arena submit mybot@HEAD~1
    """
    from diam_arena.site.client import signing_in, targets
    from diam_arena.site.client.memory import Target
    from diam_arena.site.client.packing import packed

    name, data, place = packed(bot)
    address, named = targets.to_upload(to, place)
    site, is_asked = signing_in.signed_in(address.origin, named, notify)
    listed = site.competitions()
    slug = competition or address.competition or targets.competition_to_upload(site, listed, place, named)
    version = site.upload(slug, name, data)
    target = Target(
        bot=str(place), origin=site.origin, competition=slug, known=targets.own_competitions(listed)
    )
    signing_in.remember(site, target, notify, with_token=save_token or is_asked)
    which, pages = (
        f"Version {version.number or version.id} of {one_line(version.entrant)}",
        f"{site.origin}/c/{slug}",
    )
    uploaded = f"{which} is uploaded to {slug}: {pages}/mine"
    if no_wait:
        print(printable(uploaded))
        return
    notify(uploaded)
    notify("Waiting for its check, which goes on if you press Ctrl-C.")
    version = site.verdict(version, notify)
    verdict = f"{which} {_VERDICTS.get(version.status, one_line(version.status))}"
    score = version.score and f"Its provisional score and feedback will be at {pages}/versions/{version.id}"
    said = [version.detail, verdict, version.hand_in, score or ""]
    print(printable("\n\n".join(filter(None, said))))
    if version.status == "rejected":
        raise typer.Exit(1)
