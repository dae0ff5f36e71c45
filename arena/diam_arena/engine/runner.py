"""The one runner behind every tournament: it plays what the store lacks, and keeps the cores busy."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from itertools import islice

from diam_arena.engine.executor import Cores, WorkerLost
from diam_arena.engine.retries import GameTries
from diam_arena.engine.tournament import Tournament
from diam_arena.errors import MachineError
from diam_arena.game.records import GameRecord, GameSpec, Played
from diam_arena.results.store import Run, Store
from diam_arena.results.store.logs import LogWriter

_LARGEST_BATCH = 512
_MOST_LOSSES = 3


class Runner:
    """Plays `tournament` as `run`, which is recorded at once unless it has a number, and so goes on.

    Iterate over it, or call `step` until it `is_over`. All of it raises ArenaError. Games that are under
    way when it ends, or is left, go on until the executor is closed.
    """

    def __init__(
        self,
        tournament: Tournament,
        run: Run,
        store: Store,
        executor: Cores,
        notify: Callable[[str], None],
        logs: LogWriter | None = None,
    ) -> None:
        self.tournament = tournament
        self.run = run
        self.done = 0
        """How many of the games given so far are stored."""
        self.is_over = False
        self._store, self._executor, self._notify = store, executor, notify
        self._retries = GameTries(store, replace(run, state=tournament.state()))
        self._starts: dict[str, bool] = {}
        self._logs = logs or LogWriter(store.folder)
        self._missing: Iterator[GameSpec] = iter(())
        self._queue: deque[GameSpec] = deque()
        self._running: dict[Future[list[Played]], list[GameSpec]] = {}
        self._batch_size = 1
        self._losses: Counter[str] = Counter()
        self._ask()

    @property
    def retried(self) -> int:
        """How many games it has chosen to play again."""
        return len(self._retries.first_tries)

    def play_again(self, game_ids: Iterable[str]) -> None:
        """Have these stored tries replaced, when the tournament next gives their games."""
        self._retries.named.update(game_ids)

    def catch_up(self) -> None:
        """Go through the stored rounds, as far as the first game that is missing. It plays none."""
        while not (self._queue or self.tournament.decided):
            self._queue.extend(islice(self._missing, 1))
            if not (self._queue or self._ask()):
                return

    def __iter__(self) -> Iterator[GameRecord]:
        """Yield each game that was missing, once it is stored, in no fixed order."""
        while not self.is_over:
            yield from self.step()

    def step(self, timeout: float = 0.5) -> list[GameRecord]:
        """Deal games out, wait for some to end, and return those once they are stored.

        The timeout lets new workers be noticed, and Ctrl-C through on Windows. A tournament that can gain
        games from outside may be stepped again after it was over.
        """
        self._deal()
        self.is_over = self.tournament.decided or not (self._running or self._queue)
        if self.is_over:
            self._save(finished=True)
            return []
        finished: list[tuple[GameSpec, Played]] = []
        failure: BaseException | None = None
        for future in wait(self._running, timeout, FIRST_COMPLETED).done:
            failure = self._settle(future, finished) or failure
        try:
            # Workers get their next batch before the last is stored, so that they never wait for the disk.
            if not failure:
                self._deal(may_ask=False)
        finally:
            self._keep(finished)
        if failure:
            raise failure
        return [played.record for _, played in finished]

    def _ask(self) -> bool:
        """Put the tournament's next games in the schedule. Returns whether there were any."""
        games = self.tournament.next_games()
        if next(iter(games), None) is None and self.run.number:
            return False
        # Chosen before the store is locked, since choosing may try a bot out.
        self._retries.choose(games, self._now_starts)
        position = self._store.last_position(self.run.number)
        self._save(added=(self._retries.id_of(spec.id) for spec in games))
        self.done += self._store.stored_after(position)
        self._missing = self._unstored(iter(games))
        return True

    def _save(self, added: Iterator[str] | tuple[()] = (), *, finished: bool = False) -> None:
        tournament = self.tournament
        run = replace(self.run, length=tournament.length, state=tournament.state(), finished=finished)
        if added or run != self.run:
            voided = map(self._retries.id_of, tournament.voided() if finished else ())
            self.run = self._store.save_run(run, added, voided)

    def _unstored(self, games: Iterator[GameSpec]) -> Iterator[GameSpec]:
        """Yield those of `games` that are to be played, and give the tournament the others' results."""
        for spec in games:
            if self.tournament.decided:
                return
            game_id = self._retries.id_of(spec.id)
            if not self._store.has(game_id):
                yield spec if game_id == spec.id else replace(spec, id=game_id)
            elif self.tournament.needs_results and (record := self._store.get(game_id)):
                self.tournament.add(spec, record)

    def _deal(self, *, may_ask: bool = True) -> None:
        while True:
            slots = self._executor.slots()
            if self._running and len(self._running) >= slots:
                return
            wanted = self._batch_size * max(slots, 1)
            self._queue.extend(islice(self._missing, max(0, wanted - len(self._queue))))
            if self.tournament.decided:
                return
            if not self._queue:
                if may_ask and self._ask():
                    continue
                return
            if not slots:
                return
            # Near the end the batches shrink, so that no worker idles while another has games in hand.
            size = min(self._batch_size, -(-len(self._queue) // slots))
            batch = [self._queue.popleft() for _ in range(size)]
            self._running[self._executor.submit(batch)] = batch

    def _settle(
        self, future: Future[list[Played]], finished: list[tuple[GameSpec, Played]]
    ) -> BaseException | None:
        """Take a batch's games, and queue those that it did not play. Returns an error that stops the run."""
        batch, error = self._running.pop(future), future.exception()
        results = [] if error else future.result()
        finished += zip(batch, results, strict=False)
        self._queue.extendleft(reversed(batch[len(results) :]))
        # Batches follow how quickly games are played.
        self._batch_size = max(1, min(2 * len(results), _LARGEST_BATCH))
        return self._after_loss(batch[0], error) if isinstance(error, WorkerLost) else error

    def _after_loss(self, spec: GameSpec, error: WorkerLost) -> MachineError | None:
        self._losses[spec.id] += 1
        if self._losses[spec.id] < _MOST_LOSSES:
            self._notify(f"Some games are played again, because {error}.")
            return None
        return MachineError(
            f"Game {spec.id} lost its worker {self._losses.pop(spec.id)} times: {error}.",
            "Check the machine's memory, and run the same command again.",
        )

    def _keep(self, finished: list[tuple[GameSpec, Played]]) -> None:
        if not finished:
            return
        for _, played in finished:
            self._logs.write(played.record, played.logs, played.trace)
            if played.stalls:
                self._notify(f"The machine stalled in game {played.record.id}, so it was played again.")
        first_tries = self._retries.first_tries
        self._store.add((played.record for _, played in finished), first_tries)
        self.done += len(finished)
        for spec, played in finished if self.tournament.needs_results else ():
            given = replace(spec, id=first_tries[spec.id]) if spec.id in first_tries else spec
            self.tournament.add(given, played.record)

    def _now_starts(self, name: str, spec: GameSpec) -> bool:
        """Whether a bot that never started does so now. One move of `spec` tells, and is not stored."""
        if name not in self._starts:
            record = self._try_out(replace(spec, max_plies=len(spec.opening) + 1))
            failed = {record.seats[each.seat] for each in record.faults if each.reason == "no_start"}
            self._starts[name] = name not in failed
            if self._starts[name]:
                self._notify(
                    f"{name} starts now, so the games that it lost for not starting are played again."
                )
        return self._starts[name]

    def _try_out(self, spec: GameSpec) -> GameRecord:
        while True:
            try:
                return self._executor.submit([spec]).result()[0].record
            except WorkerLost as lost:
                if error := self._after_loss(spec, lost):
                    raise error from None
