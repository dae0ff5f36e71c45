"""diam-arena grade"""

from pathlib import Path
from typing import Annotated

import typer

from diam_arena.cli._console import notify, with_progress
from diam_arena.cli._flags import BUILDING, Flags, with_settings
from diam_arena.errors import MachineError

_OUT = "results/grades"


@with_settings(
    *("out", "jobs", "sandbox", *BUILDING, "build_network", "cluster"),
    out=f"The folder for grades and feedback.  [default: {_OUT}]",
    sandbox="Run bots in bubblewrap. A class needs it unless this is off.  [default: auto]",
)
def command(
    flags: Flags,
    submissions: Annotated[
        list[str],
        typer.Argument(
            metavar="SUBMISSIONS...",
            help="A course platform's download, a folder of repositories or of .py files, or a single bot. "
            "A later download adds to an earlier one, and to the class that --out holds.",
        ),
    ],
    assignment: Annotated[
        Path | None,
        typer.Option(
            "--assignment", metavar="FILE", help="The rubric and the limits. A new folder has a default."
        ),
    ] = None,
    roster: Annotated[
        Path | None,
        typer.Option(
            "--roster", metavar="FILE", help="For a folder of git repositories: whose each is, as a CSV file."
        ),
    ] = None,
    gradebook: Annotated[
        Path | None,
        typer.Option("--gradebook", metavar="FILE", help="A Moodle worksheet or Canvas export to fill in."),
    ] = None,
    gradebook_column: Annotated[
        str | None,
        typer.Option(
            "--gradebook-column", metavar="NAME", help="Which of its columns, if there is a choice."
        ),
    ] = None,
    groups: Annotated[
        bool,
        typer.Option("--groups", help="Canvas lists each group once, under its name and one member's id."),
    ] = False,
    overwrite_edits: Annotated[
        bool,
        typer.Option(
            "--overwrite-edits", help="Replace all grades in the gradebook that the arena did not write."
        ),
    ] = False,
    only: Annotated[
        list[str] | None,
        typer.Option(
            "--only",
            metavar="ID",
            help="Grade this student again, and keep everyone else's rows. Repeat it for several.",
            show_default=False,
        ),
    ] = None,
    retry: Annotated[
        list[str] | None,
        typer.Option(
            "--retry",
            metavar="ID",
            help="Check this student's bot and play its games anew. The new games count. It can be repeated.",
            show_default=False,
        ),
    ] = None,
    entry: Annotated[
        str | None,
        typer.Option("--entry", metavar="FILE", help="For your own bot: which of its files is the program."),
    ] = None,
    earlier: Annotated[
        list[Path] | None,
        typer.Option(
            "--earlier",
            metavar="DIR",
            help="An earlier class's grades or download, to compare the code with. Repeat it for several.",
            show_default=False,
        ),
    ] = None,
    same_assignment: Annotated[
        bool,
        typer.Option(
            "--same-assignment", help="Go on, though this looks like another assignment than --out's."
        ),
    ] = False,
    as_newest: Annotated[
        bool,
        typer.Option(
            "--as-newest", help="Use these downloads and this gradebook, though --out has newer ones."
        ),
    ] = False,
    forget: Annotated[
        list[str] | None,
        typer.Option(
            "--forget",
            metavar="FLAG",
            help="Do without a flag that --out remembers, such as gradebook or offline. "
            "With feedback, say that no student has had their feedback yet. It can be repeated.",
            show_default=False,
        ),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only list what each student sent, and bound the time.")
    ] = False,
) -> None:
    """Grade a class's download, or your own bot.

    Run the same command again to resume it, or after a late submission or an edit to overrides.toml.
    A class's folder remembers its assignment, downloads and gradebook, and the flags that bear on a grade.

    \b
    Examples:
      diam-arena grade submissions.zip --out grades
      diam-arena grade submissions.zip --assignment hw3/assignment.toml --gradebook worksheet.csv --out grades
      diam-arena grade submissions.zip --out grades --only 7021
      diam-arena grade repositories --roster classroom_roster.csv --assignment hw3 --out grades
      diam-arena grade mybot --assignment rubric.toml
    """
    from diam_arena.course.inputs import Request
    from diam_arena.course.request import carry_out

    request = Request(
        submissions,
        {"out": _OUT} | flags,
        assignment=assignment,
        roster=roster,
        gradebook=gradebook,
        gradebook_column=gradebook_column,
        groups=groups,
        overwrite_edits=overwrite_edits,
        earlier=earlier or (),
        only=only or (),
        retry=retry or (),
        entry=entry,
        same_assignment=same_assignment,
        as_newest=as_newest,
        forget=forget or (),
        dry_run=dry_run,
    )
    text, troubles = carry_out(request, notify, with_progress)
    print(text)
    if troubles:
        raise MachineError(f"Some submissions are pending, because of this: {troubles[0]}")
