"""Builds and checks each bot, one at a time, and keeps the verdicts in the store beside the games."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace

from diam_arena.bots.source import Source
from diam_arena.builds.builder import Builder
from diam_arena.compliance import Report, Step, check_program
from diam_arena.course.grading.plan import STAFF_LIMITS, Plan, contender
from diam_arena.store import Store
from diam_arena.store.checks import add_check, stored_check
from diam_arena.system.folders import cache_folder
from diam_arena.system.machine import prepare_to_host_bots
from diam_arena.system.sandbox import choose_sandbox

_STARTING = ("build", "start", "hello")


@dataclass(frozen=True)
class Checked:
    report: Report
    build_log: str = ""
    """The output of a build that failed."""

    @property
    def starts(self) -> bool:
        return not any(step.name in _STARTING for step in self.report.failures)


class Checker:
    def __init__(self, plan: Plan, notify: Callable[[str], None]) -> None:
        """Raises MachineError if the sandbox is needed and cannot run."""
        self._settings = settings = plan.settings
        # If there is no sandbox, the session that plays the games says so.
        hidden = [settings.out, cache_folder(), *plan.private]
        self._sandbox = choose_sandbox(settings.sandbox, hidden, lambda _: None)
        self._builder = Builder(self._sandbox, notify, settings.build_time, settings.offline)
        prepare_to_host_bots()

    def check(self, source: Source, store: Store) -> Checked:
        """The stored verdict, or a new one. Raises MachineError, or its kind MissingToolchainError."""
        limits = self._settings.limits() if source.confinement else STAFF_LIMITS
        players = self._settings.players
        key = json.dumps([*contender(source, self._settings)[:2], limits.fingerprint(), players])
        if stored := stored_check(store, key):
            return Checked(Report.from_dict(stored))
        program = self._builder.prepare(source)
        report = check_program(program, self._sandbox, limits, [players])
        if source.confinement:
            report = replace(report, steps=tuple(map(_without_requirements, report.steps)))
        checked = Checked(report, program.build_log)
        # A failure to start may pass, as when a build could not reach its registry, so it is tried each time.
        if checked.starts and (source.confinement or report.passed):
            add_check(store, key, report.to_dict())
        return checked


def _without_requirements(step: Step) -> Step:
    """The usual cure for a missing module is none for a graded bot, whose packages the assignment lists."""
    if step.failure and "requirements.txt" in step.failure.cure:
        return replace(step, failure=replace(step.failure, cure=""))
    return step
