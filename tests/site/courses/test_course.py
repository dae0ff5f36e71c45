"""A course's pages and its zip. The runner's part is made up."""

import csv
import io
import sqlite3
import zipfile
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.utils import timezone

from diam_arena.course.kit import open_assignment, write_kit
from diam_arena.settings import Settings
from diam_arena.site.accounts.models import Account
from diam_arena.site.competitions.forms import CompetitionForm
from diam_arena.site.competitions.models import Competition
from diam_arena.site.courses import hand_ins
from diam_arena.site.courses.models import Coursework, Score
from diam_arena.site.people import rules as members
from diam_arena.site.people.models import Member
from diam_arena.site.uploads import rules as versions
from diam_arena.site.uploads.models import Version
from tests.site.courses.routes import POINTS, score
from tests.site.test_routes import ROUTES, answers
from tests.site.world import browser_of, file, join, notes, program_of, rate, submit, upload

PAGE = "/c/main/manage/course"
LATE = 'deadline = "{}"\n[late]\ngrace = "15min"\nper_day = "10%"\n'
DEADLINE = datetime(2020, 3, 6, 16, tzinfo=UTC)
PRIVATE = """title = "Task"
notes = "Work *alone*."
seed = 918273645546372819  # secret-comment
book = "{0}/secret-book.txt"
move_time = "250ms"
[[rung]]
bot = "greedy"
points = 50
target = "50%"
[[rung]]
bot = "{0}/secret-folder/champion.py"
points = 10
target = "25%"
[[item]]
name = "report"
points = 20
file = "secret-marks.csv"
"""


@pytest.fixture
def olga(main):
    Competition.objects.update(time_zone="Europe/Berlin")
    return browser_of(Account.objects.create_user("olga", is_organiser=True))


def assign(client, text):
    data = text if isinstance(text, bytes) else text.encode()
    return notes(submit(client, PAGE, PAGE, **file("assignment.toml", data)))


def unzipped(response):
    archive = zipfile.ZipFile(io.BytesIO(response.getvalue()))
    return {name: archive.read(name) for name in archive.namelist()}


def listed(client):
    """Each row of the zip's list, with the work in its folder."""
    files = unzipped(client.get("/c/main/manage/submissions.zip"))
    rows = csv.DictReader(io.StringIO(files["submissions.csv"].decode("utf-8-sig")))
    return {row["id"]: row | {"work": files.get(f"{row['folder']}/bot.py", b"").decode()} for row in rows}


def student(name, roster_id="", roster_name=""):
    account = Account.objects.create_user(name)
    Competition.objects.get().community.members.create(
        account=account, roster_id=roster_id, roster_name=roster_name
    )
    return account


def send(account, text, hours=-5, status="active"):
    version = upload(account, text.encode())
    version.uploaded_at, version.status = DEADLINE + timedelta(hours=hours), status
    return rate(version, 0) if status == "active" else version.save() or version


def test_the_kit_is_the_command_s_and_nothing_private_is_kept_or_opened(olga, tmp_path):
    text = PRIVATE.format(tmp_path.as_posix())
    # None of the files that it names exists yet.
    assert "The assignment is set" in assign(olga, text.replace("\n", "\r\n").encode("utf-16"))
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as database:
        stored = "".join(database.iterdump())
    assert "Work *alone*" in stored
    assert "secret-" not in stored and "918273645546372819" not in stored
    (tmp_path / "secret-folder").mkdir()
    for name, content in (
        ("assignment.toml", text),
        ("secret-book.txt", "O@a"),
        ("secret-folder/champion.py", ""),
    ):
        (tmp_path / name).write_text(content)
    write_kit(open_assignment(tmp_path, []), tmp_path, print)
    made = {
        p.relative_to(tmp_path).as_posix(): p.read_bytes() for p in tmp_path.glob("kit/**/*") if p.is_file()
    }
    assert unzipped(browser_of(None).get("/c/main/kit.zip")) == made
    page = browser_of(None).get("/c/main/assignment/").text
    assert "Work <em>alone</em>" in page and "Against champion" in page and "Written by" not in page
    assert b"#" in browser_of(None).get("/c/main/assignment/bot-python/README.md").content
    assert browser_of(None).get("/c/main/assignment/../assignment.toml").status_code == 404


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("", "is empty"),
        ("title = ", "is not valid TOML"),
        ("tilte = 'x'", 'unknown key "tilte"'),
        (b"PK\3\4", "Send only assignment.toml"),
        ("#" * (1 << 21), "larger than 1 MB"),
        ("players = 4", "make a competition for that many"),
        ('move_time = "none"', "lifts a limit"),
        ('packages = ["no-such-package"]', "pip install no-such-package"),
        ("max_plies = 2", "leaves no move"),
        ('[[rung]]\nbot = "master:0"\npoints = 1\ntarget = 1', "for the plies"),
        ('[[rung]]\nbot = "mine.py"\npoints = 1\ntarget = 1', "only private rungs"),
    ],
    ids=range(11),
)
def test_a_bad_assignment_is_refused_and_changes_nothing(olga, text, told):
    before = list(Competition.objects.values())
    assert told in assign(olga, text)
    assert not Coursework.objects.exists() and list(Competition.objects.values()) == before


