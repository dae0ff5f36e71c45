"""diam-arena assignment"""

from pathlib import Path
from typing import Annotated

import typer

from diam_arena.errors import InputError


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder, or an assignment's own.")],
    lang: Annotated[
        list[str] | None,
        typer.Option(
            "--lang",
            metavar="LANGUAGE",
            help="A starter for the kit: python, c, cpp, java, javascript, go, rust or ruby. "
            "Repeat it, or use commas, for several.  [default: python]",
            show_default=False,
        ),
    ] = None,
    gradescope: Annotated[
        bool, typer.Option("--gradescope", help="Also write an autograder for Gradescope.")
    ] = False,
    minutes: Annotated[
        int | None,
        typer.Option(
            "--minutes",
            min=2,
            max=40,
            metavar="N",
            help="The timeout that you set in Gradescope. The autograder stops before it.  [default: 10]",
        ),
    ] = None,
) -> None:
    """Write a kit for the students and, apart from it, the teacher's assignment.toml.

    Edit that file and run this again, and the kit follows it. The seed and the starters are kept.

    \b
    Examples:
      diam-arena assignment hw3
      diam-arena assignment hw3 --lang python --lang java --gradescope
    """
    from diam_arena.cli._console import notify
    from diam_arena.course.kit import ASSIGNMENT, KIT, keep_private, open_assignment, write_kit
    from diam_arena.system.processes import shell_command
    from diam_arena.text import printable

    if minutes and not gradescope:
        raise InputError("--minutes is the timeout of Gradescope's autograder.", "Add --gradescope.")
    folder = folder.expanduser()
    folder = folder.parent if folder.name == ASSIGNMENT else folder
    assignment = open_assignment(
        folder, [word for each in lang or () for word in each.replace(",", " ").split()]
    )
    write_kit(assignment, folder, notify)
    lines = [
        f"For the students: {folder / KIT}",
        f"For you alone:    {folder / ASSIGNMENT} (after an edit, run this command again)",
    ]
    if gradescope:
        from diam_arena.course.platforms.gradescope import write_autograder
        from diam_arena.course.platforms.gradescope.needs import DEFAULT_MINUTES, describe_needs

        minutes = minutes or DEFAULT_MINUTES
        keep_private(autograder := write_autograder(assignment, folder, minutes))
        lines.append(f"For Gradescope:   {autograder} (it holds the seed)")
        lines += ["", *describe_needs(assignment, minutes)]
    grade = [
        "diam-arena",
        "grade",
        "SUBMISSIONS",
        "--assignment",
        str(folder / ASSIGNMENT),
        "--out",
        "grades",
    ]
    print(printable("\n".join([*lines, "", f"When the work is in: {shell_command(grade)}"])))
