"""Who gets the cores. This is the queue's whole policy, and it knows no process, database or clock.

Nobody can tell how long a job will take, so each begins as short work. One that turns out long gets half
of the cores while anything else waits. It loses its core to others after a turn, and then comes last.
"""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

SILENCE = 3.0
"""The seconds without a sign of progress after which a job is long. A build gives no such sign."""
SHORT = 10.0
"""The seconds after which any job is long."""
TURN = 120.0
"""The seconds for which a long job keeps its place. An honest build of any starter needs fewer."""
_SETBACKS = 3
_LAST_TURN = 900.0
"""The length of the turn that a job gets after several setbacks, so that a slow build does finish."""
_GAMES_PAUSE = 3.0
_HALF_LIFE = 600.0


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
    """When the job last gave a sign of progress."""
    first_began_at: float = math.inf
    is_long: bool = False
    sent_back_until: float = -math.inf
    setbacks: int = 0

    @property
    def is_running(self) -> bool:
        return self.began_at is not None

    def seconds(self, now: float) -> float:
        """Return how long the job has had its core."""
        return 0.0 if self.began_at is None else now - self.began_at

    def is_overdue(self, now: float) -> bool:
        """Whether the job has had its turn, so that it gives way to any that has not."""
        if self.is_running and self.setbacks >= _SETBACKS and self.claim.repute != Repute.NEW:
            return self.seconds(now) >= _LAST_TURN
        return self.seconds(now) >= TURN or now < self.sent_back_until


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
        for each in tickets:
            if each.is_running and each.claim.priority != Priority.MOVE:
                each.is_long |= each.seconds(now) >= SHORT or now - each.heard_at >= SILENCE
        half, due = max(1, cores // 2), _one_for_each_owner(tickets)
        short = self._short([each for each in due if not each.is_long], half, now)
        long = sorted((each for each in due if each.is_long), key=lambda each: self._long_place(each, now))
        long += [each for each in long if each.claim.is_wide] * (cores - 1)
        # One that has only just turned out long has little to lose, and hides what is behind it.
        settled = [each for each in long[: cores // 2] if now >= each.first_began_at + SHORT]
        starved: list[Ticket | None] = [None] * (games_wait and now >= self.games_at + _GAMES_PAUSE)
        order = [
            *(each for each in short if each.is_running),
            *settled,
            *starved * (cores > 1 or not long),
            *(each for each in short if not each.is_running),
            *(each for each in long[:half] if each not in settled),
            *(() if games_wait or kept else long[half:]),
        ][:cores]
        jobs = Counter(filter(None, order))
        return Deal(jobs, max(cores - jobs.total() - kept, order.count(None)))

    def begin(self, ticket: Ticket, now: float) -> None:
        ticket.began_at = ticket.heard_at = now
        ticket.first_began_at = min(ticket.first_began_at, now)
        self._last_begun = ticket.claim.priority

    def end(self, ticket: Ticket, now: float) -> None:
        """Note that a job has left its core, finished or not."""
        seconds, claim = ticket.seconds(now), ticket.claim
        if ticket.is_running and claim.priority != Priority.MOVE:
            self._used[claim.owner] = self._lately_used(claim.owner, now) + seconds, now
        if seconds >= SHORT and ticket.is_overdue(now):
            ticket.setbacks = 0 if seconds >= _LAST_TURN else ticket.setbacks + 1
        if seconds >= TURN:
            ticket.sent_back_until = now + TURN if claim.is_wide else math.inf
        if seconds >= SHORT:
            ticket.waits_since = now
        ticket.began_at = None

    def _lately_used(self, owner: Hashable, now: float) -> float:
        seconds, counted_at = self._used.get(owner, (0.0, now))
        return seconds * math.pow(0.5, (now - counted_at) / _HALF_LIFE)

    def _place(self, ticket: Ticket, now: float) -> tuple[float, ...]:
        claim = ticket.claim
        is_new, is_heavy = claim.repute == Repute.NEW, self._lately_used(claim.owner, now) > TURN
        return is_new, is_heavy, claim.priority, claim.repute, ticket.waits_since

    def _long_place(self, ticket: Ticket, now: float) -> tuple[float, ...]:
        # Of those that run, the one with the most to lose goes on. But a first try is no way past the others.
        is_on_trial = ticket.began_at == ticket.first_began_at and ticket.seconds(now) < 2 * SHORT
        return ticket.is_overdue(now), 0 if is_on_trial else -ticket.seconds(now), *self._place(ticket, now)

    def _short(self, tickets: list[Ticket], half: int, now: float) -> list[Ticket]:
        """Put short jobs in order. Moves get half of the cores at most, and take turns at a last core."""
        tickets = sorted(tickets, key=lambda each: (not each.is_running, self._place(each, now)))
        moves = [each for each in tickets if each.claim.priority == Priority.MOVE][:half]
        others = [each for each in tickets if each.claim.priority != Priority.MOVE]
        if self._last_begun == Priority.MOVE and others and not others[0].is_running:
            return [others[0], *moves, *others[1:]]
        return moves + others


def _one_for_each_owner(tickets: Iterable[Ticket]) -> list[Ticket]:
    def place(ticket: Ticket) -> tuple[bool, int, bool, int]:
        is_ending = ticket.is_running and not ticket.is_long
        return not is_ending, ticket.claim.priority, not ticket.is_running, ticket.claim.age

    chosen: dict[Hashable, Ticket] = {}
    for ticket in sorted(tickets, key=place):
        chosen.setdefault(ticket.claim.owner, ticket)
    return list(chosen.values())
