"""diam-arena report"""

from pathlib import Path
from typing import Annotated

import typer

from diam_arena.cli._console import notify
from diam_arena.settings import Settings


def command(
    folder: Annotated[
        str, typer.Argument(metavar="[DIR]", help="A league's results folder.")
    ] = Settings.out.as_posix(),
    public: Annotated[
        bool,
        typer.Option(
            "--public", help="Also write report-public.html, with no logs, fault details, info or paths."
        ),
    ] = False,
) -> None:
    """Make a league's tables and report.html again from its store.

    It works while the league is playing, too.

    \b
    Examples:
      diam-arena report results/latest
      diam-arena report results/latest --public
    """
    from diam_arena.report.results import PAGE, PUBLIC_PAGE, write_results
    from diam_arena.store import Store

    with Store.open(Path(folder).expanduser()) as store:
        print(f"{write_results(store, public)}\n", flush=True)
    notify(f"Results are in {store.folder}. Open {PAGE} there to watch the games.")
    if public:
        notify(f"The page to publish is {store.folder / PUBLIC_PAGE}. The other files are private.")
