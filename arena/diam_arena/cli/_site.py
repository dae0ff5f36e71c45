"""The flags of the commands that are sent to a site."""

from typing import Annotated

import typer

To = Annotated[str | None, typer.Option("--to", metavar="URL", help="The site's address. It is remembered.")]
Competition = Annotated[
    str | None,
    typer.Option(
        "--competition",
        metavar="NAME",
        help="As in its page's address. By default the one that --to names, or the last, or your only one.",
    ),
]
SaveToken = Annotated[
    bool, typer.Option("--save-token", help="Remember the token in DIAM_API_TOKEN for this site.")
]
