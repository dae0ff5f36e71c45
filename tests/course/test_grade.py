"""Grading, on classes of a few made-up bots."""

import json
import re
import shlex
import signal
import subprocess

import pytest

from diam_arena import __version__
from diam_arena.bots.builtin import BUILTIN_FOLDER
from diam_arena.bots.finding import find_source
from diam_arena.game import solver
from diam_arena.results.store import Store
from tests.course.fake_grading import Course
from tests.course.helpers import RUNG, SEED, feedback, grade, rows, rubric, text_of
from tests.course.made_up_class import MadeUpClass, bot, write_tree
from tests.support import ARENA, arena, games, league, need_sandbox, sdk_bot, table, wait_until

OFF = ("--sandbox", "off")


def stored(out):
    with Store.open(out) as store:
        return [json.loads(line) for (line,) in store.query("SELECT record FROM games ORDER BY number")]


def test_points_follow_the_stored_games_and_not_the_name_or_the_class(tmp_path, monkeypatch):
    course = Course(tmp_path, monkeypatch, is_real=True)
    course.rubric(rungs=RUNG.format("greedy", 70, "90%", 2))
    folder = write_tree(tmp_path / "class", {"ann.py": bot(2), "greedy.py": bot(2)})
    out = tmp_path / "out"
    course.grade()
    assert "a folder of files with 2 submissions" in course.told[0]
    played = {name: [g for g in games(out) if name in g["seats"]] for name in ("ann", "greedy (student)")}
    assert [(g["moves"], g["seeds"]) for g in played["ann"]] == [
        (g["moves"], g["seeds"]) for g in played["greedy (student)"]
    ]
    score = sum(game["scores"][game["seats"].index("ann")] for game in played["ann"]) / 4
    assert 0 < score < 0.9, "choose a bot that earns partial credit"
    ann, other = rows(out).values()
    assert list(ann) == [
        "id",
        "student",
        "status",
        "points",
        "check",
        "no_forfeits",
        "vs_greedy",
        "late",
        "reason",
        "attention",
        "adjustments",
    ]
    assert float(ann["points"]) == float(other["points"]) == pytest.approx(30 + 70 * score / 0.9, abs=0.01)

    before = stored(out)
    write_tree(folder, {"abe.py": bot(1)})
    assert "12 games: 8 already stored, 4 to play" in course.grade(dry_run=True)
    course.grade()
    assert stored(out)[:8] == before and all("abe" in game["seats"] for game in stored(out)[8:])
    assert len(stored(out)) == 12 and rows(out)["ann"] == ann


@pytest.mark.slow
def test_self_grading_is_on_the_public_seed_and_its_losses_can_be_reproduced(tmp_path):
    own = write_tree(tmp_path / "my bot", {"bot.py": bot(0)})
    out = tmp_path / "out"
    assignment = rubric(tmp_path, rungs=RUNG.format("lookahead", 70, "50%", 1))
    said = grade(own, out, assignment, env={"DIAM_ARENA_PORTABLE": "1"}).stdout
    assert "Total: 30 of 100 points." in said and not (out / "summary.html").exists()
    league(tmp_path / "league", own, "lookahead")
    assert [g["moves"] for g in games(out)] == [g["moves"] for g in games(tmp_path / "league")]

    folder = feedback(out, "my_bot")
    lost = sorted(folder.glob("lost-*.json"))
    game = json.loads(lost[0].read_text())
    assert len(lost) == 2 and (game["submission"], game["version"]) == (find_source(own).digest, __version__)
    if solver.available():
        assert re.search(r"Ply \d+: (\S+ loses in \d+|already lost)", text_of(folder / "feedback.html"))
    (out / "league.sqlite").unlink()
    assert game["moves"][-1] in arena("replay", lost[0]).stdout
    ply = game["opening"] + (game["seats"][game["opening"] % 2] == "lookahead")
    assert game["moves"][ply] in arena("debug", own, "--game", lost[0], "--ply", ply).stdout


