"""Builds and checks bots wherever games are played, and keeps the verdicts in the store beside the games."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, nullcontext
from functools import partial
from typing import TypeVar

from diam_arena.bots.builds.toolchains import MissingToolchainError
from diam_arena.bots.source import Source
from diam_arena.check import Report
from diam_arena.course.grading import check_job
from diam_arena.course.grading.plan import STAFF_LIMITS, Plan, bots_of, rung_limits
from diam_arena.course.grading.tries import Progress
from diam_arena.course.grading.waiting import as_done
from diam_arena.engine.executor import JobTimeout
from diam_arena.engine.opening import open_executor
from diam_arena.engine.retries import GameTries
from diam_arena.engine.session import Session
from diam_arena.errors import InputError, MachineError
from diam_arena.game.records import BotKey
from diam_arena.results.store import Store
from diam_arena.results.store.checks import add_check, stored_check
from diam_arena.settings import Limits
from diam_arena.system.file_trees import read_only
from diam_arena.text import span

T = TypeVar("T")
_STARTING = ("build", "start", "hello")
# A check asks for about a dozen moves, so this stops a rung that thinks for as long as it may.
_PATIENCES_IN_A_CHECK = 4
_SPARE_SECONDS = 60


def starts(report: Report) -> bool:
    return not any(step.name in _STARTING for step in report.failures)


def _key(source: Source, limits: Limits, plan: Plan) -> str:
    libraries = [source.libraries] if source.libraries else []
    return json.dumps([source.name, source.version, limits.fingerprint(), plan.settings.players, *libraries])


def check_rungs(plan: Plan, notify: Callable[[str], None]) -> dict[str, Report]:
    """Check the private rungs, and return the new verdicts by their keys in the store.

    It writes nothing. Raises ArenaError.
    """
    pairs = zip(plan.assignment.rungs, plan.staff, strict=True)
    due = {_key(source, STAFF_LIMITS, plan): (rung, source) for rung, source in pairs if rung.is_private}
    if due:
        with Store.open_if_there(plan.settings.out) as store:
            due = {key: pair for key, pair in due.items() if not (store and stored_check(store, key))}
    if not due:
        return {}
    reports = {}
    hidden = [plan.settings.out, *plan.private]
    with (
        nullcontext(plan.executor)
        if plan.executor
        else open_executor(plan.settings, notify, hidden) as executor
    ):
        for key, (rung, source) in due.items():
            notify(f"Checking the rung {rung.name}. It must search to a fixed depth.")
            patience = rung.patience_ms / 1000
            job = partial(check_job.check, rung_limits(rung), plan.settings.players)
            future = executor.run(source, job, _PATIENCES_IN_A_CHECK * patience + _SPARE_SECONDS)
            slow = (
                f"It may take {span(patience)} over a move. If it needs longer, give its [[rung]] more, "
                'like patience = "5min".'
            )
            try:
                reports[key] = next(as_done([future], executor)).result()
            except JobTimeout:
                raise InputError(f"The rung {rung.name} does not get through its check.", slow) from None
            for failure in (step.failure for step in reports[key].failures if step.failure):
                cure = f"Mend it. {slow}" if failure.reason == "timeout" else "Mend it."
                raise InputError(f"The rung {rung.name} fails its check.", f"{cure}\n{failure.explain()}")
    return reports


class Checks:
    """Readies the students' bots. One that has a stored verdict and all its games is not even built."""

    def __init__(self, plan: Plan, session: Session, progress: Progress) -> None:
        self.reports: dict[BotKey, Report] = {}
        self.pending: dict[BotKey, str] = {}
        """Why each of these bots cannot be graded on this machine now."""
        self.troubles: list[str] = []
        """Faults of the machine, other than missing toolchains."""
        self._plan, self._session, self._progress = plan, session, progress
        self._limits = plan.settings.limits()

    def run(self, undo: ExitStack) -> None:
        """Build and check the bots that need it. The bots' folders are read-only until `undo` closes."""
        plan, games = self._plan, GameTries(self._session.store)
        wanted = {source.key for source in bots_of(plan.wanted)}
        retried = {source.key for source in bots_of(e for e in plan.examinees if e.id in plan.retry)}
        needed = []
        for source in bots_of(plan.examinees):
            if source.key not in retried and (report := self._stored(source)):
                self.reports[source.key] = report
                if all(map(games.is_graded, plan.schedule([source]))):
                    continue
            if source.key in wanted:
                needed.append(source)
        self._build(needed, undo)
        self._check(
            [each for each in needed if each.key not in self.reports and each.key not in self.pending]
        )

    def _stored(self, source: Source) -> Report | None:
        if not (stored := stored_check(self._session.store, _key(source, self._limits, self._plan))):
            return None
        report = Report.from_dict(stored)
        # A failure to start may pass, as when a build could not reach its registry, so it is tried each time.
        return report if starts(report) else None

    def _build(self, sources: Sequence[Source], undo: ExitStack) -> None:
        settings = self._plan.settings
        is_local = not (settings.cluster or self._plan.executor)
        may_be_bare = is_local and settings.sandbox != "on"
        building = {self._session.executor.enter(source): source for source in sources}
        for source, program in self._results(building, "submissions built"):
            if program.failure and source.key in self.reports:
                self._hold(source, MachineError(f"{source.name} was built before, but now {program.failure}"))
            elif may_be_bare and not program.failure:
                undo.enter_context(read_only(program.folder))

    def _check(self, sources: Sequence[Source]) -> None:
        """Check the bots. One whose check the machine's load may have spoilt is checked once more, alone."""
        job = partial(check_job.check, self._limits, self._plan.settings.players)
        run, doubtful = self._session.executor.run, []
        for source, report in self._results(
            {run(each, job): each for each in sources}, "submissions checked"
        ):
            if _may_be_the_load(report):
                doubtful.append(source)
            else:
                self._keep(source, report)
        for each in self._progress(doubtful, 0, len(doubtful), "second checks") if doubtful else ():
            for source, report in self._results({run(each, job): each}):
                self._keep(source, report)

    def _keep(self, source: Source, report: Report) -> None:
        self.reports[source.key] = report
        key = _key(source, self._limits, self._plan)
        add_check(self._session.store, key, report.to_dict())

    def _results(self, futures: Mapping[Future[T], Source], noun: str = "") -> Iterator[tuple[Source, T]]:
        done = as_done(futures, self._session.executor)
        for future in self._progress(done, 0, len(futures), noun) if noun and futures else done:
            source = futures[future]
            try:
                result = future.result()
            except MachineError as error:
                self._hold(source, error)
            else:
                yield source, result

    def _hold(self, source: Source, error: MachineError) -> None:
        self.reports.pop(source.key, None)
        if isinstance(error, MissingToolchainError):
            self.pending[source.key] = str(error)
        else:
            self.troubles.append(str(error))
            self.pending[source.key] = "The grading machine had trouble with it."


def _may_be_the_load(report: Report) -> bool:
    """Whether a busy machine could have caused the failure.

    A failure with a place in the bot's code is the bot's own, and a build is not done twice.
    """
    return any(
        step.failure.reason in ("timeout", "no_start") and not step.failure.place and step.name != "build"
        for step in report.failures
        if step.failure
    )
