import pytest
from django.test import Client

from diam_arena.site.accounts.models import Account
from tests.site.world import browser_of, notes

RIGHT = "a long phrase"


def signs_in(client, name="ann", password=RIGHT):
    return client.post("/accounts/login/", {"login": name, "password": password}).status_code == 302


@pytest.mark.parametrize(
    ("first", "again", "elsewhere"),
    [("192.0.2.1", "192.0.2.1", "192.0.2.2"), ("2001:db8::1", "2001:db8::2", "2001:db8:1::1")],
)
def test_wrong_passwords_lock_out_only_the_guesser(site, first, again, elsewhere):
    for name in ("ann", "bob"):
        Account.objects.create_user(name, password=RIGHT)
    owner, guesser = Client(REMOTE_ADDR=first), Client(REMOTE_ADDR=first)
    for client, name in (owner, "ann"), (guesser, "bob"):
        assert signs_in(client, name)
        client.post("/accounts/logout/")
    assert not any(signs_in(guesser, password="no") for _ in range(5))
    assert "Too many wrong" in guesser.post("/accounts/login/", {"login": "ann", "password": RIGHT}).text
    assert not signs_in(Client(REMOTE_ADDR=again, headers={"Host": "testserver:81"}), "Ann")
    assert signs_in(owner) and signs_in(Client(REMOTE_ADDR=elsewhere)) and signs_in(guesser, "bob")


@pytest.mark.parametrize(("old", "page"), [(RIGHT, "change"), (None, "set")])
def test_changing_a_password_says_so(site, old, page):
    client = browser_of(Account.objects.create_user("ann", password=old))
    form = {"oldpassword": RIGHT, "password1": "another phrase", "password2": "another phrase"}
    answer = client.post(f"/accounts/password/{page}/", form, follow=True)
    assert answer.redirect_chain == [("/account", 302)] and "Your password is changed" in notes(answer)
    assert signs_in(Client(), password="another phrase")


def test_a_name_that_signing_up_normalised_signs_in_as_it_was_typed(site):
    name = "น้ำแข็ง"
    Client().post("/accounts/signup/", {"username": name, "password1": RIGHT, "password2": RIGHT})
    assert Account.objects.get().username != name
    assert signs_in(Client(), name)
