"""A folder that release 1 graded keeps its students, and the games of those whose files are the same.

tests/data/release-1-grades.zip is its output for `CLASS`, without the feedback, logs and pages' contents.
"""

import csv
import zipfile

import pytest

from diam_arena.course.upgrading import open_folder
from tests.course.helpers import RUNG, grade, rows, rubric
from tests.course.made_up_class import bot, write_tree, zip_of
from tests.support import ROOT, games, table


def using_data(with_it, without_it):
    head = "import os\nHAS = os.path.exists('../data/w.csv')\n"
    return head.encode() + bot(f"{with_it} if HAS else {without_it}")


CLASS = {
    "full/src/bot.py": using_data(3, 3),
    "weaker/src/bot.py": using_data(3, 0),
    "crashes/src/bot.py": bot(3, first="import os; os.path.exists('../data/w.csv') or os._exit(1)"),
    "unused/src/bot.py": bot(0),
    **{f"{name}/data/w.csv": "1" for name in ("full", "weaker", "crashes", "unused")},
    "damaged/hw.zip": b"PK",
}
RUNGS = RUNG.format("greedy", 70, "50%", 1)


@pytest.fixture
def out(tmp_path):
    with zipfile.ZipFile(ROOT / "tests/data/release-1-grades.zip") as archive:
        archive.extractall(tmp_path / "out")
    return tmp_path / "out"


@pytest.mark.slow
def test_those_who_now_have_more_of_their_files_play_again_and_are_listed(tmp_path, out):
    before, old = rows(out), {game["id"] for game in games(out)}
    write_tree(tmp_path, {"class.zip": zip_of(CLASS)})
    said = grade(tmp_path / "class.zip", out, rubric(tmp_path, rungs=RUNGS), "--sandbox", "off").stdout
    played = {seat for game in games(out) if game["id"] not in old for seat in game["seats"]}
    assert played == {"full", "weaker", "crashes", "greedy"}
    changed = {key: row["points"] for key, row in rows(out).items() if row["points"] != before[key]["points"]}
    assert changed == {"weaker": "100", "crashes": "100"}
    listed = {row["id"]: row["why"] for row in table(out / "changes.csv")}
    assert listed.keys() == changed.keys() and all(
        "The files have changed." in why for why in listed.values()
    )
    assert "with the same points: full." in said and "had been edited" not in said


def test_a_late_download_alone_adds_to_its_class(tmp_path, out):
    write_tree(tmp_path, {"late.zip": zip_of({"late/bot.py": bot(3)})})
    said = grade(tmp_path / "late.zip", out, rubric(tmp_path, rungs=RUNGS), "--dry-run").stdout
    assert "10 games: 2 already stored, 8 to play." in said
    assert "damaged: undecided. hw.zip is damaged" in said


def test_its_table_may_have_been_saved_again_with_semicolons(out):
    ledger, lines = open_folder(out, None).ledger, table(out / "grades.csv")
    with (out / "grades.csv").open("w", encoding="utf-8", newline="") as file:
        saved = csv.DictWriter(file, list(lines[0]), delimiter=";")
        saved.writeheader()
        saved.writerows(line | {"points": line["points"] and f"{line['points']},00"} for line in lines)
    assert open_folder(out, None).ledger == ledger and len(ledger.rows) == 5
