"""diam-arena serve"""

from importlib.util import find_spec
from typing import Annotated

import typer

from diam_arena.cli._flags import Flags, with_settings
from diam_arena.cli._server import require_server, site_at
from diam_arena.errors import missing_extra
from diam_arena.settings import Settings
from diam_arena.text import printable


@with_settings(
    "jobs",
    "cluster",
    "sandbox",
    "build_time",
    sandbox="Run bots in bubblewrap. Only a site on 127.0.0.1 may turn it off.  [default: on]",
)
def command(
    flags: Flags,
    folder: Annotated[str, typer.Argument(metavar="[DIR]", help="The folder that holds the site.")] = "site",
    host: Annotated[
        str, typer.Option("--host", metavar="ADDRESS", help="Where to listen. 0.0.0.0 is every network.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option("--port", metavar="N", min=0, max=65535, help="0 takes any that is free.")
    ] = 8000,
    url: Annotated[
        str | None, typer.Option("--url", metavar="PUBLIC", help="The address that visitors use.")
    ] = None,
    proxy: Annotated[
        str | None,
        typer.Option("--proxy", metavar="ADDRESS", help="The IP address of a proxy on another machine."),
    ] = None,
) -> None:
    """Run a competition site: entrants upload bots, and a ladder ranks them.

    A new DIR gets the competition `main`, and a link that makes the organiser's account is printed.

    \b
    Examples:
      diam-arena serve
      diam-arena serve club --host 0.0.0.0
      diam-arena serve /var/lib/diam --url https://diam.example.edu
    """
    settings = Settings.parse(flags).for_contest()
    require_server("diam-arena serve")
    if settings.cluster:
        if not find_spec("distributed"):
            raise missing_extra("cluster", "--cluster")
        from diam_arena.engine.cluster.link import full_address

        full_address(settings.cluster)
    from diam_arena.site.serving import serve

    serve(site_at(folder), host, port, url, settings, lambda text: print(printable(text), flush=True), proxy)
