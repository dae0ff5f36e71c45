"""How far a launch is trusted."""

import time
from dataclasses import replace
from datetime import timedelta

import jwt
import pytest
from django.core.cache import cache
from django.test import Client

from diam_arena.errors import InputError
from diam_arena.site.accounts.models import Account
from diam_arena.site.backup import back_up, restore
from diam_arena.site.config import read_config
from diam_arena.site.folder import SiteFolder
from diam_arena.site.lti import launches
from tests.site.lti.launching import CORE, PICKING, begin, claims, finish, launch, path_of, who
from tests.site.lti.signing import key_set, signed
from tests.site.world import MARKUP

TABLE = """[[lti]]
name = "Canvas"
issuer = "https://canvas.example.edu"
client_id = "1"
deployment_ids = ["7"]
auth_url = "https://canvas.example.edu/auth"
token_url = "https://canvas.example.edu/token"
jwks_url = "https://canvas.example.edu/keys"
"""


def is_refused(response, words):
    assert (response.status_code, who(response.client)) == (403, None)
    return words in response.text


def test_each_wrong_claim_is_refused_with_its_cause(linked):
    now = int(time.time())
    for wrong, words in [
        ({"iss": "https://elsewhere.invalid"}, "issuer"),
        ({"aud": "tool-2"}, "Audience"),
        ({"aud": ["tool-1", "tool-2"], "azp": "tool-1"}, "another tool"),
        ({"azp": "tool-2"}, "another tool"),
        ({"exp": now - 45}, "expired"),
        ({"exp": None}, "exp&quot; claim"),
        ({"iat": now + 600}, "not yet valid"),
        ({"nonce": "made up"}, "another launch"),
        ({"nonce": None}, "nonce"),
        ({"sub": None}, "sub&quot; claim"),
        ({"sub": ""}, "The sub in"),
        ({f"{CORE}deployment_id": MARKUP}, "The deployment &quot;&lt;i&gt;"),
        ({f"{CORE}version": "1.1"}, "The version in"),
        ({f"{CORE}message_type": "DataPrivacyLaunchRequest"}, "The message_type in"),
        ({f"{CORE}context": None}, "The context id in"),
        ({f"{CORE}resource_link": None}, "no link"),
        ({"roles": "Instructor"}, "The roles in"),
        ({PICKING: {"deep_link_return_url": "javascript:alert(1)"}}, "no https address"),
    ]:
        assert is_refused(launch(**wrong), words), wrong
    assert not Account.objects.filter(is_organiser=False).exists()
    assert path_of(launch(aud=["tool-1"], azp="tool-1")) == "/c/ai-one/assignment/"


def test_only_the_platform_s_key_and_rs256_sign(linked, campus):
    secret = "s" * 32
    campus.keys["keys"].append(
        {"kid": "shared", "kty": "oct", "k": jwt.utils.base64url_encode(secret.encode()).decode()}
    )
    for sign, words in [
        (lambda said: signed(said, "second", kid="first"), "Signature verification failed"),
        (lambda said: signed(said, "second"), "not among"),
        (lambda said: signed(said, algorithm="RS512"), "alg value is not allowed"),
        (lambda said: jwt.encode(said, None, "none", {"kid": "first"}), "alg value is not allowed"),
        (lambda said: jwt.encode(said, secret, "HS256", {"kid": "shared"}), "alg value is not allowed"),
        (lambda said: signed(said, kid="shared"), "was refused"),
        (lambda said: "no token", "was refused"),
    ]:
        asked = begin(client := Client())
        assert is_refused(finish(client, asked, sign(claims(asked))), words), words


def test_a_launch_works_once_even_after_a_restart(linked):
    asked = begin(client := Client())
    token, cookies = signed(claims(asked)), client.cookies.output(header="")
    first = finish(client, asked, token)
    assert who(client) == "Sam.Smith"
    copy = Client()
    copy.cookies.load(cookies)
    assert is_refused(copy.get(first.redirect_chain[0][0]), "This launch is over")
    cache.clear()
    assert is_refused(finish(copy, asked, token), "each works once")
    assert is_refused(finish(copy, begin(copy), token), "another launch")


