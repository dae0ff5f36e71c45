"""The command `diam-arena status`."""

import json
from typing import Annotated

import typer

from diam_arena.cli._console import notify
from diam_arena.cli._site import Competition, SaveToken, To


def command(
    to: To = None,
    competition: Competition = None,
    save_token: SaveToken = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for a program.")] = False,
) -> None:
    """Show how you stand in a site's competition.

    It gives your rank and versions, the next cut-off, and in a course your score, what you hand in and your
    deadline. It takes its token as submit does. Without --to, it shows the competition that a bot in this
    folder last went to, or else the one that you last named.

    \b
    Examples:
      diam-arena status
      diam-arena status --to https://diam.example.edu --competition spring --json
    """
    from diam_arena.site.client import signing_in, targets
    from diam_arena.site.client.memory import Target
    from diam_arena.site.client.status import status_text

    address, named = targets.to_read(to, competition)
    site, is_asked = signing_in.signed_in(address.origin, named, notify)
    status = site.status(competition or targets.competition_to_read(site, address))
    target = Target(bot="", origin=site.origin, competition=status.competition)
    signing_in.remember(site, target, notify, with_token=save_token or is_asked)
    if as_json:
        print(json.dumps({"site": site.origin, **status.model_dump(mode="json")}, indent=2))
    else:
        print(status_text(status, site.origin))
