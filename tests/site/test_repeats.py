"""The mechanisms that test_routes.py holds every route to."""

import re
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from copy import deepcopy
from datetime import timedelta
from functools import partial

from django.db import connection
from django.test import Client
from django.utils import timezone

from diam_arena.site import repeats
from diam_arena.site.accounts.models import Account
from diam_arena.site.accounts.rules import account_with_token, new_link
from diam_arena.site.backup import back_up, restore
from diam_arena.site.competitions.models import Competition
from diam_arena.site.folder import SiteFolder
from diam_arena.site.limits import site_limits
from diam_arena.site.receipts import Receipt
from diam_arena.site.uploads.models import Version
from tests.site.forms import agree, stamp
from tests.site.world import browser_of, file, join, notes, program_of, rate, upload

PLAN, UPLOAD = "/c/main/manage/rounds", "/api/v1/competitions/main/versions"
PASSWORDS = {"password1": "a long enough one", "password2": "a long enough one"}


def organiser(name="olga"):
    return browser_of(Account.objects.create_user(name, is_organiser=True))


def twin(client):
    """The same browser, for a click that leaves before the first one's answer has come."""
    other = Client(**client.defaults)
    other.cookies = deepcopy(client.cookies)
    return other


def at_once(*sends):
    start = threading.Barrier(len(sends))

    def run(send):
        start.wait()
        try:
            return send()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(sends)) as pool:
        return list(pool.map(run, sends))


def test_clicks_at_the_same_moment_make_one_token_and_all_show_it(main):
    client = organiser()
    form = stamp(client) | {"label": "laptop"}
    pages = at_once(*(partial(twin(client).post, "/account", form) for _ in range(3)))
    (token,) = {re.search(r"diam_[0-9a-f]{48}", page.text)[0] for page in pages}
    assert account_with_token(token).tokens.count() == 1
    stored = "\n".join(connection.connection.iterdump())
    assert token not in stored
    assert token.encode().hex().upper() not in stored
    assert form["stamp"].partition(".")[0] not in stored


def test_a_late_reload_neither_shows_the_token_nor_makes_another(main):
    client = organiser()
    form = stamp(client) | {"label": "laptop"}
    client.post("/account", form)
    Receipt.objects.update(sealed_until=timezone.now() - timedelta(seconds=1))
    again = client.post("/account", form)
    assert (again.status_code, Account.objects.get().tokens.count()) == (409, 1)
    assert "sent that form already" in again.text
    client.post("/account", stamp(client) | {"label": "laptop"})
    assert Account.objects.get().tokens.count() == 2
    assert Receipt.objects.order_by("id").first().sealed is None


def test_the_second_click_leads_where_the_first_did_and_says_the_same(main):
    client = organiser()
    form = stamp(client) | {"format": "swiss", "openings": 1}
    second = twin(client)
    first, again = (each.post(PLAN, form, follow=True) for each in (client, second))
    assert again.redirect_chain == first.redirect_chain
    assert notes(again) == notes(first) != ""
    assert main.rounds.count() == 1


def test_a_doubled_sign_up_and_a_doubled_link_sign_in_the_click_that_counts(main):
    link = new_link(Account.objects.create_user("bob"))
    for address, name in ("/accounts/signup/", "ann"), (link, "bob"):
        clients = Client(), Client()
        form = stamp(Client(), address) | PASSWORDS | {"username": name}
        at_once(*(partial(each.post, address, form) for each in clients))
        assert [each.get("/account").context["me"].username for each in clients] == [name, name]


def test_no_receipt_lets_a_password_be_guessed(main):
    """Whatever could be made from the typed fields and the site's key would be the same both times."""
    Account.objects.create_user("ann", password="a long enough one")
    for client in Client(), Client():
        form = stamp(client, "/accounts/login/") | {"login": "ann", "password": "a long enough one"}
        assert client.post("/accounts/login/", form).status_code == 302
    first, second = Receipt.objects.values()
    assert {name for name, value in first.items() if value and value == second[name]} == {"subject"}


def test_a_program_s_repeat_acts_once_unless_it_has_changed_its_mind_or_waited(main):
    program = program_of("ann")

    def send(data):
        return program.post(UPLOAD, file(data=data)).json()["id"]

    first, again = at_once(lambda: send(b"1"), lambda: send(b"1"))
    assert first == again
    assert [send(b"2"), send(b"1")] == [first + 1, first + 2]
    Receipt.objects.update(sealed_until=timezone.now())
    assert send(b"1") == first + 3


