import re
from contextlib import ExitStack
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
import requests
from allauth.socialaccount.models import SocialAccount
from django.test import Client, override_settings
from django.utils import timezone
from oidc_provider_mock import run_server_in_thread

from diam_arena.site.accounts import rules as tokens
from diam_arena.site.accounts.identities import vouched_address
from diam_arena.site.accounts.models import Account
from diam_arena.site.config import read_config
from diam_arena.site.settings import web_settings
from tests.site.people import school
from tests.site.world import browser_of, rate, upload


@pytest.fixture(scope="module")
def provider():
    with pytest.MonkeyPatch.context() as patch, run_server_in_thread() as server:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        patch.setenv("no_proxy", "127.0.0.1,localhost")
        yield f"http://127.0.0.1:{server.server_port}"


@pytest.fixture
def use_provider(main, site, provider):
    """Sets the site up for a provider, at first the usual one."""

    def use(address=provider, more=""):
        site.settings.write_text(
            f'sign_up = "invited"\n[openid]\nname = "Campus"\n'
            f'server_url = "{address}"\nclient_id = "d"\nclient_secret = "s"\n{more}'
        )
        providers = web_settings(site, "http://testserver")["SOCIALACCOUNT_PROVIDERS"]
        stack.enter_context(
            override_settings(SITE_CONFIG=read_config(site), SOCIALACCOUNT_PROVIDERS=providers)
        )

    with ExitStack() as stack:
        use()
        yield use


pytestmark = pytest.mark.usefixtures("use_provider")
LOGIN = "/accounts/oidc/sso/login/"
LINK = f"{LOGIN}?process=connect"
ZOE = {"email": "Zoe@x.edu", "email_verified": True}
PASSWORD = "a long phrase"


def through_provider(subject, browser=None, start=LOGIN, **claims):
    """Signs in there as someone of whom the provider says `claims`. It gives the last page."""
    browser = browser or Client()
    there = browser.post(start)["Location"]
    provider = f"http://127.0.0.1:{urlsplit(there).port}"
    assert there.startswith(provider)
    requests.put(f"{provider}/users/{subject}", json=claims, timeout=60).raise_for_status()
    back = requests.post(there, {"sub": subject}, allow_redirects=False, timeout=60).headers["Location"]
    return browser.get(back, follow=True)


def choose_name(page, name):
    return page.client.post(page.request["PATH_INFO"], {"username": name}, follow=True)


def sign_up(subject, name, **claims):
    return choose_name(through_provider(subject, **claims), name)


def who(page):
    return page.context["me"] and page.context["me"].username


def owner_of(row):
    row.refresh_from_db()
    return row.account and row.account.username


@pytest.fixture
def row(main):
    return main.community.members.create(roster_id="7", roster_email="zoe@x.edu")


@pytest.mark.parametrize(
    ("claims", "trusted", "joins"),
    [
        ({"email_verified": True}, "", True),
        ({"email_verified": "true"}, "", True),
        ({"email_verified": False}, "", False),
        ({"email_verified": "false"}, "x.edu", False),
        ({}, "", False),
        ({}, "X.edu", True),
        ({}, "edu", False),
    ],
)
def test_only_an_address_that_is_vouched_for_claims_its_row(use_provider, row, claims, trusted, joins):
    use_provider(more=f'trusted_domains = ["{trusted}"]' if trusted else "")
    page = sign_up("1", "zoe", email="Zoe@x.edu", **claims)
    assert (who(page), owner_of(row)) == ("zoe", "zoe" if joins else None)
    assert ("did not confirm your address" in page.text) is not joins
    page.client.post(f"/join/{row.invitation}")
    assert (owner_of(row), who(through_provider("1", email="Zoe@x.edu", **claims))) == ("zoe", "zoe")


