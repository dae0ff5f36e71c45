import pytest

from diam_arena.site.accounts.models import Account
from diam_arena.site.competitions.models import Competition
from tests.site.world import browser_of


@pytest.fixture
def olga(main):
    """The browser of the organiser, whose site is in Berlin."""
    Competition.objects.update(time_zone="Europe/Berlin")
    main.refresh_from_db()
    return browser_of(Account.objects.create_user("olga", is_organiser=True))
