"""diam-arena report"""

from pathlib import Path
from typing import Annotated

import typer

from diam_arena.cli._console import notify
from diam_arena.errors import InputError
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
      diam-arena report results/latest --run 2
    """
    from diam_arena.report.results import PAGE, PUBLIC_PAGE, open_run, write_results
    from diam_arena.report.runs import runs_text

    if runs and (public or run is not None):
        raise InputError("--runs only lists the runs. Leave it out to make a run's tables.")
    with open_run(Path(folder).expanduser(), run) as store:
        if runs:
            print(runs_text(store))
            return
        print(f"{write_results(store, public)}\n", flush=True)
        is_latest = next(store.runs()).number == store.run_number
    notify(f"Results are in {store.folder}. Open {PAGE} there to watch the games.")
    if not is_latest:
        notify(f"Those files now show run {run}. For the latest run, leave out --run.")
    if public:
        notify(f"The page to publish is {store.folder / PUBLIC_PAGE}. The other files are private.")