@pytest.mark.parametrize(
    ("said", "address"),
    [
        ({"id_token": {"email": "a@x.edu", "xms_edov": True}, "userinfo": {"email": "A@x.edu"}}, "a@x.edu"),
        ({"id_token": {"email": "a@x.edu", "xms_edov": False}, "userinfo": {"email": "a@x.edu"}}, ""),
        ({"id_token": {"email": "a@x.edu"}, "userinfo": {"email": "b@x.edu", "email_verified": True}}, ""),
        ({"id_token": {"preferred_username": "a@x.edu", "email_verified": True}}, ""),
        ({"email": "a@x.edu", "email_verified": True}, "a@x.edu"),
    ],
)
def test_a_claim_vouches_only_for_the_address_beside_it(said, address):
    assert vouched_address(SocialAccount(extra_data=said)) == address


def test_a_later_roster_goes_by_what_the_provider_said_last(main):
    sign_up("1", "earlier", **ZOE)
    sign_up("2", "later", **ZOE)
    sign_up("3", "eve", email="zoe@x.edu")
    send_roster("7,zoe@x.edu")
    assert owner_of(main.community.members.get()) == "later"


def send_roster(rows):
    olga, _ = Account.objects.get_or_create(username="olga", is_organiser=True)
    return school.send_roster(browser_of(olga), f"id,email\n{rows}", "/c/main/manage", same=["7", "8"])


def test_rows_follow_their_addresses_when_a_slip_is_corrected_and_work_follows_its_account(main):
    sign_up("1", "zoe", **ZOE)
    sign_up("2", "bo", email="bo@x.edu", email_verified=True)
    send_roster("7,bo@x.edu\n8,zoe@x.edu")
    version = upload(Account.objects.get(username="zoe"))
    assert "7 is no longer with the account bo" in send_roster("7,zoe@x.edu\n8,bo@x.edu")
    rows = main.community.members.order_by("roster_id").values_list(
        "roster_id", "account__username", "places__entrant"
    )
    assert list(rows) == [("7", "zoe", version.entrant_id), ("8", "bo", None)]


def test_a_row_that_only_gets_a_new_address_stays_with_its_account(row):
    sign_up("1", "zoe", **ZOE)
    assert "7 stays with the account zoe" in send_roster("7,z.smith@x.edu")
    assert owner_of(row) == "zoe"


def test_an_old_sign_in_claims_no_row_since_its_address_may_have_passed_on(main):
    sign_up("1", "graduate", **ZOE)
    SocialAccount.objects.update(last_login=timezone.now() - timedelta(days=15))
    send_roster("7,zoe@x.edu")
    assert owner_of(main.community.members.get()) is None
    sign_up("2", "newcomer", **ZOE)
    assert owner_of(main.community.members.get()) == "newcomer"


def test_someone_whose_row_is_with_another_account_is_told_and_so_are_the_organisers(main, row):
    sign_up("1", "graduate", **ZOE)
    assert "Another account has your place" in sign_up("2", "newcomer", **ZOE).text
    through_provider("2", **ZOE)
    assert [(str(each.account), "with another account" in each.text) for each in main.actions.all()] == [
        ("newcomer", True)
    ]


@pytest.mark.parametrize("verified", [True, False])
def test_a_new_identity_with_a_known_address_takes_over_nothing(row, verified):
    sign_up("1", "zoe", **ZOE)
    page = through_provider("2", email="zoe@x.edu", email_verified=verified)
    assert (who(page), "has your address already" in page.text) == (None, verified)
    assert (who(choose_name(page, "newcomer")), owner_of(row)) == ("newcomer", "zoe")
    assert [who(through_provider(subject, **ZOE)) for subject in "12"] == ["zoe", "newcomer"]


def test_the_same_id_from_another_provider_is_another_person(use_provider):
    sign_up("1", "zoe", **ZOE)
    sign_up("2", "bo", email="bo@x.edu", email_verified=True)
    with run_server_in_thread() as other:
        use_provider(f"http://127.0.0.1:{other.server_port}")
        assert who(sign_up("1", "eve", email="zoe@x.edu")) == who(through_provider("1")) == "eve"
        assert who(through_provider("2", email="bo@x.edu", email_verified=True)) == "bo"
    use_provider()
    assert who(through_provider("1", **ZOE)) == "zoe"


def test_an_issuer_may_end_in_a_slash(use_provider, provider):
    use_provider(f"{provider}/")
    assert "Sign in with Campus" in Client().get("/accounts/login/").text
    assert who(sign_up("1", "zoe", **ZOE)) == "zoe"


