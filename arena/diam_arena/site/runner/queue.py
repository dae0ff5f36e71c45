"""The site's one queue. Duties say which jobs they want done, and `policy` says which have the cores."""

import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from diam_arena.engine.executor import Executor
from diam_arena.game.records import BotKey
from diam_arena.site.runner.apart import in_thread
from diam_arena.site.runner.lent import Lent
from diam_arena.site.runner.policy import Claim, Policy, Priority, Ticket, Turn
from diam_arena.site.runner.troubles import Troubles, worded
from diam_arena.text import span

_LONGEST_PAUSE = 3600.0
_BETWEEN_BATCHES = 1.0
_LONGEST_WAIT = 300.0
_LONGEST_SILENCE = 1800.0


class Job(NamedTuple):
    """Work that needs a core. Only `work` has a thread of its own, whose database it must close."""

    key: Hashable
    """What the job is known by. A job that is offered again goes on, and keeps its place."""
    title: str
    """The job's name for organisers, like "The check of version 7"."""
    claim: Claim
    work: Callable[[Lent], Any]
    finish: Callable[[Any], None]
    """What is done with the work's result."""
    on_trouble: Callable[[BaseException], None] = lambda _: None
    """What is done with an error, after which the job waits and is tried again."""


class JobStatus(NamedTuple):
    title: str
    is_running: bool
    is_long: bool
    seconds: int
    """How long the job has run, or has waited."""


@dataclass(eq=False)
class _Entry:
    job: Job
    offerer: Hashable
    ticket: Ticket
    lent: Lent
    result: Future[Any] | None = None
    """The outcome of the job's thread, or None until the job first has a core."""
    took: float = 0.0
    error: Exception | None = None
    """What the job's last try ended with."""


