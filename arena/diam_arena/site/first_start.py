"""What a new site has before anyone has signed in."""

from django.conf import settings
from django.db import transaction

from diam_arena.site.accounts.models import Account, OneTimeLink
from diam_arena.site.accounts.rules import new_link
from diam_arena.site.competitions.models import Competition
from diam_arena.site.competitions.rules import FIRST_HOUSE_BOTS, set_house_bots

_DESCRIPTION = "Write a program that plays Diam, upload it, and see it ranked against all the others."


@transaction.atomic
def make_main() -> None:
    """Make the competition `main`, if the site has none."""
    if not Competition.objects.exists():
        main = Competition.objects.create(slug="main", title="Main ladder", description=_DESCRIPTION)
        set_house_bots(main, FIRST_HOUSE_BOTS)


@transaction.atomic
def prepare() -> str | None:
    """Prepare a site at each start. Until an organiser can sign in, return a new link that makes one."""
    make_main()
    if any(each.is_in_use for each in Account.objects.filter(is_organiser=True, is_active=True)):
        OneTimeLink.objects.filter(account=None).delete()
        return None
    return f"{settings.SITE_URL}{new_link(None)}"