@pytest.mark.parametrize(("name", "said"), [("olga", "name is taken"), ("greedy", "house bot")])
def test_a_provider_s_name_takes_over_no_account_and_no_house_bot(name, said):
    Account.objects.create(username="olga", is_organiser=True)
    page = through_provider("3", preferred_username=name, **ZOE)
    assert page.context["form"]["username"].value() == name
    page = choose_name(page, name)
    assert who(page) is None and said in page.text


def test_an_address_is_not_offered_as_a_name_and_never_stands_in_the_table():
    page = through_provider("1", preferred_username="zoe@x.edu", **ZOE)
    assert "zoe" not in page.text.lower()
    browser = choose_name(page, "zoe@x.edu").client
    assert 'value="zoe' not in browser.get("/c/main/mine").text
    version = rate(upload(Account.objects.get()), 100)
    table = Client().get("/api/v1/competitions/main/standings").text
    assert version.entrant.name in table and "zoe" not in table


def test_someone_with_a_password_keeps_their_account_and_their_way(row):
    Account.objects.create_user("zed", password=PASSWORD)
    page = through_provider("1", start=f"{LOGIN}?next=/c/main/rules", **ZOE)
    browser, asking = page.client, page.request["PATH_INFO"]
    signing_in = re.search(r'href="([^"]+)">I have an account', page.text)[1]
    linking = browser.post(signing_in, {"login": "zed", "password": PASSWORD})["Location"]
    assert "Link Campus" in browser.get(linking).text
    assert browser.get(asking)["Location"] == "/account"
    page = through_provider("1", browser, linking, **ZOE)
    assert (page.request["PATH_INFO"], owner_of(row)) == ("/c/main/rules", "zed")
    assert (who(through_provider("1", **ZOE)), Account.objects.count()) == ("zed", 1)


def test_a_first_sign_in_in_two_browsers_makes_one_account():
    first, second = (through_provider("1", **ZOE) for _ in range(2))
    choose_name(first, "zoe")
    assert "an account already" in choose_name(second, "zoe2").text
    assert Account.objects.get().username == "zoe"


@pytest.mark.parametrize("ending", ["removal", "reset"])
def test_a_link_is_shown_until_it_is_removed_or_the_account_is_reset(ending):
    ann = Account.objects.create_user("ann", password=PASSWORD)
    page = through_provider("9", browser_of(ann), LINK, email="eve@x.edu")
    assert page.request["PATH_INFO"] == "/account" and "eve@x.edu" in page.text
    linked = through_provider("9", email="eve@x.edu")
    assert who(linked) == "ann"
    if ending == "reset":
        Client().post(tokens.new_link(ann), {"password1": "another phrase", "password2": "another phrase"})
        assert linked.client.get("/account").status_code == 302
    else:
        [removal] = re.findall(r"/account/links/\d+/remove", page.text)
        assert browser_of(Account.objects.create(username="bo")).post(removal).status_code == 404
        assert "eve@x.edu" not in page.client.post(removal, follow=True).text
    assert who(through_provider("9", email="eve@x.edu")) is None


def test_an_identity_stays_with_its_account_which_keeps_a_way_in():
    zoe = sign_up("1", "zoe", **ZOE).client
    page = through_provider("1", browser_of(Account.objects.create(username="bo")), LINK, **ZOE)
    assert (page.status_code, "belongs to the account zoe" in page.text) == (409, True)
    assert "only way to sign in" in zoe.post(f"/account/links/{SocialAccount.objects.get().id}/remove").text
    assert who(through_provider("2", start=LINK)) is None
    assert SocialAccount.objects.get().user.username == "zoe"


def test_a_failing_provider_gets_a_clear_page(monkeypatch):
    assert "Signing in failed" in Client().get("/accounts/oidc/sso/login/callback/?code=1&state=2").text

    def down(*_, **__):
        raise requests.ConnectionError("down")

    monkeypatch.setattr(requests.Session, "request", down)
    answer = Client().post("/accounts/oidc/sso/login/")
    assert (answer.status_code, "provider did not answer" in answer.text) == (502, True)
