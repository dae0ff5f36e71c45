"""Carries a plan out: checks, then games, then the class's league, then points."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace

from diam_arena.bots.source import Source
from diam_arena.check import Report
from diam_arena.course.grading.best import best
from diam_arena.course.grading.checks import Checks, check_rungs, starts
from diam_arena.course.grading.class_league import LeaguePlace, play_league
from diam_arena.course.grading.examinees import Examinee
from diam_arena.course.grading.failures import named
from diam_arena.course.grading.plan import Plan, bots_of, distinct
from diam_arena.course.grading.scoring import Grade, scored, ungraded, unstarted
from diam_arena.course.grading.tries import Progress, Tries, play_fairly, unshown
from diam_arena.engine.retries import GameTries
from diam_arena.engine.session import Session
from diam_arena.errors import MachineError
from diam_arena.results.store import Store
from diam_arena.results.store.checks import add_check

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
            playing = {key for key, report in checks.reports.items() if starts(report)}
            sources = [source for source in bots_of(plan.examinees) if source.key in playing]
            # A student's pieces of work share a name, and so a row of the run's roster.
            session.sources = list({source.name: source for source in (*sources, *plan.staff)}.values())
            session.skipped = {name: why for (name, _), why in checks.pending.items()}
            tries = _play_rungs(plan, session, sources, notify, progress)
            if not plan.executor:
                session.executor.close()
            marker = _Marker(plan, checks, session.store, tries)
            if league := plan.assignment.league:
                counting = ((each.id, marker.counting(each).source) for each in plan.examinees)
                entrants = {key: source for key, source in counting if source and source.key in playing}
                if len(distinct(entrants.values())) > 1:
                    notify("Now the league among the class.")
                    marker.places = play_league(plan, league, entrants, notify, progress)
                    marker.unplaced = entrants.keys() - marker.places.keys() if league.bonus else set()
        yield Graded([marker.grade(each) for each in plan.wanted], session.store, checks.troubles)


def _play_rungs(
    plan: Plan,
    session: Session,
    sources: Sequence[Source],
    notify: Callable[[str], None],
    progress: Progress,
) -> Tries:
    """Play the wanted bots against the rungs.

    The stored games of those who are not wanted stay in the tables, and none of theirs is played.
    """
    wanted = {source.key for source in bots_of(plan.wanted)}
    stored = GameTries(session.store)
    schedule = [
        spec
        for source in sources
        for spec in plan.schedule([source])
        if source.key in wanted or stored.is_graded(spec)
    ]
    retried = {source.key for source in bots_of(each for each in plan.examinees if each.id in plan.retry)}
    retry = sorted({f"bot:{source.name}" for source in sources if source.key in retried})
    rungs = [rung.name for rung in plan.assignment.rungs]
    return play_fairly(session, "grade", schedule, notify, progress, retry, rungs)


@dataclass
class _Marker:
    """Works out grades from the checks and the stored games."""

    plan: Plan
    checks: Checks
    store: Store
    tries: Tries
    places: Mapping[str, LeaguePlace] = field(default_factory=dict)
    unplaced: Collection[str] = ()
    """The ids of those whose bonus waits, since their bots could not play in the league."""

    def counting(self, examinee: Examinee) -> Examinee:
        """Return the examinee with the work that counts, which is the one to play in the league."""
        return self._best(examinee).examinee if examinee.fallbacks else examinee

    def grade(self, examinee: Examinee) -> Grade:
        selection = None
        if examinee.fallbacks:
            counting = self._best(examinee)
            examinee, selection = counting.examinee, counting.selection
        if examinee.id in self.unplaced:
            return ungraded(examinee, "pending", _NO_LEAGUE, self.plan)
        return replace(self._one(examinee, self.places.get(examinee.id)), selection=selection)

    def _best(self, examinee: Examinee) -> Grade:
        league = self.plan.assignment.league
        return best([self._one(each, None) for each in examinee.pieces], league.bonus if league else 0)

    def _one(self, examinee: Examinee, place: LeaguePlace | None) -> Grade:
        submission, source, plan = examinee.submission, examinee.source, self.plan
        if source is None:
            if examinee.has_sent_nothing:
                return ungraded(examinee, "missing", examinee.problem, plan)
            if submission.undecided:
                return ungraded(examinee, "undecided", examinee.problem, plan)
            return ungraded(examinee, "no_start" if submission.bot else "no_code", examinee.problem, plan)
        if (report := self.checks.reports.get(source.key)) is None:
            return ungraded(
                examinee, "pending", named(self.checks.pending.get(source.key, ""), examinee), plan
            )
        if not starts(report):
            return unstarted(examinee, report, plan)
        return scored(examinee, report, place, plan, self.store, self.tries)
