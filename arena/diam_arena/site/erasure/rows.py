"""An erasure's changes to the site's database, which are made in one transaction."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import count
from typing import Any

from django.db.models import Model, ProtectedError, Q, QuerySet

from diam_arena.site.accounts.models import STAND_IN, Account
from diam_arena.site.action_log import OrganiserAction
from diam_arena.site.competitions.models import Community, Competition, new_secret
from diam_arena.site.courses.models import Coursework, Score
from diam_arena.site.erasure import mentions
from diam_arena.site.erasure.links import LINKS, PARTS, Fate, linked
from diam_arena.site.erasure.models import FormerName
from diam_arena.site.erasure.partners import hand_over
from diam_arena.site.erasure.subjects import Person, Target, competitions_in
from diam_arena.site.grades.models import FilledGradebook, Snapshot
from diam_arena.site.ladder.models import MatchRequest
from diam_arena.site.people.models import Entrant, Member, Place, new_alias
from diam_arena.site.receipts import Receipt
from diam_arena.site.rounds.models import Round
from diam_arena.site.uploads.models import VersionQuerySet
from diam_arena.site.visitors.models import VisitorGame
from diam_arena.submissions.layouts.listed import OFF_ROSTER

Traces = dict[str, list[str]]
"""The competitions whose folders must be cleared, by slug, each with the keys of its erased entrants."""
_AS_A_STUDENT = r"^(chose to hand in|undid the choice|has the role student)"


def erase_rows(target: Target) -> Traces:
    if isinstance(target, Account | Member):
        return _erase_person(Person(target))
    _erase_competitions(target)
    return {}


def _erase_person(person: Person) -> Traces:
    account, members = person.account, person.members
    homes = {*person.communities, *(each.competition.community_id for each in person.entrants + person.teams)}
    _empty_versions(person.versions)
    for partnership in person.partnerships:
        hand_over(partnership)
    names = [*person.names, *_leave_snapshots(members)]
    teams = [each.name for each in person.entrants]
    traces: Traces = {each.slug: [] for each in Competition.objects.filter(community__in=homes)}
    _wipe_answers(homes)
    FilledGradebook.objects.filter(coursework__competition__community__in=homes).delete()
    for entrant in person.entrants:
        traces[entrant.competition.slug].append(entrant.key)
        _empty_entrant(entrant)
    teams += _rename_teams(person.teams, names)
    for member in members:
        member.places.all().delete()
        _unlink(member)
        member.delete()
    FormerName.objects.filter(member__community__in=homes, text__in=names).delete()
    _hold_vacant(person.entrants)
    if account and person.is_whole:
        _unlink(account)
        account.delete()
    elif account:
        _take_out_of(account, homes)
    mentions.remove_names(names, teams, homes, in_whole_log=person.is_whole)
    mentions.remove_from_comparisons([*names, *teams], _with_later_years(homes))
    return traces


def _unlink(target: Model) -> None:
    """Give each row that points to `target` the fate that LINKS has for it."""
    for name, field, rows in linked(target):
        fate = LINKS[name].fate
        if fate is Fate.DELETED:
            rows.delete()
        elif fate is not Fate.KEPT and rows.exists():
            rows.update(**{field: _stand_in() if fate is Fate.STAND_IN else None})


def _stand_in() -> Account:
    return Account.objects.filter(username=STAND_IN).first() or Account.objects.create_user(
        STAND_IN, is_active=False
    )


def _delete(rows: QuerySet[Any]) -> None:
    """Delete rows, after the parts of a competition that protect them. Any other row stops it."""
    try:
        rows.delete()
    except ProtectedError as error:
        numbers = defaultdict(list)
        for each in error.protected_objects:
            numbers[type(each)].append(each.pk)
        if any(model.__name__ not in PARTS for model in numbers):
            raise
        for model, keys in numbers.items():
            for start in range(0, len(keys), 500):
                _delete(model._base_manager.filter(pk__in=keys[start : start + 500]))
        rows.delete()


def _take_out_of(account: Account, homes: Collection[int]) -> None:
    """Part an account that stays from all that it did as a student in these communities.

    The log keeps what it did as staff, or a teacher could take a colleague's name off it.
    """
    account.uploads.filter(entrant__competition__community__in=homes).update(uploaded_by=None)
    account.visitor_games.filter(entrant__competition__community__in=homes).delete()
    if (lines := account.actions.filter(community__in=homes, text__regex=_AS_A_STUDENT)).exists():
        lines.update(account=_stand_in())
    if (asked := account.match_requests.filter(version__entrant__competition__community__in=homes)).exists():
        asked.update(asked_by=_stand_in())


def _leave_snapshots(members: Collection[Member]) -> list[str]:
    """Take members out of their classes' snapshots, and return the ids that they had there.

    Someone who was graded before they claimed their roster's row is also there under that row's old key.
    """
    ids = []
    for member in members:
        own = (member.roster_id, f"{OFF_ROSTER}{member.account}" if member.account else "")
        remains = member.community.members.filter(roster_id="", account=None)
        for snapshot in Snapshot.objects.filter(coursework__competition__community=member.community_id):
            keys = [key for key, each in snapshot.students.items() if key == member.key or each["id"] in own]
            ids += [snapshot.students.pop(key)["id"] for key in keys]
            snapshot.save()
            for row in remains.filter(key__in=keys):
                _unlink(row)
    return ids


def _wipe_answers(homes: Collection[int]) -> None:
    """Wipe the kept answers of all who could be shown these communities' names."""
    insiders = Q(account__memberships__community__in=homes) | Q(account__is_organiser=True) | Q(account=None)
    Receipt.objects.filter(insiders).update(sealed=None, sealed_until=None)


