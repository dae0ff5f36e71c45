"""Who gets the cores. This is the queue's whole policy, and it knows no process, database or clock.

Nobody can tell how long a job will take, and a build that loses its core must begin again. So a job gets ever
longer turns: a first try, a short turn, a long one, and then all that it needs. Whichever has used up fewer
goes first. After its first try a job is long, and long work has half of the cores while anything else waits.
"""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

SILENCE = 3.0
"""The seconds without a sign of progress that end a first try, if another job waits for its own."""
SHORT = 15.0
"""The seconds of a short turn. Most builds need fewer."""
TURN = 120.0
"""The seconds of a long turn. An honest build of any starter needs fewer."""
_SETBACKS = 3
"""How often a known entrant's job loses its core in the last turn, before it may keep it to the end."""
_GAMES_PAUSE = 3.0
_HALF_LIFE = 600.0


class Turn(IntEnum):
    FIRST_TRY = 0
    SHORT = 1
    LONG = 2
    LAST = 3


class Priority(IntEnum):
    MOVE = 0
    """A bot's move against a visitor. It has a limit of its own, and never counts as long."""
    VERDICT = 1
    """The check of an entrant's newest upload, or the build of a bot that must play."""
    SCORE = 2
    LATER = 3
    """Work on an upload that a newer one has replaced."""


class Repute(IntEnum):
    """How well the site knows a job's owner."""

    ESTABLISHED = 0
    KNOWN = 1
    NEW = 2


class Claim(NamedTuple):
    """What a job asks of the cores."""

    owner: Hashable
    """Whose share the job uses. Each owner has one job at a time."""
    priority: Priority
    repute: Repute = Repute.ESTABLISHED
    is_wide: bool = False
    """Whether the job has many small pieces, so that it can use several cores and loses little by a pause."""
    age: int = 0
    """Of one owner's equal jobs, the one with the least age goes first."""


@dataclass(eq=False)
class Ticket:
    """A job's place in the queue."""

    claim: Claim
    waits_since: float
    began_at: float | None = None
    """When the job got the core that it has, or None while it waits."""
    heard_at: float = 0.0
    """When the job last gave a sign of progress. A build gives none."""
    turn: Turn = Turn.FIRST_TRY
    lost_seconds: float = 0.0
    """How long the job ran in its earlier tries."""
    setbacks: int = 0

    @property
    def is_running(self) -> bool:
        return self.began_at is not None

    @property
    def is_long(self) -> bool:
        return self.turn > Turn.FIRST_TRY

    def seconds(self, now: float) -> float:
        """Return how long the job has had its core."""
        return 0.0 if self.began_at is None else now - self.began_at


class Deal(NamedTuple):
    jobs: Counter[Ticket]
    """The cores of each job that is to run, with the most pressing job first."""
    games: int
    """The cores that are left for games."""