def test_the_same_upload_acts_again_after_any_change_to_what_plays_and_after_no_other(main):
    program = program_of("ann")
    ann, mate, rival = Account.objects.get(), *map(Account.objects.create_user, ("mate", "rival"))

    def send():
        return program.post(UPLOAD, file(data=b"1")).json()["number"]

    assert send() == 1
    browser_of(rival).post("/c/main/mine/upload", file())
    assert send() == 1
    join(mate, ann.uploads.get().entrant)
    browser_of(mate).post("/c/main/mine/upload", file(data=b"2"))
    assert send() == 3
    Version.objects.filter(number=3).update(status="rejected")
    assert [send(), send()] == [4, 4]
    rate(mate.uploads.get(), 0)
    browser_of(mate).post(f"/c/main/versions/{mate.uploads.get().id}/play")
    assert [send(), ann.uploads.count()] == [5, 4]


def test_a_form_never_says_that_it_acted_once_that_has_been_undone(main):
    ann, mate = map(Account.objects.create_user, ("ann", "mate"))
    versions = [upload(ann, data) for data in (b"1", b"2")]
    for each in versions:
        rate(each, 0)
    join(mate, versions[0].entrant)
    first, second = (f"/c/main/versions/{each.id}/play" for each in versions)
    client = browser_of(ann)
    for other in client, browser_of(mate):
        page = stamp(client)
        assert client.post(first, page).status_code == 302
        other.post(second, stamp(other))
        assert "nothing more was done" in client.post(first, page).text


def test_changes_and_second_checks_have_hourly_limits(main, monkeypatch):
    program, most = program_of("ann"), site_limits().uploads_an_hour
    address = f"/api/v1/versions/{program.post(UPLOAD, file()).json()['id']}"
    for _ in range(most // 2):
        assert [program.post(f"{address}/{each}").status_code for each in ("cancel", "check")] == [200, 200]
    assert [program.post(f"{address}/{each}").status_code for each in ("cancel", "check")] == [200, 429]
    monkeypatch.setattr(repeats, "CHANGES_AN_HOUR", count := Receipt.objects.count())
    assert program.post(UPLOAD, file(data=b"2")).status_code == 429
    assert Receipt.objects.count() == count


def test_cancelling_after_the_close_asks_first(main):
    version = upload(ann := Account.objects.create_user("ann"))
    Competition.objects.update(closes_at=timezone.now())
    assert "will not count" in browser_of(ann).post(f"/c/main/versions/{version.id}/cancel").text
    assert not ann.uploads.get().is_cancelled


def test_a_program_s_key_names_one_request(main):
    program = program_of("ann")

    def send(key, data):
        return program.post(UPLOAD, file(data=data), headers={"Idempotency-Key": key})

    first, other, again = send("a", b"1"), send("b", b"1"), send("a", b"1")
    assert again.json() == first.json() != other.json()
    assert again["Idempotent-Replayed"] == "true"
    assert send("a", b"2").status_code == 409
    Account.objects.get().tokens.all().delete()
    assert send("a", b"1").status_code == 401


def test_an_outdated_page_says_who_did_what_but_only_to_those_who_may_know(main):
    olga, omar, ann = organiser(), organiser("omar"), Account.objects.create_user("ann")
    stranger, address = browser_of(Account.objects.create_user("out")), f"/organise/accounts/{ann.id}"
    old, strangers = stamp(olga), stamp(stranger)
    omar.post(address, stamp(omar) | {"change": "suspend"})
    page = olga.post(address, old | {"change": "promote"})
    assert page.status_code == 409
    assert re.search(r"omar</bdi>\s+suspended ann", page.text)
    assert not Account.objects.get(id=ann.id).is_organiser
    assert stranger.post(address, strangers | {"change": "promote", "confirmed": "yes"}).status_code == 403
    assert olga.post(address, stamp(olga) | {"change": "promote", "confirmed": "yes"}).status_code == 302


def test_a_change_made_while_a_question_is_open_outdates_its_answer(main):
    olga, omar, ann = organiser(), organiser("omar"), Account.objects.create_user("ann")
    address = f"/organise/accounts/{ann.id}"
    question = olga.post(address, stamp(olga) | {"change": "promote"})
    omar.post(address, {"change": "suspend"})
    assert agree(olga, question).status_code == 409
    assert not Account.objects.get(id=ann.id).is_organiser


def test_changes_after_a_restore_are_newer_than_any_page_from_before_it(main, site, tmp_path):
    client = organiser()
    back_up(site, tmp_path / "site.zip")
    client.post("/account", {"label": "laptop"})
    seen = int(stamp(client)["stamp"].partition(".")[2])
    restore(restored := SiteFolder(tmp_path / "restored"), tmp_path / "site.zip")
    with closing(sqlite3.connect(restored.database)) as database:
        sql = "INSERT INTO site_receipt (key, content, page, subject, state, at) VALUES (0, 0, 0, 0, 0, 0)"
        assert database.execute(sql).lastrowid > seen > 0
        assert ("restored the site from a backup",) in database.execute(
            "SELECT text FROM site_organiseraction"
        )
