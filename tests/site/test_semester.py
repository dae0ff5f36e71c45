"""A made-up semester, with a real server, bots and browser, on a clock that the test sets.

tina teaches, and asa assists. ann and bob are namesakes. cyrus drops out, and di joins late.
"""

import io
import re
import zipfile
from contextlib import ExitStack
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from diam_arena.game import solver
from tests.report.browser import chromium, visiting
from tests.site.browsing import PHONE, choose, fetch, make_account, press, sees, sign_in
from tests.site.clock import Clock
from tests.site.live import RANDOM_BOT, LiveSite
from tests.support import arena, table, wait_until, write

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]
PEOPLE = "olga", "tina", "asa", "ann", "bob", "cyrus", "di"
ZONE = "America/New_York"
HOMEWORK_1 = """title = "Homework 1"
move_time = "20s"
start_time = "60s"
deadline = "2026-03-06 17:00"
[late]
per_day = "10%"
[[rung]]
bot = "random"
points = 50
target = "100%"
openings = 2
[[rung]]
bot = "staff.py"
points = 10
target = "100%"
openings = 1
[[item]]
name = "Report"
points = 10
"""
# Each namesake's student number is the other's number in Moodle.
ROSTER = "Student ID,Name,Email\n11,Sam Lee,ann@example.edu\n12,Sam Lee,bob@example.edu\n"
CY, DI = "13,Cyrus Roy,cyrus@example.edu\n", "14,Di Wu,di@example.edu\n"
WORKSHEET = """Identifier,Full name,Email address,Status,Grade,Maximum grade,Feedback comments
Participant 12,Sam Lee,ann@example.edu,No submission,,100.00,
Participant 11,Sam Lee,bob@example.edu,No submission,,100.00,
Participant 7,Di Wu,di@example.edu,No submission,,100.00,
"""
BROKEN_BOT = f"import no_such_module\n{RANDOM_BOT}"


def test_a_semester(tmp_path):
    clock = Clock(tmp_path / "clock", ZoneInfo(ZONE))
    clock.set("2026-03-01 09:00")
    live = LiveSite(tmp_path / "site", jobs=2, env=clock.env)
    with live, chromium() as browser, ExitStack() as stack:
        pages = {name: stack.enter_context(visiting(browser, live.url, "/api", **PHONE)) for name in PEOPLE}
        term = SimpleNamespace(live=live, clock=clock, folder=tmp_path, **pages)
        for step in (
            the_course_is_made,
            the_first_assignment_is_set,
            students_join_and_upload,
            the_roster_changes,
            the_deadline_passes,
            the_class_is_graded_through_a_restart,
            the_grades_are_released,
            an_appeal_changes_a_grade,
            the_grades_leave_the_site,
            a_second_assignment_leaves_the_first_alone,
            a_student_is_erased,
            the_course_is_erased,
        ):
            step(term)
    assert "Traceback" not in live.log()


def go(term, page, path):
    page.goto(term.live.url + path)


def close_the_pages(term):
    """A page that is live would complain of a restart, or of the end of its session."""
    for name in PEOPLE:
        getattr(term, name).goto("about:blank")


def stop_the_ladders(term):
    """Their games would only take time."""
    term.live.sql("UPDATE site_entrant SET is_withdrawn = 1")


def apply_roster(term, text):
    """Return the link of each student who has not joined, by their id."""
    go(term, term.tina, "/courses/ai/people")
    choose(term.tina, "roster.csv", text)
    press(term.tina, "Show the changes")
    for box in term.tina.locator("[name=drop]").all():
        box.check()
    press(term.tina, "Apply these changes")
    rows = table(fetch(term.tina, "Download the list, with links", term.folder))
    return {row["id"]: row["link"] for row in rows}


def join(page, link, name):
    page.goto(link)
    press(page, "Make an account")
    make_account(page, name)
    press(page, f"Join as {name}")


def upload(term, page, code, assignment="ai-hw1"):
    go(term, page, f"/c/{assignment}/mine")
    choose(page, "bot.py", code)
    sees(page, "Read the feedback")
    stop_the_ladders(term)


def points_seen(term, page, assignment="ai-hw1"):
    go(term, page, f"/c/{assignment}/grade")
    return float(page.locator(".tiles dd").first.inner_text().split()[0])


def late(term):
    """A day costs a tenth of what the bot earned, and nothing of the report's 7."""
    return pytest.approx(0.9 * (term.full - 7) + 7, abs=0.011)


def files_with(folder, *words):
    """Return the files that hold any of these words, even inside a zip."""

    def holds(data):
        if any(word.encode() in data for word in words):
            return True
        if not data.startswith(b"PK\3\4"):
            return False
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return any(holds(archive.read(name)) for name in archive.namelist())

    return [path for path in folder.rglob("*") if path.is_file() and holds(path.read_bytes())]


