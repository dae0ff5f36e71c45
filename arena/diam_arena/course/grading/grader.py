"""Carries a plan out: checks, then games, then the class's league, then points."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from diam_arena.bots.source import Source
from diam_arena.check import Report
from diam_arena.course.grading.checks import Checks, check_rungs, starts
from diam_arena.course.grading.class_league import LeaguePlace, play_league
from diam_arena.course.grading.examinees import Examinee
from diam_arena.course.grading.failures import named
from diam_arena.course.grading.plan import Plan, distinct
from diam_arena.course.grading.scoring import Grade, scored, ungraded, unstarted
from diam_arena.course.grading.tries import Progress, Tries, play_fairly, unshown
from diam_arena.engine.retries import GameTries
from diam_arena.engine.session import Session
from diam_arena.errors import MachineError
from diam_arena.game import solver
from diam_arena.results.analysis.review import LOSS_DEPTH
from diam_arena.results.store import Store
from diam_arena.results.store.analyses import analysis_of
from diam_arena.results.store.checks import add_check
from diam_arena.system.machine import usable_cores

_NO_LEAGUE = "Its games in the league could not be played, because this machine lacks a toolchain."


@dataclass(frozen=True)
class Graded:
    grades: Sequence[Grade]
    """A grade for each examinee that is wanted, in order."""
    store: Store
    troubles: Sequence[str]
    """Faults of the machine, other than missing toolchains, that left a submission pending."""


@contextmanager
def grading(
    plan: Plan,
    notify: Callable[[str], None],
    progress: Progress = unshown,
    rung_checks: Mapping[str, Report] | None = None,
) -> Iterator[Graded]:
    """Grade, doing only what the store lacks, and keep the store open within the block. Raises ArenaError.

    `rung_checks` is what `check_rungs` returned, if it has been called.
    """
    rung_checks = check_rungs(plan, notify) if rung_checks is None else rung_checks
    with Session(plan.settings, plan.staff, notify, plan.private, plan.executor) as session:
        for problem in session.skipped.values():
            raise MachineError(problem)
        for key, report in rung_checks.items():
            add_check(session.store, key, report.to_dict())
        checks = Checks(plan, session, progress)
        with ExitStack() as undo:
            checks.run(undo)
            playing = {name for name, report in checks.reports.items() if starts(report)}
            sources = {c.id: c.source for c in plan.examinees if c.source and c.source.name in playing}
            session.sources, session.skipped = distinct([*sources.values(), *plan.staff]), checks.pending
            tries = _play_rungs(plan, session, sources, notify, progress)
            session.executor.close()
            places = {}
            if plan.assignment.league and len(playing) > 1:
                notify("Now the league among the class.")
                places = play_league(plan, plan.assignment.league, sources, notify, progress)
                if plan.assignment.league.bonus:
                    checks.pending |= {sources[key].name: _NO_LEAGUE for key in sources.keys() - places}
        grades = [
            _grade(each, plan, checks, places.get(each.id), session.store, tries) for each in plan.wanted
        ]
        yield Graded(grades, session.store, checks.troubles)


def _play_rungs(
    plan: Plan,
    session: Session,
    sources: Mapping[str, Source],
    notify: Callable[[str], None],
    progress: Progress,
) -> Tries:
    """Play the wanted bots against the rungs.

    The stored games of those who are not wanted stay in the tables, and none of theirs is played.
    """
    wanted = {sources[each.id].name for each in plan.wanted if each.id in sources}
    stored = GameTries(session.store)
    schedule = [
        s for s in plan.schedule(sources.values()) if wanted.intersection(s.seats) or stored.is_graded(s)
    ]
    retry = sorted({f"bot:{sources[key].name}" for key in plan.retry if key in sources})
    rungs = [rung.name for rung in plan.assignment.rungs]
    return play_fairly(session, "grade", schedule, notify, progress, retry, rungs)


def _grade(
    examinee: Examinee, plan: Plan, checks: Checks, place: LeaguePlace | None, store: Store, tries: Tries
) -> Grade:
    submission, source = examinee.submission, examinee.source
    if source is None:
        if examinee.has_sent_nothing:
            return ungraded(examinee, "missing", examinee.problem, plan)
        if submission.undecided:
            return ungraded(examinee, "undecided", examinee.problem, plan)
        return ungraded(examinee, "no_start" if submission.bot else "no_code", examinee.problem, plan)
    if source.name in checks.pending:
        return ungraded(examinee, "pending", named(checks.pending[source.name], examinee), plan)
    report = checks.reports[source.name]
    if not starts(report):
        return unstarted(examinee, report, plan)
    return scored(examinee, report, place, plan, store, tries)


def unanalysed_losses(graded: Graded) -> list[str]:
    lost = dict.fromkeys(loss.game for grade in graded.grades for loss in grade.losses)
    return [game for game in lost if not analysis_of(graded.store, game)]


def analyse_losses(graded: Graded, jobs: int | None, progress: Progress) -> None:
    """Have the solver find the losing moves, if it is installed."""
    if not solver.available():
        return
    if ids := unanalysed_losses(graded):
        from diam_arena.results.analysis.league import analyse_games

        solvers = [solver.Solver(16 << 20) for _ in range(jobs or len(usable_cores()))]
        with closing(analyse_games(graded.store, ids, solvers, LOSS_DEPTH)) as analysed:
            for _ in progress(analysed, 0, len(ids), "lost games analysed"):
                pass
