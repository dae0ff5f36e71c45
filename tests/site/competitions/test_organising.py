import csv
import io
from datetime import UTC, datetime

import pytest
from django.test import Client

from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import OrganiserAction
from diam_arena.site.competitions.forms import CompetitionForm
from diam_arena.site.competitions.models import Community, Competition
from diam_arena.site.competitions.rules import house_bots
from diam_arena.site.ladder.tables import standings
from diam_arena.site.people.models import Entrant
from diam_arena.site.runner.models import RunnerStatus
from tests.site.world import browser_of, file, notes, program_of, submit

PEOPLE = "/c/main/manage/people"


@pytest.fixture
def olga(main):
    return browser_of(Account.objects.create(username="olga", is_organiser=True))


def send(client, page, **changes):
    """Send the page's form as it is shown, but for `changes`."""
    shown = {field.name: field.value() for field in client.get(page).context["form"]}
    return client.post(page, {name: value for name, value in (shown | changes).items() if value})


def logged():
    return list(OrganiserAction.objects.order_by("id").values_list("text", flat=True))


def test_a_competition_is_made_with_its_times_in_its_zone(olga):
    times = {"opens_at": "2031-03-29T12:00", "closes_at": "2031-03-31T12:00", "time_zone": "Europe/Paris"}
    rules = {"players": "4", "move_time": "", "clock": "10s+0.1s", "packages": "numpy", "languages": ["c"]}
    assert send(olga, "/organise/new", title="Cup", slug="Cup", **times, **rules).status_code == 302
    cup = Competition.objects.get(slug="cup")
    assert (cup.opens_at, cup.closes_at) == tuple(
        datetime(2031, 3, *at, tzinfo=UTC) for at in ((29, 11), (31, 10))
    )
    assert (cup.rules["players"], cup.rules["move_time"], cup.languages) == ("4", "none", ["c"])
    assert "Sat 29 Mar 2031, 12:00 Europe/Paris" in Client().get("/c/cup/").text
    assert send(olga, "/c/cup/manage/settings", players="2", slug="other").status_code == 302
    assert Competition.objects.get(slug="cup").rules == cup.rules
    send(olga, "/c/cup/manage/settings", house_bots=["random", "expert"], memory="1GB")
    assert house_bots(cup) == ["random", "expert"]
    assert logged() == ["made the competition", "changed memory to 1GB; house bots to expert, random"]


def test_a_bad_setting_is_marked_where_it_is(olga):
    cases = [
        ({"slug": "main"}, "slug", "Another competition"),
        ({"slug": "../up"}, "slug", "like spring-cup"),
        ({"move_time": "100"}, "move_time", "no unit"),
        ({"move_time": "none"}, "move_time", "need this limit"),
        ({"memory": "none"}, "memory", "need this limit"),
        ({"packages": "any"}, "packages", "Name each package"),
        ({"anchor": "expert"}, "anchor", "that you ticked"),
        ({"is_public": False}, "admission", "Outsiders cannot see it"),
        ({"opens_at": "2031-10-26T02:30", "time_zone": "Europe/Paris"}, "opens_at", "clocks change"),
        ({"opens_at": "0001-01-01T00:00", "time_zone": "Asia/Tokyo"}, "opens_at", "year in full"),
        ({"opens_at": "2031-02-02T00:00", "closes_at": "2031-02-01T00:00"}, "closes_at", "after it opens"),
    ]
    usual = CompetitionForm(Competition()).initial | {"title": "Cup", "slug": "cup"}
    for changes, field, words in cases:
        errors = CompetitionForm(Competition(), usual | changes).errors
        assert (list(errors), words in errors[field][0]) == ([field], True), changes


def test_a_roster_gives_each_person_a_link_that_works_once(olga, main):
    Community.objects.update(admission="roster")

    def add(text):
        return notes(
            submit(olga, PEOPLE, "/c/main/manage/roster", **file("class.csv", text.encode("cp1252")))
        )

    assert "2 new rows" in add("ID;Name;E-mail\r\n007;Zoë Roy;z@x.edu\r\n8;=1+1;b@x.edu\r\n")
    assert "1 new row, and 1 that it had already. 1 who" in add(
        "id,name,email\n7,Zoë Roy,z@x.edu\n9,Cy,c@x.edu"
    )
    rows = list(csv.DictReader(io.StringIO(olga.get(f"{PEOPLE}.csv").content.decode("utf-8-sig"))))
    assert [(row["id"], row["name"]) for row in rows] == [("007", "Zoë Roy"), ("8", "'=1+1"), ("9", "Cy")]
    zoe, eve = (browser_of(Account.objects.create(username=name)) for name in ("zoe", "eve"))
    assert eve.post(f"/join/{main.community.invitation}").status_code == 404
    assert [each.post(rows[0]["link"]).status_code for each in (zoe, eve)] == [302, 404]
    assert "on this roster already" in zoe.post(rows[1]["link"]).text
    assert program_of("zoe").post("/api/v1/competitions/main/versions", file()).status_code == 202
    olga.post(f"{PEOPLE}/{main.community.members.get(roster_id='007').id}/remove")
    assert not Entrant.objects.get(name="zoe").is_attended
    assert program_of("zoe").post("/api/v1/competitions/main/versions", file()).status_code == 403


