"""The bots' moves in visitors' games. They are jobs, alone on a core, so they take no rated game's time."""

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import timedelta
from functools import cache, partial

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from diam_arena.game.records import BotKey
from diam_arena.settings import Settings
from diam_arena.site.people.models import Entrant
from diam_arena.site.runner.bots import Bots
from diam_arena.site.runner.duty import Duty
from diam_arena.site.runner.lent import Lent
from diam_arena.site.runner.policy import Claim, Priority
from diam_arena.site.runner.queue import Job
from diam_arena.site.runner.snapshots import Rules, VersionRow, version_rows
from diam_arena.site.runner.unpacking import unpacked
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
    job: tuple[object, ...]
    """The key of the job that answers the turn."""

    def question(self) -> MoveRequest:
        game, limits = self.game, self.upload.contender(self.settings).limits
        return MoveRequest(
            f"visitor-{game.id}", game.players, tuple(game.moves), game.seed, limits, game.move_ms
        )

    def rows(self) -> QuerySet[VisitorGame]:
        """Select the turn's game, unless that has changed since."""
        return VisitorGame.objects.filter(id=self.game.id, revision=self.game.revision)


class VisitorDuty(Duty):
    """Gets the bots' moves in visitors' games."""

    def __init__(self, bots: Bots) -> None:
        self._bots = bots
        self._turns: list[_Turn] = []
        self._thinking: set[object] = set()
        """The games whose job has begun."""
        self._in_use: dict[int, BotKey] = {}
        self._lively = self._half = 0
        self._tidy_at = 0.0

    def refresh(self) -> None:
        if time.monotonic() >= self._tidy_at:
            self._tidy_at = time.monotonic() + _TIDY_EVERY
            forget_old_games()
        self._half = max(1, sum(worker.cores for worker in self._bots.executor.workers()) // 2)
        self._lively = under_way().filter(changed_at__gt=timezone.now() - _LIVELY).count()
        asking = under_way().filter(state=VisitorGame.State.BOT).order_by("changed_at")
        sides, jobs = cache(_side_of), defaultdict(list)
        self._turns = []
        for game in map(settled, asking.select_related("entrant__competition")):
            if game.state == VisitorGame.State.BOT and (side := sides(game.entrant)):
                # Starting a process is most of a move's cost. Only a house bot is known to take one game
                # after another with no `end` between them.
                part = hash(game.id) % self._half if side[0].is_house_bot else (game.id, game.revision)
                self._turns.append(turn := _Turn(game, *side, (VisitorDuty, side[0].id, part)))
                self._in_use[game.entrant_id] = turn.upload.key
                if self._bots.ready(*side) is Readiness.READY:
                    jobs[turn.job].append(turn)
        self._bots.queue.offer(self, (self._job(turns[:_MOST_IN_A_JOB]) for turns in jobs.values()))
        self._thinking &= {turn.game.id for turn in self._turns}
        # Between its moves a bot stays built.
        entrants = set(under_way().values_list("entrant", flat=True))
        self._in_use = {entrant: key for entrant, key in self._in_use.items() if entrant in entrants}

    def bots_in_use(self) -> Iterable[BotKey]:
        return self._in_use.values()

    def close(self) -> None:
        self._bots.queue.kept.pop(VisitorDuty, None)

    def step(self) -> str:
        for turn in self._turns:
            self._tell(turn)
        running = self._bots.queue.running(self)
        self._bots.queue.kept[VisitorDuty] = max(0, min(self._half, self._lively) - running)
        return f"answering {count(len(self._turns), 'visitor')}" if running else ""

    def _job(self, turns: list[_Turn]) -> Job:
        first, games = turns[0], [turn.game.id for turn in turns]

        def work(lent: Lent) -> list[Answer]:
            source = unpacked(self._bots.folder, first.upload, first.settings, lent).source
            questions, begin = [turn.question() for turn in turns], partial(self._thinking.update, games)
            job = partial(answers, questions)
            return lent.run(source, job, questions[0].longest, lambda _: lent.tell(begin)).result()

        @transaction.atomic
        def finish(found: list[Answer]) -> None:
            self._thinking.difference_update(games)
            for turn, answer in zip(turns, found, strict=False):
                for game in turn.rows():
                    _enter(game, answer)

        title = f"The move of {first.upload.name} against a visitor"
        return Job(first.job, title, Claim(first.job, Priority.MOVE), work, finish, lambda _: finish([]))

    def _tell(self, turn: _Turn) -> None:
        """Note why the bot is not thinking yet. A short wait for a core is not worth a word."""
        delay = turn.game.delay
        if turn.game.id in self._thinking:
            delay = ""
        elif self._bots.troubles.must_wait(turn.upload.key) or self._bots.queue.error_of(turn.job):
            delay = VisitorGame.Delay.TROUBLE
        elif not delay and timezone.now() > turn.game.changed_at + _NOTICEABLE:
            delay = VisitorGame.Delay.QUEUE
        if delay != turn.game.delay:
            turn.game.delay = delay
            turn.rows().update(delay=delay)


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
