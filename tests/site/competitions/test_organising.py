from datetime import UTC, datetime

import pytest
from django.test import Client

from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import OrganiserAction
from diam_arena.site.competitions.forms import CompetitionForm
from diam_arena.site.competitions.models import Competition
from diam_arena.site.competitions.rules import house_bots
from diam_arena.site.ladder.tables import standings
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
    assert logged() == ["made the competition", 'changed "Memory" to 1GB; "House bots" to expert, random']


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
    assert logged() == [f"disqualified {world.entrant.key}: Copied code", f"reinstated {world.entrant.key}"]


def test_a_retry_reaches_the_runner_once_and_by_key(world):
    olga, page, game = browser_of(world.olga), "/c/main/manage/retries", world.games[0].id
    for kind, what in [("bot", "ann"), ("bot", "ann"), ("game", game), ("reason", "crash")]:
        olga.post(page, {"kind": kind, "what": what})
    assert "no such game" in notes(submit(olga, page, page, kind="game", what="beef"))
    words = [each.word for each in world.main.retries.order_by("id")]
    assert words == [f"bot:{world.entrant.key}", f"game:{game}", "reason:crash"]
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
