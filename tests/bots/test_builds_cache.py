"""Pruning removes old builds, and never one that is in use."""

import os
import subprocess
import sys
import time

from diam_arena.builds.cache import KEPT_SECONDS, CacheEntry, prune
from tests.support import league, sdk_bot, write


def entry(root, name, age, size=0):
    made = CacheEntry(root, name)
    write(made.folder / "a", "x" * size)
    made.finish()
    made.release()
    os.utime(made.place, (time.time() - age,) * 2)


def kept(root):
    return sorted(os.listdir(root / "bots"))


def test_the_least_recently_used_go_first(tmp_path):
    for age, name in enumerate("abcd"):
        entry(tmp_path, name, 100 + age, 10_000)
    used = CacheEntry(tmp_path, "d")
    assert used.is_ready()
    used.release()
    prune(tmp_path, 25_000)
    assert kept(tmp_path) == ["a", "d"]
    assert not os.listdir(tmp_path / "trash")


def test_an_entry_stays_for_as_long_as_its_user_lives(tmp_path):
    entry(tmp_path, "old", KEPT_SECONDS + 60)
    code = (
        "import pathlib, diam_arena.builds.cache as c; c.CacheEntry(pathlib.Path.cwd(), 'old'); input('\\n')"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, **pipes) as user:
        user.stdout.readline()
        prune(tmp_path, 0)
        assert kept(tmp_path) == ["old"]
        user.kill()
    prune(tmp_path)
    assert kept(tmp_path) == []
    assert len(os.listdir(tmp_path / "leases")) == 1


def test_a_league_prunes_and_follows_no_link(tmp_path):
    root, victim = tmp_path / "cache", write(tmp_path / "victim/a", "precious")
    root.mkdir()
    entry(root, "recent", KEPT_SECONDS - 3600)
    entry(root, "old", KEPT_SECONDS + 60)
    (root / "bots/old/files/link").symlink_to(victim.parent)
    (root / "bots/old/files").chmod(0o500)
    league(tmp_path / "out", sdk_bot(tmp_path / "ann.py"), "random", env={"DIAM_ARENA_CACHE": str(root)})
    assert "recent" in kept(root) and "old" not in kept(root)
    assert not os.listdir(root / "trash") and victim.exists()