@pytest.mark.parametrize("limits", ['move_time = "250ms"\npackages = ["msgpack"]', 'clock = "10s+0.1s"'])
def test_the_competition_keeps_to_the_assignment_s_limits(olga, limits):
    assign(olga, limits)

    def save(**changes):
        present = CompetitionForm(Competition.objects.get()).initial
        form = {name: value for name, value in present.items() if value is not None} | changes
        return notes(submit(olga, "/c/main/manage/settings", "/c/main/manage/settings", **form))

    assert "the assignment sets memory" in save(memory="1GB")
    assert save(title="Another") == "The settings are saved."
    rules, rubric = Settings.parse(Competition.objects.get().rules), Coursework.objects.get().rubric
    assert rules.limits() == rubric.settings(packages=rubric.packages or "sdk").limits()


def test_a_closing_date_does_not_shut_late_work_out_unawares(olga):
    closing_date = datetime(2999, 3, 6, 16, tzinfo=UTC)
    Competition.objects.update(closes_at=closing_date)
    assert "closing date" not in assign(olga, 'deadline = "2999-03-06 17:00"')
    assert "closing date" in assign(olga, LATE.format("2999-03-06 17:01"))
    assert Competition.objects.get().closes_at is None
    # Set once the deadline is known, it is the teacher's choice.
    Competition.objects.update(closes_at=closing_date)
    assert "closing date" not in assign(olga, "title = 'New'\n" + LATE.format("2999-03-06 17:01"))
    assert "shuts out work" in olga.get(PAGE).text


def test_only_a_new_rubric_drops_the_scores(olga):
    assign(olga, "seed = 5")
    version = send(student("ann"), "1")
    score(version)
    alias = Version.objects.get(id=version.id).entrant.name
    assign(olga, "seed = 6\nnotes = 'More'")
    assert program_of("ann").get(f"/api/v1/versions/{version.id}").json()["score"]["points"] == POINTS
    assert "scored again" in assign(olga, "[points]\ncheck = 1")
    shown = program_of("ann").get(f"/api/v1/versions/{version.id}").json()
    assert (shown["score"]["status"], shown["entrant"]) == ("waiting", alias)
    assert olga.get(f"/c/main/versions/{version.id}/feedback").status_code == 404


def test_the_zip_has_each_student_s_right_upload_and_says_what_is_in_doubt(olga):
    assign(olga, LATE.format("2020-03-06 17:00"))
    names = ["plain", "broke", "late", "back", "failed", "held", "pair", "mate", "left", "banned", "idle"]
    who = {name: student(name, name.upper(), "Sam Lee") for name in names}
    first = {
        name: send(who[name], f"{name} 1") for name in ("plain", "broke", "late", "back", "held", "pair")
    }
    send(who["plain"], "plain 2", 0.25)
    send(who["broke"], "broke 2", 1, "rejected")
    send(who["late"], "late 2", 25)
    send(who["back"], "back 2", 25)
    versions.go_back_to(first["back"])
    score(send(who["failed"], "failed 1", -9, "rejected"), 40, passed_check=False)
    score(send(who["failed"], "failed 2", -8, "rejected"), 0, passed_check=False)
    send(who["held"], "held 2", -1, "waiting")
    send(who["mate"], "mate alone")
    join(who["mate"], first["pair"].entrant)
    send(who["left"], "left 1")
    who["left"].memberships.get().places.update(state="past")
    send(who["banned"], "banned 1")
    Competition.objects.get().entrants.filter(places__member__account=who["banned"]).update(
        disqualified_for="Copied."
    )
    send(student("IDLE"), "stranger 1")
    send(Account.objects.get(username="olga"), "the teacher's")
    expected = {
        "PLAIN": ("plain 2", "06T17:15", ""),
        "BROKE": ("broke 1", "06T12:00", "did not pass the check"),
        "LATE": ("late 2", "07T18:00", f"replaces v{first['late'].id}, which was on time"),
        "BACK": ("back 1", "06T12:00", ""),
        "FAILED": ("failed 2", "06T09:00", "scored more"),
        "HELD": ("held 1", "06T12:00", "has not been checked yet"),
        "PAIR": ("pair 1", "06T12:00", ""),
        "MATE": ("pair 1", "06T12:00", ""),
        "LEFT": ("left 1", "06T12:00", "have since left"),
        "BANNED": ("banned 1", "06T12:00", "Disqualified on the site: Copied."),
        "account:IDLE": ("stranger 1", "06T12:00", "not on the roster"),
    }
    rows = listed(olga)
    idle = rows.pop("IDLE")
    assert (idle["sent"], idle["work"], rows["account:IDLE"]["account"]) == ("no", "", "IDLE")
    assert rows.keys() == expected.keys()
    for key, (work, time, doubt) in expected.items():
        row = rows[key]
        assert (row["work"], row["handed_in"]) == (work, f"2020-03-{time}:00+01:00")
        assert doubt in row["attention"] and bool(doubt) == bool(row["attention"]), key
    assert {key for key, row in rows.items() if row["group"]} == {"PAIR", "MATE"}
    states = [(each.id, each.state) for each in olga.get(PAGE).context["page"]]
    assert states[:3] == [("FAILED", "fails the check"), ("IDLE", "no upload"), ("account:IDLE", "passed")]
    assign(olga, LATE.format("2020-03-06 17:00Z"))
    assert listed(olga)["LATE"]["handed_in"] == "2020-03-07T18:00:00+01:00"