def _empty_versions(versions: VersionQuerySet) -> None:
    """Empty uploads, and take them out of the rounds and matches that have yet to end."""
    Score.objects.filter(version__in=versions).delete()
    for round in Round.objects.filter(entries__version__in=versions).distinct():
        if not round.finished_at:
            gone = round.entries.filter(version__in=versions).values_list("version", flat=True)
            round.passed_over = sorted({*round.passed_over, *gone})
        elif round.status == Round.Status.PLAYING:
            # Games were being played again. The round keeps the table that it had.
            round.status = Round.Status.FINISHED
        round.awaited = []
        round.save()
    waiting = MatchRequest.objects.filter(Q(version__in=versions) | Q(rival__in=versions), finished_at=None)
    waiting.delete()
    versions.empty()
    versions.update(uploaded_by=None)


def _empty_entrant(entrant: Entrant) -> None:
    _unlink(entrant)
    for line in OrganiserAction.objects.filter(competition=entrant.competition_id):
        if line.text.startswith((f"disqualified {entrant.key}:", f"disqualified {entrant.name}:")):
            OrganiserAction.objects.filter(id=line.id).update(text=f"disqualified {entrant.key}")
    entrant.visitor_games.exclude(state=VisitorGame.State.OVER).delete()
    for game in entrant.visitor_games.all():
        game.infos, game.fault = [None] * len(game.infos), None
        game.save()
    taken = set(entrant.competition.entrants.values_list("name", flat=True))
    entrant.name = next(name for number in count(1) if (name := f"Erased {number}") not in taken)
    # Its games must stay out of the ratings, if they were.
    entrant.disqualified_for = entrant.disqualified_for and "The reason was erased."
    entrant.is_withdrawn, entrant.invitation = True, new_secret()
    entrant.save()


def _hold_vacant(entrants: Iterable[Entrant]) -> None:
    """Give each entrant a blank, dropped member. One with no place at all would count as attended."""
    for entrant in entrants:
        if not entrant.places.exists():
            nobody = entrant.competition.community.members.create(is_dropped=True)
            nobody.places.create(entrant=entrant, competition=entrant.competition, state=Place.State.PAST)


def _rename_teams(teams: Iterable[Entrant], names: Collection[str]) -> list[str]:
    """Give an alias to each team that is named after the person, and return the names that they had."""
    change, old = mentions.without(names), []
    for team in teams:
        if change(team.name) != team.name:
            old.append(team.name)
            team.name = new_alias(set(team.competition.entrants.values_list("name", flat=True)))
        team.invitation = new_secret()
        team.save()
    return old


def _with_later_years(homes: Collection[int]) -> set[int]:
    """Add the communities whose code was compared with these ones'."""
    later = (
        each.competition.community_id
        for each in Coursework.objects.exclude(copied_from=None)
        if any(old.competition.community_id in homes for old in each.earlier_years())
    )
    return {*homes, *later}


def _erase_competitions(target: Competition | Community) -> None:
    """Delete one assignment, or a community with all that it has. Accounts stay."""
    community = target if isinstance(target, Community) else target.community
    competitions, members = competitions_in(target), community.members.all()
    names = list(mentions.names_of(members, Account.objects.filter(memberships__in=members)))
    later = _with_later_years([community.id]) - {community.id}
    _wipe_answers([community.id])
    Competition.objects.filter(follows__in=competitions).update(follows=None)
    Round.objects.filter(competition__in=competitions).update(qualifier=None)
    for number in list(Coursework.objects.filter(competition__in=competitions).values_list("id", flat=True)):
        coursework = Coursework.objects.get(id=number)
        for copy in Coursework.objects.filter(id__in=_copies_of(coursework)):
            copy.likenesses.filter(other__community=community).delete()
        # Later years go on being compared with the years before this one.
        coursework.copies.update(copied_from=coursework.copied_from)
    _delete(competitions)
    if isinstance(target, Community):
        _delete(Community.objects.filter(id=community.id))
    mentions.remove_from_comparisons(names, later)


def _copies_of(coursework: Coursework) -> list[int]:
    copies = Coursework.objects.exclude(copied_from=None)
    return [each.id for each in copies if coursework in each.earlier_years()]
