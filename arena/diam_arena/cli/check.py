"""diam-arena check"""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Annotated

import typer

from diam_arena.cli._console import notify
from diam_arena.cli._flags import BUILDING, GUARDS, LIMITS, Flags, with_settings
from diam_arena.cli._site import Competition
from diam_arena.errors import ArenaError, InputError
from diam_arena.settings import Settings


@with_settings(
    *("players", *LIMITS, "fresh_process", *GUARDS, *BUILDING, "trace"),
    players="Check only this number of players. By default, all three.",
    fresh_process="Leave out the step that plays several games in one process.",
    contest="Check under a contest's guards: the sandbox, no arena to import, and no network for the build.",
    trace="Write every message to stderr, as a line of JSON.",
)
def command(
    flags: Flags,
    bot: Annotated[str, typer.Argument(metavar="BOT", help="A .py file, a folder, or a built-in name.")],
    assignment: Annotated[
        str | None,
        typer.Option(
            "--assignment",
            metavar="FILE",
            help="Check as grading does: with this rubric's limits and packages, and a read-only folder. "
            "`default` is the default rubric.",
        ),
    ] = None,
    entry: Annotated[
        str | None,
        typer.Option("--entry", metavar="FILE", help="With --assignment: which file of BOT is the program."),
    ] = None,
    to: Annotated[
        str | None,
        typer.Option(
            "--to",
            metavar="URL",
            help="Check as this site would, with its limits, languages and libraries. The bot is not sent. "
            "`site:` is the one that is remembered.",
        ),
    ] = None,
    competition: Competition = None,
    json: Annotated[bool, typer.Option("--json", help="Print the result as JSON, for a program.")] = False,
) -> None:
    """See that a bot works, before it is handed in.

    The real referee takes it through the protocol, step by step. Give the limits of the league that it is
    meant for. Exit status: 0 passed, 1 failed or the machine had trouble, 2 bad input, such as a bad
    bot.toml.

    \b
    Examples:
      diam-arena check mybot
      diam-arena check mybot.py --players 2 --move-time 100ms
      diam-arena check mybot --assignment rubric.toml
      diam-arena check mybot --to https://diam.example.edu/c/main
      diam-arena check . --json
    """
    from diam_arena.bots.finding import typed_source
    from diam_arena.bots.source import Source
    from diam_arena.check import Report, Step
    from diam_arena.leagues.contest import for_one_bot
    from diam_arena.workbench.check import as_json, check_source, step_line, summary, unreadable

    located: AbstractContextManager[Source] | None = None
    is_for_site = bool(to or competition)
    if is_for_site and (assignment or entry):
        raise InputError("Give --to or --assignment, not both.", "A site has its assignment's limits.")
    if assignment:
        from diam_arena.course.own_check import assignment_flags, handed_in

        flags, located = assignment_flags(assignment, notify) | flags, handed_in(bot, entry, assignment)
    elif entry:
        raise InputError("--entry names a file as a teacher's override does.", "Add --assignment FILE.")
    settings = Settings.parse(flags)
    steps: list[Step] = []

    def on_step(step: Step) -> None:
        steps.append(step)
        if not json:
            print(step_line(step), flush=True)

    name = bot
    try:
        if is_for_site:
            from diam_arena.site.client.checking import SiteCheck

            site = SiteCheck(bot, to, competition, notify)
            flags, located = site.flags() | flags, site.admitted()
            settings = Settings.parse(flags)
        with located or nullcontext(typed_source(bot)) as source:
            name, trace = source.name, notify if settings.trace else None
            players = [settings.players] if "players" in flags else [2, 3, 4]
            guarded = for_one_bot(settings, source, None, notify)
            if located:
                # Grading and a site build with no network. This does too, but does not demand the sandbox.
                guarded = replace(guarded, contest=True)
            report = check_source(source, guarded, players, notify, on_step, trace, as_graded=bool(located))
    except (ArenaError, OSError) as error:
        is_bad_input = isinstance(error, InputError) and not steps
        if is_bad_input:
            on_step(unreadable(error))
        if json:
            trouble = None if is_bad_input else str(error)
            print(as_json(name, Report(tuple(steps)), settings.limits(), trouble), flush=True)
        raise
    if json:
        print(as_json(source.name, report, settings.limits()))
    else:
        print(f"\n{summary(bot, source.name, report, settings)}")
    raise typer.Exit(0 if report.passed else 1)
