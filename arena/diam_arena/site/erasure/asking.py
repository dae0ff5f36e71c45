"""How a page or `admin` asks for an erasure. They clear sessions and sign-ins, which the runner lacks."""

import json

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.db import transaction

from diam_arena.site.accounts.identities import address_of, identities_of
from diam_arena.site.accounts.models import Account
from diam_arena.site.erasure import mentions, rules
from diam_arena.site.erasure.links import linked
from diam_arena.site.erasure.models import Erasure
from diam_arena.site.erasure.subjects import Person, Target
from diam_arena.site.people.models import Member


@transaction.atomic
def ask_for(by: Account | None, target: Target) -> Erasure:
    account = target if isinstance(target, Account) else None
    _end_sessions(account, Person(target).members if isinstance(target, Account | Member) else [])
    if account:
        for name, _, rows in linked(account):
            if not name.startswith("site."):
                rows.delete()
    return rules.begin(by, target)


def _end_sessions(account: Account | None, members: list[Member]) -> None:
    """End an account's sessions and those with the person's address, and drop all unread messages."""
    names = [*mentions.names_of(members, [account] if account else [])]
    names += map(address_of, identities_of(account)) if account else ()
    change = mentions.without(each for each in names if "@" in each)
    for session in Session.objects.all():
        data = session.get_decoded()
        # A message may name anyone.
        had_messages = data.pop("_messages", None)
        text = json.dumps(data, ensure_ascii=False)
        is_own = account and data.get(SESSION_KEY) == str(account.id)
        # A session that was signed with an earlier secret key reads as empty.
        if is_own or not data or change(text) != text:
            session.delete()
        elif had_messages:
            Session.objects.save(session.session_key, data, session.expire_date)
