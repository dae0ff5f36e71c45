"""A whole course: a real server, bots and browser, and then `grade` on the zip."""

import re
import zipfile
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from diam_arena.game import solver
from tests.report.browser import chromium, visiting
from tests.site.live import RANDOM_BOT, LiveSite
from tests.site.test_paths import LAPTOP, PHONE, choose, fetch, make_account, press, sees
from tests.support import arena, table, wait_until, write

pytestmark = pytest.mark.slow
NO_HOUSE_BOTS = "UPDATE site_entrant SET is_withdrawn = 1 WHERE is_house_bot"
ZONE = "Pacific/Auckland"
DEADLINE = (datetime.now(ZoneInfo(ZONE)) - timedelta(hours=3)).strftime("%Y-%m-%d %H:%M")
ASSIGNMENT = f"""title = "Homework 3"
seed = 918273645546372819
move_time = "5s"
deadline = "{DEADLINE}"
[late]
per_day = "10%"
[[rung]]
bot = "random"
points = 30
target = "100%"
openings = 2
[[rung]]
bot = "greedy"
points = 30
target = "100%"
openings = 1
[[rung]]
bot = "staff.py"
points = 10
target = "100%"
openings = 1
"""
# Namesakes, and each student number is the other's number in Moodle.
ROSTER = (
    "Student ID,Name,Email\n11,Sam Lee,a@example.edu\n12,Sam Lee,b@example.edu\n13,Cy Roy,c@example.edu\n"
)
WORKSHEET = """Identifier,Full name,Email address,Status,Grade,Maximum grade,Feedback comments
Participant 12,Sam Lee,a@example.edu,No submission,,100.00,
Participant 11,Sam Lee,b@example.edu,No submission,,100.00,
Participant 7,Cy Roy,c@example.edu,No submission,,100.00,
"""


def test_a_course_from_its_assignment_to_its_gradebook(tmp_path):
    assignment = write(tmp_path / "hw3/assignment.toml", ASSIGNMENT)
    write(tmp_path / "hw3/staff.py", RANDOM_BOT)
    live = LiveSite(tmp_path / "site", jobs=2)
    bob, cy = live.token("bob"), live.token("cy")
    live.sql(NO_HOUSE_BOTS)
    with (
        live,
        chromium() as browser,
        visiting(browser, live.url, **LAPTOP) as olga,
        visiting(browser, live.url, **PHONE) as ann,
    ):
        olga.goto(live.link)
        make_account(olga, "olga")
        olga.goto(f"{live.url}/organise/new-course")
        olga.get_by_label("Title").fill("Made-up course")
        olga.get_by_label("Short name").fill("ai")
        olga.get_by_label("Time zone").select_option(ZONE)
        press(olga, "Make the course")
        press(olga, "People")
        choose(olga, "roster.csv", ROSTER)
        press(olga, "Show the changes")
        press(olga, "Apply these changes")
        links = [row["link"] for row in table(fetch(olga, "Download the list, with links", tmp_path))]
        press(olga, "Assignments")
        press(olga, "New assignment")
        olga.get_by_text("Or make it from an assignment.toml").click()
        choose(olga, "assignment.toml", ASSIGNMENT)
        press(olga, "Make it from the file")
        sees(olga, "Students cannot see it until")
        live.sql(NO_HOUSE_BOTS)
        olga.locator(".slot [type=file]").set_input_files(tmp_path / "hw3/staff.py")
        press(olga, "Upload it")
        expect(olga.locator(".slot .badge")).to_have_text("passed", timeout=120_000)
        olga.get_by_label("Opens").fill("")
        press(olga, "Save the assignment")
        sees(olga, "The assignment is set")
        for name, number in ("bob", 12), ("cy", 13):
            account = f"(SELECT id FROM site_account WHERE username = '{name}')"
            live.sql(f"UPDATE site_member SET account_id = {account} WHERE roster_id = '{number}'")

        ann.goto(links[0])
        press(ann, "Make an account")
        make_account(ann, "ann")
        press(ann, "Join as ann")
        press(ann, "Homework 3")
        zipfile.ZipFile(fetch(ann, "Download the kit", tmp_path)).extractall(tmp_path)
        press(ann, "My bot")
        choose(ann, "bot.py", RANDOM_BOT)
        sees(ann, "Read the feedback")
        own = int(ann.url.rpartition("/")[2])
        press(ann, "Upload another")
        press(ann, f"v{own}")
        press(ann, "Read the feedback")
        expect(ann.locator(".board").first).to_be_visible()
        assert ann.evaluate("origin") == "null"
        assert bool(re.search(r"Ply \d+: ", ann.content())) == solver.available()

        press(olga, "Extensions")
        olga.get_by_label("Sam Lee (11)").check()
        olga.get_by_label("New deadline").fill("2999-01-01T12:00")
        press(olga, "Give the extension")
        ann.goto(f"{live.url}/courses/ai/")
        sees(ann, "extended")

        bot = write(tmp_path / "bot.py", RANDOM_BOT)
        said = arena("submit", bot, "--to", f"{live.url}/c/ai-hw1", env={"DIAM_API_TOKEN": bob}).stdout
        late = re.search(r"provisional score and feedback will be at \S+/(\d+)", said)[1]
        assert "which counts as 1 day" in " ".join(said.split())
        broken = live.upload(cy, "bot.py", f"import no_such_module\n{RANDOM_BOT}", "ai-hw1")["id"]
        timely = f"{datetime.now(UTC) - timedelta(hours=4):%Y-%m-%d %H:%M:%S}"
        live.sql(f"UPDATE site_version SET uploaded_at = '{timely}' WHERE id = {broken}")
        wait_until(lambda: len(live.sql("SELECT * FROM site_score")) == 3, every=0.1)
        provisional = live.get(f"/api/v1/versions/{late}", bob)[1]["score"]
        press(olga, "Hand-ins")
        expect(olga.locator("[data-live=faults]")).to_contain_text("no_such_module")
        expect(olga.locator("[data-live=students] tbody tr").first).to_contain_text("fails the check")
        download = fetch(olga, "Download the submissions", tmp_path)
    assert "Traceback" not in live.log()

    arena("grade", bot, "--assignment", tmp_path / "kit/rubric.toml", "--out", tmp_path / "home")
    (at_home,) = table(tmp_path / "home/grades.csv")
    assert provisional == {"status": "graded", "points": float(at_home["points"]), "maximum": 90}
    assert 30 < provisional["points"] < 90

    out, worksheet = tmp_path / "grades", write(tmp_path / "worksheet.csv", WORKSHEET)
    flags = "--assignment", assignment, "--out", out, "--gradebook", worksheet
    arena("grade", download, *flags, env={"TZ": "America/Los_Angeles"})
    rows = {row["id"]: row for row in table(out / "grades.csv")}
    assert [(rows[key]["status"], rows[key]["late"]) for key in ("11", "12", "13")] == [
        ("graded", ""),
        ("graded", "late"),
        ("no_start", ""),
    ]
    full = float(rows["11"]["points"])
    assert rows["11"]["attention"] == rows["12"]["attention"] == ""
    filled = {row["Email address"]: float(row["Grade"]) for row in table(out / "gradebook-filled.csv")}
    assert filled == pytest.approx(
        {"a@example.edu": full, "b@example.edu": 0.9 * full, "c@example.edu": 0}, abs=0.011
    )
