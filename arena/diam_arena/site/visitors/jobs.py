"""The bots' moves in visitors' games. They are jobs, alone on a core, so they take no rated game's time."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import asdict, dataclass
from datetime import timedelta
from functools import cache, partial
from itertools import islice

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from diam_arena.game.records import BotKey
from diam_arena.settings import Settings
from diam_arena.site.people.models import Entrant
from diam_arena.site.runner.bots import Bots
from diam_arena.site.runner.duty import Duty
from diam_arena.site.runner.snapshots import Rules, VersionRow, version_rows
from diam_arena.site.runner.troubles import worded
from diam_arena.site.runner.unpacking import unpacked
from diam_arena.site.runner.worker import Unpacked
from diam_arena.site.visitors.answers import Answer, MoveFailure, MoveRequest, answers
from diam_arena.site.visitors.models import VisitorGame
from diam_arena.site.visitors.rules import forget_old_games, settled, under_way
from diam_arena.text import count
from diam_arena.tournaments.endless import Readiness

_LIVELY = timedelta(seconds=60)
"""How long a core is kept for a game after a move, so that the next move waits for no rated game."""
_NOTICEABLE = timedelta(seconds=3)
_TIDY_EVERY = 600.0
_MOST_IN_A_JOB = 50


@dataclass
class _Turn:
    game: VisitorGame
    upload: VersionRow
    settings: Settings
    begun: threading.Event | None = None
    """An event that is set when the turn's job begins, or None until the turn has a job."""

    def question(self) -> MoveRequest:
        game, limits = self.game, self.upload.contender(self.settings).limits
        return MoveRequest(
            f"visitor-{game.id}", game.players, tuple(game.moves), game.seed, limits, game.move_ms
        )

    def rows(self) -> QuerySet[VisitorGame]:
        """Select the turn's game, unless that has changed since."""
        return VisitorGame.objects.filter(id=self.game.id, revision=self.game.revision)


class VisitorDuty(Duty):
    """Gets the bots' moves, the longest wait first. Together they take at most half the cores, or one."""

    def __init__(self, bots: Bots) -> None:
        self._bots = bots
        self._turns: dict[int, _Turn] = {}
        """The turns that wait for a move, by game."""
        self._jobs: dict[Future[list[Answer]], list[_Turn]] = {}
        self._sources: dict[VersionRow, Future[Unpacked]] = {}
        self._lively = 0
        self._tidy_at = 0.0

    def refresh(self) -> None:
        if time.monotonic() >= self._tidy_at:
            self._tidy_at = time.monotonic() + _TIDY_EVERY
            forget_old_games()
        self._lively = under_way().filter(changed_at__gt=timezone.now() - _LIVELY).count()
        asking = under_way().filter(state=VisitorGame.State.BOT).order_by("changed_at")
        self._turns = {number: turn for number, turn in self._turns.items() if turn.begun}
        sides = cache(_side_of)
        for game in asking.exclude(id__in=self._turns).select_related("entrant__competition"):
            if side := sides(game.entrant):
                self._turns[game.id] = _Turn(game, *side)
        # Between its moves a bot stays built.
        entrants = set(under_way().values_list("entrant", flat=True))
        current = {turn.upload.entrant_id: turn.upload for turn in self._turns.values()}
        self._sources = {
            upload: source
            for upload, source in self._sources.items()
            if upload.entrant_id in entrants and current.get(upload.entrant_id, upload) == upload
        }

    def bots_in_use(self) -> Iterator[BotKey]:
        yield from (upload.key for upload in self._sources)
        yield from (turn.upload.key for turn in self._turns.values())

    def close(self) -> None:
        self._bots.kept.pop(VisitorDuty, None)
        for job in self._jobs:
            job.cancel()

    def step(self) -> str:
        for job in [each for each in self._jobs if each.done()]:
            self._finish(job, self._jobs.pop(job))
        most = max(1, sum(worker.cores for worker in self._bots.executor.workers()) // 2)
        for turn in self._turns.values():
            if not turn.begun and len(self._jobs) < most:
                self._begin(turn.upload, turn.settings)
            self._tell(turn)
        self._bots.kept[VisitorDuty] = min(most, max(len(self._jobs), self._lively))
        return f"answering {count(len(self._turns), 'visitor')}" if self._jobs else ""

    def _is_held(self, upload: VersionRow) -> bool:
        return any(map(self._bots.troubles.must_wait, (upload.key, (VisitorDuty, upload.id))))

    def _begin(self, upload: VersionRow, settings: Settings) -> None:
        bots = self._bots
        if self._is_held(upload) or bots.ready(upload, settings) != Readiness.READY:
            return
        if upload not in self._sources:
            self._sources[upload] = bots.in_background(partial(unpacked, bots.folder, upload, settings))
        if not self._sources[upload].done():
            return
        try:
            source = self._sources[upload].result().source
        except Exception as error:
            self._hold(upload, error)
            return
        waiting = (turn for turn in self._turns.values() if turn.upload == upload and not turn.begun)
        allowed = (turn for turn in waiting if settled(turn.game).state == VisitorGame.State.BOT)
        # Starting a process is most of a move's cost. Only a house bot is known to take one game after
        # another with no `end` between them.
        if turns := list(islice(allowed, _MOST_IN_A_JOB if upload.is_house_bot else 1)):
            questions, begun = [turn.question() for turn in turns], threading.Event()
            job = bots.run(source, partial(answers, questions), questions[0].longest, lambda _: begun.set())
            self._jobs[job] = turns
            for turn in turns:
                turn.begun = begun

    def _tell(self, turn: _Turn) -> None:
        """Note why the bot is not thinking yet. A short wait for a core is not worth a word."""
        delay = turn.game.delay
        if turn.begun and turn.begun.is_set():
            delay = ""
        elif not turn.begun and self._is_held(turn.upload):
            delay = VisitorGame.Delay.TROUBLE
        elif not delay and timezone.now() > turn.game.changed_at + _NOTICEABLE:
            delay = VisitorGame.Delay.QUEUE
        if delay != turn.game.delay:
            turn.game.delay = delay
            turn.rows().update(delay=delay)

    def _hold(self, upload: VersionRow, error: Exception) -> None:
        text = f"Visitors' games against {upload.name} wait. {worded(error)}"
        self._bots.troubles.note((VisitorDuty, upload.id), text, least=2, most=120)
        self._sources.pop(upload, None)

    def _finish(self, job: Future[list[Answer]], turns: list[_Turn]) -> None:
        """Enter a job's answers. A turn that it did not answer keeps its place in the queue."""
        try:
            found = job.result()
            self._bots.troubles.clear((VisitorDuty, turns[0].upload.id))
        except Exception as error:
            found = []
            self._hold(turns[0].upload, error)
        with transaction.atomic():
            for turn, answer in zip(turns, found, strict=False):
                for game in turn.rows():
                    _enter(game, answer)
        for turn in turns:
            turn.begun = None
        self.refresh()


def _enter(game: VisitorGame, answer: Answer) -> None:
    rivals = 1 - len(game.moves) % 2
    if isinstance(answer, MoveFailure):
        game.fault = asdict(answer.diagnosis)
        game.end(answer.reason, rivals)
        return
    move, info, seconds = answer
    if move is None:
        game.end("resign", rivals)
    else:
        game.play(move, round(seconds * 1000, 3), info)


def _side_of(entrant: Entrant) -> tuple[VersionRow, Settings] | None:
    """Return the version that an entrant plays now, if any, and its competition's settings."""
    found = version_rows(entrant.versions.playing())
    return (found[0], Rules.of(entrant.competition).settings) if found else None
