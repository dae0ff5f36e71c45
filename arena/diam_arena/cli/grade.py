"""diam-arena grade"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated

import typer

from diam_arena.cli._console import notify, with_progress
from diam_arena.cli._flags import BUILDING, Flags, with_settings
from diam_arena.errors import InputError, MachineError

_OUT = "results/grades"


@with_settings(
    *("out", "jobs", "sandbox", *BUILDING, "cluster"),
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
        typer.Option("--assignment", metavar="FILE", help="The rubric and the limits. There is a default."),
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
    earlier: Annotated[
        list[Path] | None,
        typer.Option(
            "--earlier",
            metavar="DIR",
            help="An earlier class's grades or download, to compare the code with. Repeat it for several.",
            show_default=False,
        ),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only list what each student sent, and bound the time.")
    ] = False,
) -> None:
    """Grade a class's download, or your own bot.

    Run the same command again to resume it, or after a late submission or an edit to overrides.toml.

    \b
    Examples:
      diam-arena grade submissions.zip --out grades
      diam-arena grade submissions.zip --assignment hw3/assignment.toml --gradebook worksheet.csv --out grades
      diam-arena grade mybot --assignment rubric.toml
    """
    from diam_arena.bots.intake import Download, is_download, staged
    from diam_arena.course.feedback.summary import SUMMARY
    from diam_arena.course.grading.dry_run import describe_plan
    from diam_arena.course.grading.grader import analyse_losses, grading
    from diam_arena.course.grading.plan import Plan, make_plan
    from diam_arena.course.grading.standing import with_standing_games
    from diam_arena.course.kit import kit_beside, kit_notes
    from diam_arena.course.outputs import GRADEBOOK, write_class_results, write_own_results
    from diam_arena.course.platforms.gradebook import read_gradebook
    from diam_arena.course.rubric.assignment import read_assignment
    from diam_arena.course.rubric.overrides import read_overrides
    from diam_arena.course.similarity import earlier_classes
    from diam_arena.settings import Settings

    flags = {"out": _OUT} | flags
    out = Settings.parse(flags).out
    rubric = read_assignment(assignment)
    overrides = read_overrides(out)
    if gradebook_column and not gradebook:
        raise InputError("--gradebook-column names a column of the gradebook. Add --gradebook FILE.")
    if gradebook and gradebook.resolve() == (out / GRADEBOOK).resolve():
        raise InputError(f"The filled-in copy would replace {gradebook}. Give the platform's own file.")
    book = read_gradebook(gradebook, gradebook_column) if gradebook else None
    kit = kit_beside(assignment)
    if any(path.resolve() == out.resolve() for path in earlier or ()):
        raise InputError(f"--earlier names {out}, which holds this class. Give another class's folder.")
    earlier_authors = list(earlier_classes(path.expanduser() for path in earlier or ()))

    with ExitStack() as stack:
        paths = [stack.enter_context(_located(each)) for each in submissions]
        entry_points = {each.id: each.entry for each in overrides if each.entry}
        roster = book.roster if book else {}
        staging = stack.enter_context(ExitStack())
        stage = staging.enter_context(
            staged(paths, out / "submissions", entry_points=entry_points, roster=roster, kit=kit)
        )
        download, path = stage.download, paths[0]
        alone = download.kind == "single"
        seed = " It is graded on the public seed." if alone else ""
        default = "" if assignment else " The rubric is the default one: --assignment FILE names another."
        notify(download.description + seed + default)
        if alone and (book or (out / SUMMARY).exists()):
            raise InputError(
                f"{path} is a single bot, so it cannot join a class's grades or gradebook. Add it to the "
                "class's download and grade that again, or choose another --out and no --gradebook."
            )
        notes = [] if alone else kit_notes(rubric, assignment)
        if download.kind == "moodle" and rubric.late_penalty and not book:
            notes.append(
                "No work counts as late, since only Moodle's worksheet says so. Add --gradebook FILE."
            )

        def plan_for(download: Download, say: Callable[[str], None]) -> Plan:
            plan = make_plan(
                rubric,
                book.annotate(download) if book else download,
                flags,
                say,
                self_grading=alone,
                overrides=overrides,
                private=[each for each in (*paths, *(earlier or ()), assignment, gradebook) if each],
                notes=notes,
            )
            return with_standing_games(plan)

        # What can be refused is refused here, before anything is written.
        plan = plan_for(download, notify)
        if dry_run:
            print(describe_plan(plan, notify))
            return
        download = stage.commit()
        staging.close()
        plan = plan_for(download, lambda _: None)
        try:
            graded = stack.enter_context(grading(plan, notify, with_progress))
            analyse_losses(graded, plan.settings.jobs, with_progress)
        except KeyboardInterrupt:
            notify("Interrupted, so no grades were written. Run the same command again to go on.")
            raise
        if alone:
            bot = str(download.submissions[0].bot) if is_download(path) else submissions[0]
            print(f"\n{write_own_results(graded, plan, bot)}")
        else:
            is_moodle = download.kind == "moodle"
            print(f"\n{write_class_results(graded, plan, book, is_moodle, earlier_authors, kit)}")
        if graded.troubles:
            raise MachineError(f"Some submissions are pending, because of this: {graded.troubles[0]}")


@contextmanager
def _located(submissions: str) -> Iterator[Path]:
    """A built-in bot's name stands for its files, so that a teacher can see what it would earn."""
    import shutil
    from tempfile import TemporaryDirectory

    from diam_arena.bots.builtin import BUILTIN, BUILTIN_FOLDER

    path = Path(submissions).expanduser()
    if path.exists() or submissions not in BUILTIN:
        yield path.parent if path.name == "bot.toml" and path.is_file() else path
        return
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, submissions)
        folder.mkdir()
        for at, name in enumerate(BUILTIN[submissions][1]):
            shutil.copyfile(BUILTIN_FOLDER / name, folder / (name if at else "bot.py"))
        yield folder
