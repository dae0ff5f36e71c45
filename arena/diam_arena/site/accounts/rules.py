"""What can be done to an account, and its API tokens and one-time links.

A token or a link is shown once, and only its hash is stored.
"""

import secrets
from collections.abc import Callable
from datetime import timedelta
from hashlib import sha256

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from diam_arena.site.accounts.identities import identities_of
from diam_arena.site.accounts.models import STAND_IN, Account, ApiToken, OneTimeLink
from diam_arena.site.accounts.names import checked_username, is_among
from diam_arena.site.accounts.sessions import SessionStore
from diam_arena.site.action_log import log_action
from diam_arena.site.refusals import Conflict, Missing, Refusal, required
from diam_arena.text import one_line

MOST_TOKENS = 20
LINK_LIFE = timedelta(days=3)
CHANGES = {
    "promote": ("is_organiser", True, "made {} an organiser"),
    "demote": ("is_organiser", False, "made {} an ordinary account"),
    "suspend": ("is_active", False, "suspended {}"),
    "restore": ("is_active", True, "restored {}"),
}


def _hashed(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()


@transaction.atomic
def new_token(username: str, organiser: bool = False, notify: Callable[[str], None] = lambda _: None) -> str:
    """Make an API token for `diam-arena admin`, and its account if need be. Only a new one is promoted."""
    name = checked_username(username)
    if (account := Account.objects.filter(username__iexact=name).first()) is None:
        account = Account.objects.create_user(free_username(name))
        if organiser:
            change_account(None, account, "promote")
        return _stored_token(account, "diam-arena admin")
    _require_active(account)
    if organiser and not account.is_organiser:
        raise Conflict(
            f"{_signed_up(account)}, and whoever has its password or a token would become an organiser, "
            "so nothing was changed.",
            f"If you know who it is, first run: diam-arena admin DIR promote {account.username}",
        )
    if account.is_in_use and not account.is_organiser:
        notify(f"{_signed_up(account)}. They can see all that this token uploads.")
    return _stored_token(account, "diam-arena admin")


@transaction.atomic
def promote(username: str) -> str:
    """Make an existing account an organiser, for `diam-arena admin`. The result says so."""
    account = _named(username)
    _require_active(account)
    if not account.is_organiser:
        change_account(None, account, "promote")
    return f"{account.username} is an organiser."


def free_username(text: str) -> str:
    """Return a name for a new account, or refuse one that could pass for another account's."""
    name = checked_username(text)
    if is_among(name, Account.objects.values_list("username", flat=True)):
        raise Conflict("That name is taken, or looks like one that is.", "Choose another.")
    return name


def real_accounts() -> QuerySet[Account]:
    return Account.objects.exclude(username=STAND_IN)


def _named(username: str) -> Account:
    return required(real_accounts(), Missing("account", "Check its name."), username__iexact=username)


def _require_active(account: Account) -> None:
    if not account.is_active:
        raise Conflict(
            f"The account {account.username} is suspended.", "An organiser can restore it on the site."
        )


def _signed_up(account: Account) -> str:
    return f"Someone has had the account {account.username} since {account.date_joined:%Y-%m-%d}"


@transaction.atomic
def add_token(account: Account, label: str) -> str:
    if account.tokens.count() >= MOST_TOKENS:
        raise Conflict(f"You have {MOST_TOKENS} tokens, which is the limit.", "Revoke one first.")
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
    """Make a one-time link, and return its path.

    It sets that account's password, or makes the first organiser. Any earlier link for the same ends.
    """
    secret = secrets.token_hex(24)
    OneTimeLink.objects.filter(account=account).delete()
    OneTimeLink.objects.create(account=account, sha256=_hashed(secret))
    return f"/welcome/{secret}"


def reset_link(username: str) -> str:
    """Return a link that sets an account's password, for `diam-arena admin`."""
    return f"{settings.SITE_URL}{issue_reset_link(None, _named(username))}"


def live_link(secret: str) -> OneTimeLink:
    links = OneTimeLink.objects.filter(created_at__gt=timezone.now() - LINK_LIFE)
    missing = Missing("link", f"A link works once, for {LINK_LIFE.days} days. Ask for a new one.")
    return required(links, missing, sha256=_hashed(secret))


def account_numbered(number: int) -> Account:
    return required(real_accounts(), Missing("account", "Look for it in the list."), id=number)


@transaction.atomic
def change_account(by: Account | None, account: Account, change: str) -> str:
    """Make one of CHANGES, and say what was done. Nobody changes their own, so an organiser remains."""
    if change not in CHANGES:
        raise Refusal(f"Choose one of: {', '.join(CHANGES)}.")
    if account == by:
        raise Conflict("You cannot change your own account here.", "Ask another organiser.")
    field, value, text = CHANGES[change]
    Account.objects.filter(id=account.id).update(**{field: value})
    # Someone else may have had the session, and must not be let back in when the account is restored.
    if change == "suspend":
        SessionStore.end_all_of(account.id)
    # A link that was issued for an entrant must not open an organiser's account.
    account.links.all().delete()
    # A link does not say who issued it, so all end when an organiser does.
    if account.is_organiser and not value:
        OneTimeLink.objects.all().delete()
    log_action(by, text.format(account.username))
    return text.format(account.username)


@transaction.atomic
def issue_reset_link(by: Account | None, account: Account) -> str:
    log_action(by, f"issued a reset link for {account.username}")
    return new_link(account)


@transaction.atomic
def use_link(secret: str, password: str, username: str = "") -> Account:
    """Set a password through a one-time link. `username` is for the link that makes the first organiser."""
    link = live_link(secret)
    account = link.account or _first_organiser(username)
    if not account.is_active:
        raise Conflict("This account is suspended.", "Speak to an organiser.")
    account.set_password(password)
    account.save()
    if link.account is None:
        log_action(account, "became the first organiser")
    else:
        # Whoever had the old password may have made a token, or linked an identity of their own.
        account.tokens.all().delete()
        identities_of(account).delete()
        account.platform_links.all().delete()
    link.delete()
    if account.is_organiser:
        OneTimeLink.objects.filter(account=None).delete()
    return account


def _first_organiser(username: str) -> Account:
    """Return a new account, or an organiser's that `admin` made. Anyone may hold another's tokens."""
    name = checked_username(username)
    account = Account.objects.filter(username__iexact=name).first() or Account(username=free_username(name))
    if account.id and (account.is_in_use or not account.is_organiser):
        raise Conflict("That name is taken.", "Choose another.")
    account.is_organiser = True
    return account
