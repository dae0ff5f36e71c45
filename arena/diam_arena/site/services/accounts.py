"""What organisers do to accounts, and what a one-time link does."""

from django.db import transaction

from diam_arena.site.models import Account, OneTimeLink
from diam_arena.site.services.action_log import log_action
from diam_arena.site.services.identities import identities_of
from diam_arena.site.services.names import checked_username
from diam_arena.site.services.refusals import Conflict, Missing, Refusal
from diam_arena.site.services.tokens import live_link, new_link

CHANGES = {
    "promote": ("is_organiser", True, "made {} an organiser"),
    "demote": ("is_organiser", False, "made {} an ordinary account"),
    "suspend": ("is_active", False, "suspended {}"),
    "restore": ("is_active", True, "restored {}"),
}


def account_numbered(number: int) -> Account:
    if (account := Account.objects.filter(id=number).first()) is None:
        raise Missing("account", "Look for it in the list.")
    return account


@transaction.atomic
def change_account(by: Account, account: Account, change: str) -> str:
    """Nobody changes their own, so a site always keeps an organiser. The result says what was done."""
    if change not in CHANGES:
        raise Refusal(f"Choose one of: {', '.join(CHANGES)}.")
    if account == by:
        raise Conflict("You cannot change your own account here. Ask another organiser.")
    field, value, text = CHANGES[change]
    Account.objects.filter(id=account.id).update(**{field: value})
    # A link does not say who issued it, so all end when an organiser does.
    (OneTimeLink.objects if account.is_organiser and not value else account.links).all().delete()
    log_action(by, text.format(account.username))
    return text.format(account.username)


@transaction.atomic
def issue_reset_link(by: Account, account: Account) -> str:
    log_action(by, f"issued a reset link for {account.username}")
    return new_link(account)


@transaction.atomic
def use_link(secret: str, password: str, username: str = "") -> Account:
    """`username` is for the link that makes the first organiser."""
    link = live_link(secret)
    account = link.account or _first_organiser(username)
    if not account.is_active:
        raise Conflict("This account is suspended. Speak to an organiser.")
    account.set_password(password)
    account.save()
    if link.account is None:
        log_action(account, "became the first organiser")
    else:
        # Whoever had the old password may have made a token, or linked an identity of their own.
        account.tokens.all().delete()
        identities_of(account).delete()
    link.delete()
    if account.is_organiser:
        OneTimeLink.objects.filter(account=None).delete()
    return account


def _first_organiser(username: str) -> Account:
    """A new account, or an organiser's that `admin` made. Anyone may hold another account's tokens."""
    name = checked_username(username)
    account = Account.objects.filter(username__iexact=name).first() or Account(username=name)
    if account.id and (account.is_in_use or not account.is_organiser):
        raise Conflict("That name is taken. Choose another.")
    account.is_organiser = True
    return account
