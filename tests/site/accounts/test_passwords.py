from contextlib import suppress

import pytest
from django.test import Client, RequestFactory

from diam_arena.site.accounts.guessing import note_wrong_password
from diam_arena.site.accounts.models import Account
from diam_arena.site.accounts.rules import new_token
from diam_arena.site.refusals import Conflict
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


def test_no_number_of_guesses_from_its_address_or_at_its_name_locks_a_known_browser_out(site):
    for name in ("ann", "bob"):
        Account.objects.create_user(name, password=RIGHT)
    owner = Client()
    assert signs_in(owner)
    owner.post("/accounts/logout/")
    for number in range(60):
        note_wrong_password(RequestFactory().post("/"), f"name{number}")
    assert not signs_in(Client(), "bob") and signs_in(Client(REMOTE_ADDR="192.0.2.1"), "bob")
    for number in range(99):
        note_wrong_password(RequestFactory(REMOTE_ADDR=f"2001:db8:{number}::1").post("/"), "Ann")
    assert signs_in(Client(REMOTE_ADDR="192.0.2.1"))
    assert not signs_in(Client(REMOTE_ADDR="192.0.2.1"), password="no")
    assert not signs_in(Client(REMOTE_ADDR="192.0.2.2"))
    assert signs_in(owner)


@pytest.mark.parametrize("name", ["\u0430nn.lee", "ann.Iee", "ann.1ee", "ANN.LEE"])
def test_a_new_account_s_name_cannot_look_like_another_s(site, name):
    Account.objects.create_user("ann.lee")
    page = Client().post("/accounts/signup/", {"username": name, "password1": RIGHT, "password2": RIGHT})
    assert "looks like one that is" in page.text
    with suppress(Conflict):
        new_token(name)
    assert Account.objects.count() == 1


def test_the_search_of_accounts_ignores_accents(site):
    Account.objects.create_user("Zoë")
    page = browser_of(Account.objects.create_user("olga", is_organiser=True)).get(
        "/organise/accounts?find=zoe"
    )
    assert [each.username for each in page.context["page"]] == ["Zoë"]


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