def test_a_student_is_told_what_lateness_costs_and_cannot_then_change_teams(olga):
    assign(olga, LATE.format("2020-03-06 17:00"))
    ann, bob = student("ann"), student("bob")
    score(late := send(ann, "1", 25), 50)
    page = browser_of(ann).get(f"/c/main/versions/{late.id}")
    assert page.context["penalty"][0] == 10 and "counts as 2 days" in page.text
    assert f"is handed in instead of v{late.id}" in browser_of(ann).get("/c/main/mine").text
    with pytest.raises(members.Conflict, match="deadline has passed"):
        members.accept(bob, late.entrant.invitation)
    assign(olga, LATE.format(f"{timezone.now() + timedelta(days=2):%Y-%m-%d}"))
    members.accept(bob, late.entrant.invitation)
    assert bob.memberships.get().entrant_in(late.entrant.competition) == late.entrant


def test_the_commonest_faults_are_those_of_each_latest_upload(olga):
    assign(olga, "seed = 5")
    assert "nothing to grade" in olga.get("/c/main/manage/submissions.zip").text
    for name, latest in {"ann": "slow", "bob": "slow", "cy": "crash", "di": None}.items():
        score(send(account := student(name), f"{name} 1"), causes={"mended": ""})
        score(send(account, f"{name} 2"), causes=latest and {latest: ""})
    unscored = send(student("ed"), "1", status="rejected")
    unscored.steps = [{"failure": {"cause": "slow", "headline": "", "cure": ""}}]
    unscored.save()
    faults = [(each.cause, len(each.rows)) for each in olga.get(PAGE).context["faults"]]
    assert faults == [("slow", 3), ("crash", 1)]
    Score.objects.update(passed_check=False)
    assert olga.get(PAGE).context["passed"] == 0


def test_no_route_gives_a_classmate_away(world):
    """ann entered under her own name before there was an assignment, and her team-mate has left."""
    Account.objects.filter(id=world.ann.id).update(username="hidden-account")
    world.ann.refresh_from_db()
    world.main.entrants.filter(id=world.entrant.id).update(name="hidden-name")
    roster = {"roster_id": "hidden-id", "roster_name": "hidden-roster", "roster_email": "hidden-@example.edu"}
    world.ann.memberships.update(**roster)
    assign(browser_of(world.olga), "seed = 5")
    newcomer = upload(Account.objects.create_user("hidden-newcomer"))
    rate(newcomer, 10)
    seen = {"ann": "", "bob": ""}
    # The link for a new password is ann's own secret.
    for _, role, _, text in answers(world, [each for each in ROUTES if each.name != "welcome"], seen):
        seen[role] += text
    assert "hidden-account" in seen["ann"] and str(POINTS) in seen["ann"]
    assert "hidden-" not in seen["bob"] and str(POINTS) not in seen["bob"]
    assert "hidden-newcomer" not in seen["ann"] and newcomer.entrant.name in seen["bob"]
    world.ann.memberships.get().places.update(state="past")
    assert "hidden-" not in browser_of(world.mate).get(f"/c/main/versions/{world.new.id}").text


def test_a_student_s_number_is_never_also_their_name(site):
    student = hand_ins.CourseStudent(Member(roster_id="17", account=Account(username="17")), [], None)
    assert (student.id, student.name) == ("17", "account:17")


def test_an_upload_s_time_keeps_its_zone_while_the_site_knows_no_deadline(site):
    course = Coursework(competition=Competition(time_zone="Europe/Paris"), text='title = "x"')
    assert course.time_of(datetime(2030, 3, 1, 22, 30, tzinfo=UTC)).isoformat() == "2030-03-01T23:30:00+01:00"
