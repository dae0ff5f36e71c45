"""A teacher's kit, and a student who grades their own bot with it."""

from pathlib import Path

from tests.course.helpers import RUNG, rubric, text_of
from tests.support import sdk_bot, table
from tests.windows.inside.helpers import arena


def test_a_student_grades_the_starter_and_cannot_import_the_arena(tmp_path):
    rubric(tmp_path, rungs=RUNG.format("lookahead", 70, "50%", 1))
    arena("assignment", ".")
    grade = ("grade", "--assignment", "rubric.toml")
    assert "Total: 30 of 100 points." in arena(*grade, "bot-python", cwd="kit").stdout
    out = Path("kit/results/grades")
    arena("replay", next(out.glob("feedback/bot-python/lost-*.json")))

    sdk_bot(tmp_path / "kit/Zoë.py", setup="import diam_arena")
    arena(*grade, "Zoë.py", cwd="kit")
    assert table(out / "grades.csv")[0]["status"] == "no_start"
    assert "No module named 'diam_arena'" in text_of(out / "feedback/Zoë/feedback.html")
