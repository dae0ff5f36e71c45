"""A site that release 2 served, and its backup, open whole. Its routes and the API's fields stay."""

import hashlib
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import diam_arena
from tests.released import observing
from tests.released.observing import differences, recorded, unpack
from tests.released.served import API, Visitor, served
from tests.support import arena, wait_until

SITE = recorded("site")
TOKENS = SITE["tokens"]
NEW_BOT = "from diam_protocol import run\nrun(lambda turn: turn.legal_moves[-1])\n"


@pytest.fixture(scope="module", params=["folder", "backup"])
def site(request, tmp_path_factory):
    folder = unpack("site", tmp_path_factory.mktemp(request.param))
    if request.param == "backup":
        shutil.rmtree(folder / "site")
        arena("admin", "site", "restore", "backup.zip", cwd=folder)
    return folder / "site"


def ladder_games(visitor, slug):
    listed = visitor.api(f"/competitions/{slug}/games?limit=1000")["items"]
    return [f"{game['id']} {game['played_at']}" for game in listed]


class TestAtRest:
    @pytest.fixture(scope="class")
    @staticmethod
    def url(site):
        with observing.served_at_rest(site) as url:
            yield url

    @pytest.fixture(scope="class")
    @staticmethod
    def olga(url):
        return Visitor(url).sign_in("olga")

    def test_its_tokens_get_the_same_tables_rounds_games_and_scores(self, url):
        assert differences(SITE["answers"], observing.answers_now(url, SITE)) == []

    def test_its_ladders_have_the_same_games(self, olga):
        for slug in ("main", "cup", "hw3"):
            assert sorted(ladder_games(olga, slug)) == SITE["games"][f"competitions/{slug}/ladder"]

    def test_its_uploads_are_as_they_were_sent(self, olga):
        sources = {number: olga.get(f"{API}/versions/{number}/source").text for number in SITE["sources"]}
        assert sources == SITE["sources"]

    def test_its_versions_keep_their_ids_and_count_from_1_for_each_entrant(self, site, url):
        with closing(sqlite3.connect(site / "site.sqlite")) as database:
            rows = database.execute("SELECT entrant_id, number FROM site_version ORDER BY id").fetchall()
        for entrant, _ in rows:
            numbers = [number for of, number in rows if of == entrant]
            assert numbers == [*range(1, len(numbers) + 1)]

    def test_its_people_keep_their_accounts_aliases_and_links(self, olga):
        now = {slug: observing.people_of(olga, slug) for slug in SITE["people"]}
        assert differences(SITE["people"], now) == []

    def test_a_competition_with_an_assignment_is_a_course_with_the_same_students_and_aliases(self, olga):
        now = olga.api("/courses/hw3/people")["items"]
        for old, new in zip(SITE["people"]["hw3"], now, strict=True):
            kept = {name: old[name] for name in ("id", "name", "email")}
            kept |= {"account": old["account"] or None, "alias": old["entrant"] or new["alias"]}
            assert new == kept | {"role": "student", "dropped": False}
        assert len({each["alias"] for each in now} - {""}) == len(now)
        assert olga.get("/courses/cup/people").status_code == 404

    def test_its_course_shows_a_student_their_deadline_and_exports_their_work(self, url, olga):
        page = Visitor(url).sign_in("ann").get("/courses/hw3/").text
        assert "6 Mar 2099, 17:00" in page and "Provisional score" in page
        assert b"submissions.csv" in olga.get("/c/hw3/manage/submissions.zip").content
        assert 'value="2099-03-06T17:00"' in olga.get("/c/hw3/manage/assignment").text

    def test_its_competitions_admit_the_same_people(self, url, olga):
        assert "Only those on the roster" in olga.get("/courses/hw3/people").text
        assert "Anyone with an account" in olga.get("/c/cup/manage/people").text
        assert "Made-up Cy" in Visitor(url).get(SITE["people"]["hw3"][2]["link"]).text

    def test_a_student_signs_in_and_is_no_organiser(self, url):
        zoe = Visitor(url).sign_in("zoe")
        assert [zoe.get(page).status_code for page in ("/c/hw3/mine", "/organise/")] == [200, 403]
        assert Visitor(url).get("/c/hw3/").status_code == 404

    def test_every_page_stays(self, olga):
        assert observing.lost_pages(olga, SITE["pages"]) == {}

    def test_the_api_keeps_every_route_and_field_and_needs_no_more(self, olga):
        now = observing.api_facts(olga)
        for route, facts in SITE["api"].items():
            changed = set(facts) ^ set(now[route])
            lost = [each for each in changed if (each in facts) != each.endswith(" is required")]
            assert lost == [], route


