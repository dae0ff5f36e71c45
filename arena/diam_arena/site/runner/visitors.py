"""The bots' moves in visitors' games. Each is a job, alone on a core, so it is on no rated game's clock."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from functools import cache, partial

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from diam_arena.referee.player import Reply
from diam_arena.referee.records import BotKey
from diam_arena.settings import Settings
from diam_arena.site.models import Entrant
from diam_arena.site.models.play import VisitorGame
from diam_arena.site.runner.bots import Bots
from diam_arena.site.runner.duty import Duty
from diam_arena.site.runner.jobs import Unpacked
from diam_arena.site.runner.one_move import Failure, Question, one_move
from diam_arena.site.runner.rules import Rules, Upload, playing, uploads
from diam_arena.site.runner.troubles import worded
from diam_arena.site.runner.unpacking import unpacked
from diam_arena.site.services.visitor_games import forget_old_games, settled, under_way
from diam_arena.text import count
from diam_arena.tournaments.endless import Readiness

_LIVELY = timedelta(seconds=60)
"""A core is kept for a game that has moved this lately, so that its next move waits for no rated game."""
_NOTICEABLE = timedelta(seconds=3)
_TIDY_EVERY = 600.0


@dataclass
class _Turn:
    game: VisitorGame
    upload: Upload
    settings: Settings
    job: Future[Reply | Failure] | None = None
    begun: threading.Event = field(default_factory=threading.Event)

    def rows(self) -> QuerySet[VisitorGame]:
        """Its game, unless that has changed since."""
        return VisitorGame.objects.filter(id=self.game.id, revision=self.game.revision)


class Visitors(Duty):
    """The turn that has waited longest goes first. Together they take at most half the cores, or one."""

    def __init__(self, bots: Bots) -> None:
        self._bots = bots
        self._turns: dict[int, _Turn] = {}
        """By game."""
        self._sources: dict[Upload, Future[Unpacked]] = {}
        self._lively = 0
        self._tidy_at = 0.0

    def refresh(self) -> None:
        if time.monotonic() >= self._tidy_at:
            self._tidy_at = time.monotonic() + _TIDY_EVERY
            forget_old_games()
        self._lively = under_way().filter(changed_at__gt=timezone.now() - _LIVELY).count()
        asking = under_way().filter(state=VisitorGame.State.BOT).order_by("changed_at")
        revisions = dict(asking.values_list("id", "revision"))
        # A job that has begun holds its core even if its move is no longer wanted.
        self._turns = {
            number: turn
            for number, turn in self._turns.items()
            if turn.job and (revisions.get(number) == turn.game.revision or not turn.job.cancel())
        }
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
        self._bots.kept.pop(Visitors, None)
        for turn in self._turns.values():
            if turn.job:
                turn.job.cancel()

    def step(self) -> str:
        for number, turn in list(self._turns.items()):
            if turn.job and turn.job.done():
                del self._turns[number]
                self._finish(turn, turn.job)
                self._bots.are_changed = True
                self._bots.wake.set()
        most = max(1, sum(worker.cores for worker in self._bots.executor.workers()) // 2)
        jobs = sum(turn.job is not None for turn in self._turns.values())
        for turn in self._turns.values():
            if not turn.job and jobs < most:
                jobs += self._begin(turn)
            self._tell(turn)
        self._bots.kept[Visitors] = min(most, max(jobs, self._lively))
        return f"answering {count(jobs, 'visitor')}" if jobs else ""

    def _is_held(self, upload: Upload) -> bool:
        return any(map(self._bots.troubles.must_wait, (upload.key, (Visitors, upload.id))))

    def _begin(self, turn: _Turn) -> bool:
        bots, game, upload, settings = self._bots, turn.game, turn.upload, turn.settings
        if self._is_held(upload) or bots.ready(upload, settings) != Readiness.READY:
            return False
        if upload not in self._sources:
            self._sources[upload] = bots.in_background(partial(unpacked, bots.folder, upload, settings))
        if not self._sources[upload].done():
            return False
        try:
            source = self._sources[upload].result().source
        except Exception as error:
            self._hold(upload, error)
            return False
        if settled(game).is_over:
            bots.are_changed = True
            return False
        limits = upload.contender(settings).limits
        question = Question(
            f"visitor-{game.id}", game.players, tuple(game.moves), game.seed, limits, game.move_ms
        )
        turn.job = bots.run(source, partial(one_move, question), question.longest, lambda _: turn.begun.set())
        return True

    def _tell(self, turn: _Turn) -> None:
        """Why the bot is not thinking yet. A short wait for a core is not worth a word."""
        delay = turn.game.delay
        if turn.begun.is_set():
            delay = ""
        elif not turn.job and self._is_held(turn.upload):
            delay = VisitorGame.Delay.TROUBLE
        elif not delay and timezone.now() > turn.game.changed_at + _NOTICEABLE:
            delay = VisitorGame.Delay.QUEUE
        if delay != turn.game.delay:
            turn.game.delay = delay
            turn.rows().update(delay=delay)

    def _hold(self, upload: Upload, error: Exception) -> None:
        text = f"Visitors' games against {upload.name} wait. {worded(error)}"
        self._bots.troubles.note((Visitors, upload.id), text, least=2, most=120)
        self._sources.pop(upload, None)

    def _finish(self, turn: _Turn, job: Future[Reply | Failure]) -> None:
        try:
            answer = job.result()
        except Exception as error:
            self._hold(turn.upload, error)
            return
        self._bots.troubles.clear((Visitors, turn.upload.id))
        with transaction.atomic():
            if (game := turn.rows().first()) is None:
                return
            rivals = 1 - len(game.moves) % 2
            if isinstance(answer, Failure):
                game.fault = asdict(answer.diagnosis)
                game.end(answer.reason, rivals)
            elif answer[0] is None:
                game.end("resign", rivals)
            else:
                game.play(answer[0], round(answer[2] * 1000, 3), answer[1])


def _side_of(entrant: Entrant) -> tuple[Upload, Settings] | None:
    """The version that plays now, if one does."""
    found = uploads(playing(entrant.competition).filter(entrant=entrant))
    return (found[0], Rules.of(entrant.competition).settings) if found else None