@pytest.mark.slow
def test_each_game_has_a_new_process_and_the_rung_has_its_patience(tmp_path):
    report = "turn.info = f'{turn.time_ms} {born}'"
    sdk_bot(tmp_path / "class/ann.py", report, "born = os.urandom(8).hex()")
    sdk_bot(tmp_path / "boss.py", report, "born = 'staff-secret'")
    assignment = rubric(tmp_path, "players = 4", RUNG.format("boss.py", 70, "50%", 3) + 'patience = "90s"')
    out = tmp_path / "out"
    grade(tmp_path / "class", out, assignment, *OFF, "--jobs", "1")
    said = {tuple(info.split()) for game in games(out) for info in game["infos"] if info}
    assert ("90000", "staff-secret") in said and {game["players"] for game in games(out)} == {4}
    assert [time for time, born in said if born != "staff-secret"] == ["60000"] * 12
    files = list(feedback(out, "ann").iterdir())
    assert len(files) > 1 and not any("staff-secret" in path.read_text("utf-8") for path in files)


@pytest.mark.slow
def test_a_loss_on_time_is_tried_again_alone_and_both_tries_are_kept(tmp_path):
    """Its first move of each graded game is late, the first time that it sees that position."""
    marks = tmp_path / "marks"
    marks.mkdir()
    once = f"""
        mark = os.path.join({str(marks)!r}, " ".join(turn.history))
        if turn.max_plies == 199 and not turn.memory and not os.path.exists(mark):
            open(mark, "w").close()
            time.sleep(30)
        if turn.max_plies == 199 and not turn.memory:
            with open(os.path.join({str(marks)!r}, "spans"), "a") as spans:
                print("in", file=spans, flush=True)
                time.sleep(0.3)
                print("out", file=spans)
        turn.memory["begun"] = True
    """
    sdk_bot(tmp_path / "class/ann.py", once)
    assignment, out = rubric(tmp_path, "max_plies = 199", move_time="2s"), tmp_path / "out"
    for _ in range(2):
        grade(tmp_path / "class", out, assignment, *OFF, "--jobs", "2")
        assert [game["reason"] == "timeout" for game in games(out)] == [True, True, False, False]
        assert rows(out)["ann"]["no_forfeits"] == "15" and len(stored(out)) == 4
    assert (marks / "spans").read_text().split() == ["in", "out", "in", "out"]
    assert "2 games ran out of time" in text_of(feedback(out, "ann") / "feedback.html")


@pytest.mark.slow
def test_the_league_among_the_class_uses_aliases_and_gives_a_bonus(tmp_path):
    folder = write_tree(tmp_path / "class", {"annabel.py": bot(3), "bartholomew.py": bot(0), "cy.py": "?"})
    assignment = rubric(tmp_path, rungs=RUNG.format("random", 70, "1%", 1) + "[league]\nbonus = 4\n")
    out = tmp_path / "out"
    grade(folder, out, assignment, *OFF)
    assert [row["league"] for row in rows(out).values()] == ["4", "0", "0"]
    assert rows(out)["annabel"]["points"] == "104"
    winner, loser = (row["bot"] for row in table(out / "league/standings.csv"))
    public = (out / "league/report-public.html").read_text("utf-8")
    assert winner in public and not re.search(f"annabel|bartholomew|{SEED}", public)
    page = (feedback(out, "annabel") / "feedback.html").read_text("utf-8")
    assert winner in page and loser not in page and winner in text_of(out / "summary.html")
    write_tree(folder, {"abe.py": bot(1)})
    assert "20 games: 6 already stored" in grade(folder, out, assignment, "--dry-run").stdout


