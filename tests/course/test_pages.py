"""What the teacher and the student are told, on made-up games."""

from dataclasses import replace
from types import SimpleNamespace

from diam_arena.course.feedback.student import how_it_was_lost
from diam_arena.errors import MachineError
from diam_arena.game.records import Diagnosis, Fault, GameSpec
from diam_arena.results.store.analyses import GameAnalysis, MarkedMove
from tests.course.fake_grading import CRASHES, FILE, HANGS, LOSES, NEEDS_NUMPY, SENT, WINS, worksheet
from tests.course.helpers import ONE_RUNG, RUNG, feedback, text_of
from tests.course.made_up_class import write_tree
from tests.engine.fakes import record_of

GAME = record_of(GameSpec("g", ("ann", "boss"), ("O@a",) * 8, 0, (1, 2), (), 200), winner=1)


def test_a_cause_that_many_share_comes_first_and_the_list_counts_students(course):
    files = {f"{name}{FILE}": f"{NEEDS_NUMPY}#{name}" for name in ("Ann_7001", "Bo_7002")}
    files |= {f"Cy_7003{FILE}": WINS, "Cy_7003_assignsubmission_file/bot_final.py": LOSES}
    write_tree(course.folder / "class", files | {f"Di_7004{FILE}": CRASHES})
    draft = (7002, "Bo", "Draft (not submitted)", "")
    others = [(7001, "Ann", SENT, ""), (7003, "Cy", SENT, ""), (7004, "Di", SENT, "")]
    said = course.grade(gradebook=worksheet(course, draft, *others))
    cause = "ModuleNotFoundError: No module named 'numpy'"
    assert said.lstrip().startswith(f"2 of 4 fail for one cause: {cause}.")
    summary, attention = text_of(course.out / "summary.html"), course.column("attention")
    assert summary.index(cause) < summary.index("Submissions") and "Need a look 3" in summary
    assert "draft" in attention["7002"] and cause in attention["7002"] and "bot_final.py" in attention["7003"]
    assert "a crash of its own, at bot.py line 3. " in course.column("reason")["7004"]

    page = text_of(feedback(course.out, "7002") / "feedback.html")
    assert page.index(f"{cause}, at bot.py line 1") < page.index("Do without numpy") < page.index("Passes")
    assert "Bo said no valid hello" in page and "check BOT --assignment rubric.toml" in page
    assert "This work is a draft" in page
    assert "draft" not in text_of(feedback(course.out, "7003") / "feedback.html")
    for key in ("7002", "7004"):
        assert key not in (feedback(course.out, key) / "feedback.html").read_text("utf-8")


def test_a_lost_game_opens_at_the_move_that_its_heading_names():
    def blunder(ply):
        return MarkedMove(ply, ("O@a",), ("O@b",), loses_in=2)

    heading, plies = how_it_was_lost(GAME, GameAnalysis(9, (blunder(2), blunder(6)), (), ()), "ann")
    assert "Ply 6: O@a loses in 2" in heading and plies == 7
    crashed = replace(GAME, faults=[Fault(0, "crash", "")])
    assert how_it_was_lost(crashed, GameAnalysis(9, (blunder(2),), (), ()), "ann") == (
        "ann crashed after 9 plies",
        9,
    )


def test_a_private_rungs_fault_stays_private():
    faults = [
        Fault(seat, "no_start", word, Diagnosis(*[word] * 4)) for seat, word in enumerate(("own", "SECRET"))
    ]
    record = replace(GAME, faults=faults).seen_from(GAME.seats_of({"ann"}))
    assert "SECRET" not in record.to_json() and record.faults[0] == faults[0]


def test_a_rung_that_hangs_is_given_up_and_gives_nobody_points(course):
    write_tree(course.folder, {"boss.py": HANGS} | {f"class/s{n}.py": LOSES for n in range(6)})
    course.rubric(rungs=ONE_RUNG + RUNG.format("boss.py", 10, "50%", 5))
    assert "boss kept hanging" in course.grade()
    assert sum("boss" in game.seats for game in course.machine.played) <= 4
    assert {*course.column("points").values()} == {""} and {*course.column("status").values()} == {"pending"}
    assert "of its own, at" not in (feedback(course.out, "s0") / "feedback.html").read_text("utf-8")
    write_tree(course.folder, {"boss.py": WINS})
    course.grade()
    assert {*course.column("points").values()} == {"30"}
    assert all("boss" in game.seats for game in course.machine.played)


def test_a_rung_that_crashes_or_a_machine_that_fails_holds_back_only_that_student(course):
    write_tree(course.folder, {"boss.py": LOSES, "class/ann.py": WINS, "class/bo.py": WINS})
    course.rubric(rungs=RUNG.format("boss.py", 70, "50%", 1))
    course.machine.build_errors = {"bo": MachineError("The disk is full.")}
    course.grade()
    assert course.column("points") == {"ann": "100", "bo": ""}
    course.machine.build_errors, course.machine.habits = {}, {"boss": CRASHES}
    course.grade()
    assert (
        course.column("points") == {"ann": "100", "bo": ""} and "--retry" in course.column("attention")["bo"]
    )
    course.machine.habits = {}
    course.grade(retry=["bo"])
    assert course.column("points") == {"ann": "100", "bo": "100"}


def test_a_hostile_manifest_costs_only_its_student(course):
    hostile = ".".join("a" * 30_000) + " = 1\n"
    write_tree(course.folder / "class", {"ann/bot.toml": hostile, "ann/bot.py": WINS, "bo/bot.py": WINS})
    course.grade()
    assert course.column("points") == {"ann": "0", "bo": "100"}
    assert "30,000 dotted parts" in course.column("attention")["ann"]
    assert str(course.folder) not in text_of(feedback(course.out, "ann") / "feedback.html")


def test_the_hash_on_the_page_is_the_students_own_after_an_entry_override(course):
    work = {"alphabeta.py": WINS, "minimax.py": LOSES, "helper.py": "x = 1\n"}
    write_tree(
        course.folder / "class", {f"ann/{name}": code for name, code in work.items()} | {"bo.py": WINS}
    )
    course.decide('id = "ann", entry = "alphabeta.py"')
    course.grade()
    page = text_of(feedback(course.out, "ann") / "feedback.html")
    assert "diam-arena grade BOT --assignment rubric.toml --entry alphabeta.py" in page
    write_tree(course.folder / "at home", work)
    course.out = course.folder / "own"
    digest = course.grade("at home", entry="alphabeta.py").partition("hash is ")[2].partition(".")[0]
    assert len(digest) == 32 and digest in page


def test_the_summary_names_the_closest_pairs(course, monkeypatch):
    ann, bo = SimpleNamespace(id="<Ann>", name="<Ann>"), SimpleNamespace(id="Bo", name="Bo")
    found = SimpleNamespace(pairs=[SimpleNamespace(student=ann, other=bo, share=1.0)])
    monkeypatch.setattr("diam_arena.course.outputs.Comparison", lambda *_: found)
    write_tree(course.folder / "class", {"ann.py": WINS, "bo.py": LOSES})
    assert "Similar code: <Ann> and Bo, 100% in common." in course.grade()
    assert "100% alike <Ann> and Bo" in text_of(course.out / "summary.html")


def test_a_student_whose_bot_is_in_doubt_is_told_that_it_is_no_0(course):
    write_tree(course.folder / "class", {"ann/one.py": WINS, "ann/two.py": LOSES, "bo/bot.py": WINS})
    course.grade()
    assert course.column("status")["ann"] == "undecided"
    assert "This is not a 0" in text_of(feedback(course.out, "ann") / "feedback.html")