def test_a_roster_that_may_be_misread_says_so_and_is_mended_by_a_clean_copy(olga, main):
    def add(text, encoding):
        sent = file("class.csv", text.encode(encoding))
        return notes(submit(olga, PEOPLE, "/c/main/manage/roster", **sent))

    assert "class.csv is not in UTF-8" in add("id,name,email\n0071,Joanna Bšk,jb@x.edu", "cp1250")
    # The spreadsheet that saved it again has dropped the zeros.
    clean = "id,name,email\n71,Joanna Bąk,jb@x.edu"
    said = add(clean, "utf-8")
    assert "corrected in 1 row" in said and "UTF-8" not in said
    assert main.community.members.get(roster_id="0071").roster_name == "Joanna Bąk"
    assert "corrected" not in add(clean, "utf-8")
    assert "no heading that the site knows" in add("Nr albumu;Imię;Adres\n74;Ewa;e@x.edu", "utf-8")
    assert "class.csv" not in add("Bo Li,bo2@x.edu\ncy@x.edu", "utf-8")


def test_disqualifying_can_be_undone_and_only_its_entrant_learns_why(world):
    olga, page = browser_of(world.olga), f"/c/main/entrants/{world.entrant.id}"
    action = f"/c/main/manage/entrants/{world.entrant.id}/disqualify"
    assert "Give a reason" in notes(submit(olga, page, action, reason=" "))
    olga.post(action, {"reason": "Copied code"})
    assert "ann" not in [row.entrant for row in standings(world.main)]
    assert (
        "Copied code"
        in program_of("mate").post("/api/v1/competitions/main/versions", file()).json()["detail"]
    )
    assert browser_of(world.mate).post("/c/main/mine/leave").status_code == 409
    assert "Copied code" not in browser_of(world.bob).get(page).text
    olga.post(action, {"back": ""})
    assert "ann" in [row.entrant for row in standings(world.main)]
    assert logged() == ["disqualified ann: Copied code", "reinstated ann"]


def test_a_retry_reaches_the_runner_once_and_by_key(world):
    olga, page, game = browser_of(world.olga), "/c/main/manage/retries", world.games[0].id
    for kind, what in [("bot", "ann"), ("bot", "ann"), ("game", game), ("reason", "timeout")]:
        olga.post(page, {"kind": kind, "what": what})
    assert "no such game" in notes(submit(olga, page, page, kind="game", what="beef"))
    words = [each.word for each in world.main.retries.order_by("id")]
    assert words == [f"bot:{world.entrant.key}", f"game:{game}", "reason:timeout"]
    assert "bot ann" in olga.get(page).text


def test_the_status_page_tells_of_trouble_by_name(world):
    olga = browser_of(world.olga)
    assert "All is well" in olga.get("/organise/").text
    RunnerStatus.objects.update(trouble=f"{world.entrant.key} needs a compiler.")
    world.main.entrants.get(key="mirror").versions.update(status="rejected")
    text = olga.get("/organise/").text
    assert all(
        words in text
        for words in ("ann needs a compiler.", "house bot mirror cannot play", "1 of 2 cores busy")
    )
    RunnerStatus.objects.all().delete()
    assert "The runner is not answering" in olga.get("/organise/").text


def test_a_closed_competition_keeps_its_rules_and_so_its_final_table(olga):
    page = "/c/main/manage/settings"
    Competition.objects.update(closes_at=datetime(2020, 1, 1, tzinfo=UTC))
    assert "open it again" in send(olga, page, memory="1GB").context["form"].errors["memory"][0]
    assert send(olga, page, title="The final table").status_code == 302
    assert send(olga, page, memory="1GB", closes_at="").status_code == 302