@pytest.mark.slow
def test_a_groups_copies_play_once_and_earn_alike(tmp_path):
    unrepeatable = bot(1).replace(b"turn.random.getrandbits(30)", b"time.time_ns()")
    work = {"Reds-Ann_1": unrepeatable, "Reds-Bo_2": unrepeatable, "Blues-Cy_3": bot(0)}
    files = {f"{name}_assignsubmission_file/bot.py": code for name, code in work.items()}
    assignment = rubric(tmp_path, rungs=RUNG.format("random", 70, "100%", 2) + "[league]\naliases = false\n")
    out = tmp_path / "out"
    assert "Identical" not in grade(write_tree(tmp_path / "class", files), out, assignment, *OFF).stdout
    assert rows(out)["1"]["reason"] == rows(out)["2"]["reason"] and len(games(out)) == 8
    assert {row["bot"] for row in table(out / "league/standings.csv")} == {"Reds", "Blues-Cy (3)"}


def test_a_bad_manifest_or_build_earns_0_with_the_reason_and_none_of_the_teachers_paths(
    tmp_path, monkeypatch
):
    failing = 'build = ["{python}", "-c", "exit(\'a made-up compiler error\')"]\nrun = ["./bot"]\n'
    write_tree(tmp_path / "class", {"ann/bot.toml": "run = [", "bo/bot.toml": failing})
    out = tmp_path / "out"
    Course(tmp_path, monkeypatch, is_real=True).grade()
    assert [(row["status"], row["points"]) for row in rows(out).values()] == [("no_start", "0")] * 2
    pages = [text_of(feedback(out, name) / "feedback.html") for name in ("ann", "bo")]
    assert "bot.toml is not valid TOML" in pages[0] and "a made-up compiler error" in pages[1]
    assert str(tmp_path) not in "".join(pages)


def test_a_broken_rung_stops_the_grading_before_it_gives_points_away(tmp_path):
    write_tree(tmp_path, {"class/ann.py": bot(), "boss.py": "exit('made_up_trouble')"})
    assignment = rubric(tmp_path, rungs=RUNG.format("boss.py", 70, "50%", 1))
    said = grade(tmp_path / "class", tmp_path / "out", assignment, *OFF, status=2).stderr
    assert "The rung boss fails its check" in said and "made_up_trouble" in said
    assert not (tmp_path / "out").exists()


def test_a_class_needs_the_sandbox_unless_it_is_turned_off(tmp_path):
    folder = write_tree(tmp_path / "class", {"ann.py": bot(), "bo.py": bot()})
    for flags in ((), ("--sandbox", "auto")):
        done = grade(
            folder, tmp_path / "out", rubric(tmp_path), *flags, status=1, env={"DIAM_ARENA_PORTABLE": "1"}
        )
        assert "--sandbox off" in done.stderr and not (tmp_path / "out").exists()


def test_a_dry_run_lists_everyone_and_writes_nothing(tmp_path):
    made = MadeUpClass()
    said = arena("grade", made.canvas_zip(tmp_path), "--out", tmp_path / "out", "--dry-run").stdout
    lines = {s.case: re.search(rf"\({s.canvas_id}\)(.*)", said)[1] for s in made.students}
    assert lines["late"] == ", late: bot.py (1 file)" and "pending" in lines["missing toolchain"]
    assert "alphabeta.py, minimax.py" in lines["ambiguous"] and "only report.pdf" in lines["no code"]
    assert re.search(r"At most \d", said) and "public seed" not in said and not (tmp_path / "out").exists()


@pytest.mark.slow
def test_an_interrupted_grading_writes_no_grades_and_resumes(tmp_path):
    need_sandbox()
    folder = write_tree(tmp_path / "class", {"ann.py": bot(), "bo.py": bot(2)})
    assignment, out = rubric(tmp_path, rungs=RUNG.format("random", 70, "50%", 5)), tmp_path / "out"
    command = [*ARENA, "grade", folder, "--out", out, "--assignment", assignment]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: any("submissions checked in" in line for line in process.stderr))
        first = wait_until(lambda: stored(out))
        process.send_signal(signal.SIGINT)
        assert "no grades were written" in process.stderr.read()
    assert process.returncode == 130 and not (out / "grades.csv").exists()
    grade(folder, out, assignment)
    assert len(stored(out)) == 20 and stored(out)[: len(first)] == first
    assert {game["isolation"][0] for game in games(out)} == {"sandbox"}