@dataclass
class Policy:
    games_at: float = -math.inf
    """When a batch of games last began."""
    _used: dict[Hashable, tuple[float, float]] = field(default_factory=dict)
    """Each owner's seconds of work, which fade, and when they were counted."""
    _last_begun: Priority | None = None

    def deal(
        self, tickets: Collection[Ticket], cores: int, now: float, *, games_wait: bool, kept: int
    ) -> Deal:
        """Share the cores out. `kept` of them are wanted free of games, and of long work past its half."""
        half = max(1, cores // 2)
        self._end_turns(_one_for_each_owner(tickets), now)
        due = _one_for_each_owner(tickets)
        short = self._short([each for each in due if not each.is_long], half, now)
        long = sorted((each for each in due if each.is_long), key=lambda each: self._long_place(each, now))
        long += [each for each in long if each.claim.is_wide] * (cores - 1)

        # The cores go to the front of this list, in which None stands for games.
        order: list[Ticket | None] = [each for each in short if each.is_running]
        # A job in its short turn has little to lose, and may be one of many that hang.
        order += [each for each in long[: cores // 2] if each.turn > Turn.SHORT]
        if games_wait and now >= self.games_at + _GAMES_PAUSE and (cores > 1 or not long):
            order.append(None)
        order += [each for each in short if not each.is_running]
        order += [each for each in long[:half] if each not in order]
        if not (games_wait or kept):
            order += long[half:]
        jobs = Counter(filter(None, order[:cores]))
        return Deal(jobs, max(cores - jobs.total() - kept, order[:cores].count(None)))

    def begin(self, ticket: Ticket, now: float) -> None:
        ticket.began_at = ticket.heard_at = now
        self._last_begun = ticket.claim.priority

    def end(self, ticket: Ticket, now: float) -> None:
        """Note that a job has left its core, finished or not."""
        seconds, claim = ticket.seconds(now), ticket.claim
        if ticket.is_running and claim.priority != Priority.MOVE:
            for share in {claim.owner, _share_of(claim)}:
                self._used[share] = self._lately_used(share, now) + seconds, now
        if seconds >= SHORT:
            ticket.waits_since = now
            ticket.setbacks += ticket.turn == Turn.LAST and not claim.is_wide
        # Wide work loses nothing by a pause, so it takes one long turn after another.
        if claim.is_wide:
            ticket.turn = min(ticket.turn, Turn.LONG)
        ticket.lost_seconds += seconds
        ticket.began_at = None

    def _end_turns(self, tickets: list[Ticket], now: float) -> None:
        """Move each running job whose turn is over on to its next."""
        jobs = [each for each in tickets if each.claim.priority != Priority.MOVE]
        is_pressed = any(not (each.is_running or each.is_long) for each in jobs)
        for ticket in (each for each in jobs if each.is_running):
            if ticket.seconds(now) >= TURN:
                ticket.turn = Turn.LAST
            elif ticket.seconds(now) >= SHORT:
                ticket.turn = max(ticket.turn, Turn.LONG)
            elif is_pressed and now - ticket.heard_at >= SILENCE:
                ticket.turn = max(ticket.turn, Turn.SHORT)

    def _lately_used(self, share: Hashable, now: float) -> float:
        seconds, counted_at = self._used.get(share, (0.0, now))
        return seconds * math.pow(0.5, (now - counted_at) / _HALF_LIFE)

    def _short_place(self, ticket: Ticket, now: float) -> tuple[float, ...]:
        claim = ticket.claim
        is_heavy, is_new = self._lately_used(claim.owner, now) > TURN, claim.repute == Repute.NEW
        return not ticket.is_running, is_heavy, is_new, claim.priority, claim.repute, ticket.waits_since

    def _long_place(self, ticket: Ticket, now: float) -> tuple[float, ...]:
        claim, rank = ticket.claim, int(ticket.turn)
        if ticket.is_running and ticket.setbacks >= _SETBACKS and claim.repute != Repute.NEW:
            rank = 0
        elif not claim.is_wide and self._lately_used(_share_of(claim), now) > TURN:
            rank += 2
        # Of equals, the one that has run longest goes on. Then comes the one that has wasted least.
        return rank, -ticket.seconds(now), claim.priority, ticket.lost_seconds

    def _short(self, tickets: list[Ticket], half: int, now: float) -> list[Ticket]:
        """Put short jobs in order. Moves get half of the cores at most, and take turns at a last core."""
        tickets = sorted(tickets, key=lambda each: self._short_place(each, now))
        moves = [each for each in tickets if each.claim.priority == Priority.MOVE][:half]
        others = [each for each in tickets if each.claim.priority != Priority.MOVE]
        if self._last_begun == Priority.MOVE and others and not others[0].is_running:
            return [others[0], *moves, *others[1:]]
        return moves + others


def _share_of(claim: Claim) -> Hashable:
    """Return whose share long work uses. Newcomers have one together, since one person can be many."""
    return Repute.NEW if claim.repute == Repute.NEW else claim.owner


def _one_for_each_owner(tickets: Iterable[Ticket]) -> list[Ticket]:
    def place(ticket: Ticket) -> tuple[bool, int, bool, int]:
        is_ending = ticket.is_running and not ticket.is_long
        return not is_ending, ticket.claim.priority, not ticket.is_running, ticket.claim.age

    chosen: dict[Hashable, Ticket] = {}
    for ticket in sorted(tickets, key=place):
        chosen.setdefault(ticket.claim.owner, ticket)
    return list(chosen.values())
