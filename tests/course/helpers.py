"""Small rubrics, and reading what a grading wrote."""

import html
import re

from tests.support import arena, table, write

SEED = 987654321987654321
RUNG = '[[rung]]\nbot = "{}"\npoints = {}\ntarget = "{}"\nopenings = {}\n'
ONE_RUNG = RUNG.format("random", 70, "50%", 1)


def rubric(folder, top="", rungs=ONE_RUNG, move_time="60s"):
    """Out of 100 with the default rung, and with limits that a noisy machine meets."""
    limits = f'seed = {SEED}\nmove_time = "{move_time}"\nstart_time = "60s"\n'
    return write(folder / "assignment.toml", f"{limits}{top}\n{rungs}")


def grade(submissions, out, assignment, *arguments, **options):
    return arena("grade", submissions, "--out", out, "--assignment", assignment, *arguments, **options)


def rows(out):
    return {row["id"]: row for row in table(out / "grades.csv")}


def text_of(page):
    """What a reader sees of a page, replays aside."""
    body = re.sub(r"(?s)<(script|style)\b.*?</\1>", "", page.read_text("utf-8"))
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def feedback(out, key):
    """The folder of the submission with this id."""
    (folder,) = [path for path in (out / "feedback").iterdir() if path.name.endswith(key)]
    return folder