def the_course_is_made(term):
    olga = term.olga
    stop_the_ladders(term)
    olga.goto(term.live.link)
    make_account(olga, "olga")
    go(term, olga, "/organise/new-course")
    olga.get_by_label("Title").fill("Made-up course")
    olga.get_by_label("Short name").fill("ai")
    olga.get_by_label("Time zone").select_option(ZONE)
    olga.get_by_label("Last day").fill("2026-03-13")
    press(olga, "Make the course")
    for by, name, role in (olga, "tina", "teacher"), (term.tina, "asa", "assistant"):
        go(term, getattr(term, name), "/accounts/signup/")
        make_account(getattr(term, name), name)
        go(term, by, "/courses/ai/people")
        by.get_by_label("Their account's name").fill(name)
        by.get_by_label("Role").first.select_option(role)
        press(by, "Add the account")
    go(term, term.asa, "/courses/ai/people")
    press(term.asa, "tina")
    expect(term.asa.locator("main form")).to_have_count(0)


def the_first_assignment_is_set(term):
    tina = term.tina
    term.links = apply_roster(term, ROSTER + CY)
    press(tina, "Assignments")
    press(tina, "New assignment")
    tina.get_by_text("Or make it from an assignment.toml").click()
    choose(tina, "assignment.toml", HOMEWORK_1)
    press(tina, "Make it from the file")
    stop_the_ladders(term)
    tina.locator(".slot [type=file]").set_input_files(write(term.folder / "staff.py", RANDOM_BOT))
    press(tina, "Upload it")
    expect(tina.locator(".slot .badge")).to_have_text("passed", timeout=120_000)


def students_join_and_upload(term):
    ann = term.ann
    for name, number in ("ann", "11"), ("bob", "12"), ("cyrus", "13"):
        join(getattr(term, name), term.links[number], name)
    sees(ann, "No assignment has opened yet")
    term.clock.set("2026-03-02 09:05")
    ann.reload()
    press(ann, "Homework 1")
    zipfile.ZipFile(fetch(ann, "Download the kit", term.folder)).extractall(term.folder)
    upload(term, ann, RANDOM_BOT)
    press(ann, "Read the feedback")
    expect(ann.locator(".board").first).to_be_visible()
    assert ann.evaluate("origin") == "null"
    assert bool(re.search(r"Ply \d+: ", ann.content())) == solver.available()

    bot, home = write(term.folder / "bot.py", RANDOM_BOT), term.folder / "home"
    arena("grade", bot, "--assignment", term.folder / "kit/rubric.toml", "--out", home)
    (at_home,) = table(home / "grades.csv")
    assert term.live.sql("SELECT points FROM site_score") == [(float(at_home["points"]),)]

    upload(term, term.cyrus, f"# The code of Cyrus.\n{BROKEN_BOT}")
    go(term, term.asa, "/c/ai-hw1/")
    press(term.asa, "Class")
    expect(term.asa.locator("[data-live=faults]")).to_contain_text("no_such_module")


def the_roster_changes(term):
    term.clock.set("2026-03-05 12:00")
    join(term.di, apply_roster(term, ROSTER + DI)["14"], "di")
    press(term.asa, "Extensions")
    expect(term.asa.get_by_label("Cyrus Roy")).to_have_count(0)
    term.asa.get_by_label("Di Wu").check()
    # The clocks change between the two deadlines.
    term.asa.get_by_label("New deadline").fill("2026-03-09T17:00")
    press(term.asa, "Give the extension")
    go(term, term.di, "/courses/ai/")
    sees(term.di, "extended")


def the_deadline_passes(term):
    """All send the same bot: bob a day late, ann again after her timely one, and di within her extension."""
    term.clock.set("2026-03-07 10:00")
    bot, token = term.folder / "bot.py", term.live.token("bob")
    said = arena("submit", bot, "--to", f"{term.live.url}/c/ai-hw1", env={"DIAM_API_TOKEN": token}).stdout
    assert "which counts as 1 day" in " ".join(said.split())
    stop_the_ladders(term)
    upload(term, term.ann, f"# Tidied up.\n{RANDOM_BOT}")
    term.clock.set("2026-03-09 16:30")
    upload(term, term.di, RANDOM_BOT)
    term.clock.set("2026-03-10 09:00")


def the_class_is_graded_through_a_restart(term):
    live, asa = term.live, term.asa
    go(term, asa, "/c/ai-hw1/manage/grades")
    press(asa, "Grade the class")
    close_the_pages(term)
    wait_until(lambda: live.sql("SELECT * FROM site_snapshot WHERE fingerprint != ''"))
    live.stop()
    assert not live.sql("SELECT * FROM site_outcome")
    live.start()
    go(term, asa, "/c/ai-hw1/manage/grades")
    sees(asa, "These are drafts")
    press(asa, "Marks")
    for field in asa.get_by_label("Points for").all():
        field.fill("7")
    press(asa, "Save these marks")
    press(asa, "Grades")
    expect(asa.get_by_text("Release the grades")).to_have_count(0)


def the_grades_are_released(term):
    go(term, term.ann, "/c/ai-hw1/grade")
    expect(term.ann.locator(".tiles")).to_have_count(0)
    go(term, term.tina, "/c/ai-hw1/manage/grades")
    sees(term.tina, "Release the grades…")
    press(term.tina, "Release the grades…")
    press(term.tina, "Release 3 grades")
    term.full = points_seen(term, term.di)
    assert 37 <= term.full <= 97
    assert points_seen(term, term.bob) == late(term)
    assert points_seen(term, term.ann) == term.full


