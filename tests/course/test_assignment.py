"""The kit, and the files that a teacher writes."""

import re
import shlex
import tomllib
from xml.etree import ElementTree

import pytest

from diam_arena.course.grading.scoring import is_close
from diam_arena.course.kit import kit_notes, open_assignment, write_kit
from diam_arena.course.rubric.assignment import read_assignment
from diam_arena.course.rubric.fields import Penalty
from diam_arena.course.rubric.overrides import offer_overrides, read_overrides
from diam_arena.errors import InputError
from diam_protocol import Position
from tests.course.helpers import RUNG, SEED, rubric
from tests.support import arena, sdk_bot, table, write

RELEASE_1_RUBRIC = """
title = "A bot for Diam"
languages = ["python"]
players = 2
move_time = "60s"
start_time = "60s"
memory = "512MB"
packages = []
late_penalty = 0

[points]
check = 15
no_forfeits = 15

[[rung]]
bot = "random"
points = 70
target = "50%"
openings = 1
"""


def make_kit(folder, *languages):
    """Returns what it has to say."""
    notes = []
    write_kit(open_assignment(folder, languages), folder, notes.append)
    return " ".join(notes)


def kit_text(folder):
    return "".join(path.read_text("utf-8") for path in (folder / "kit").rglob("*") if path.is_file())


def test_a_new_assignment_has_a_kit_and_a_seed_of_its_own(tmp_path):
    make_kit(tmp_path / "one")
    arena("assignment", tmp_path / "two", "--lang", "c++,java", "--lang", "python")
    seeds = [read_assignment(tmp_path / name).settings().seed for name in ("one", "two")]
    assert seeds[0] != seeds[1] and min(seeds) >= 10**17
    assert str(seeds[0]) not in kit_text(tmp_path / "one")
    names = {path.name for path in (tmp_path / "two/kit").iterdir()}
    assert names == {"HANDOUT.md", "board.svg", "rubric.toml", "bot-cpp", "bot-java", "bot-python"}
    handout = (tmp_path / "two/kit/HANDOUT.md").read_text("utf-8")
    assert all((tmp_path / "two/kit" / link).is_file() for link in re.findall(r"\]\((.*?)\)", handout))
    assert "**Alpha-beta.**" in handout and "| **Total** | **100** |" in handout


def test_the_picture_shows_a_diam(tmp_path):
    make_kit(tmp_path)
    cells = ElementTree.parse(tmp_path / "kit/board.svg").findall("{*}g")
    board = ["".join(text.text for text in cell.findall("{*}text")[1:]) for cell in cells]
    assert Position(board, ply=13).winner == 0


def test_the_kit_follows_the_teachers_file_and_keeps_its_secrets(tmp_path):
    make_kit(tmp_path)
    (tmp_path / "kit/bot-python/bot.py").write_text("# The teacher's own starter.\n")
    sdk_bot(tmp_path / "vault/champion.py")
    write(tmp_path / "vault/book.txt", "O@a M@b R@c B@c\n")
    top = 'players = 4\nmemory = "1GB"\nbook = "vault/book.txt"\nnotes = "Due **Friday**."\n'
    top += 'packages = ["NumPy"]'
    rungs = RUNG.format("greedy", 12.5, "62.5%", 7) + RUNG.format("vault/champion.py", 5, "0.3", 2)
    rubric(tmp_path, top, rungs + "[league]\nbonus = 4\n", move_time="250ms")
    make_kit(tmp_path)
    handout = (tmp_path / "kit/HANDOUT.md").read_text("utf-8")
    for fact in (
        *("| 12.5 | Score 62.5% in 14 games. |", "| 5 | Score 30% in 4 games. |", "**47.5**", "| 250 ms |"),
        *("| 1024 MB |", "4 seats", "Due **Friday**.", "`numpy`", "bonus of 4 points"),
    ):
        assert fact in handout
    assert "vault" not in kit_text(tmp_path) and str(SEED) not in kit_text(tmp_path)
    public, own = read_assignment(tmp_path / "kit/rubric.toml"), read_assignment(tmp_path)
    assert (public.maximum, public.settings().limits()) == (own.maximum, own.settings().limits())
    assert (tmp_path / "kit/bot-python/bot.py").read_text() == "# The teacher's own starter.\n"
    assert not list(tmp_path.glob("HANDOUT-edited*"))