class Queue:
    """The jobs that wait for an executor's cores, and those that have them. It is for the loop's thread."""

    def __init__(self, executor: Executor, troubles: Troubles, wake: Callable[[], None]) -> None:
        self.games = Lent(executor, wake)
        """The executor for rounds, ladders and matches, which have the cores that no job has."""
        self.kept: dict[Hashable, int] = {}
        """How many cores are kept free of games, by who keeps them."""
        self.spent: defaultdict[Hashable, float] = defaultdict(float)
        """The seconds for which each owner's jobs have run."""
        self.entered: set[BotKey] = set()
        """The bots that ended jobs have left on the executor."""
        self.status: list[JobStatus] = []
        """The jobs as of the last step, for any thread. Those that run come first."""
        self.stall = ""
        """Why work is not moving, if it is not."""
        self._executor, self._troubles, self._wake = executor, troubles, wake
        self._policy = Policy()
        self._entries: dict[Hashable, _Entry] = {}
        self._ended: list[Lent] = []
        self._paused_until: dict[Hashable, float] = {}
        self._stepped_at = self._moved_at = time.monotonic()

    def offer(self, offerer: Hashable, jobs: Iterable[Job]) -> None:
        """Take all the jobs that `offerer` wants done now. Any other of theirs ends at once."""
        wanted = {job.key: job for job in jobs}
        for key, entry in list(self._entries.items()):
            if entry.offerer == offerer and key not in wanted:
                self._end(entry)
                self._troubles.clear(key)
        for key, job in wanted.items():
            if known := self._entries.get(key):
                known.job, known.ticket.claim = known.job if known.result else job, job.claim
            else:
                self._add(job, offerer)

    def running(self, offerer: Hashable) -> int:
        return sum(each.ticket.is_running for each in self._entries.values() if each.offerer == offerer)

    def has_begun(self, key: Hashable) -> bool:
        """Whether a job has a thread, even if it waits for a core just now."""
        return key in self._entries and self._entries[key].result is not None

    def error_of(self, key: Hashable) -> Exception | None:
        """Return what a job's last try ended with, until a try succeeds."""
        return self._entries[key].error if key in self._entries else None

    def has_had_its_short_turn(self, key: Hashable) -> bool:
        return key in self._entries and self._entries[key].ticket.turn > Turn.SHORT

    def bots_in_use(self) -> set[BotKey]:
        return {key for each in self._entries.values() for key in each.lent.bots}

    def step(self) -> bool:
        """Finish the jobs that are done, and deal the cores again. Returns whether any job was done."""
        now, entries = time.monotonic(), list(self._entries.values())
        for entry in entries:
            if entry.ticket.is_running:
                entry.took += now - self._stepped_at
                self.spent[entry.ticket.claim.owner] += now - self._stepped_at
            if entry.lent.told:
                self._attempt(entry, entry.lent.told.pop())
        done = [each for each in entries if each.result and each.result.done()]
        for entry in done:
            self._finish(entry)
        self._stepped_at = now
        self._deal(now)
        return bool(done)

    def play_until(self, batch: Future[Any]) -> None:
        """Keep the cores dealt until a batch is over, for a caller that cannot go back to the loop."""
        while not batch.done():
            self._deal(time.monotonic())
            wait([batch], 0.1)

    def close(self) -> None:
        for entry in list(self._entries.values()):
            self._end(entry)
        self.games.recall()

    def _lents(self) -> Iterator[Lent]:
        yield from (each.lent for each in self._entries.values() if each.result)
        yield from self._ended

    def _add(self, job: Job, offerer: Hashable) -> _Entry:
        lent = Lent(self._executor, self._wake, repr(job.key))
        entry = self._entries[job.key] = _Entry(job, offerer, Ticket(job.claim, time.monotonic()), lent)
        return entry

    def _end(self, entry: _Entry) -> None:
        del self._entries[entry.job.key]
        self._policy.end(entry.ticket, time.monotonic())
        entry.lent.recall()
        self._ended.append(entry.lent)
        self.entered |= entry.lent.bots

    def _finish(self, entry: _Entry) -> None:
        def finish() -> None:
            assert entry.result
            entry.job.finish(entry.result.result())
            self._troubles.clear(entry.job.key)
            self._end(entry)

        self._moved_at = time.monotonic()
        if self._entries.get(entry.job.key) is entry:
            self._attempt(entry, finish)

    def _attempt(self, entry: _Entry, action: Callable[[], None]) -> None:
        """Do something for a job. If that fails, the job waits far longer than its try took."""
        try:
            action()
        except Exception as error:
            if self._executor.lost:
                raise self._executor.lost from None
            job, owner, least = (
                entry.job,
                entry.ticket.claim.owner,
                min(max(2, 3 * entry.took), _LONGEST_PAUSE),
            )
            self._end(entry)
            self._add(job._replace(claim=entry.ticket.claim), entry.offerer).error = error
            text = f"{job.title} waits. {worded(error)}"
            self._troubles.note(job.key, text, least, min(60 * least, _LONGEST_PAUSE))
            # An owner's failing jobs share a pause, so that many of them take no more time than one.
            self._paused_until[owner] = time.monotonic() + min(3 * entry.took, _LONGEST_PAUSE)
            job.on_trouble(error)

    def _is_due(self, entry: _Entry, now: float) -> bool:
        if entry.result or not entry.error:
            return True
        if self._troubles.must_wait(entry.job.key) or now < self._paused_until.get(entry.job.claim.owner, 0):
            entry.ticket.waits_since = now
            return False
        return True

    def _deal(self, now: float) -> None:
        self._ended = [each for each in self._ended if each.busy]
        due = {each.ticket: each for each in self._entries.values() if self._is_due(each, now)}
        for ticket, entry in due.items():
            ticket.heard_at = max(ticket.heard_at, entry.lent.heard_at)
        games, cores = self.games, max(1, sum(each.cores for each in self._executor.workers()))
        self._policy.games_at = now if games.busy else games.heard_at
        games_wait = games.has_work or now < games.heard_at + _BETWEEN_BATCHES
        kept = min(sum(self.kept.values()), cores - 1)
        deal = self._policy.deal(due, cores, now, games_wait=games_wait, kept=kept)
        for ticket, entry in due.items():
            if deal.jobs[ticket] < entry.lent.cores:
                entry.lent.allow(deal.jobs[ticket])
                if not deal.jobs[ticket]:
                    self._policy.end(ticket, now)
        # A cluster takes more batches than it has cores, to hide the way there and back.
        depth = max(1, self._executor.slots() // cores)
        free = cores - sum(max(each.cores, each.busy) for each in self._lents())
        games.allow(min(deal.games, free) * depth, at_once=False)
        # A job begins only on a core that is really free, so that no wait counts as its own time.
        free -= -(-games.busy // depth)
        for ticket, wanted in deal.jobs.items():
            if (more := min(wanted - due[ticket].lent.cores, free)) > 0:
                free -= more
                self._give(due[ticket], more, now)
        self._describe(list(due.values()), now)

    def _give(self, entry: _Entry, cores: int, now: float) -> None:
        if not entry.ticket.is_running:
            self._policy.begin(entry.ticket, now)
        entry.lent.allow(entry.lent.cores + cores)
        if not entry.result:
            entry.result = in_thread(partial(entry.job.work, entry.lent), Future())
            entry.result.add_done_callback(lambda _: self._wake())

    def _describe(self, due: list[_Entry], now: float) -> None:
        def described(entry: _Entry) -> JobStatus:
            ticket = entry.ticket
            seconds = ticket.seconds(now) if ticket.is_running else now - ticket.waits_since
            return JobStatus(entry.job.title, ticket.is_running, ticket.is_long, int(seconds))

        self.status = sorted(map(described, due), key=lambda each: (not each.is_running, -each.seconds))
        heard = (each.heard_at for each in (self.games, *self._lents()))
        self._moved_at = max(self._moved_at, *heard) if due or self.games.has_work else now
        pressing = (described(each) for each in due if each.ticket.claim.priority <= Priority.VERDICT)
        waiting = [each for each in pressing if not each.is_running and each.seconds > _LONGEST_WAIT]
        if now > self._moved_at + _LONGEST_SILENCE:
            self.stall = f"No job or game has ended for over {span(_LONGEST_SILENCE)}."
        elif waiting:
            self.stall = f"{waiting[0].title} has waited for a core for over {span(_LONGEST_WAIT)}."
        else:
            self.stall = ""
