from datetime import UTC, datetime

import pytest
from django.test import Client

from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import log_action
from diam_arena.site.competitions.models import Competition
from diam_arena.site.courses.models import Course
from tests.site.competitions.routes import SETTINGS
from tests.site.forms import agree, hidden_fields, stamp
from tests.site.world import browser_of, rate, upload

PAGE = "/c/main/manage/settings"
PRIVATE = SETTINGS | {"is_public": "", "admission": "invitation"}


@pytest.fixture
def tina(main):
    main.community.members.create(account=(account := Account.objects.create_user("tina")), role="teacher")
    return browser_of(account)


def test_an_older_tab_does_not_make_a_competition_public_again(tina):
    older = stamp(tina, PAGE)
    assert tina.post(PAGE, stamp(tina, PAGE) | PRIVATE).status_code == 302
    # The page that marks a fault is still the older tab.
    marked = tina.post(PAGE, older | SETTINGS | {"title": ""})
    answer = tina.post(PAGE, hidden_fields(marked) | SETTINGS | {"description": "A long text"})
    assert answer.status_code == 409
    assert "Public&quot; to no" in answer.text and "A long text" in answer.text
    assert not Competition.objects.get().is_public
    question = tina.post(PAGE, stamp(tina, PAGE) | SETTINGS)
    assert "It becomes public" in question.text and not Competition.objects.get().is_public
    agree(tina, question)
    assert Competition.objects.get().is_public


def test_a_new_limit_asks_first_once_there_are_ratings_to_lose(tina):
    assert tina.post(PAGE, PRIVATE).status_code == 302
    rate(upload(Account.objects.get()), 100)
    assert tina.post(PAGE, PRIVATE | {"title": "Other"}).status_code == 302
    assert "Every rating starts afresh" in tina.post(PAGE, PRIVATE | {"move_time": "6s"}).text


def test_a_close_that_stops_a_series_is_asked_about_and_again_if_more_is_at_stake(tina, main):
    cut_off = datetime(2040, 1, 8, tzinfo=UTC)
    series = {"format": "swiss", "openings": 1, "cut_off": cut_off, "weekly_at": cut_off.time()}
    main.rounds.create(number=1, **series)
    question = tina.post(PAGE, stamp(tina, PAGE) | SETTINGS | {"closes_at": "2040-01-01T00:00"})
    assert "series stops before Round 1" in question.text
    main.rounds.create(number=2, **series)
    second = agree(tina, question)
    assert "series stops before Round 2" in second.text and Competition.objects.get().closes_at is None
    agree(tina, second)
    assert Competition.objects.get().closes_at.year == 2040


def test_a_close_can_be_set_for_anywhere_on_earth(tina):
    tina.post(PAGE, SETTINGS | {"time_zone": "Etc/GMT+12", "closes_at": "2040-01-01T23:59"})
    assert Competition.objects.get().closes_at == datetime(2040, 1, 2, 11, 59, tzinfo=UTC)
    assert "23:59 Anywhere on Earth (UTC\u221212)" in Client().get("/c/main/").text


def test_a_teacher_s_log_has_their_own_competition_alone_with_names_for_keys(tina, main):
    member = main.community.members.create(roster_id="7", roster_name="Di Long")
    log_action(None, f"removed {member.key}", main)
    log_action(None, "did a thing elsewhere", Competition.objects.create(slug="other"))
    log_action(None, "suspended someone")
    page = tina.get("/c/main/manage/log").text
    assert "removed Di Long" in page and "elsewhere" not in page and "suspended" not in page


def test_an_assignment_s_settings_leave_the_course_s_own_alone(tina, main):
    Course.objects.create(slug="main", community=main.community)
    assert tina.post(PAGE, SETTINGS | {"admission": "roster", "time_zone": "Asia/Tokyo"}).status_code == 302
    saved = Competition.objects.get()
    assert (saved.title, saved.community.admission, saved.time_zone) == ("Cup", "open", "UTC")
