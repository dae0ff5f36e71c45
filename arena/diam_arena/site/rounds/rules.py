"""Planning rounds and finals, and what a teacher or an organiser can do to one afterwards."""

import re
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Count, F, Max
from django.utils import timezone

from diam_arena.settings import Settings
from diam_arena.site import access
from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import log_action
from diam_arena.site.changes import until_changed
from diam_arena.site.competitions.models import Competition
from diam_arena.site.ladder.rules import retry_word
from diam_arena.site.people.entrants import entrant_named
from diam_arena.site.people.models import Entrant
from diam_arena.site.refusals import Conflict, Missing, Refusal, required
from diam_arena.site.rounds.freezing import may_have_a_field
from diam_arena.site.rounds.models import Round
from diam_arena.site.uploads.models import Version

OPENINGS = 3
MOST_OPENINGS = 20
MOST_IN_A_FINAL = 64
_MOST_PLANNED = 100
_WEEK = timedelta(days=7)
_SLACK = timedelta(minutes=2)
Status = Round.Status


@until_changed
def rounds_of(competition: Competition) -> list[Round]:
    """Return a competition's rounds, by their cut-offs, without those that are not to be played."""
    rounds = competition.rounds
    left_out = rounds.unplayed(), rounds.past_the_close(competition.closes_at)
    return list(rounds.exclude(id__in=[each.id for some in left_out for each in some]))


def next_round(competition: Competition) -> Round | None:
    """Return the round that is being played, or else the next that is planned."""
    rounds = rounds_of(competition)
    ahead = (each for status in (Status.PLAYING, Status.PLANNED) for each in rounds if each.status == status)
    return next(ahead, None)


def round_numbered(competition: Competition, number: int) -> Round:
    missing = Missing("round", "The competition's Rounds page lists them.")
    return required(competition.rounds.all(), missing, number=number)


def doubts_about(round: Round) -> list[str]:
    """Say what makes a new round's cut-off look like a slip."""
    competition, cut_off = round.competition, round.cut_off
    doubts = early_doubts(round)
    if cut_off < timezone.now() - _SLACK:
        doubts.append("That has passed, so it would be played at once, without anything uploaded since.")
    if competition.closes_at and cut_off > competition.closes_at and not round.is_final:
        doubts.append("That is after the competition closes, and would still count for the season.")
    others = competition.rounds.planned().filter(cut_off=cut_off, top=round.top).exclude(id=round.id)
    return doubts + [f"{each.name} has the same cut-off, and both would count." for each in others]


def early_doubts(round: Round) -> list[str]:
    if (opens_at := round.competition.opens_at) is None or round.cut_off >= opens_at:
        return []
    stake = "name the champion" if round.is_final else "count for the season"
    return [f"That is before the competition opens, so entrants would miss it. It would still {stake}."]


def state_for_planning(competition: Competition, cut_off: datetime | None) -> object:
    """Return all that makes a new round differ from one that was planned in the same words a moment ago."""
    ended = competition.rounds.filter(status__in=(Status.FINISHED, Status.CANCELLED)).count()
    if cut_off:
        return competition.rules, ended
    field = Version.objects.entered_in(competition).eligible()
    sent = field.aggregate(Count("id"), Max("id"), Max("choices__id"))
    return competition.rules, ended, sent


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
    due = competition.rounds.filter(weekly_at__isnull=False, cut_off__lte=timezone.now())
    due = due.exclude(status=Status.CANCELLED)
    # A round that the closing date has overtaken is kept until its cut-off, since that date may be a slip.
    if (overtaken := due.past_the_close(competition.closes_at)).exists():
        overtaken.update(status=Status.CANCELLED, awaited=[])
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
                _save_new(Round(competition=competition, cut_off=cut_off, title=_next_title(last), **same))


def _next_title(last: Round) -> str:
    """Return the name of a series' next round: "Week 2" after "Week 1", and "Cup 2" after "Cup"."""
    if not last.title:
        return ""
    # A longer number is a year, or the like.
    if numbered := re.fullmatch(r"(.*) ([0-9]{1,3})", last.title):
        return f"{numbered[1][:55]} {int(numbered[2]) + 1}"
    return f"{last.title[:55]} 2"


def _for_change(visit: access.Visit, number: int) -> tuple[Account, Round]:
    return visit.require_teacher(), round_numbered(visit.competition, number)


def losses_of_cancelling(round: Round) -> list[str]:
    """Say what else stops with a round."""
    losses = [
        f"{final.name} takes its entrants from it, and is cancelled too." for final in round.finals.planned()
    ]
    drawn = round.finals.filter(status__in=(Status.PLAYING, Status.FINISHED))
    losses += [
        f"{final.name} took its entrants from it, and stands unless you strike that out too."
        for final in drawn
    ]
    if round.weekly_at is not None and not round.is_struck_out:
        losses.append("Its weekly series ends.")
    return losses


@transaction.atomic
def cancel(visit: access.Visit, number: int) -> str:
    """Strike out a round or a final at any stage, and say what was done. It keeps its games and its table."""
    by, round = _for_change(visit, number)
    if round.is_struck_out:
        raise Conflict(f"{round.name} is struck out already.")
    stopped = [round, *round.finals.planned()]
    Round.objects.filter(id__in=[each.id for each in stopped]).update(status=Status.CANCELLED, awaited=[])
    text = " and ".join(
        f"{'struck out' if each.finished_at else 'cancelled'} {each.name}" for each in stopped
    )
    log_action(by, text, visit.competition)
    return f"You {text}."