def test_a_kit_is_out_of_date_by_its_values_and_not_by_its_layout(tmp_path):
    make_kit(rubric(tmp_path).parent)
    write(tmp_path / "kit/rubric.toml", RELEASE_1_RUBRIC)
    assert kit_notes(read_assignment(tmp_path), tmp_path) == []
    changed = rubric(tmp_path, move_time="1s")
    assert "states another rubric" in kit_notes(read_assignment(changed), changed)[0]


def test_the_handout_states_the_late_policy_the_marked_items_and_a_cut_master(tmp_path):
    late = 'deadline = 2026-03-06\n[late]\ngrace = "1h"\nper_day = 5\ncap = "50%"'
    item = '[[item]]\nname = "report"\npoints = 20\nfile = "secret.csv"\n'
    make_kit(rubric(tmp_path, late, RUNG.format("master:10", 70, "50%", 1) + item).parent)
    for fact in ("2026-03-06 23:59", "more than 1 hour late loses 5 points for each day", "sees 10 plies"):
        assert fact in kit_text(tmp_path)
    assert "**120**" in kit_text(tmp_path) and "secret.csv" not in kit_text(tmp_path)
    assert kit_notes(read_assignment(tmp_path), tmp_path) == []


def test_an_edited_handout_is_not_lost(tmp_path):
    make_kit(tmp_path)
    handout = tmp_path / "kit/HANDOUT.md"
    handout.write_text("Bring a pencil.\n" + handout.read_text("utf-8"), "utf-8")
    assert "HANDOUT-edited-1.md" in make_kit(tmp_path)
    assert (tmp_path / "HANDOUT-edited-1.md").read_text("utf-8").startswith("Bring a pencil.")


@pytest.mark.slow
def test_the_handouts_commands_work_in_the_kit(tmp_path):
    sdk_bot(tmp_path / "champion.py")
    rubric(tmp_path, rungs=RUNG.format("random", 70, "1%", 2) + RUNG.format("champion.py", 9, "50%", 1))
    make_kit(tmp_path)
    handout = (tmp_path / "kit/HANDOUT.md").read_text("utf-8")
    commands = re.findall(r"(?m)^ *(diam-arena .*)$", handout) + re.findall(
        "`(diam-arena debug .*?)`", handout
    )
    said = [arena(*shlex.split(command)[1:], cwd=tmp_path / "kit").stdout for command in commands]
    assert len(said) == 3 and "Total: 100 of 100 points." in said[0] and "9 points are left out" in said[0]
    assert table(tmp_path / "kit/results/grades/grades.csv")[0]["id"] == "bot-python"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [(["--lang", "cobol"], "no starter"), (["--lang", "go"], "already names the languages")],
)
def test_bad_languages(tmp_path, arguments, said):
    rubric(tmp_path)
    assert said in arena("assignment", tmp_path, *arguments, status=2).stderr
    assert not (tmp_path / "kit").exists()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("move_tim = '1s'", 'Did you mean "move_time"'),
        ("move_time = 500", "has no unit"),
        ("sandbox = 'off'", "unknown key"),
        ("rung = []", "has no rung"),
        ("[rung]\nbot = 'greedy'", "double brackets"),
        ("[[rung]]\nbot = 'greedy'\npoints = 5", "rung 1 has no target"),
        ("[[rung]]\nbot = 'greedy'\npoints = 5\ntarget = 75", 'like "75%"'),
        (RUNG.format("greedy", -1, "50%", 1), "0 points or more"),
        (RUNG.format("greedy", "nan", "50%", 1), "a number of points"),
        (RUNG.format("greedy", 1, "0%", 1), "above 0%"),
        (RUNG.format("greedy", 1, "50%", 0), "from 1 to 1000"),
        (RUNG.format("master", 1, "50%", 1), "fixed depth"),
        (RUNG.format("greedy", 1, "50%", 1) * 2, "two rungs are called greedy"),
        ("packages = 'numpy'", "a list"),
        ("packages = ['--index-url=x']", "plain names"),
        ("packages = ['Diam_Arena']", "never the rest of the arena"),
        ("points = 100", "must be a table"),
        ("late_penalty = '150%'", "what to take off"),
        ("[league]\naliases = 'yes'", "true or false"),
        ("deadline = 'Friday'", "a date and a time"),
        ("[late]\ngrace = 15", "a length of time"),
        ("[late]\nperday = 1", '[late]: unknown key "perday". Did you mean "per_day"'),
        ("[late]\ncap = 5", "no per_day"),
        ("late_penalty = 5\n[late]\nper_day = 1", "Keep one"),
        (RUNG.format("boss.py", 1, "50%", 1) + "patience = 'none'", "would stall"),
        ("[[item]]\nname = 'report'", "item 1 has no points"),
    ],
)
def test_a_bad_assignment_names_its_fault(tmp_path, text, said):
    with pytest.raises(InputError) as error:
        read_assignment(write(tmp_path / "a.toml", text))
    assert said in str(error.value) and "a.toml" in str(error.value)


