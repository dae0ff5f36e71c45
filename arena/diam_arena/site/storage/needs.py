"""Which uploads a game, a round or a grade needs, so that nobody may delete them."""

from collections.abc import Iterable, Iterator

from django.db.models import QuerySet
from django.utils import timezone

from diam_arena.site.competitions.models import Competition
from diam_arena.site.courses.hand_ins import hand_ins, hand_ins_of_all
from diam_arena.site.courses.models import Coursework, coursework_of
from diam_arena.site.grades.models import Grading, Outcome, Override
from diam_arena.site.ladder.models import MatchRequest
from diam_arena.site.people.models import Member
from diam_arena.site.rounds.models import RoundEntry
from diam_arena.site.uploads.models import Version

_Need = tuple[str, Iterable[int | None]]


def needs_in(competition: Competition) -> dict[int | None, str]:
    """Return why each needed version is needed, by its id, in words that follow "since"."""
    found: dict[int | None, str] = {}
    coursework = coursework_of(competition)
    for why, versions in (*_for_play(competition), *(_for_grades(coursework) if coursework else ())):
        found = dict.fromkeys(versions, why) | found
    return found


def _for_play(competition: Competition) -> Iterator[_Need]:
    versions = Version.objects.entered_in(competition)
    yield (
        "it is the version that plays",
        versions.active().filter(is_trial=False).values_list("id", flat=True),
    )
    entries = RoundEntry.objects.filter(round__competition=competition)
    yield "it is entered in a round", entries.values_list("version", flat=True)
    for round in competition.rounds.planned().filter(cut_off__lte=timezone.now()):
        in_time = versions.filter(uploaded_at__lte=round.cut_off).exclude(status=Version.Status.REJECTED)
        yield "a round that is past its cut-off may yet take it", in_time.values_list("id", flat=True)
    for sides in MatchRequest.objects.filter(version__in=versions, finished_at=None).values_list(
        "version", "rival"
    ):
        yield "an unrated match of its is not over", sides
    if competition.retries.filter(finished_at=None).exists():
        yield "games of the ladder are being played again", versions.passed().values_list("id", flat=True)


def _for_grades(coursework: Coursework) -> Iterator[_Need]:
    versions = Version.objects.entered_in(coursework.competition)
    students = [*hand_ins(coursework), *hand_ins_of_all(coursework)]
    yield "it is handed in", [each.version.id for each in students if each.version]
    yield "it is graded beside what is handed in", [v.id for each in students for v in each.fallbacks]
    yield from graded_on(coursework, coursework.competition.community.members.all())
    if Grading.objects.filter(coursework=coursework, wanted__fingerprint="", has_given_up=False).exists():
        yield "the class is being gathered for grading just now", versions.values_list("id", flat=True)


def graded_on(coursework: Coursework, members: QuerySet[Member]) -> Iterator[_Need]:
    """Yield the versions that these members' grades rest on. Neither deletion nor erasure may take one."""
    outcomes = Outcome.objects.filter(snapshot__coursework=coursework, member__in=members)
    yield "it has been graded", outcomes.values_list("version", flat=True)
    overrides = Override.objects.filter(
        grade__coursework=coursework, grade__member__in=members, is_withdrawn=False
    )
    yield "staff have named it for a grade", overrides.values_list("version", flat=True)
    keys = set(members.values_list("key", flat=True))
    for students in coursework.snapshots.values_list("students", flat=True):
        yield "it has been graded", [work for key in keys & students.keys() for work in students[key]["work"]]
