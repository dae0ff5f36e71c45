"""The kit, and the files that a teacher writes."""

import re
import shlex
import tomllib
from xml.etree import ElementTree

import pytest

from diam_arena.course.grading.scoring import is_close
from diam_arena.course.rubric.assignment import read_assignment
from diam_arena.course.rubric.fields import Penalty
from diam_arena.course.rubric.overrides import offer_overrides, read_overrides
from diam_arena.errors import InputError
from diam_protocol import Position
from tests.course.helpers import RUNG, SEED, rubric
from tests.support import arena, sdk_bot, table, write


def kit_text(folder):
    return "".join(path.read_text("utf-8") for path in (folder / "kit").rglob("*") if path.is_file())


def test_a_new_assignment_has_a_kit_and_a_seed_of_its_own(tmp_path):
    arena("assignment", tmp_path / "one")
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
    arena("assignment", tmp_path)
    cells = ElementTree.parse(tmp_path / "kit/board.svg").findall("{*}g")
    board = ["".join(text.text for text in cell.findall("{*}text")[1:]) for cell in cells]
    assert Position(board, ply=13).winner == 0


def test_the_kit_follows_the_teachers_file_and_keeps_its_secrets(tmp_path):
    arena("assignment", tmp_path)
    (tmp_path / "kit/bot-python/bot.py").write_text("# The teacher's own starter.\n")
    sdk_bot(tmp_path / "vault/champion.py")
    write(tmp_path / "vault/book.txt", "O@a M@b R@c B@c\n")
    top = 'players = 4\nmemory = "1GB"\nbook = "vault/book.txt"\nnotes = "Due **Friday**."\n'
    top += 'packages = ["NumPy"]'
    rungs = RUNG.format("greedy", 12.5, "62.5%", 7) + RUNG.format("vault/champion.py", 5, "0.3", 2)
    rubric(tmp_path, top, rungs + "[league]\nbonus = 4\n", move_time="250ms")
    arena("assignment", tmp_path)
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


def test_an_edited_handout_is_not_lost(tmp_path):
    arena("assignment", tmp_path)
    handout = tmp_path / "kit/HANDOUT.md"
    handout.write_text("Bring a pencil.\n" + handout.read_text("utf-8"), "utf-8")
    assert "HANDOUT-edited-1.md" in arena("assignment", tmp_path).stderr
    assert (tmp_path / "HANDOUT-edited-1.md").read_text("utf-8").startswith("Bring a pencil.")


@pytest.mark.slow
def test_the_handouts_commands_work_in_the_kit(tmp_path):
    sdk_bot(tmp_path / "champion.py")
    rubric(tmp_path, rungs=RUNG.format("random", 70, "1%", 2) + RUNG.format("champion.py", 9, "50%", 1))
    arena("assignment", tmp_path)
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
    assert found == [("alphabeta.py", None, None), (None, Penalty(share=0.1), None), (None, None, 5)]
    offer_overrides(tmp_path)
    assert len(tomllib.loads(path.read_text())["override"]) == 3


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("id = 7\nextra = 1", "has no reason"),
        ("id = 7\nextra = 1\nreason = ' '", "expected some text"),
        ("id = 7\nreason = 'Why.'", "changes nothing"),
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
