import re
from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone

from diam_arena.site.accounts import rules as tokens
from diam_arena.site.accounts.models import Account, OneTimeLink
from diam_arena.site.competitions.models import Community, Competition
from diam_arena.site.first_start import prepare
from diam_arena.site.people.models import Entrant
from diam_arena.site.refusals import Conflict
from tests.site.world import browser_of, file, notes, program_of, submit, upload

PASSWORDS = {"password1": "a long phrase", "password2": "a long phrase"}
MINE = "/c/main/mine"


def sign_in(name, password="a long phrase"):
    return Client().post("/accounts/login/", {"login": name, "password": password})


def test_the_first_link_makes_one_organiser_once(site):
    tokens.new_token("olga", organiser=True)
    stale, link = prepare(), prepare()
    assert [each.name for each in Entrant.objects.order_by("id")] == [
        "random",
        "greedy",
        "mirror",
        "lookahead",
    ]
    assert Client().get(stale).status_code == 404
    assert "kept for a house bot" in Client().post(link, {"username": "Greedy", **PASSWORDS}).text
    assert (
        "too common"
        in Client().post(link, {"username": "olga", "password1": "password", "password2": "password"}).text
    )
    assert Client().post(link, {"username": "olga", **PASSWORDS})["Location"] == "/organise/"
    assert Account.objects.get().is_organiser
    assert sign_in("olga").status_code == 302
    assert (Client().post(link, {"username": "eve", **PASSWORDS}).status_code, prepare()) == (404, None)


def test_a_stranger_s_account_is_promoted_only_when_that_is_asked_for(main):
    Client().post("/accounts/signup/", {"username": "Olga", **PASSWORDS})
    with pytest.raises(Conflict, match="promote Olga"):
        tokens.new_token("olga", organiser=True)
    assert not Account.objects.get().is_organiser and not Account.objects.get().tokens.exists()
    link, said = tokens.reset_link("olga"), []
    tokens.new_token("olga", notify=said.append)
    assert "Someone has had the account Olga" in said[0]
    tokens.promote("olga")
    assert Account.objects.get().is_organiser and Client().get(link).status_code == 404
    assert tokens.new_token("olga", organiser=True)


def test_an_account_whose_token_was_given_away_is_not_promoted_unasked(main):
    tokens.new_token("bo")
    with pytest.raises(Conflict, match="promote bo"):
        tokens.new_token("bo", organiser=True)
    assert not Account.objects.get().is_organiser


def test_the_first_link_promotes_no_account_that_another_may_hold(main):
    tokens.new_token("bob")
    Client().post("/accounts/signup/", {"username": "eve", **PASSWORDS})
    for name in ("bob", "eve"):
        assert "name is taken" in Client().post(prepare(), {"username": name, **PASSWORDS}).text
    assert not Account.objects.filter(is_organiser=True).exists()


def test_a_new_session_clears_those_that_have_expired(world):
    browser_of(world.ann)
    Session.objects.update(expire_date=timezone.now())
    kept = [browser_of(account).session.session_key for account in (world.bob, world.cy)]
    assert sorted(Session.objects.values_list("session_key", flat=True)) == sorted(kept)


def test_a_reset_link_sets_a_password_and_ends_other_sessions(world):
    olga, elsewhere = browser_of(world.olga), browser_of(world.ann)
    link = olga.post(f"/organise/accounts/{world.ann.id}/reset").context["link"]
    assert Client().post(link, {"username": "olga", **PASSWORDS}).status_code == 302
    assert (sign_in("ann").status_code, sign_in("olga").status_code) == (302, 200)
    assert elsewhere.get("/account").status_code == 302
    assert "issued a reset link for ann" in olga.get("/organise/log").text
    late = tokens.reset_link("ann")
    OneTimeLink.objects.update(created_at=timezone.now() - timedelta(days=3, seconds=1))
    assert [Client().get(each).status_code for each in (link, late)] == [404, 404]


