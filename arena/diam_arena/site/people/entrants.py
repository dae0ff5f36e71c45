"""Entrants: making one, its name, and whether it plays."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any
from unicodedata import normalize

from django.db import transaction
from django.db.models import Q

from diam_arena.site.access import Visit, signed_in
from diam_arena.site.accounts.models import Account
from diam_arena.site.accounts.names import checked_name, is_address, is_among
from diam_arena.site.action_log import log_action
from diam_arena.site.competitions.models import Community, Competition
from diam_arena.site.people import places
from diam_arena.site.people.models import (
    ENTRANT_KEY,
    MEMBER_KEY,
    Entrant,
    Member,
    Role,
    new_alias,
    new_entrant_key,
)
from diam_arena.site.refusals import Conflict, Forbidden, Missing, Refusal, required
from diam_arena.text import one_line


@transaction.atomic
def enter(visit: Visit) -> Entrant:
    """Return the visitor's entrant. They become a member, and it is made, if need be."""
    account, competition = signed_in(visit.account), visit.competition
    if visit.is_barred and not visit.may_enter:
        raise Forbidden("You were removed from this course.", "Ask a teacher to bring you back.")
    if not visit.may_enter:
        raise Forbidden(
            f"{competition.title} admits people by invitation.", "Ask an organiser for your link."
        )
    member = admit(account, visit.community)
    if entrant := member.entrant_in(competition) or places.send_back(member, competition):
        return entrant
    taken = list(competition.entrants.values_list("name", flat=True))
    own = (account.username if number == 1 else f"{account.username} {number}" for number in count(1))
    is_private = visit.community.is_course or is_address(account.username)
    name = next(name for name in (_aliases(member) if is_private else own) if not is_among(name, taken))
    entrant = competition.entrants.create(key=new_entrant_key(), name=name)
    places.put(member, entrant)
    return entrant


def admit(account: Account, community: Community) -> Member:
    """Return an account's record in a community, made if need be. A dropped one returns as a student."""
    member, _ = community.members.get_or_create(account=account)
    if member.is_dropped:
        member.role = Role.STUDENT
        places.bring_back(member, by_themselves=True)
    return member


def _aliases(member: Member) -> Iterator[str]:
    """Yield a member's alias, and then others, for when a team that they have left still bears it."""
    yield member.alias
    taken = set(member.community.members.values_list("alias", flat=True))
    while True:
        yield new_alias(taken)


def give_aliases(competition: Competition) -> None:
    """Give an alias to all but the house bots, since a name that someone chose may be their own too."""
    taken = set(competition.entrants.values_list("name", flat=True))
    for entrant in competition.entrants.filter(is_house_bot=False):
        first = entrant.members.order_by("id").first()
        names = _aliases(first) if first else [new_alias(taken)]
        entrant.name = next(name for name in names if name not in taken or name == entrant.name)
        entrant.save(update_fields=["name"])
        taken.add(entrant.name)


def entrant_named(competition: Competition, name: str) -> Entrant:
    entrants = competition.entrants
    name = one_line(name)
    for wanted in (Q(name=name), Q(name__iexact=normalize("NFKC", name))):
        if found := entrants.filter(wanted).first():
            return found
    raise Missing("entrant", "Give its name as the standings show it.")


def entrant_numbered(competition: Competition, number: int) -> Entrant:
    return required(
        competition.entrants.all(), Missing("entrant", "Look for it in the standings."), id=number
    )


def by_key(competition: Competition | None, keys: Iterable[str]) -> dict[str, Entrant]:
    entrants = competition.entrants if competition else Entrant.objects
    return {entrant.key: entrant for entrant in entrants.filter(key__in=set(keys))}


def with_names(competition: Competition | None, text: str) -> str:
    """Return `text` with each entrant's name in place of its key. None looks in every competition."""
    if not (keys := ENTRANT_KEY.findall(text)):
        return text
    known = by_key(competition, list(set(keys))[:500])
    return _named(text, {key: entrant.name for key, entrant in known.items()})


def with_people(text: str) -> str:
    """Return `text` with names in place of the keys of members and entrants. It is only for staff."""
    members = Member.objects.filter(key__in=MEMBER_KEY.findall(text)).select_related("account")
    names = {member.key: member.name for member in members}
    return MEMBER_KEY.sub(lambda found: names.get(found[0], "someone"), with_names(None, text))


def renamed(competition: Competition, data: Any) -> Any:
    """Return some JSON values with each entrant's current name in place of its key."""
    names = dict(competition.entrants.values_list("key", "name"))
    return map_texts(data, lambda text: _named(text, names))


