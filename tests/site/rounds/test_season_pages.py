import io
import re
import zipfile

import pytest
from django.test import Client

from diam_arena.site.competitions.forms import CompetitionForm
from diam_arena.site.competitions.models import Community, Competition
from diam_arena.site.people import entrants
from diam_arena.site.rounds.models import Round
from tests.site.courses.helpers import assign
from tests.site.forms import agree
from tests.site.rounds.routes import three_rounds
from tests.site.world import MARKUP, SEEDS, browser_of, program_of, upload

API = "/api/v1/competitions/main"


def filled(form, **changes):
    return {name: value for name, value in (form.initial | changes).items() if value not in (None, False)}


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({"format": "ladder"}, "format: Input should be 'round-robin', 'swiss' or 'knockout'"),
        ({"format": "swiss", "cutoff": "2030-01-01T00:00"}, "cutoff: Extra inputs"),
        ({"format": "swiss", "cut_off": "Friday"}, "cut_off: Input should be a valid"),
        ({"format": "swiss", "cut_off": "0001-01-01T00:00+05:00"}, "year in full"),
        ({"format": "swiss", "cut_off": "2020-01-01T00:00", "weekly": True}, "every week since"),
        ({"format": "swiss", "openings": 0}, "openings: Input should be greater"),
    ],
)
def test_a_round_that_cannot_be_planned_is_refused_with_the_reason(world, asked, words):
    answer = program_of("olga").post(f"{API}/rounds", asked, content_type="application/json")
    assert answer.status_code == 400 and words in answer.json()["detail"]
    assert not Round.objects.exists()


def test_the_forms_read_the_competition_s_clock_and_keep_a_final_after_its_round(world):
    Competition.objects.update(time_zone="America/New_York")
    olga, page = browser_of(world.olga), "/c/main/manage/rounds"
    round = {"format": "swiss", "openings": 2, "weekly": "on"}
    assert "The clocks change then" in olga.post(page, round | {"cut_off": "2030-03-10T02:30"}).text
    olga.post(page, round | {"cut_off": "2030-07-01T18:00"})
    final = {"final": "", "final-top": 4, "final-qualifier": 1, "final-openings": 2}
    assert "cannot come before Round 1" in olga.post(page, final).text
    olga.post(page, final | {"final-cut_off": "2030-07-02T18:00"})
    first, second = Round.objects.all()
    assert (first.cut_off.hour, first.weekly_at.hour, second.qualifier, second.has_house_bots) == (
        22,
        18,
        first,
        False,
    )
    assert "on Mon 1 Jul 2030, 18:00 America/New York" in Client().get("/c/main/").text


@pytest.mark.parametrize(
    ("year", "words"),
    [
        (2020, "That has passed"),
        (2040, "after the competition closes"),
        (2031, "before the competition opens"),
    ],
)
def test_a_cut_off_that_may_be_a_slip_is_asked_about(world, year, words):
    Competition.objects.update(opens_at="2032-01-01T00:00Z", closes_at="2035-01-01T00:00Z")
    olga, asked = browser_of(world.olga), {"format": "swiss", "openings": 2, "cut_off": f"{year}-07-01T18:00"}
    question = olga.post("/c/main/manage/rounds", asked | {"title": "Summer cup"})
    assert words in question.text and not Round.objects.exists() and not world.main.actions.exists()
    agree(olga, question)
    assert Round.objects.get().name == "Summer cup"


def test_an_entrant_is_told_which_version_played(world):
    three_rounds(world)
    late = upload(world.ann, b"late")
    page = " ".join(browser_of(world.ann).get("/c/main/rounds/1").text.split())
    assert f">v{world.new.number}</a>, uploaded" in page and f"v{late.number} came after the cut-off" in page
    assert f"(v{world.new.number})" in Client().get(f"/c/main/rounds/1/games/{world.games[1].id}").text
    assert "Your entrant is not in it" in browser_of(world.cy).get("/c/main/rounds/1").text


def test_the_front_page_leads_to_a_competition_that_the_visitor_can_enter(world):
    course = Competition.objects.create(
        slug="course", title="Course", community=Community.objects.create(admission="roster")
    )
    course.community.members.create(account=world.out)
    for client, slug in ((Client(), "main"), (browser_of(world.out), "course")):
        assert f'href="/c/{slug}/rules">Get a starter' in client.get("/").text


def test_the_rules_cannot_change_under_a_round(world):
    three_rounds(world)
    Round.objects.filter(number=2).update(status="playing")
    form = CompetitionForm(world.main, filled(CompetitionForm(world.main), packages="numpy"))
    assert list(form.errors) == ["packages"] and "A round is being played" in form.errors["packages"][0]


def test_a_disqualified_entrant_stays_in_its_round_and_leaves_the_season(world):
    three_rounds(world)
    entrants.disqualify(world.olga, world.entrant, "Copied")
    assert len(Client().get(f"{API}/rounds/1").json()["standings"]) == 2
    [row] = Client().get(f"{API}/season").json()["items"]
    assert (row["entrant"], row["rank"], row["points"]) == (f"Bob {MARKUP}", 1, 100)


def test_the_exported_pages_are_whole_and_hold_nothing_private(world):
    three_rounds(world)
    answer = browser_of(world.olga).get("/c/main/manage/pages.zip")
    with zipfile.ZipFile(io.BytesIO(answer.getvalue())) as archive:
        pages = {name.removeprefix("main/"): archive.read(name).decode() for name in archive.namelist()}
    assert sorted(pages) == ["index.html", "ladder-games.html", "round-1-games.html", "round-1.html"]
    never = ["-private", "secret-host", "diam-site-", world.entrant.key, MARKUP[:3], *map(str, SEEDS)]
    for name, text in pages.items():
        assert [word for word in never if word in text] == [] and "Bob " in text, name
        links = re.findall(r'href="(?!http)([^"#]+)"', text.partition("<body>")[2].partition("<script")[0])
        assert set(links) <= pages.keys()


def test_a_new_season_has_the_old_one_s_settings_and_people_but_no_uploads(world):
    Competition.objects.update(
        rules={"move_time": "70ms"}, time_zone="Asia/Tokyo", closes_at="2020-01-01T00:00Z"
    )
    entrants.disqualify(world.olga, world.cy.memberships.get().entrant_in(world.main), "Copied")
    olga, page = browser_of(world.olga), "/organise/new?after=main"
    olga.post(page, filled(olga.get(page).context["form"], slug="next", people="on"))
    new = Competition.objects.get(slug="next")
    assert (new.rules["move_time"], new.time_zone, new.closes_at) == ("70ms", "Asia/Tokyo", None)
    assert list(
        new.community.members.order_by("id").values_list(
            "account__username", "places__entrant__name", "roster_id"
        )
    ) == [
        ("ann", "ann", ""),
        ("mate", "ann", ""),
        ("bob", f"Bob {MARKUP}", ""),
        ("cy", None, ""),
        (None, None, "17"),
    ]
    assert (
        new.seed != world.main.seed
        and not new.community.members.filter(invitation=world.row.invitation).exists()
    )
    assert not new.entrants.filter(is_house_bot=False, versions__isnull=False).exists()
    assert browser_of(world.ann).get("/c/next/mine").status_code == 200


def test_a_course_s_next_season_is_its_copy(world):
    assign(world.main, "title = 'Homework'")
    assert browser_of(world.olga).get("/organise/new?after=main").url == "/courses/main/copy"
