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
    from diam_arena.leagues.league_file import read_league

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
        raise InputError("--host, --port and --keep-serving are for the live page.", "Add --live.")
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
                flag = ""
                with suppress(ArenaError):
                    _show(diam_arena.open_results(settings.out), settings, as_json)
                    flag = _flag_to_resume(settings)
                if isinstance(stop, KeyboardInterrupt):
                    notify(f"Interrupted. Run the same command again{flag} to play the rest.")
            raise
        _show(results, settings, as_json)
        if page and keep_serving:
            notify(f"Still serving {page.address} until you press Ctrl+C.")
            page.serve_on()


def _flag_to_resume(settings: Settings) -> str:
    from diam_arena.results.store import Store

    with Store.open(settings.out) as store:
        is_needed = not settings.keep_attached and any(row.is_attached for row in store.run().roster)
    return ", with --keep-attached," if is_needed else ""


def point_to_pages(folder: Path) -> None:
    from diam_arena.report.results import PAGE, PUBLIC_PAGE

    notify(f"Results are in {folder}. Open {PAGE} there to watch the games.")
    if (folder / PUBLIC_PAGE).exists():
        notify(f"The page to publish is {folder / PUBLIC_PAGE}. The other files are private.")


def _show(results: "diam_arena.Results", settings: Settings, as_json: bool) -> None:
    print(json.dumps(results.to_dict()) if as_json else f"\n{results}\n", flush=True)
    point_to_pages(settings.out)
