"""However a change to a grading folder's class is stopped, the class is whole: the old one or the new one."""

import os
from contextlib import suppress
from itertools import count

import pytest

from diam_arena.course.undo import all_or_nothing, finish_undo, snapshot, undone_if_interrupted
from diam_arena.errors import InputError
from diam_arena.submissions import folders
from diam_arena.submissions.work import Name
from tests.course.made_up_class import write_tree

OLD = {".grading.json": "old", "submissions/ann/bot.py": "old", "submissions/.held/ann.zip": "old"}
NEW = OLD | {"submissions/ann/bot.py": "new", ".gradebook/sheet.csv": "new"}


def state(out):
    files = (
        path for name in (".grading.json", ".gradebook/*", "submissions/**/*") for path in out.glob(name)
    )
    return {path.relative_to(out).as_posix(): path.read_text() for path in files if path.is_file()}


def change_and_interrupt(out):
    with suppress(KeyboardInterrupt), snapshot(out):
        with all_or_nothing(out):
            folders.write(out / "submissions/ann", {Name("bot.py"): b"new"})
            write_tree(out, {".gradebook/sheet.csv": "new"})
        with undone_if_interrupted(out):
            raise KeyboardInterrupt


@pytest.mark.parametrize("is_kill", [True, False], ids=["a kill", "a second interrupt"])
def test_no_work_is_lost_at_any_step(tmp_path, monkeypatch, is_kill):
    found = []
    for stop in count():
        out, steps = write_tree(tmp_path / str(stop), OLD), count()

        def stopping(call, steps=steps, stop=stop):
            def step(*args, **options):
                # After a kill nothing more happens on the disk, not even the cleaning up.
                if (at := next(steps)) == stop or (is_kill and at > stop):
                    raise KeyboardInterrupt
                return call(*args, **options)

            return step

        with monkeypatch.context() as patch:
            for name in ("rename", "unlink", "rmdir", "link"):
                patch.setattr(os, name, stopping(getattr(os, name)))
            change_and_interrupt(out)
        finish_undo(out)
        found.append(state(out))
        if next(steps) <= stop:
            break
    assert len(found) > 10 and found[-1] == OLD
    assert all(each in (OLD, NEW) for each in found)


def test_a_snapshot_copies_no_file_and_keeps_a_second_grading_out(tmp_path):
    with snapshot(write_tree(tmp_path, OLD)), all_or_nothing(tmp_path):
        assert all((tmp_path / name).samefile(tmp_path / ".undo" / name) for name in OLD)
        with pytest.raises(InputError, match="Another grading"):
            finish_undo(tmp_path)
    assert state(tmp_path) == OLD and not (tmp_path / ".snapshot").exists()