def an_appeal_changes_a_grade(term):
    ann, asa = term.ann, term.asa
    press(ann, "Read the feedback")
    expect(ann.locator(".board").first).to_be_visible()
    press(ann, "← Back to the site")
    ann.get_by_label("Your question").fill("Was the report read to its end?")
    press(ann, "Send it to the staff")
    go(term, asa, "/courses/ai/appeals")
    press(asa, "Sam Lee, Homework 1")
    asa.get_by_label("Value").fill("2")
    asa.get_by_label("Reason, which the student sees").fill("The appendix counts.")
    press(asa, "Add the override")
    asa.get_by_label("Your answer").fill("It was not. Sorry.")
    press(asa, "Send the answer")
    ann.reload()
    sees(ann, "It was not. Sorry.")
    sees(ann, f"Changed from {term.full:g} of 100 to {term.full + 2:g} of 100.")


def the_grades_leave_the_site(term):
    tina, export = term.tina, term.folder / "ai-hw1"
    go(term, tina, "/c/ai-hw1/manage/grades")
    sees(tina, "Download grades.csv")
    ours = table(fetch(tina, "Download grades.csv", term.folder))
    assert [(row["id"], row["late"]) for row in ours] == [("14", ""), ("11", ""), ("12", "late")]
    zipfile.ZipFile(fetch(tina, "Download the export", term.folder)).extractall(term.folder)
    flags = "--assignment", "assignment.toml", "--out", "grades"
    arena("grade", "submissions.zip", *flags, cwd=export, env={"TZ": "Pacific/Auckland"})
    assert table(export / "grades/grades.csv") == ours

    choose(tina, "worksheet.csv", WORKSHEET)
    press(tina, "Fill it in")
    filled = table(fetch(tina, "Download the file to upload", term.folder))
    assert {row["Email address"]: float(row["Grade"]) for row in filled} == (
        {"ann@example.edu": term.full + 2, "bob@example.edu": late(term), "di@example.edu": term.full}
    )


def a_second_assignment_leaves_the_first_alone(term):
    tina = term.tina
    go(term, tina, "/courses/ai/")
    press(tina, "New assignment")
    tina.get_by_label("Title").fill("Homework 2")
    tina.get_by_label("Opens").last.fill("")
    tina.get_by_label("Deadline", exact=True).fill("2026-03-12T17:00")
    tina.get_by_label("Time for a move").fill("20s")
    tina.get_by_label("Time to start").fill("60s")
    for row, rung in enumerate(tina.locator("fieldset[aria-label^=Rung]").all()[:4]):
        rung.get_by_label("Openings").fill("1")
        rung.get_by_label("Opponent").select_option("" if row else "random")
    press(tina, "Make the assignment")
    stop_the_ladders(term)
    go(term, term.bob, "/courses/ai/")
    expect(term.bob.locator("[data-key=ai-hw2]")).to_contain_text("nothing yet")
    upload(term, term.bob, BROKEN_BOT, "ai-hw2")
    term.clock.set("2026-03-13 09:00")
    go(term, tina, "/c/ai-hw2/manage/grades")
    press(tina, "Grade the class")
    sees(tina, "Release the grades…")
    press(tina, "Release the grades…")
    tina.get_by_role("button", name=re.compile(r"Release \d")).click()
    sees(tina, "released")
    assert points_seen(term, term.bob, "ai-hw2") == 0
    assert points_seen(term, term.bob) == late(term)


def a_student_is_erased(term):
    tina, site, traces = term.tina, term.live.folder.path, ("Cyrus", "cyrus@example.edu")
    go(term, term.cyrus, "/account")
    own = fetch(term.cyrus, "Download your data", term.folder)
    assert own in files_with(term.folder, "The code of Cyrus.")
    assert len(files_with(site, *traces)) > 1
    go(term, tina, "/courses/ai/people?show=dropped")
    press(tina, "Cyrus Roy")
    press(tina, "Erase")
    press(tina, "Erase for good")
    sees(tina, "The erasure is complete")
    assert files_with(site, *traces) == []
    assert points_seen(term, term.ann) == term.full + 2


def the_course_is_erased(term):
    tina, site, traces = term.tina, term.live.folder.path, ("Sam Lee", "Di Wu", "The appendix counts.")
    go(term, tina, "/courses/ai/keeping")
    tina.get_by_label("Days to keep it").fill("40")
    press(tina, "Save")
    close_the_pages(term)
    # The day has come, but no teacher has seen the warning.
    term.live.stop()
    term.clock.set("2026-06-01 09:00")
    term.live.start()
    wait_until(lambda: term.live.sql("SELECT 1 FROM site_expiry WHERE warned_of IS NOT NULL"))
    sign_in(tina, term.live.url, "tina")
    sees(tina, "will erase itself")
    assert files_with(site, *traces)
    press(tina, "keep the course longer")
    press(tina, "Erase the course")
    press(tina, "Erase for good")
    sees(tina, "The erasure is complete")
    assert files_with(site, *traces) == []
