"""Making, editing and removing an assignment, from a file and in the form."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest
from django.db import connection

from diam_arena.course.kit import open_assignment, write_kit
from diam_arena.settings import Settings
from diam_arena.site.accounts.models import Account
from diam_arena.site.competitions.forms import CompetitionForm
from diam_arena.site.competitions.models import Competition
from diam_arena.site.courses import private_files
from diam_arena.site.courses.models import Course, Coursework
from diam_arena.site.uploads.models import Version
from tests.site.courses.helpers import DUE, LATE, as_shown, coursework, send, student, unzipped
from tests.site.courses.routes import POINTS, score
from tests.site.forms import agree
from tests.site.table import ROUTES, Table
from tests.site.world import browser_of, file, notes, program_of, rate, submit, upload

PAGE, EDIT, NEW = "/c/main/manage/course", "/c/main/manage/assignment", "/courses/main/assignments/new"
PRIVATE = """title = "Task"
notes = "Work *alone*."
seed = 918273645546372819  # secret-comment
book = "{0}/secret-book.txt"
move_time = "250ms"
time_zone = "Europe/Berlin"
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


EVERY_KEY = """title = "All"
notes = "One.\\n\\nTwo."
languages = ["java", "python"]
players = 2
clock = "10s+0.1s"
memory = "256MB"
max_plies = 90
book = "own.txt"
packages = ["msgpack"]
deadline = "2999-03-06"
[late]
grace = "1h"
per_day = 2.5
cap = "33.25%"
[points]
check = 0
[[rung]]
bot = "greedy"
name = "Second"
points = 7.25
target = 0.3333
[[rung]]
bot = "own.py"
patience = "2min"
points = 1
target = "5%"
openings = 3
[[item]]
name = "report"
points = 20
[league]
bonus = 2
aliases = false
"""


def assign(client, text):
    data = text if isinstance(text, bytes) else text.encode()
    return notes(submit(client, PAGE, PAGE, confirmed="yes", **file("assignment.toml", data)))


def edit(client, page=EDIT, **changes):
    return submit(client, page, page, **as_shown(client.get(page).context["form"]) | changes)


def test_the_kit_is_the_command_s_and_nothing_private_is_kept_or_opened(olga, tmp_path):
    text = PRIVATE.format(tmp_path.as_posix())
    # None of the files that it names exists yet.
    said = assign(olga, text.replace("\n", "\r\n").encode("utf-16"))
    for told in "seed is not used", "paths of your own", "secret-marks.csv", "champion has not been uploaded":
        assert told in said
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as database:
        stored = "".join(database.iterdump())
    assert "Work *alone*" in stored
    assert "secret-" not in stored and "918273645546372819" not in stored
    (tmp_path / "secret-folder").mkdir()
    for name, content in (
        # On a site, an assignment that names no libraries allows the starters' alone.
        ("assignment.toml", f"libraries = {{}}\n{text}"),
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
        ("[[override]]\nid = '1'", "holds overrides"),
        ("tilte = 'x'", 'unknown key "tilte"'),
        (b"PK\3\4", "Send only assignment.toml"),
        ("#" * (1 << 21), "larger than 1 MB"),
        ("players = 4", "another assignment for that many"),
        ('move_time = "none"', "lifts a limit"),
        ('packages = ["no-such-package"]', "pip install no-such-package"),
        ("max_plies = 2", "leaves no move"),
        ('[[rung]]\nbot = "master:0"\npoints = 1\ntarget = 1', "for the plies"),
        ('[[rung]]\nbot = "mine.py"\npoints = 1\ntarget = 1', "only private rungs"),
    ],
    ids=range(12),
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
    assign(olga, f"notes = 'More'\ntitle = 'New'\n{DUE}")
    assert program_of("ann").get(f"/api/v1/versions/{version.id}").json()["score"]["points"] == POINTS
    assert "scored again" in assign(olga, "[points]\ncheck = 1")
    shown = program_of("ann").get(f"/api/v1/versions/{version.id}").json()
    assert (shown["score"]["status"], shown["entrant"]) == ("waiting", alias)
    assert olga.get(f"/c/main/versions/{version.id}/feedback").status_code == 404


def test_saving_the_form_untouched_changes_nothing(olga):
    assign(olga, EVERY_KEY)
    before = coursework()
    assert notes(edit(olga)).startswith("The assignment is set.")
    after = coursework()
    for name in (
        "title",
        "notes",
        "packages",
        "late",
        "check_points",
        "rungs",
        "marked",
        "league",
        "has_own_book",
    ):
        assert getattr(after.assignment, name) == getattr(before.assignment, name), name
    assert (after.assignment.settings(), after.seed) == (before.assignment.settings(), before.seed)
    assert after.deadline.second == 59