def test_a_token_is_stored_hashed_and_ends_when_revoked_or_suspended(world, site):
    ann = browser_of(world.ann)
    first, second = (ann.post("/account", {"label": label}).context["new_token"] for label in "ab")
    assert not any(first.encode() in path.read_bytes() for path in site.path.glob("site.sqlite*"))

    def status(token):
        return Client(headers={"Authorization": f"Bearer {token}"}).get("/api/v1/competitions").status_code

    ann.post(f"/account/tokens/{world.ann.tokens.get(label='a').id}/revoke", {"confirmed": "yes"})
    assert (status(first), status(second)) == (401, 200)
    browser_of(world.olga).post(f"/organise/accounts/{world.ann.id}", {"change": "suspend"})
    assert (status(second), ann.get("/account").status_code) == (401, 302)


def test_an_organiser_cannot_end_their_own_role(world):
    answer = submit(
        browser_of(world.olga), "/organise/accounts", f"/organise/accounts/{world.olga.id}", change="demote"
    )
    assert "Ask another organiser" in notes(answer)


def test_a_link_ends_with_its_grounds_and_ends_the_account_s_tokens(world):
    olga, ann = browser_of(world.olga), program_of("ann")
    Client().post(tokens.new_link(world.ann), PASSWORDS)
    assert ann.get("/api/v1/competitions").status_code == 401
    for owner, change in ((world.bob, "promote"), (world.olga, "demote")):
        link = tokens.new_link(owner)
        olga.post(f"/organise/accounts/{world.bob.id}", {"change": change, "confirmed": "yes"})
        assert Client().get(link).status_code == 404


def test_a_closed_site_makes_accounts_only_for_the_invited(main, configure):
    configure(sign_up="invited")
    Community.objects.update(admission="invitation")
    Competition.objects.update(is_public=False)
    ann, link = Client(), f"/join/{main.community.invitation}"
    assert "by invitation" in ann.post("/accounts/signup/", {"username": "ann", **PASSWORDS}).text
    ann.get(link)
    (late := Client()).get(link)
    assert "house bot" in ann.post("/accounts/signup/", {"username": "master", **PASSWORDS}).text
    assert ann.post("/accounts/signup/", {"username": "ann", "next": link, **PASSWORDS})["Location"] == link
    assert ann.get("/c/main/").status_code == 404
    assert "You have joined" in notes(ann.post(link, follow=True))
    browser_of(Account.objects.create(username="olga", is_organiser=True)).post(
        "/c/main/manage/invitation?confirmed=yes"
    )
    assert (Client().get(link).status_code, ann.get("/c/main/").status_code) == (404, 200)
    assert "by invitation" in late.get("/accounts/signup/").text


@pytest.mark.parametrize(
    ("alias", "words"),
    [
        ("CY", "is taken"),
        ("out", "is taken"),
        ("\uff43y", "is taken"),
        ("expert", "house bot"),
        ("master:3", "house bot"),
        ("a\u200bb", "cannot be seen"),
        ("x" * 41, "from 1 to 40"),
        (" The  Shifters ", "now called The Shifters."),
        ("mate", "now called mate."),
    ],
)
def test_an_alias_cannot_pass_for_another(world, alias, words):
    assert words in notes(submit(browser_of(world.ann), MINE, f"{MINE}/rename", name=alias))


def test_a_newcomer_whose_name_is_an_alias_gets_another(world):
    browser_of(world.ann).post(f"{MINE}/rename", {"name": "Zed"})
    assert program_of("zed").post("/api/v1/competitions/main/versions", file()).json()["entrant"] == "zed 2"


def test_people_share_an_entrant_by_its_link(world):
    cy, source = browser_of(world.cy), f"/api/v1/versions/{world.new.id}/source"
    [link] = re.findall(r"/join/\w+", browser_of(world.ann).get(MINE).text)
    Competition.objects.update(team_size=2)
    assert "is full" in notes(submit(cy, link, link))
    Competition.objects.update(team_size=3)
    Community.objects.update(admission="invitation")
    assert browser_of(world.out).post(link).status_code == 403
    assert "You have joined ann" in notes(submit(cy, link, link))
    assert not Entrant.objects.get(name="cy").is_attended
    assert upload(world.cy).entrant == world.entrant
    assert cy.get(source).getvalue() == b"ann-private-source 2"
    cy.post(f"{MINE}/leave", {"confirmed": "yes"})
    assert (cy.get(source).status_code, cy.get(link).status_code) == (403, 404)