def test_it_plays_on_and_plays_no_finished_game_again(site):
    with served(site) as (url, said):
        assert "/welcome/" not in said
        olga, zoe = Visitor(url, TOKENS["olga"]), Visitor(url, TOKENS["zoe"])
        version = zoe.upload("hw3", NEW_BOT)
        assert version["score"]["status"] == "graded"
        old = set(SITE["games"]["competitions/cup/ladder"])
        wait_until(lambda: set(ladder_games(olga, "cup")) - old, every=0.5)
        for slug in ("main", "cup", "hw3"):
            now = ladder_games(olga, slug)
            assert set(now) >= set(SITE["games"][f"competitions/{slug}/ladder"])
            assert len({game.split()[0] for game in now}) == len(now)
        for route, released in SITE["answers"]["olga"].items():
            assert differences(released.get("score"), olga.api(route).get("score")) == []

        # A visitor's game and a reset link expire, so the fixture cannot hold them.
        ann = Visitor(url)
        link = re.search(r"/welcome/\S+", arena("admin", site, "reset", "ann").stdout)[0]
        assert ann.get(link).ok
        bot = re.search(r'name="bot"\s+value="(\d+)"', ann.get("/c/cup/play").text)[1]
        game = ann.submit("/c/cup/play", bot=bot, players=2, team=0).url
        assert re.fullmatch(rf"{url}/c/cup/play/\d+", game) and ann.get(f"{game}/state").ok
        ann.submit(f"{game}/state", "/c/cup/play", stays=True, resign=1)
        assert ann.get(f"{game}/review").ok
    finished = {name: games for name, games in SITE["games"].items() if not name.endswith("/ladder")}
    assert {name: observing.finished_games(site / name) for name in finished} == finished


def test_each_assignment_gets_a_seed_of_its_own_and_its_private_rung_is_asked_for(tmp_path):
    site = unpack("site", tmp_path) / "site"
    with closing(sqlite3.connect(site / "site.sqlite", isolation_level=None)) as database:
        # This is all that release 2 kept of a private rung.
        rung = '\n[[rung]]\nname = "boss"\npoints = 5\ntarget = "50%"\n'
        text = f'[[rung]]\nbot = "random"\npoints = 5\ntarget = "50%"\n{rung}'
        cup = "SELECT id, ? FROM site_competition WHERE slug = 'cup'"
        database.execute(f"INSERT INTO site_course (competition_id, text) {cup}", [text])
    with observing.served_at_rest(site) as url:
        page = Visitor(url).sign_in("olga").get("/c/cup/manage/grades").text
    assert "The private rung boss has not been uploaded" in page
    with closing(sqlite3.connect(site / "site.sqlite")) as database:
        assert database.execute("SELECT COUNT(DISTINCT seed) FROM site_coursework").fetchone() == (2,)


def test_a_team_stays_one_and_an_entrant_that_was_left_waits_for_its_owner(tmp_path):
    site = unpack("site", tmp_path) / "site"
    with closing(sqlite3.connect(site / "site.sqlite", isolation_level=None)) as database:
        cup = "competition_id = (SELECT id FROM site_competition WHERE slug = 'cup')"
        ann = f"(SELECT id FROM site_entrant WHERE name = 'ann' AND {cup})"
        # This is what release 2 wrote when zoe joined ann's team.
        database.execute(f"UPDATE site_member SET entrant_id = {ann} WHERE {cup}")
        database.execute(f"UPDATE site_entrant SET is_withdrawn = 1 WHERE name = 'zoe' AND {cup}")
    arena("admin", site, "token", "olga")
    with closing(sqlite3.connect(site / "site.sqlite")) as database:
        places = database.execute(
            "SELECT username, e.name, state, is_withdrawn FROM site_place p "
            "JOIN site_entrant e ON e.id = entrant_id JOIN site_member m ON m.id = member_id "
            f"JOIN site_account a ON a.id = account_id WHERE p.{cup} ORDER BY p.id"
        ).fetchall()
    assert places == [("ann", "ann", "current", 0), ("zoe", "ann", "current", 0), ("zoe", "zoe", "kept", 0)]


def test_the_released_migration_is_unchanged():
    (migration,) = Path(diam_arena.__file__).parent.rglob("0001_initial.py")
    text = migration.read_text("utf-8")
    assert hashlib.sha256(text.encode()).hexdigest() == SITE["migration"]