def doubts_about_counting(round: Round) -> list[str]:
    if round.is_struck_out and _status_before(round) == Status.PLANNED and round.cut_off < timezone.now():
        series = ", and so would a round for each week since" if round.weekly_at is not None else ""
        return [f"Its cut-off has passed, so it would be played at once{series}."]
    return []


def _status_before(round: Round) -> str:
    if round.finished_at:
        return Status.FINISHED
    return Status.PLAYING if round.entries.exists() else Status.PLANNED


@transaction.atomic
def count_again(visit: access.Visit, number: int) -> str:
    """Undo `cancel`, and say what was done. A round that had begun goes on from the games that it has."""
    by, round = _for_change(visit, number)
    if not round.is_struck_out:
        raise Conflict(f"{round.name} is not struck out.")
    status, competition = _status_before(round), visit.competition
    if status == Status.PLAYING:
        _require_same_packages(round)
    if status == Status.PLANNED and round.qualifier and round.qualifier.is_struck_out:
        raise Conflict(f"It takes its entrants from {round.qualifier.name}.", "Bring that back first.")
    Round.objects.filter(id=round.id).update(status=status)
    if round in competition.rounds.past_the_close(competition.closes_at):
        raise Conflict("The competition closes before it, which ends its series.", "Move the close first.")
    text = f"let {round.name} count again" if round.finished_at else f"brought back {round.name}"
    log_action(by, text, competition)
    return f"You {text}."


@transaction.atomic
def stop_retry(visit: access.Visit, number: int) -> None:
    by, round = _for_change(visit, number)
    if round.status != Status.PLAYING or not round.finished_at:
        raise Conflict(f"No games of {round.name} are being played again now.")
    Round.objects.filter(id=round.id).update(status=Status.FINISHED, awaited=[])
    log_action(by, f"stopped playing games of {round.name} again", visit.competition)


def losses_of_changing_field(entrant: Entrant) -> list[str]:
    """Say what a disqualification, or its undoing, has just done to the rounds that are being played."""
    losses = []
    for round in entrant.competition.rounds.playing().filter(finished_at=None, entries__entrant=entrant):
        if entrant.disqualified_for:
            losses.append(f"{round.name} goes on without it. Once that has finished, it cannot be put back.")
        if round.format != Round.Format.ROUND_ROBIN:
            losses.append(f"{round.name} is paired anew from the start.")
    return losses


def _require_same_packages(round: Round) -> None:
    if Settings.parse(round.rules).packages != Settings.parse(round.competition.rules).packages:
        raise Conflict("The allowed packages have changed since.", "Change them back to play its games.")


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
    log_action(by, _passing_over(round, Version.objects.get(id=version)), visit.competition)


def _passing_over(round: Round, left: Version) -> str:
    return f"let {round.name} go on without version {left.number}, of {left.entrant.key}"


def was_passed_over_by_staff(round: Round, left: Version) -> bool:
    return round.competition.community.actions.filter(text=_passing_over(round, left)).exists()


def losses_of_passing_over(round: Round, left: Version) -> list[str]:
    name = left.entrant.name
    if round.status != Status.PLANNED:
        anew = (
            [] if round.format == Round.Format.ROUND_ROBIN else ["The round is paired anew from the start."]
        )
        return [f"{name} is left out of this round.", *anew]
    sent = left.entrant.versions.filter(is_trial=False, uploaded_at__lte=round.cut_off)
    if sent.passed().exists():
        return [f"An earlier version of {name} plays instead."]
    return [f"{name} has no version that has passed its check, so it will probably miss this round for good."]


@transaction.atomic
def retry(visit: access.Visit, number: int, kind: str, what: str) -> None:
    """Play games of a finished round again, with the same versions."""
    by, round = _for_change(visit, number)
    if round.status != Status.FINISHED or not round.games:
        raise Conflict(f"{round.name} has not finished, or has no games.", "Wait for its table.")
    if round.revealed:
        raise Conflict("Some of the final's games have been revealed, so its results stand.")
    _require_same_packages(round)
    if round.entries.exclude(rank=None).filter(version__sha256="", entrant__is_house_bot=False).exists():
        raise Conflict("One of its bots has been erased, so its results stand.")
    if round.entries.exclude(rank=None).exclude(digest=F("version__digest")).exists():
        raise Conflict(
            "An upgrade has changed one of its bots, so its games cannot be played again as they were."
        )
    folder = settings.SITE_FOLDER.round(visit.slug, round.number)
    word, text = retry_word(visit, kind, what, folder)
    if kind == "bot":
        entrant = entrant_named(visit.competition, what)
        if not round.entries.filter(entrant=entrant).exclude(rank=None).exists():
            raise Refusal(f"{entrant.name} did not play in {round.name}.", "Choose a name in its table.")
    Round.objects.filter(id=round.id).update(retries=[*round.retries, word], status=Status.PLAYING)
    log_action(by, f"asked for {text} in {round.name} to be played again", visit.competition)
