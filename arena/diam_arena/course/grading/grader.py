"""Carries a plan out: checks, then games, then the class's league, then points."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass

from diam_arena import solver
from diam_arena.bots.source import Source
from diam_arena.builds.builder import MissingToolchainError
from diam_arena.course.grading.checks import Checked, Checker
from diam_arena.course.grading.class_league import play_league
from diam_arena.course.grading.plan import Candidate, Plan, distinct
from diam_arena.course.grading.scoring import Grade, scored, ungraded
from diam_arena.course.grading.tries import Progress, play_fairly
from diam_arena.errors import InputError, MachineError
from diam_arena.execution.session import Session
from diam_arena.store import Store
from diam_arena.store.analyses import analysis_of
from diam_arena.system.machine import usable_cores

# Deep enough to see past the built-in rungs, at a small part of the cost of the games.
ANALYSIS_DEPTH = 9


@dataclass(frozen=True)
class Graded:
    grades: Sequence[Grade]
    """One for each candidate, in order."""
    store: Store
    troubles: Sequence[str]
    """Faults of the machine, other than missing toolchains, that left a submission pending."""


@contextmanager
def grading(plan: Plan, notify: Callable[[str], None], progress: Progress) -> Iterator[Graded]:
    """Grade everyone, doing only what the store lacks. It stays open inside. Raises ArenaError."""
    troubles: list[str] = []
    checker = Checker(plan, notify)
    with Store.open_to_write(plan.settings.out) as store:
        _check_staff(plan, checker, store, notify)
        checks = ((each, _verdict(each, plan, checker, store, troubles)) for each in plan.candidates)
        verdicts = list(progress(checks, 0, len(plan.candidates), "submissions checked"))
    sources = {c.submission.id: c.source for c, got in verdicts if c.source and isinstance(got, Checked)}
    with Session(plan.settings, distinct([*sources.values(), *plan.staff]), notify, plan.private) as session:
        for staff in plan.staff:
            if staff.name in session.skipped:
                raise MachineError(session.skipped[staff.name])
        sources = {key: source for key, source in sources.items() if source.name not in session.skipped}
        tries = play_fairly(session, "grade", plan.schedule(sources.values()), notify, progress)
        session.executor.close()
        places = {}
        if plan.assignment.league and len(distinct(sources.values())) > 1:
            notify("Now the league among the class.")
            places = play_league(plan, plan.assignment.league, sources, notify, progress)
        grades = []
        for candidate, verdict in verdicts:
            if isinstance(verdict, Grade):
                grades.append(verdict)
            elif candidate.source and candidate.source.name in session.skipped:
                grades.append(ungraded(candidate, "pending", session.skipped[candidate.source.name], plan))
            else:
                place = places.get(candidate.submission.id)
                grades.append(scored(candidate, verdict, place, plan, session.store, tries))
        yield Graded(grades, session.store, troubles)


def _check_staff(plan: Plan, checker: Checker, store: Store, notify: Callable[[str], None]) -> None:
    """A broken rung would give every student its points."""
    private: list[Source] = [source for source in plan.staff if source.origin]
    for source in private:
        notify(f"Checking the rung {source.name}. It has no clock, so it must search to a fixed depth.")
        for step in checker.check(source, store).report.failures:
            assert step.failure
            raise InputError(f"The rung {source.name} fails its check. Mend it.\n{step.failure.explain()}")


def _verdict(
    candidate: Candidate, plan: Plan, checker: Checker, store: Store, troubles: list[str]
) -> Grade | Checked:
    """The check of a bot that goes on to play, or else the submission's final grade."""
    submission = candidate.submission
    if candidate.source is None:
        if submission.undecided:
            return ungraded(candidate, "undecided", candidate.problem, plan)
        return ungraded(candidate, "no_start" if submission.bot else "no_code", candidate.problem, plan)
    try:
        checked = checker.check(candidate.source, store)
    except MissingToolchainError as error:
        return ungraded(candidate, "pending", str(error), plan)
    except MachineError as error:
        troubles.append(str(error))
        return ungraded(candidate, "pending", "The grading machine had trouble with it.", plan)
    if checked.starts:
        return checked
    failure = checked.report.failures[0].failure
    assert failure
    last_words = failure.log.rstrip().rpartition("\n")[2]
    problem = f"The bot does not start: {failure.detail} {last_words}".strip()
    grade = ungraded(candidate, "no_start", problem, plan)
    grade.checked = checked
    return grade


def analyse_losses(graded: Graded, jobs: int | None, progress: Progress) -> None:
    """Have the solver find the losing moves, if it is installed."""
    if not solver.available():
        return
    store = graded.store
    ids = [loss.game for grade in graded.grades for loss in grade.losses if not analysis_of(store, loss.game)]
    if ids:
        from diam_arena.analysis.league import analyse_games

        solvers = [solver.Solver(16 << 20) for _ in range(jobs or len(usable_cores()))]
        with closing(analyse_games(store, ids, solvers, ANALYSIS_DEPTH)) as analysed:
            for _ in progress(analysed, 0, len(ids), "lost games analysed"):
                pass
