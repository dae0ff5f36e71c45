"""Which version of each entrant plays in a round. It depends on the cut-off, however late the round is."""

from collections import defaultdict
from datetime import datetime
from itertools import dropwhile, takewhile
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from diam_arena.site.ladder.models import VersionRating
from diam_arena.site.ladder.tables import seeding_merit
from diam_arena.site.rounds.models import Round, RoundEntry
from diam_arena.site.uploads.models import Version


class _Sent(NamedTuple):
    """An upload, or a going back to one."""

    at: datetime
    version: int
    entrant: int
    status: str
    digest: str
    lacks_toolchain: bool

    @property
    def is_decided(self) -> bool:
        return self.status not in Version.UNDECIDED


def _histories(round: Round) -> dict[int, list[_Sent]]:
    """Return what each entrant that can play had sent by the cut-off, unless rejected, the last first."""
    versions = (
        Version.objects.entered_in(round.competition)
        .eligible()
        .kept()
        .filter(is_trial=False)
        .exclude(status=Version.Status.REJECTED)
    )
    if not round.has_house_bots:
        versions = versions.uploaded()
    fields = ("id", "entrant", "status", "digest", "lacks_toolchain")
    in_time = versions.filter(Q(uploaded_at__lte=round.cut_off) | Q(entrant__is_house_bot=True))
    chosen = versions.filter(choices__at__lte=round.cut_off)
    rows = [*in_time.values_list("uploaded_at", *fields), *chosen.values_list("choices__at", *fields)]
    histories = defaultdict(list)
    for sent in map(_Sent._make, sorted(rows, reverse=True)):
        histories[sent.entrant].append(sent)
    return histories


def may_have_a_field(final: Round) -> bool:
    """Whether two entrants may yet qualify for a final."""
    if final.qualifier and final.qualifier.finished_at:
        entries = final.qualifier.entries.exclude(rank=None)
        return (entries if final.has_house_bots else entries.filter(entrant__is_house_bot=False)).count() > 1
    return final.cut_off > timezone.now() or len(_histories(final)) > 1


@transaction.atomic
def freeze(round: Round) -> list[int]:
    """Begin a planned round. If it must wait for verdicts, it stays planned, and those versions are returned.

    It waits through any trouble of the machine's, and otherwise until its Patience ends. It does not wait
    for an upload in a language that the server lacks, or for one that a round has passed over.
    """
    competition = round.competition
    passed_over = {each for ids in competition.rounds.values_list("passed_over", flat=True) for each in ids}

    def is_skipped(sent: _Sent) -> bool:
        return not sent.is_decided and (sent.lacks_toolchain or sent.version in passed_over)

    everyone = _histories(round)
    histories = {each: kept for each, sent in everyone.items() if (kept := [*dropwhile(is_skipped, sent)])}
    field = [histories[each][0] for each in _seeded(round, histories)]
    if awaited := [each.version for each in field if not each.is_decided]:
        return awaited
    skipped = sorted(each.version for sent in everyone.values() for each in takewhile(is_skipped, sent))
    planned = Round.objects.planned().filter(id=round.id)
    if planned.update(status=Round.Status.PLAYING, rules=competition.rules, awaited=[], passed_over=skipped):
        RoundEntry.objects.bulk_create(
            RoundEntry(round=round, entrant_id=each.entrant, version_id=each.version, seed=seed)
            for seed, each in enumerate(field, 1)
        )
    return []


def _seeded(round: Round, histories: dict[int, list[_Sent]]) -> list[int]:
    """Return the entrants that play, the best first. A shared rank in a qualifier goes to the better seed."""
    if round.qualifier:
        ranked = round.qualifier.entries.exclude(rank=None).order_by("rank", "seed")
        return [each for each in ranked.values_list("entrant", flat=True) if each in histories][: round.top]
    rated = VersionRating.objects.filter(entrant__competition=round.competition).exclude(elo=None)
    ratings = {(each.entrant_id, each.digest): each for each in rated}

    def merit(entrant: int) -> float:
        return seeding_merit([ratings.get((entrant, each.digest)) for each in histories[entrant]])

    return sorted(histories, key=lambda each: (-merit(each), each))[: round.top]
