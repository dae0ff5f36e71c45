"""Private rungs and books, from their upload to the export. The checks' results are made up."""

import io
import shutil
import zipfile

import pytest

from diam_arena.course.grading.plan import staff_bot
from diam_arena.course.rubric.assignment import read_assignment
from diam_arena.course.rubric.marks import read_marks
from diam_arena.game.book import load_book
from diam_arena.site.accounts.models import Account
from diam_arena.site.courses import export, private_files
from diam_arena.site.refusals import Conflict
from diam_arena.site.runner import loop
from tests.site.courses.helpers import assign, coursework, send, student
from tests.site.live import RANDOM_BOT

TEXT = """book = "own.txt"
[[rung]]
bot = "random"
points = 1
target = 1
[[rung]]
bot = "staff/boss"
points = 1
target = 1
[[item]]
name = "report"
points = 5
"""


@pytest.fixture
def give(club, monkeypatch):
    """Uploads a private file, and returns it once it has its verdict."""
    monkeypatch.setattr(loop, "DUTIES", ())
    assign(club.main, TEXT)

    def checked(rung, name, data):
        slot = private_files.store(Account.objects.get(username="olga"), coursework(), rung, name, data)
        return club.until(
            lambda: coursework().private_files.exclude(status="waiting").filter(rung=slot.rung).first()
        )

    return checked


@pytest.mark.parametrize(
    ("rung", "name", "data", "told"),
    [
        ("boss", "boss.py", f"{RANDOM_BOT}# broken".encode(), "It fell over."),
        ("boss", "essay.pdf", b"%PDF", "essay.pdf"),
        ("", "own.txt", b"O@a\nO@z", "own.txt, line 2"),
    ],
    ids=range(3),
)
def test_a_bad_file_fails_with_its_cause_and_stops_the_grading(give, tmp_path, rung, name, data, told):
    file = give(rung, name, data)
    assert file.status == "failed" and told in file.detail
    with pytest.raises(Conflict, match="failed its check"):
        export.write_export(coursework(), tmp_path)


def test_the_export_is_the_whole_assignment_even_after_a_restore(club, give, tmp_path):
    send(student("ann"), "1")
    assert [each.split(" has not")[0] for each in private_files.obstacles(coursework())] == [
        "The private rung boss",
        "The private book",
    ]
    first = give("boss", "boss.py", RANDOM_BOT.encode())
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("boss/bot.py", f"import search\n{RANDOM_BOT}")
        archive.writestr("boss/search.py", "DEPTH = 2")
    second = give("boss", "boss.zip", data.getvalue())
    assert give("", "own.txt", "O@a\r\nO@b\r\n".encode("utf-16")).detail == "It has 2 openings."
    assert not club.folder.unpacked_rung(first.id).exists()
    shutil.rmtree(club.folder.unpacked_rung(second.id))
    assert private_files.obstacles(coursework()) == ["The private rung boss waits for its check."]
    club.until(lambda: not private_files.obstacles(coursework()))
    export.write_export(coursework(), tmp_path)
    whole = read_assignment(tmp_path)
    assert whole.settings().seed == coursework().seed and read_marks(whole) == {"report": {}}
    assert load_book(whole.settings().book, 2) == [("O@a",), ("O@b",)]
    assert (staff_bot(whole.rungs[1]).folder / "search.py").read_text() == "DEPTH = 2"
