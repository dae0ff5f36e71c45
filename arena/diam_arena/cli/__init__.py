"""The command line. Each command is the function `command` in the module of its name.

A command's module imports the working parts inside that function, so that `--help` stays quick.
"""

import atexit
import gc
import io
import os
import signal
import sys
from importlib import import_module
from typing import Annotated

import typer

from diam_arena.errors import ArenaError, machine_errors
from diam_arena.files import passing_held_files
from diam_arena.system.terminal import stop_on_hang_up, typed_arguments
from diam_arena.text import one_line, printable
from diam_arena.version import __version__

COMMANDS = (
    *("league", "match", "new", "check", "debug", "play"),
    *("games", "replay", "report", "analyse", "book", "assignment", "grade"),
    *("serve", "admin", "submit", "status"),
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"diam-arena {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Programs play the board game Diam against each other.

    \b
    Examples:
      diam-arena league                      play the sample bots
      diam-arena new mybot                   start a bot of your own
      diam-arena check mybot                 see that it works
      diam-arena league mybot greedy expert  see how strong it is
    """


def _run(arguments: list[str]) -> None:
    app = typer.Typer(
        rich_markup_mode=None,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
    )
    # A named command runs as the whole program, so that no other command is imported.
    named = [name for name in arguments[:1] if name in COMMANDS]
    if not named:
        app.callback()(_root)
    for name in named or COMMANDS:
        app.command(name)(import_module(f"{__name__}.{name}").command)
    program = " ".join(["diam-arena", *named])
    app(arguments[len(named) :], program, help_option_names=["--help", "-h"], max_content_width=110)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    stop_on_hang_up()
    # The arena's matrices are small, and starting a thread for each core takes longer than they do.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Most objects are those of the imports, which last. Searching them for garbage, as they are made and
    # again at the exit, would take a sixth of a short command's time.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
    try:
        with machine_errors(), passing_held_files():
            _run(typed_arguments())
    except ArenaError as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(error.status)
    except UnicodeEncodeError as error:
        print(
            f'Error: the locale\'s encoding, {error.encoding}, cannot spell "{one_line(error.object)}". '
            "Set the variable PYTHONUTF8 to 1, and run the same command again.",
            file=sys.stderr,
        )
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