@pytest.mark.slow
def test_the_command_for_a_failed_check_shows_the_same_failure(tmp_path):
    fussy = sdk_bot(tmp_path / "fussy.py", "assert any(turn.position.reserve.values())")
    said = grade(fussy, tmp_path / "out", rubric(tmp_path)).stdout
    assert 'Failed the check "moves when only shifts are legal"' in said
    assert rows(tmp_path / "out")["fussy"]["check"] == "0"
    command = shlex.split(re.search("To try the check again: diam-arena (.*)", said)[1])
    assert "AssertionError" in arena(*command, status=1).stdout


def test_a_league_takes_a_download_and_says_who_is_left_out(tmp_path):
    made = MadeUpClass()
    made.students = [made.student(case) for case in ("namesake", "other namesake", "tar.gz", "no code")]
    twin, other, packed, absent = made.students
    said = league(tmp_path / "out", made.moodle_zip(tmp_path), "random").stderr
    assert f"{absent.name} is left out. There is no code" in said
    names = {f"{twin.name} ({twin.moodle_id})", f"{other.name} ({other.moodle_id})", packed.name, "random"}
    assert {row["bot"] for row in table(tmp_path / "out/standings.csv")} == names
    folder = write_tree(tmp_path / "club", {"ann.py": bot(), "bo/src/bot.py": bot(2)})
    assert "2 games" in league(tmp_path / "none", folder, "--dry-run").stdout
    assert not (tmp_path / "none").exists()


def test_shipped_bots_are_noticed_under_any_name(course):
    greedy, search = ((BUILTIN_FOLDER / name).read_text() for name in ("greedy.py", "search.py"))
    files = {"ann/mine.py": greedy.replace("\n", "\r\n"), "bo/bot.py": "?", "bo/helper.py": search}
    write_tree(course.folder / "class", files)
    said = course.grade()
    assert "The shipped bot greedy: ann." in said and "Holds the shipped search.py: bo." in said


@pytest.mark.slow
def test_a_rung_that_hangs_in_a_game_or_in_its_check_ends_the_grading_soon(tmp_path):
    """The check's games have the usual ply limit, and these have another."""
    sdk_bot(tmp_path / "boss.py", "time.sleep(100 * (turn.max_plies == 199))")
    folder, out = write_tree(tmp_path / "class", {"ann.py": bot(0)}), tmp_path / "out"
    assignment = rubric(
        tmp_path, "max_plies = 199", RUNG.format("boss.py", 70, "50%", 20) + 'patience = "2s"'
    )
    assert "The rung boss has hung 3 times" in grade(folder, out, assignment, *OFF).stderr
    assert (rows(out)["ann"]["status"], rows(out)["ann"]["points"]) == ("pending", "") and len(
        stored(out)
    ) < 6
    sdk_bot(tmp_path / "boss.py", "time.sleep(100)")
    assert 'patience = "5min"' in grade(folder, out, assignment, *OFF, status=2).stderr


@pytest.mark.slow
def test_check_with_the_assignment_applies_its_imports_and_a_read_only_folder(tmp_path):
    own = sdk_bot(tmp_path / "own.py", setup="assert not os.stat('.').st_mode & 0o222\nimport jinja2")
    said = arena("check", own, "--assignment", rubric(tmp_path), *OFF, status=1).stdout
    assert "Do without jinja2" in said
    assert "Do without jinja2" in grade(own, tmp_path / "out", rubric(tmp_path), *OFF).stdout
