"""Entrants, and the people behind them. The web process writes these."""

import re
import secrets
from typing import Any, ClassVar

from django.db import models

from diam_arena.site.accounts.models import Account
from diam_arena.site.competitions.models import Competition, new_secret

ENTRANT_KEY = re.compile(r"e-[0-9a-f]{12}")


def new_entrant_key() -> str:
    return f"e-{secrets.token_hex(6)}"


class Entrant(models.Model):
    competition = models.ForeignKey(Competition, models.PROTECT, related_name="entrants")
    key = models.CharField(max_length=40)
    """The entrant's name in stored games, which never changes. A house bot's is its built-in name."""
    name = models.CharField(max_length=150)
    """The name that every route shows: an account's, or an alias."""
    is_house_bot = models.BooleanField(default=False)
    is_withdrawn = models.BooleanField(default=False)
    disqualified_for = models.TextField(blank=True)
    invitation = models.CharField(max_length=32, default=new_secret, db_index=True)
    """The code whose holder can join those who share this entrant."""

    class Meta:
        constraints: ClassVar[list[Any]] = [
            models.UniqueConstraint(fields=["competition", "key"], name="one_entrant_for_a_key"),
            models.UniqueConstraint(fields=["competition", "name"], name="one_entrant_for_a_name"),
        ]


class Member(models.Model):
    """One person in one competition. A roster's row has no account until it is claimed."""

    competition = models.ForeignKey(Competition, models.PROTECT, related_name="members")
    account = models.ForeignKey(Account, models.PROTECT, null=True, related_name="memberships")
    entrant = models.ForeignKey(Entrant, models.PROTECT, null=True, related_name="members")
    roster_id = models.CharField(max_length=100, blank=True)
    roster_name = models.CharField(max_length=200, blank=True)
    roster_email = models.CharField(max_length=254, blank=True)
    invitation = models.CharField(max_length=32, default=new_secret, db_index=True)
    """The code whose holder can claim this row of the roster."""

    class Meta:
        constraints: ClassVar[list[Any]] = [
            models.UniqueConstraint(fields=["competition", "account"], name="one_member_for_an_account")
        ]