def test_a_login_lapses_and_its_state_cannot_be_made_up(linked, monkeypatch):
    asked = begin(client := Client())
    token = signed(claims(asked))
    assert is_refused(finish(client, {"state": asked["state"] + "x"}, token), "did not begin here")
    monkeypatch.setattr(launches, "LOGIN_LIFE", timedelta(seconds=-1))
    assert is_refused(finish(client, asked, token), "too old")


def test_a_launch_signs_in_only_the_browser_that_began_it(linked):
    asked, victim = begin(Client()), Client()
    begin(victim)
    assert is_refused(finish(victim, asked, signed(claims(asked))), "another browser")
    victim.cookies[f"lti-{asked['nonce'][:12]}"] = asked["nonce"]
    assert is_refused(victim.get(f"/lti/continue/{asked['nonce']}"), "another browser")


def test_two_tabs_can_launch_at_once(linked):
    client = Client()
    for asked in [begin(client), begin(client)]:
        assert path_of(finish(client, asked, signed(claims(asked)))) == "/c/ai-one/assignment/"


def test_keys_are_kept_and_a_new_one_is_fetched_but_not_at_every_request(linked, campus):
    launch(), launch()
    assert campus.fetches == 1
    campus.keys = key_set("second")
    for kid, status in ("second", 200), ("third", 403), ("first", 403):
        asked = begin(client := Client())
        assert finish(client, asked, signed(claims(asked), "second", kid)).status_code == status
    assert campus.fetches == 2
    cache.clear()
    campus.keys = ["no", "key set"]
    assert "could not be fetched" in launch().text


def test_a_login_finds_its_registration_and_leads_only_there(campus, configure):
    asked = begin(Client(), target_link_uri="https://elsewhere.invalid/", lti_message_hint="a&b")
    assert (asked["redirect_uri"], asked["lti_message_hint"]) == ("http://testserver/lti/launch", "a&b")
    configure(lti=(campus.registered, replace(campus.registered, client_id="tool-2", deployment_ids=("x",))))
    assert begin(Client(), client_id="tool-2")["client_id"] == "tool-2"
    assert begin(Client(), lti_deployment_id="x")["client_id"] == "tool-2"
    for login in {"iss": campus.url}, {"iss": "other"}, {"iss": campus.url, "client_id": "tool-3"}:
        assert is_refused(Client().get("/lti/login", login), "No platform here")
    assert is_refused(Client().post("/lti/launch", {"error": "login_required"}), "login_required")


def test_a_frame_gets_only_a_button_and_the_rest_keeps_its_guards(linked, campus):
    framed = Client().get("/lti/login", {"iss": campus.url}, headers={"Sec-Fetch-Dest": "iframe"})
    assert "Open in a new tab" in framed.text
    assert not framed.cookies and "X-Frame-Options" not in framed
    page = launch(Client(enforce_csrf_checks=True), "tess", ["Instructor"])
    assert (page["X-Frame-Options"], "Make a new account" in page.text) == ("DENY", True)
    assert "frame-ancestors 'none'" in page["Content-Security-Policy"]
    assert is_refused(page.client.post(path_of(page), {"account": "new"}), "out of date")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (TABLE.replace('["7"]', "[7]"), "in quotes"),
        (TABLE.replace("https://canvas.example.edu/keys", "http://canvas.example.edu/keys"), "https"),
        (TABLE * 2, "same issuer and client_id"),
        (TABLE + TABLE.replace('"1"', '"2"').replace(".edu/keys", ".org/keys"), "an issuer of its own"),
    ],
)
def test_a_wrong_registration_is_explained(tmp_path, text, words):
    folder = SiteFolder(tmp_path)
    folder.settings.write_text(TABLE)
    assert read_config(folder).lti[0].deployment_ids == ("7",)
    folder.settings.write_text(text)
    with pytest.raises(InputError, match=words):
        read_config(folder)


def test_the_site_s_key_is_public_only_by_half_and_is_backed_up(site, tmp_path):
    (key,) = Client().get("/lti/jwks").json()["keys"]
    assert set(key) == {"kid", "kty", "n", "e", "alg", "use"}
    back_up(site, tmp_path / "site.zip")
    restore(copy := SiteFolder(tmp_path / "copy"), tmp_path / "site.zip")
    assert copy.lti_key.read_text() == site.lti_key.read_text()
