"""Lets the games stand that release 1 played with fewer of a student's files, unless that cost points."""

import statistics
from dataclasses import replace

from diam_arena.bots.source import Source
from diam_arena.course.grading.examinees import Examinee
from diam_arena.course.grading.plan import Plan
from diam_arena.course.grading.scoring import own_fault
from diam_arena.course.rubric.assignment import Rung
from diam_arena.game.ids import second_try_id
from diam_arena.game.records import GameRecord
from diam_arena.results.store import STORE_NAME, Store
from diam_arena.submissions.sources import release_1_source


def with_standing_games(plan: Plan) -> Plan:
    """`plan`, with the earlier bot wherever its games stand. Raises ArenaError."""
    changed = (each.submission.narrower or each.submission.group for each in plan.examinees)
    if not any(changed) or not (plan.settings.out / STORE_NAME).exists():
        return plan
    with Store.open(plan.settings.out) as store:
        return replace(plan, examinees=[_standing(each, plan, store) for each in plan.examinees])


def _standing(examinee: Examinee, plan: Plan, store: Store) -> Examinee:
    submission, source = examinee.submission, examinee.source
    if source is None or not (submission.narrower or submission.group) or _games(source, plan, store):
        return examinee
    narrow = release_1_source(submission)
    # Release 1 did not know the members of a Canvas group for one, and named each bot by its student's id.
    for name in (source.name, submission.id):
        earlier = replace(narrow or source, name=name, confinement=source.confinement)
        if games := _games(earlier, plan, store):
            is_named = bool(submission.narrower and submission.narrower.is_named)
            if not (narrow and _may_have_cost_points(games, name, is_named)):
                return replace(examinee, source=earlier)
    return examinee


def _games(source: Source, plan: Plan, store: Store) -> dict[Rung, list[GameRecord]]:
    """The tries that count. Empty unless every game is stored."""
    games: dict[Rung, list[GameRecord]] = {rung: [] for rung in plan.assignment.rungs}
    for rung, records in games.items():
        for spec in plan.games(source, rung):
            if not (record := store.get(second_try_id(spec.id)) or store.get(spec.id)):
                return {}
            records.append(record)
    return games


def _may_have_cost_points(games: dict[Rung, list[GameRecord]], name: str, is_named: bool) -> bool:
    """A bot that misses a file forfeits, or if it names one, may do without and play worse."""
    for rung, records in games.items():
        score = statistics.fmean(each.scores[each.teams[each.seats.index(name)]] for each in records)
        if any(own_fault(each, name) for each in records) or (
            is_named and rung.points and score < rung.target
        ):
            return True
    return False
