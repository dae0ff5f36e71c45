"""Files that another program holds, and homes that cannot be written."""

import os
import sys
from pathlib import Path

import pytest

from diam_arena import files
from diam_arena.errors import InputError, MachineError
from diam_arena.files import passing_held_files, write_csv
from tests.support import games, league


@pytest.fixture
def refusals(monkeypatch):
    """How often each name will refuse to be replaced, as on Windows one does while it is open."""
    left, replace = {}, Path.replace

    def refusing(draft, target):
        if left.get(target.name):
            left[target.name] -= 1
            raise PermissionError(13, "Access is denied")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", refusing)
    monkeypatch.setattr(files.time, "sleep", lambda _: None)
    return left


def test_a_brief_hold_is_waited_out(tmp_path, refusals):
    refusals["a.csv"] = 2
    write_csv(tmp_path / "a.csv", [[1]])
    assert (tmp_path / "a.csv").read_text() == "1\n"


def test_a_held_file_is_an_error_and_keeps_its_contents(tmp_path, refusals):
    write_csv(tmp_path / "a.csv", [["old"]])
    refusals["a.csv"] = 99
    with pytest.raises(MachineError, match=r"a\.csv was NOT updated.*Excel.*Close it"):
        write_csv(tmp_path / "a.csv", [["new"]])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old\n"]


@pytest.mark.parametrize("end", [lambda: None, sys.exit])
def test_a_command_writes_all_else_before_it_fails(tmp_path, refusals, end):
    refusals |= {"a.csv": 99, "b.csv": 99}
    with pytest.raises(MachineError, match=r"a\.csv was NOT.*\n.*b\.csv was NOT"), passing_held_files():
        for name in "abc":
            write_csv(tmp_path / f"{name}.csv", [[1]])
        end()
    assert os.listdir(tmp_path) == ["c.csv"]


@pytest.mark.parametrize("trouble", [SystemExit(130), KeyboardInterrupt(), InputError("bad")])
def test_a_held_file_hides_no_other_trouble_and_is_still_told(tmp_path, refusals, capsys, trouble):
    refusals["a.csv"] = 99
    with pytest.raises(type(trouble)), passing_held_files():
        write_csv(tmp_path / "a.csv", [[1]])
        raise trouble
    assert "a.csv was NOT updated" in capsys.readouterr().err


def test_a_missing_folder_is_not_called_a_full_disk(tmp_path):
    with pytest.raises(MachineError, match=r"No such file.*can be written there"):
        write_csv(tmp_path / "missing/a.csv", [[1]])


def test_the_cache_falls_back_from_an_unwritable_home_and_says_so_once(tmp_path):
    # Permissions would not stop root, but nobody can make a folder inside a file.
    (tmp_path / "home").touch()
    env = {
        "HOME": str(tmp_path / "home"),
        "TMPDIR": str(tmp_path),
        "XDG_CACHE_HOME": "",
        "DIAM_ARENA_CACHE": "",
    }
    done = league(tmp_path / "out", "random", "greedy", env=env | {"DIAM_ARENA_PORTABLE": "1"})
    spare = tmp_path / f"diam-arena-cache-{os.getuid()}"
    assert done.stderr.count(f"is not writable, so the cache is in {spare}.") == 1
    assert any(spare.iterdir()) and [game["faults"] for game in games(tmp_path / "out")] == [[], []]