def test_keys_that_are_left_out_have_their_defaults(tmp_path):
    assignment = read_assignment(write(tmp_path / "a.toml", 'clock = "5s+0.1s"\n[points]\ncheck = 0\n'))
    limits = assignment.settings().limits()
    assert (assignment.maximum, limits.move_ms, limits.clock_ms, limits.fresh_process) == (
        85,
        None,
        5000,
        True,
    )


def test_the_examples_in_the_offered_overrides_are_valid(tmp_path):
    offer_overrides(tmp_path)
    assert read_overrides(tmp_path) == []
    path = tmp_path / "overrides.toml"
    path.write_text(re.sub("(?m)^# ?", "", path.read_text().partition("#\n")[2]))
    found = [(each.entry, each.late_penalty, each.extra) for each in read_overrides(tmp_path)]
    assert found[:3] == [("alphabeta.py", None, None), (None, Penalty(share=0.1), None), (None, None, 5)]
    offer_overrides(tmp_path)
    assert len(tomllib.loads(path.read_text())["override"]) == 7


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("id = 7\nextra = 1", "has no reason"),
        ("id = 7\nextra = 1\nreason = ' '", "expected some text"),
        ("id = 7\nreason = 'Why.'", "changes nothing"),
        ("id = 7\nreason = 'Why.'\nfile = 'none.zip'", "there is nothing at"),
        ("id = 7\nreason = 'Why.'\nextension = 'soon'", "or a new deadline"),
        ("id = 7\nreason = 'Why.'\nmember = 2\nentry = 'a.py'", "the whole group"),
        ("id = 7\nlate_penalty = -5\nreason = 'Why.'", "what to take off"),
        (
            "id = 7\nentry = 'a.py'\nreason = 'A.'\n[[override]]\nid = '7'\nentry = 'b.py'\nreason = 'B.'",
            "second",
        ),
    ],
)
def test_a_bad_override_names_its_fault(tmp_path, text, said):
    write(tmp_path / "overrides.toml", f"[[override]]\n{text}\n")
    with pytest.raises(InputError, match=said):
        read_overrides(tmp_path)


def test_sampling_error_counts_an_opening_once_and_shrinks_with_more():
    mixed = [1, 1, 1, 1, 0, 0, 1, 0]
    assert is_close(mixed, 0.75) and not is_close(mixed * 25, 0.75)
    assert not is_close([1, 0] * 5, 0.6), "an opening that always goes to the same side is no noise"
    assert not is_close([1] * 10, 0.9) and not is_close([0] * 10, 0.4)
