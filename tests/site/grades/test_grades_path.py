"""From the Grade button to an answered appeal, with a real server, bots and browser."""

import zipfile

import pytest
import requests
from playwright.sync_api import expect

from tests.report.browser import chromium, visiting
from tests.site.browsing import LAPTOP, PHONE, fetch, make_account, press, sees
from tests.site.live import RANDOM_BOT, LiveSite
from tests.support import arena, table, wait_until

pytestmark = pytest.mark.slow
ASSIGNMENT = """title = "Homework"
move_time = "20s"
start_time = "60s"
[[rung]]
bot = "greedy"
points = 60
target = "100%"
openings = 2
[[item]]
name = "Report"
points = 10
"""


def set_up_the_course(live):
    """ann has a bot that plays, and bob one that does not start."""
    api, tokens = f"{live.url}/api/v1/courses", {name: live.token(name) for name in ("olga", "ann", "bob")}
    with requests.Session() as olga:
        olga.trust_env, olga.headers["Authorization"] = False, f"Bearer {tokens['olga']}"
        olga.post(api, json={"slug": "ai", "title": "Games", "time_zone": "UTC"}).raise_for_status()
        file = {"file": ("assignment.toml", ASSIGNMENT)}
        olga.post(f"{api}/ai/assignments", {"slug": "hw"}, files=file).raise_for_status()
        for name in ("ann", "bob"):
            olga.put(f"{api}/ai/people/{name}", json={"account": name}).raise_for_status()
    live.sql("UPDATE site_entrant SET is_withdrawn = 1")
    live.upload(tokens["ann"], "bot.py", RANDOM_BOT, "hw")
    live.upload(tokens["bob"], "bot.py", f"import no_such_module\n{RANDOM_BOT}", "hw")


def test_a_class_is_graded_through_a_restart_and_an_appeal_changes_a_grade(tmp_path):
    with (
        LiveSite(tmp_path / "site", jobs=2) as live,
        chromium() as browser,
        visiting(browser, live.url, **LAPTOP) as olga,
        visiting(browser, live.url, **PHONE) as ann,
    ):
        olga.goto(live.link)
        make_account(olga, "olga")
        ann.goto(f"{live.url}/accounts/signup/")
        make_account(ann, "ann")
        set_up_the_course(live)
        olga.goto(f"{live.url}/c/hw/manage/grades")
        press(olga, "Grade the class")
        olga.goto("about:blank")
        wait_until(lambda: live.sql("SELECT * FROM site_snapshot WHERE fingerprint != ''"))
        live.stop()
        assert not live.sql("SELECT * FROM site_outcome")
        live.start()
        olga.goto(f"{live.url}/c/hw/manage/grades")
        sees(olga, "These are drafts")

        press(olga, "Marks")
        olga.get_by_label("Points for ann").fill("7")
        olga.get_by_label("Points for bob").fill("4")
        press(olga, "Save these marks")
        press(olga, "Students")
        sees(olga, "Release the grades…")
        press(olga, "Release the grades…")
        sees(olga, "Need a look: 1.")
        press(olga, "Release 2 grades")

        ann.goto(f"{live.url}/c/hw/")
        press(ann, "Grade")
        before = float(ann.locator(".tiles dd").first.inner_text().split()[0])
        press(ann, "Read the feedback")
        expect(ann.locator(".board").first).to_be_visible()
        press(ann, "← Back to the site")
        ann.get_by_label("Your question").fill("Was the report read to its end?")
        press(ann, "Send it to the staff")

        olga.goto(f"{live.url}/courses/ai/appeals")
        press(olga, "ann, Homework")
        olga.get_by_label("Value").fill("2")
        olga.get_by_label("Reason, which the student sees").fill("The appendix counts.")
        press(olga, "Add the override")
        olga.get_by_label("Your answer").fill("It was not. Sorry.")
        press(olga, "Send the answer")
        ann.reload()
        sees(ann, "It was not. Sorry.")
        sees(ann, f"Changed from {before:g} of 100 to {before + 2:g} of 100.")

        press(olga, "Students")
        sees(olga, "Download grades.csv")
        ours = table(fetch(olga, "Download grades.csv", tmp_path))
        zipfile.ZipFile(fetch(olga, "Download the export", tmp_path)).extractall(tmp_path)
    assert "Traceback" not in live.log()

    arena(
        "grade", "submissions.zip", "--assignment", "assignment.toml", "--out", "grades", cwd=tmp_path / "hw"
    )
    assert table(tmp_path / "hw/grades/grades.csv") == ours
    assert [(row["status"], float(row["points"])) for row in ours] == [
        ("graded", before + 2),
        ("no_start", 4),
    ]
