"""Planning rounds and finals, and what an organiser can do to one afterwards."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F, Max
from django.utils import timezone

from diam_arena.settings import Settings
from diam_arena.site import access
from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import log_action
from diam_arena.site.changes import until_changed
from diam_arena.site.competitions.models import Competition
from diam_arena.site.ladder.rules import retry_word
from diam_arena.site.people.entrants import entrant_named
from diam_arena.site.refusals import Conflict, Missing, Refusal, required
from diam_arena.site.rounds.freezing import may_have_a_field
from diam_arena.site.rounds.models import Round
from diam_arena.site.uploads.models import Version

OPENINGS = 3
MOST_OPENINGS = 20
MOST_IN_A_FINAL = 64
_MOST_PLANNED = 100
_WEEK = timedelta(days=7)
Status = Round.Status


@until_changed
def rounds_of(competition: Competition) -> list[Round]:
    """Return a competition's rounds, in the order of their cut-offs."""
    return list(competition.rounds.all())


def next_round(competition: Competition) -> Round | None:
    """Return the round that is being played, or else the next that is planned."""
    rounds = rounds_of(competition)
    ahead = (each for status in (Status.PLAYING, Status.PLANNED) for each in rounds if each.status == status)
    return next(ahead, None)


def round_numbered(competition: Competition, number: int) -> Round:
    missing = Missing("round", "The competition's Rounds page lists them.")
    return required(competition.rounds.all(), missing, number=number)


@transaction.atomic
def plan(by: Account, round: Round, *, weekly: bool = False) -> Round:
    """Save a new round, or a final if it has a `top`."""
    competition = round.competition
    if not 2000 <= round.cut_off.year < 3000:
        raise Refusal("Give the cut-off's year in full, like 2030.")
    if competition.rounds.planned().count() >= _MOST_PLANNED:
        raise Conflict(f"{_MOST_PLANNED} rounds are planned, which is the limit.", "Cancel one, or wait.")
    if qualifier := round.qualifier:
        if qualifier.is_final or qualifier.status == Status.CANCELLED:
            raise Refusal(f"Nobody qualifies from {qualifier.name}.", "Choose a round, or the ladder.")
        if round.cut_off < qualifier.cut_off:
            raise Refusal(f"The final cannot come before {qualifier.name}.", "Choose a later cut-off.")
    if round.is_final and (weekly or round.format != Round.Format.KNOCKOUT):
        raise Refusal("A final is one knockout.", "Leave out the other format, or the weekly repeat.")
    if round.is_final and not may_have_a_field(round):
        raise Refusal(
            "Fewer than two entrants could qualify.", "Let house bots qualify, or choose another table."
        )
    if weekly:
        if round.cut_off < timezone.now() - _WEEK:
            raise Refusal("That would play a round for every week since.", "Choose a later first cut-off.")
        if competition.closes_at and round.cut_off > competition.closes_at:
            raise Refusal(
                "The competition closes before that, which ends a series.", "Choose an earlier cut-off."
            )
        round.weekly_at = round.cut_off.astimezone(competition.zone).time()
    _save_new(round)
    when = f"{round.cut_off.astimezone(competition.zone):%Y-%m-%d %H:%M}"
    repeat = ", and weekly" if weekly else ""
    log_action(by, f"planned {round.name} ({round.format}) for {when}{repeat}", competition)
    return round


def _save_new(round: Round) -> None:
    round.number = (round.competition.rounds.aggregate(last=Max("number"))["last"] or 0) + 1
    round.planned_at = timezone.now()
    round.save()


def continue_series(competition: Competition) -> None:
    """Plan the next round of each weekly series whose cut-off has come, until the competition closes."""
    series = competition.rounds.filter(weekly_at__isnull=False)
    if competition.closes_at:
        # The closing date may have been moved since the round was planned.
        for round in series.filter(status=Status.PLANNED, cut_off__gt=competition.closes_at, finals=None):
            round.delete()
    due = series.filter(cut_off__lte=timezone.now())
    zone = competition.zone
    while due.exists():
        with transaction.atomic():
            if (last := due.first()) is None or last.weekly_at is None:
                return
            due.filter(id=last.id).update(weekly_at=None)
            # By the wall clock, so that it stays at its hour when summer time begins or ends.
            cut_off = datetime.combine(last.cut_off.astimezone(zone).date() + _WEEK, last.weekly_at, zone)
            if competition.closes_at is None or cut_off <= competition.closes_at:
                same = {"format": last.format, "openings": last.openings, "weekly_at": last.weekly_at}
                _save_new(Round(competition=competition, cut_off=cut_off, **same))


