import pytest

from diam_arena.site.accounts.models import Account
from diam_arena.site.accounts.names import checked_name, checked_username, is_among
from diam_arena.site.refusals import Refusal
from tests.site.world import browser_of

SCRIPTS = ["हिन्दी", "น้ำแข็ง", "தமிழ்", "\u0645\u06cc\u200c\u0631\u0648\u0645", "田中", "Zoë"]


@pytest.mark.parametrize("name", ["\u3164", "\u2800", "bob\ufe0f", "\u0301", "a\u202eb", " ", "\u0435xpert"])
def test_a_name_that_cannot_be_seen_or_passes_for_a_house_bot_is_refused(name):
    for check in (checked_name, checked_username):
        with pytest.raises(Refusal):
            check(name)


def test_a_name_can_be_in_any_script(main):
    for name in SCRIPTS:
        client = browser_of(None)
        passwords = dict.fromkeys(("password1", "password2"), "a long passphrase")
        assert client.post("/accounts/signup/", {"username": name, **passwords}).status_code == 302, name
        assert client.post("/c/main/mine/rename", {"name": f"{name} 1"}).status_code == 302
    assert Account.objects.count() == main.entrants.filter(is_house_bot=False).count() == len(SCRIPTS)


@pytest.mark.parametrize(
    ("name", "rival", "is_taken"),
    [
        ("b\u043eb", "Bob", True),
        ("\u0412ob", "bob", True),
        ("B0B", "bob", True),
        ("PauI", "Paul", True),
        ("IAN", "ian", True),
        ("tearn", "team", True),
        ("Zoë", "Zoe", False),
        ("bot 2", "bot 3", False),
        ("Иван", "Ivan", False),
    ],
)
def test_a_look_alike_of_a_name_is_taken(name, rival, is_taken):
    assert is_among(checked_name(name), [rival]) == is_among(rival, [name]) == is_taken
