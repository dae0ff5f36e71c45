"""Plays leagues and matches."""

import os
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from diam_arena.bots.entrant import Entrant
from diam_arena.engine.runner import Runner
from diam_arena.engine.session import Session, start_run
from diam_arena.errors import ArenaError, InputError, machine_errors
from diam_arena.leagues.contest import require_sandbox
from diam_arena.leagues.planning import LeaguePlan, paired_anew, plan_league, plan_match
from diam_arena.leagues.results import Results, results_of
from diam_arena.results.privacy import close_to_others
from diam_arena.results.store import STORE_NAME
from diam_arena.results.store.pairings import Pairings
from diam_arena.settings import Settings
from diam_arena.text import count, one_line, printable
from diam_arena.tournaments.match import Match

_LINE_EVERY = 5.0
_LIMITS = ("move_time", "clock", "start_time", "memory", "build_time")


def play_league(
    bots: Iterable[str | os.PathLike[str] | Entrant] | str | os.PathLike[str] = (),
    *,
    retry: str | Sequence[str] | None = None,
    progress: Callable[[int, int], object] | None = None,
    notify: Callable[[str], object] | None = None,
    **settings: Any,
) -> Results:
    """Play a league, or resume the one in the folder `out`.

    `bots` are what `diam-arena league` takes, or Entrants. `settings` have a league file's names and values.
    `progress` is called with the games stored and the most that there will be: once before the first game,
    and then as games end. `notify` is given each note that the command would print. It may be
    called from another thread. An exception from `progress` stops the league, with its finished games stored.

    Raises InputError for a bad argument or file, and MachineError for trouble with the machine. A bot's
    own fault raises nothing: it loses that game.
    """
    listed = [bots] if isinstance(bots, str | os.PathLike | Entrant) else list(bots)
    with _Caller(progress, notify) as caller:
        return _play(plan_league(listed, _written(settings, "play_league"), caller.notify), retry, caller)


def play_match(
    *bots: str | os.PathLike[str] | Entrant,
    sprt: tuple[float, float] | None = None,
    retry: str | Sequence[str] | None = None,
    progress: Callable[[int, int], object] | None = None,
    notify: Callable[[str], object] | None = None,
    **settings: Any,
) -> Results:
    """Play the first of two bots against the second. All else is as for `play_league`.

    With `sprt=(elo0, elo1)` it stops once the games show that the first bot's lead is above `elo0`, when
    the verdict is "pass", or below `elo1`, when it is "fail".
    """
    with _Caller(progress, notify) as caller:
        return _play(plan_match(bots, _written(settings, "play_match"), sprt, caller.notify), retry, caller)


class _Caller:
    """The callbacks. On the way out, an OSError becomes a MachineError unless one of them raised it."""

    def __init__(
        self, progress: Callable[[int, int], object] | None, notify: Callable[[str], object] | None
    ) -> None:
        self._progress, self._notify = progress, notify
        self._told: tuple[int, int] | None = None
        self._own_error: OSError | None = None

    def progress(self, done: int, total: int) -> None:
        if self._progress and self._told != (done, total):
            self._told = done, total
            self._call(self._progress, done, total)

    def notify(self, text: str) -> None:
        if self._notify:
            self._call(self._notify, printable(text))

    def _call(self, callback: Callable[..., object], *arguments: object) -> None:
        try:
            callback(*arguments)
        except OSError as error:
            self._own_error = error
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, OSError) and error is not self._own_error:
            with machine_errors():
                raise error


def _written(settings: Mapping[str, Any], where: str) -> dict[str, Any]:
    """A function's settings as a user would write them.

    None turns a limit off, and leaves any other setting as it was.
    """
    written = {
        name: "none" if value is None else os.fspath(value) if isinstance(value, os.PathLike) else value
        for name, value in settings.items()
        if value is not None or name in _LIMITS
    }
    return dict(Settings.parse(written, where).given)


def _retry_words(retry: object) -> Sequence[str]:
    words: Sequence[Any] = [] if retry is None else retry if isinstance(retry, list | tuple) else [retry]
    if not all(isinstance(word, str) for word in words):
        raise InputError(f'retry is {one_line(repr(retry))}, but must be a word like "crash", or a list.')
    return words


def _play(plan: LeaguePlan, retry: object, caller: _Caller) -> Results:
    notify, words = caller.notify, _retry_words(retry)
    settings, is_kept = plan.settings, "out" in plan.settings.given
    if words and not is_kept:
        raise InputError("retry plays stored games again.", "Give the folder that holds them, as out.")
    with ExitStack() as resources:
        if not is_kept:
            scratch = tempfile.TemporaryDirectory(prefix="diam-results-", ignore_cleanup_errors=True)
            settings = replace(settings, out=Path(resources.enter_context(scratch)))
        if settings.contest:
            _prepare_folder(settings)
        session = resources.enter_context(Session(settings, plan.sources, notify))
        session.skipped |= plan.left_out(session.sources)
        session.sources = [source for source in session.sources if source.name not in session.skipped]
        tournament = plan.tournament(session.sources, Pairings(session.store))
        for warning in paired_anew(tournament, session.store):
            notify(warning)
        runner = start_run(session, plan.kind, tournament, notify, words, catch_up=plan.kind == "league")
        with _writing_what_there_is(session, is_kept):
            _follow(runner, caller)
        session.executor.close()
        return results_of(session.store, write=is_kept, keep_games=not is_kept)


def _prepare_folder(settings: Settings) -> None:
    """Make a contest's store and logs private before they hold anything. A refusal leaves no folder."""
    require_sandbox(settings)
    # Opening the store says what is wrong with a folder that cannot be written.
    with suppress(OSError):
        (settings.out / "logs").mkdir(parents=True, exist_ok=True)
        if not (settings.out / STORE_NAME).exists():
            (settings.out / STORE_NAME).touch(0o600)
    close_to_others(settings.out)


@contextmanager
def _writing_what_there_is(session: Session, is_kept: bool) -> Iterator[None]:
    """A block after which the folder's files show the stored games, however it is cut short."""
    try:
        yield
    except BaseException:
        session.executor.close()
        # The first trouble is the one to report, and a full disk would fail here too.
        with suppress(ArenaError, OSError):
            if is_kept:
                results_of(session.store, write=True)
        raise


def _follow(runner: Runner, caller: _Caller) -> None:
    tournament = runner.tournament
    test = tournament.score if isinstance(tournament, Match) and tournament.score.sprt else None
    if runner.run.kind == "match":
        field = "Up to " if test else ""
    else:
        bound = "up to " if runner.run.settings.format == "knockout" else ""
        field = f"{len(runner.run.roster) - len(runner.run.teams)} entrants, {bound}"
    resumed = f", of which {runner.done:,} are already stored" if runner.done else ""
    caller.notify(f"{field}{count(tournament.length, 'game')}{resumed}.")
    began = shown = time.monotonic()
    while True:
        caller.progress(min(runner.done, tournament.length), tournament.length)
        if runner.is_over:
            return
        runner.step()
        # A test may stop at any pair, so it says how it stands.
        if test and time.monotonic() - shown > max(_LINE_EVERY, (shown - began) / 20):
            shown = time.monotonic()
            caller.notify(test.progress())
