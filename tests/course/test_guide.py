"""The files that the teacher's guide and its reference show, and the defaults that they state."""

import re

import pytest

from diam_arena.course.rubric.assignment import read_assignment
from diam_arena.course.rubric.overrides import read_overrides
from tests.course.helpers import grade, rows, rubric
from tests.course.made_up_class import bot, write_tree
from tests.support import ROOT, need_sandbox, write

GUIDE = "".join((ROOT / "docs" / page).read_text("utf-8") for page in ("teacher.md", "reference/grading.md"))
OVERRIDES, RUNGS, LATE, ITEM = (
    re.search(rf"(?s)```toml\n({re.escape(start)}.*?)```", GUIDE)[1]
    for start in ("[[override]]", "[[rung]]", "deadline", "[[item]]")
)


def test_the_stated_defaults_are_the_real_ones():
    default = read_assignment(None)
    for rung in default.rungs:
        assert f"| `{rung.name}` | {rung.points:g} | {rung.target:.0%} | {rung.openings} |" in GUIDE
    assert ", ".join(f'`"{default.table[key]}"`' for key in ("move_time", "start_time", "memory")) in GUIDE
    assert f"`check` | `{default.check_points:g}`" in GUIDE
    assert f"`no_forfeits` | `{default.no_forfeit_points:g}`" in GUIDE


def test_the_overrides_are_valid(tmp_path):
    write(tmp_path / "overrides.toml", OVERRIDES)
    assert [each.id for each in read_overrides(tmp_path)] == ["made-up-ann", "made-up-bo"]


def test_the_late_policy_and_the_item_are_valid(tmp_path):
    assignment = read_assignment(write(tmp_path / "a.toml", LATE + ITEM))
    assert assignment.maximum == 120 and assignment.late.goes_by_time


@pytest.mark.slow
def test_the_private_rung_is_played_and_may_import_the_arena(tmp_path):
    need_sandbox()
    champion = bot(3).replace(b"import time", b"import diam_arena.errors")
    write_tree(tmp_path, {"staff/champion.py": champion, "class/ann.py": bot(0)})
    grade(tmp_path / "class", tmp_path / "out", rubric(tmp_path, rungs=RUNGS))
    ann = rows(tmp_path / "out")["ann"]
    assert (ann["points"], ann["vs_champion"]) == ("30", "0") and "10 lost" in ann["reason"]
