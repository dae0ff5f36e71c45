"""API tokens and one-time links. Each is shown once, and only its hash is stored."""

import secrets
from datetime import timedelta
from hashlib import sha256

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from diam_arena.site.models import Account, ApiToken, OneTimeLink
from diam_arena.site.services.action_log import log_action
from diam_arena.site.services.names import checked_username
from diam_arena.site.services.refusals import Conflict, Missing
from diam_arena.text import one_line

MOST_TOKENS = 20
LINK_LIFE = timedelta(days=3)


def _hashed(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()


@transaction.atomic
def new_token(username: str, organiser: bool = False) -> str:
    """For `diam-arena admin`. It makes the account if need be."""
    name = checked_username(username)
    account = Account.objects.filter(username__iexact=name).first() or Account.objects.create_user(name)
    if not account.is_active:
        raise Conflict(
            f"The account {account.username} is suspended. An organiser can restore it on the site."
        )
    if organiser and not account.is_organiser:
        account.is_organiser = True
        account.save(update_fields=["is_organiser"])
        log_action(None, f"made {account.username} an organiser")
    return _stored_token(account, "diam-arena admin")


@transaction.atomic
def add_token(account: Account, label: str) -> str:
    if account.tokens.count() >= MOST_TOKENS:
        raise Conflict(f"You have {MOST_TOKENS} tokens, which is the limit. Revoke one first.")
    return _stored_token(account, label)


def _stored_token(account: Account, label: str) -> str:
    token = f"diam_{secrets.token_hex(24)}"
    account.tokens.create(sha256=_hashed(token), label=one_line(label, 100))
    return token


def account_with_token(token: str) -> Account | None:
    found = ApiToken.objects.select_related("account").filter(sha256=_hashed(token), account__is_active=True)
    return next((each.account for each in found), None)


@transaction.atomic
def new_link(account: Account | None) -> str:
    """The path of a page that sets that account's password, or that makes the first organiser.

    Any earlier link for the same ends.
    """
    secret = secrets.token_hex(24)
    OneTimeLink.objects.filter(account=account).delete()
    OneTimeLink.objects.create(account=account, sha256=_hashed(secret))
    return f"/welcome/{secret}"


@transaction.atomic
def reset_link(username: str) -> str:
    """For `diam-arena admin`, when the only organiser has lost their password."""
    if (account := Account.objects.filter(username__iexact=username).first()) is None:
        raise Missing("account", "Check its name.")
    log_action(None, f"issued a reset link for {account.username}")
    return f"{settings.SITE_URL}{new_link(account)}"


def live_link(secret: str) -> OneTimeLink:
    links = OneTimeLink.objects.filter(sha256=_hashed(secret), created_at__gt=timezone.now() - LINK_LIFE)
    if (link := links.first()) is None:
        raise Missing("link", f"A link works once, for {LINK_LIFE.days} days. Ask for a new one.")
    return link
