"""Which version of each entrant plays in a round. It depends on the cut-off, and not on when it is asked."""

from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from diam_arena.site.models import Choice, Entrant, Round, RoundEntry, Version
from diam_arena.site.services.standings import standings


class Candidate(NamedTuple):
    version: int
    is_decided: bool


def versions_at(moment: datetime, versions: QuerySet[Version], passed_over: set[int]) -> dict[int, Candidate]:
    """By entrant: the last version that was uploaded, or gone back to, by then and is not rejected.

    One that is `passed_over` counts only if it has passed its check.
    """
    versions = versions.exclude(status=Version.Status.REJECTED)
    in_time = versions.filter(Q(uploaded_at__lte=moment) | Q(entrant__is_house_bot=True))
    choices = Choice.objects.filter(version__in=versions, at__lte=moment)
    events = [
        *in_time.values_list("uploaded_at", "id", "entrant", "status"),
        *choices.values_list("at", "version", "version__entrant", "version__status"),
    ]
    return {
        entrant: Candidate(version, status not in Version.UNDECIDED)
        for _, version, entrant, status in sorted(events)
        if status not in Version.UNDECIDED or version not in passed_over
    }


def is_awaited(entrant: Entrant, undecided: QuerySet[Version]) -> bool:
    """Whether one of these uploads was in time for a round that has not begun."""
    due = entrant.competition.rounds.filter(status=Round.Status.PLANNED, cut_off__lte=timezone.now()).last()
    return due is not None and undecided.filter(uploaded_at__lte=due.cut_off).exists()


@transaction.atomic
def freeze(round: Round) -> list[int]:
    """Begin a planned round. If it must wait for verdicts, it stays planned, and these are the versions."""
    competition = round.competition
    versions = Version.objects.filter(
        entrant__competition=competition, entrant__is_withdrawn=False, entrant__disqualified_for=""
    )
    if not round.has_house_bots:
        versions = versions.filter(entrant__is_house_bot=False)
    # An organiser is asked about an upload once, and not again every week.
    passed_over = {each for ids in competition.rounds.values_list("passed_over", flat=True) for each in ids}
    candidates = versions_at(round.cut_off, versions, passed_over)
    field = _seeded(round, candidates)
    if awaited := [candidates[each].version for each in field if not candidates[each].is_decided]:
        return awaited
    planned = Round.objects.filter(id=round.id, status=Round.Status.PLANNED)
    if planned.update(status=Round.Status.PLAYING, rules=competition.rules, awaited=[]):
        RoundEntry.objects.bulk_create(
            RoundEntry(round=round, entrant_id=each, version_id=candidates[each].version, seed=seed)
            for seed, each in enumerate(field, 1)
        )
    return []


def _seeded(round: Round, candidates: dict[int, Candidate]) -> list[int]:
    """The entrants that play, the best first. A shared rank in a qualifier goes to its better seed."""
    if round.qualifier:
        ranked = round.qualifier.entries.exclude(rank=None).order_by("rank", "seed")
        order = list(ranked.values_list("entrant", flat=True))
    else:
        order = [*(row.entrant_id for row in standings(round.competition)), *candidates]
    return [each for each in dict.fromkeys(order) if each in candidates][: round.top]