def test_the_form_makes_a_whole_assignment_that_is_hidden_at_first(olga):
    assign(olga, "seed = 5")
    rows = {"rung-0-bot": "", "rung-4-bot": "private", "rung-4-name": "boss", "item-0-name": "report"}
    rows |= {"rung-4-points": "5", "rung-4-target": "50", "item-0-points": "2,5"}
    said = notes(edit(olga, NEW, slug="hw2", deadline="2999-07-01T12:00", per_day="10%", team_size=2, **rows))
    made = coursework("hw2")
    assert "Students cannot see it" in said and "boss has not been uploaded" in said and not made.has_opened
    assert [each.name for each in made.assignment.rungs] == ["greedy", "lookahead", "expert", "boss"]
    assert (made.assignment.maximum, made.assignment.rungs[3].target) == (92.5, 0.5)
    assert (made.deadline, made.competition.team_size) == (datetime(2999, 7, 1, 10, tzinfo=UTC), 2)
    assert made.seed != coursework().seed and not made.competition.is_public


@pytest.mark.parametrize(
    ("changes", "told"),
    [
        ({"memory": "lots"}, 'id="id_memory_error"'),
        ({"move_time": ""}, "lifts a limit"),
        ({"late_penalty": "5", "per_day": "5"}, "Keep one of them"),
        ({"rung-1-bot": "random"}, "two rungs are called random"),
        ({"rung-0-bot": "/etc/passwd"}, "not one of the available choices"),
        ({"rung-0-target": "0"}, "every bot reaches that"),
        ({"rung-4-points": "5"}, "Choose the opponent"),
        ({"item-0-name": "report"}, "Give both"),
        ({"deadline": "2030-03-31T02:30"}, "The clocks change"),
        ({"deadline": "2030-03-06T17:00", "closes_at": "2030-03-06T16:00"}, "before the deadline"),
    ],
    ids=range(10),
)
def test_a_bad_form_comes_back_as_it_was_sent_and_changes_nothing(olga, changes, told):
    assign(olga, "seed = 5")
    before, page = coursework().text, edit(olga, title="Typed", **changes).text
    assert told in page and 'value="Typed"' in page and coursework().text == before


def test_an_edit_that_reaches_students_work_is_made_once_its_effects_are_read(olga):
    assign(olga, DUE)
    score(send(student("ann"), "1"))
    changes = {"deadline": "2020-03-05T17:00", "check": "1"}
    question = edit(olga, **changes)
    follows = question.context["question"].losses
    assert "The work of 1 student becomes late." in follows and "scored again" in follows[0]
    assert coursework().deadline.day == 6 and Version.objects.filter(score__points=POINTS).exists()
    agree(olga, question)
    assert coursework().deadline.day == 5
    logged = coursework().competition.actions.last()
    assert logged.account.username == "olga" and "deadline to 2020-03-05 17:00" in logged.text


def test_a_renamed_private_rung_keeps_its_file(olga):
    assign(olga, EVERY_KEY)
    submit(olga, EDIT, f"{EDIT}/private", rung="own", **file("own.py", b"pass"))
    assert "no longer has" in notes(submit(olga, EDIT, f"{EDIT}/private", rung="Second", **file()))
    edit(olga, **{"rung-1-name": "boss"})
    assert [(each.rung, each.status) for each in private_files.slots(coursework())] == [
        ("boss", "waiting"),
        ("", "missing"),
    ]


def test_a_removed_assignment_comes_back_whole_and_keeps_its_name(olga):
    assign(olga, DUE)
    version = send(ann := student("ann"), "1")
    edit(olga, NEW, slug="oops", title="Mistake")
    for slug in "main", "oops":
        submit(olga, "/", f"/c/{slug}/manage/course/remove", confirmed="yes")
    assert browser_of(ann).get("/c/main/mine").status_code == 404
    assert not browser_of(ann).get("/courses/main/").context["rows"]
    assert "Bring it back on" in edit(olga, NEW, slug="main").text
    assert "Bring it back on" in edit(olga, NEW, slug="oops", title="Meant").text
    submit(olga, "/", "/courses/main/assignments/main/back")
    assert [each.competition.slug for each in Course.objects.get().assignments()] == ["main"]
    assert browser_of(ann).get("/c/main/mine").context["hand_in"].version == version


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
    for _, role, _, text in Table(world).answers([each for each in ROUTES if each.name != "welcome"], seen):
        seen[role] += text
    assert "hidden-account" in seen["ann"] and str(POINTS) in seen["ann"]
    assert "hidden-" not in seen["bob"] and str(POINTS) not in seen["bob"]
    assert "hidden-newcomer" not in seen["ann"] and newcomer.entrant.name in seen["bob"]
    world.ann.memberships.get().places.update(state="past")
    assert "hidden-" not in browser_of(world.mate).get(f"/c/main/versions/{world.new.id}").text
