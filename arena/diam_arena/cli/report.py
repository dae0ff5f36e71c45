"""diam-arena report"""

from pathlib import Path
from typing import Annotated

import typer

from diam_arena.cli._console import notify
from diam_arena.cli._runs import point_to_pages
from diam_arena.errors import InputError
from diam_arena.settings import Settings


def command(
    folder: Annotated[
        str, typer.Argument(metavar="[DIR]", help="A league's results folder.")
    ] = Settings.out.as_posix(),
    public: Annotated[
        bool,
        typer.Option(
            "--public",
            help="Also write report-public.html, with no logs, info or paths. A contest always does.",
        ),
    ] = False,
    entrants: Annotated[
        bool,
        typer.Option("--entrants", help="Also write a private page for each entrant, with its own logs."),
    ] = False,
    run: Annotated[
        int | None, typer.Option("--run", metavar="N", help="Show an earlier run, not the latest.")
    ] = None,
    runs: Annotated[bool, typer.Option("--runs", help="Only list the folder's runs.")] = False,
) -> None:
    """Make a league's tables and report.html again from its store.

    It works while the league is playing, too.

    \b
    Examples:
      diam-arena report results/latest
      diam-arena report results/latest --public
      diam-arena report results/latest --entrants
      diam-arena report results/latest --run 2
    """
    from diam_arena.report.entrant_pages import write_entrant_pages
    from diam_arena.report.results import write_results
    from diam_arena.report.runs import runs_text
    from diam_arena.results.store import Store

    if runs and (public or entrants or run is not None):
        raise InputError("--runs only lists the runs.", "Leave it out to make a run's tables.")
    with Store.open(Path(folder).expanduser(), run) as store:
        shown = store.run().number
        if runs:
            print(runs_text(store))
            return
        print(f"{write_results(store, public)}\n", flush=True)
        pages = write_entrant_pages(store) if entrants else None
        is_latest = next(store.runs()).number == shown
    point_to_pages(store.folder)
    if not is_latest:
        notify(f"Those files now show run {run}. For the latest run, leave out --run.")
    if pages:
        notify(f"The entrants' pages are in {pages}. Send each to its own author alone.")
