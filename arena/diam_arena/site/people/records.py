"""Links a roster's row to an account, and parts them again. Work follows the account's record."""

from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Model, Value
from django.db.models.functions import Replace
from django.dispatch import Signal

from diam_arena.site.accounts.models import Account
from diam_arena.site.competitions.models import new_secret
from diam_arena.site.people import places
from diam_arena.site.people.models import Member, Place, Role
from diam_arena.site.refusals import Conflict

_OF_THE_ROW = ("roster_id", "roster_name", "roster_email", "invitation")
merging = Signal()
"""Sent with `row` and `own` before those become one record. A receiver settles what both have, or refuses."""


@transaction.atomic
def link_account(row: Member, account: Account) -> Member:
    """Give an unclaimed row to an account, and return the person's one record.

    If the account has a record here already, that one takes the row's place and all that refers to it.
    """
    own = row.community.members.filter(account=account).first()
    if own is None:
        row.account = account
        row.save(update_fields=["account"])
        return row
    if own.roster_id:
        raise Conflict(
            f"The account {account} is on this roster already, as {own.roster_id}.",
            "One account can hold only one row.",
        )
    merging.send(Member, row=row, own=own)
    _merge_places(row, own)
    own.role = row.role if own.is_dropped else max(own.role, row.role, key=Role.values.index)
    if own.is_dropped and not row.is_dropped:
        places.bring_back(own)
    own.is_dropped, own.given_role = row.is_dropped, row.given_role or own.given_role
    _pass_row(row, own)
    row.community.actions.filter(text__contains=row.key).update(
        text=Replace("text", Value(row.key), Value(own.key))
    )
    if _repoint(row, own):
        row.delete()
    return own


def release(member: Member) -> Member:
    """Part a row from the wrong person, and return the row, unclaimed.

    That person keeps their record and their work, and is dropped until they claim a row of their own.
    Extensions were given to the student whom the row names, so they go with it.
    """
    row = Member(community=member.community, role=member.role, is_dropped=member.is_dropped)
    member.invitation, member.role = new_secret(), Role.STUDENT
    row.given_role, member.given_role = member.given_role, ""
    places.replace_links_of(member)
    _pass_row(member, row)
    member.extensions.update(member=row)
    return row


def _pass_row(old: Member, new: Member) -> None:
    for name in _OF_THE_ROW:
        setattr(new, name, getattr(old, name))
        setattr(old, name, "")
    old.is_dropped, old.invitation = True, new_secret()
    old.save()
    new.save()


def _merge_places(row: Member, own: Member) -> None:
    if not own.places.exists() and row.places.exists():
        own.alias = row.alias
    for place in row.places.select_related("entrant", "competition"):
        is_current, other = place.is_current, own.entrant_in(place.competition)
        if is_current and other not in (None, place.entrant):
            raise Conflict(
                f"In {place.competition.title}, this row is in {place.entrant.name}, "
                f"and the account {own.account} is in {other.name}.",
                "Take one of them out of its entrant first, so that it is clear which work counts.",
            )
        if twin := own.places.filter(entrant=place.entrant).first():
            max(place, twin, key=lambda each: Place.State.values.index(each.state)).delete()


def columns_to(model: type[Model]) -> dict[str, Any]:
    """Return the foreign keys that point to a model, by names like "site.Place.member"."""
    relations: list[Any] = [each for each in model._meta.get_fields(include_hidden=True) if each.auto_created]
    fields = (each.field for each in relations if not each.concrete)
    return {f"{field.model._meta.label}.{field.name}": field for field in fields}


def _repoint(old: Member, new: Member) -> bool:
    """Point all that refers to one record at another, and say whether all of it could move.

    What the new record has its own of, such as a link to a course platform, stays behind.
    """
    is_whole = True
    for field in columns_to(Member).values():
        rows, name = field.model._base_manager, field.name
        for number in list(rows.filter(**{name: old}).values_list("pk", flat=True)):
            try:
                with transaction.atomic():
                    rows.filter(pk=number).update(**{name: new})
            except IntegrityError:
                is_whole = False
    return is_whole
