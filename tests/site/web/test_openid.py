from urllib.parse import urlsplit

import pytest
import requests
from django.test import Client, override_settings
from oidc_provider_mock import run_server_in_thread

from diam_arena.site.config import read_config
from diam_arena.site.models import Account
from diam_arena.site.web.settings import web_settings


@pytest.fixture(scope="module")
def provider():
    with pytest.MonkeyPatch.context() as patch, run_server_in_thread() as server:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        patch.setenv("no_proxy", "127.0.0.1,localhost")
        yield f"http://127.0.0.1:{server.server_port}"


@pytest.fixture
def sign_in(main, site, provider):
    """Signs in as someone of whom the provider says `claims`. It gives the last page."""
    site.settings.write_text(
        f'sign_up = "invited"\n[openid]\nname = "Campus"\n'
        f'server_url = "{provider}"\nclient_id = "d"\nclient_secret = "s"'
    )

    def as_person(subject, **claims):
        requests.put(f"{provider}/users/{subject}", json=claims, timeout=60).raise_for_status()
        browser = Client()
        assert "Sign in with Campus" in browser.get("/accounts/login/").text
        there = browser.post("/accounts/oidc/sso/login/")["Location"]
        assert urlsplit(there).port == urlsplit(provider).port
        back = requests.post(there, {"sub": subject}, allow_redirects=False, timeout=60).headers["Location"]
        return browser.get(back, follow=True)

    providers = web_settings(site, "http://testserver")["SOCIALACCOUNT_PROVIDERS"]
    with override_settings(SITE_CONFIG=read_config(site), SOCIALACCOUNT_PROVIDERS=providers):
        yield as_person


def test_a_verified_address_claims_its_row_of_the_roster(sign_in, main):
    zoe, bo = (main.members.create(roster_id=name, roster_email=f"{name}@x.edu") for name in ("zoe", "bo"))
    for _ in range(2):
        page = sign_in("1", preferred_username="zoe", email="Zoe@x.edu", email_verified=True)
        assert page.context["me"].username == "zoe"
    page = sign_in("2", preferred_username="eve", email="bo@x.edu", email_verified=False)
    assert page.context["me"].username == "eve"
    assert [main.members.get(id=row.id).account for row in (zoe, bo)] == [
        Account.objects.get(username="zoe"),
        None,
    ]


@pytest.mark.parametrize("name", ["olga", "greedy"])
def test_a_provider_s_name_takes_over_no_account_and_no_house_bot(sign_in, name):
    Account.objects.create(username="olga", is_organiser=True)
    page = sign_in("3", preferred_username=name, email="other@x.edu", email_verified=True)
    assert page.context["me"].username != name
    assert not page.context["me"].is_organiser


def test_a_failing_provider_gets_a_clear_page(sign_in, monkeypatch):
    assert "Signing in failed" in Client().get("/accounts/oidc/sso/login/callback/?code=1&state=2").text

    def down(*_, **__):
        raise requests.ConnectionError("down")

    monkeypatch.setattr(requests.Session, "request", down)
    answer = Client().post("/accounts/oidc/sso/login/")
    assert (answer.status_code, "provider did not answer" in answer.text) == (502, True)