def map_texts(data: Any, change: Callable[[str], str]) -> Any:
    """Return some JSON values with `change` applied to every text in them, keys included."""
    if isinstance(data, dict):
        return {map_texts(key, change): map_texts(each, change) for key, each in data.items()}
    if isinstance(data, list | tuple):
        return [map_texts(each, change) for each in data]
    return change(data) if isinstance(data, str) else data


def _named(text: str, names: dict[str, str]) -> str:
    return ENTRANT_KEY.sub(lambda found: names.get(found[0], found[0]), text)


@transaction.atomic
def name_entrant(visit: Visit, wanted: str) -> Entrant:
    """Name the visitor's entrant, even before its first upload."""
    entrant = enter(visit)
    if visit.community.is_course:
        raise Conflict("In a course the site chooses each alias, so that none gives a student away.")
    if entrant.competition.has_closed:
        raise Conflict(f"{entrant.competition.title} has closed, so its names stay as they are.")
    if entrant.is_name_fixed or entrant.disqualified_for:
        raise Forbidden(f"Only a teacher or an organiser can rename {entrant.name} now.", "Ask one of them.")
    _set_name(entrant, wanted)
    return entrant


@transaction.atomic
def rename_entrant(visit: Visit, entrant: Entrant, wanted: str, *, is_fixed: bool = False) -> None:
    """Rename any entrant, as a teacher can at any time."""
    by, old = visit.require_teacher(), entrant.name
    if entrant.is_house_bot:
        raise Refusal("A house bot keeps its name.")
    _set_name(entrant, wanted)
    Entrant.objects.filter(id=entrant.id).update(is_name_fixed=is_fixed)
    if entrant.name != old:
        log_action(by, f"renamed {entrant.key}", visit.competition)


def _set_name(entrant: Entrant, wanted: str) -> None:
    """Give an entrant a name that cannot pass for a rival's, an account's or a classmate's alias."""
    if wanted == entrant.name:
        return
    name, competition, own = checked_name(wanted), entrant.competition, entrant.places.current()
    rivals = competition.entrants.exclude(id=entrant.id).values_list("name", flat=True)
    strangers = Account.objects.exclude(memberships__in=own.values("member")).values_list(
        "username", flat=True
    )
    aliases = competition.community.members.exclude(id__in=own.values("member")).values_list(
        "alias", flat=True
    )
    if is_among(name, [*rivals, *strangers, *aliases]):
        raise Conflict(f'The name "{name}" is taken, or looks like one that is.', "Choose another.")
    entrant.name = name
    entrant.save(update_fields=["name"])


def require_running(entrant: Entrant, visit: Visit | None = None) -> None:
    """Refuse unless the entrant can still change what it plays. A visitor may have dates of their own."""
    if entrant.disqualified_for:
        raise Forbidden(
            f"{entrant.name} is disqualified: {entrant.disqualified_for}", "Speak to an organiser."
        )
    visit = visit or Visit(None, entrant.competition)
    if visit.has_closed:
        raise Conflict(f"{visit.competition.title} has closed, so its entrants can no longer change.")
    if not visit.is_open:
        raise Conflict(f"{visit.competition.title} has not opened yet. Its page says when it will.")


def set_withdrawn(visit: Visit, withdrawn: bool) -> Entrant:
    require_running(entrant := visit.own_entrant(), visit)
    entrant.is_withdrawn = withdrawn
    entrant.save(update_fields=["is_withdrawn"])
    return entrant


@transaction.atomic
def disqualify(by: Account, entrant: Entrant, reason: str) -> None:
    """Take an entrant out of the table, and its games out of the ratings. All is kept, to be undone."""
    if entrant.is_house_bot:
        raise Refusal("A house bot cannot be disqualified.", "Take it out in the competition's settings.")
    if not (reason := one_line(reason, 500)):
        raise Refusal("Give a reason. The entrant will see it.")
    entrant.disqualified_for = reason if reason.endswith((".", "!", "?")) else f"{reason}."
    entrant.save(update_fields=["disqualified_for"])
    log_action(by, f"disqualified {entrant.key}: {reason}", entrant.competition)


@transaction.atomic
def reinstate(by: Account, entrant: Entrant) -> None:
    entrant.disqualified_for = ""
    entrant.save(update_fields=["disqualified_for"])
    log_action(by, f"reinstated {entrant.key}", entrant.competition)
