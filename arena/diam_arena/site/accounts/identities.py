"""The identities at an OpenID provider that are linked to accounts, and what the provider vouches for.

Only an identity signs anyone in. An address can pass to another person, so it never leads to an account.
"""

from datetime import timedelta
from hashlib import sha256
from typing import Any

from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from diam_arena.site.accounts.models import Account
from diam_arena.site.refusals import Conflict, Missing


def _statements(identity: SocialAccount) -> list[dict[str, Any]]:
    """Return what the provider said at the last sign-in. An older allauth kept only one set of claims."""
    said = identity.extra_data
    return [said[part] for part in ("id_token", "userinfo") if part in said] or [said]


def address_of(identity: SocialAccount) -> str:
    """Return the address that the provider gives, if any. It may be only the person's own word."""
    return next((str(claims["email"]).lower() for claims in _statements(identity) if claims.get("email")), "")


def vouched_address(identity: SocialAccount) -> str:
    """Return an identity's address if the provider vouches for it, which Entra ID does by `xms_edov`."""
    address, openid = address_of(identity), settings.SITE_CONFIG.openid
    verdicts = {
        str(claims[name]).lower()
        for claims in _statements(identity)
        for name in ("email_verified", "xms_edov")
        if name in claims and str(claims.get("email")).lower() == address
    }
    if verdicts:
        return address if verdicts <= {"true", "1"} else ""
    return address if openid and address.rpartition("@")[2] in openid.trusted_domains else ""


def address_holders(*, lately: bool = False) -> dict[str, Account]:
    """Return, for each address, the account for which the provider vouched last.

    An address may have passed on since an old sign-in. `lately` counts only those that could still be signed
    in, since everyone else has to ask the provider again.
    """
    identities = SocialAccount.objects.select_related("user").order_by("last_login")
    if lately:
        identities = identities.filter(
            last_login__gt=timezone.now() - timedelta(seconds=settings.SESSION_COOKIE_AGE)
        )
    return {address: each.user for each in identities if (address := vouched_address(each))}


def identities_of(account: Account) -> Any:
    return SocialAccount.objects.filter(user=account).order_by("id")


def stored_id(arriving: SocialAccount) -> str:
    """Return the id that finds an identity: its `sub`, unless an earlier provider gave that to another."""
    issuer, plain = _statements(arriving)[0].get("iss"), str(arriving.uid)
    apart = sha256(f"{issuer} {plain}".encode()).hexdigest()
    known = {each.uid: each for each in SocialAccount.objects.filter(uid__in=(plain, apart))}
    if apart in known:
        return apart
    if plain not in known or _statements(known[plain])[0].get("iss", issuer) == issuer:
        return plain
    # A provider that has only moved keeps its people's ids and their addresses.
    address = vouched_address(arriving)
    return plain if address and address == vouched_address(known[plain]) else apart


@transaction.atomic
def remove_identity(account: Account, number: int) -> None:
    own = identities_of(account)
    if not own.filter(id=number).exists():
        raise Missing("link of yours", "It may have been removed already.")
    if own.count() == 1 and not account.has_usable_password():
        raise Conflict("That is your only way to sign in.", "Set a password first, and then remove it.")
    own.filter(id=number).delete()
