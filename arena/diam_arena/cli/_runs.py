"""What the commands that play a tournament share."""

import json
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated, Any

import typer

import diam_arena
from diam_arena.cli._console import notify, progress_shown
from diam_arena.cli._flags import Flags
from diam_arena.errors import ArenaError, InputError, MachineError
from diam_arena.settings import Settings

DryRun = Annotated[bool, typer.Option("--dry-run", help="Only count the games and bound the time.")]
Live = Annotated[bool, typer.Option("--live", help="Serve the public report on this machine during play.")]
Host = Annotated[
    str | None,
    typer.Option(
        "--host",
        metavar="ADDRESS",
        help="Where --live listens: 0.0.0.0 is for the whole network.  [default: 127.0.0.1]",
        show_default=False,
    ),
]
Port = Annotated[
    int | None,
    typer.Option(
        "--port", metavar="N", min=0, max=65535, help="The port of --live. By default, any free one."
    ),
]
KeepServing = Annotated[
    bool, typer.Option("--keep-serving", help="With --live, go on serving after the last game, until Ctrl+C.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the results as one JSON object.")]
Retry = Annotated[
    list[str] | None,
    typer.Option(
        "--retry",
        metavar="GAME|ENTRANT|REASON",
        help="Play those stored games again. It can be repeated.",
        show_default=False,
    ),
]


def with_folder(bots: Sequence[str], flags: Flags) -> Settings:
    """The settings, with the results folder given: a command always keeps its games. Raises InputError."""
    from diam_arena.api.league_file import read_league

    settings = Settings.parse(flags)
    settings, _ = read_league(bots, settings.given)
    return Settings.parse({"out": settings.out.as_posix(), **settings.given})


def play_and_show(
    kind: str,
    play: "Callable[..., diam_arena.Results]",
    settings: Settings,
    *,
    live: bool,
    as_json: bool,
    with_bar: bool = True,
    host: str | None = None,
    port: int | None = None,
    keep_serving: bool = False,
) -> None:
    """Call `play` with the settings and the callbacks. However it ends, print the games that there are."""
    given: dict[str, Any] = dict(settings.given)
    has_begun, page = False, None
    if not live and (host is not None or port is not None or keep_serving):
        raise InputError("--host, --port and --keep-serving are for the live page. Add --live.")
    with ExitStack() as server:
        if live:
            from diam_arena.report.live import LOOPBACK, serving, sparing_a_core

            given["jobs"] = sparing_a_core(settings).jobs
        try:
            with progress_shown("games") as show:

                def progress(done: int, total: int) -> None:
                    nonlocal has_begun, page
                    if live and not has_begun:
                        page = server.enter_context(serving(settings.out, host or LOOPBACK, port or 0))
                        notify(f"Watch the {kind} at {page.address}")
                    has_begun = True
                    if with_bar:
                        show(done, total)

                results = play(progress=progress, notify=notify, **given)
        except (KeyboardInterrupt, MachineError) as stop:
            if has_begun:
                with suppress(ArenaError):
                    _show(diam_arena.open_results(settings.out), settings, as_json)
                if isinstance(stop, KeyboardInterrupt):
                    notify("Interrupted. Run the same command again to play the rest.")
            raise
        _show(results, settings, as_json)
        if page and keep_serving:
            notify(f"Still serving {page.address} until you press Ctrl+C.")
            page.serve_on()


def point_out_stale_page(folder: Path) -> None:
    """Only `report --public` writes the public page, so that nothing is published unasked."""
    from diam_arena.report.page.published import is_stale
    from diam_arena.report.results import PAGE, PUBLIC_PAGE
    from diam_arena.system.processes import shell_command

    if is_stale(folder / PUBLIC_PAGE, folder / PAGE):
        refresh = shell_command(["diam-arena", "report", str(folder), "--public"])
        notify(f"{PUBLIC_PAGE} shows other results than these. To bring it up to date: {refresh}")


def _show(results: "diam_arena.Results", settings: Settings, as_json: bool) -> None:
    from diam_arena.report.results import PAGE

    print(json.dumps(results.to_dict()) if as_json else f"\n{results}\n", flush=True)
    notify(f"Results are in {settings.out}. Open {PAGE} there to watch the games.")
    point_out_stale_page(settings.out)