def _for_change(visit: access.Visit, number: int) -> tuple[Account, Round]:
    return access.organiser(visit.account), round_numbered(visit.competition, number)


@transaction.atomic
def cancel(visit: access.Visit, number: int) -> str:
    """Stop a round or its retry, or strike out its table, and say which was done.

    A planned round goes, and ends its series. Any other stays listed, with its games.
    """
    by, round = _for_change(visit, number)
    status, is_retry = Status.CANCELLED, round.status == Status.PLAYING and round.finished_at
    if is_retry:
        status, text = Status.FINISHED, f"stopped playing games of {round.name} again"
    elif round.status == Status.CANCELLED or (round.is_final and round.finished_at):
        raise Conflict(f"{round.name} is over, so it stays as it is.")
    elif round.finals.planned().exists():
        raise Conflict(f"A final takes its entrants from {round.name}.", "Cancel that first.")
    else:
        text = f"{'struck out' if round.finished_at else 'cancelled'} {round.name}"
    log_action(by, text, visit.competition)
    if round.status == Status.PLANNED:
        round.delete()
    else:
        Round.objects.filter(id=round.id).update(status=status, awaited=[])
    return f"You {text}."


@transaction.atomic
def count_again(visit: access.Visit, number: int) -> None:
    by, round = _for_change(visit, number)
    if round.status != Status.CANCELLED or not round.finished_at:
        raise Conflict(f"{round.name} has no table that was struck out.")
    Round.objects.filter(id=round.id).update(status=Status.FINISHED)
    log_action(by, f"let {round.name} count again", visit.competition)


@transaction.atomic
def pass_over(visit: access.Visit, number: int, version: int) -> None:
    """Let a round go on without a version.

    Before the round, the entrant's earlier version plays instead. During it, the entrant is left out.
    """
    by, round = _for_change(visit, number)
    if version not in round.awaited or round.finished_at:
        raise Conflict(f"{round.name} does not wait for that version now, or already has a table with it.")
    round.passed_over.append(version)
    round.awaited.remove(version)
    round.save(update_fields=["passed_over", "awaited"])
    name = Version.objects.get(id=version).entrant.name
    log_action(by, f"let {round.name} go on without version {version}, of {name}", visit.competition)


@transaction.atomic
def retry(visit: access.Visit, number: int, kind: str, what: str) -> None:
    """Play games of a finished round again, with the same versions."""
    by, round = _for_change(visit, number)
    if round.status != Status.FINISHED or not round.games:
        raise Conflict(f"{round.name} has not finished, or has no games.", "Wait for its table.")
    if round.revealed:
        raise Conflict("Some of the final's games have been revealed, so its results stand.")
    if Settings.parse(round.rules).packages != Settings.parse(visit.competition.rules).packages:
        raise Conflict(
            "The allowed packages have changed since.", "Change them back to play its games again."
        )
    if round.entries.exclude(rank=None).exclude(digest=F("version__digest")).exists():
        raise Conflict(
            "An upgrade has changed one of its bots, so its games cannot be played again as they were."
        )
    word, text = retry_word(visit, kind, what, settings.SITE_FOLDER.round(visit.slug, round.number))
    if kind == "bot":
        entrant = entrant_named(visit.competition, what)
        if not round.entries.filter(entrant=entrant).exclude(rank=None).exists():
            raise Refusal(f"{entrant.name} did not play in {round.name}.", "Choose a name in its table.")
    Round.objects.filter(id=round.id).update(retries=[*round.retries, word], status=Status.PLAYING)
    log_action(by, f"asked for {text} in {round.name} to be played again", visit.competition)
