"""Pruning removes old builds, and never one that is in use."""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from diam_arena.bots.builds.cache import KEPT_SECONDS, CacheEntry, prune, release
from diam_arena.system.folders import LockHeldError, cache_folder, cache_note, locked
from tests.bots.builds.building import Site, bot
from tests.support import sdk_bot, write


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
        "import pathlib, diam_arena.bots.builds.cache as c\n"
        "c.CacheEntry(pathlib.Path.cwd(), 'old'); input('\\n')"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, **pipes) as user:
        user.stdout.readline()
        prune(tmp_path, 0)
        assert kept(tmp_path) == ["old"]
        user.kill()
    prune(tmp_path)
    assert kept(tmp_path) == []
    assert not os.listdir(tmp_path / "leases")


def test_an_entry_stays_until_every_thread_has_released_it(tmp_path):
    entry(tmp_path, "old", KEPT_SECONDS + 60)
    with ThreadPoolExecutor(8) as pool:
        last, *others = pool.map(lambda _: CacheEntry(tmp_path, "old"), range(16))
        assert len(os.listdir(tmp_path / "leases")) == 1
        list(pool.map(CacheEntry.release, others * 2))
    prune(tmp_path, 0)
    assert kept(tmp_path) == ["old"]
    last.release()
    prune(tmp_path, 0)
    assert kept(tmp_path) == []


def test_a_released_program_leaves_nothing_leased(tmp_path, monkeypatch):
    root, site = tmp_path / "cache", Site(False)
    monkeypatch.setenv("DIAM_ARENA_CACHE", str(root))
    ann, bo = (site.built(bot(tmp_path / name, build=["true"])) for name in ("ann", "bo"))
    release(ann.folder)
    prune(root, 0)
    assert kept(root) == [bo.folder.parent.name]


def test_a_cache_that_had_to_move_is_told_of_but_not_printed(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("DIAM_ARENA_CACHE", str(write(tmp_path / "file", "") / "cache"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert f"so the cache is in {cache_folder()}" in cache_note()
    assert cache_folder().parent == tmp_path
    assert capsys.readouterr() == ("", "")


@pytest.mark.skipif(sys.platform != "linux", reason="these are Linux's folders")
@pytest.mark.parametrize(("xdg", "place"), [("", ".cache/diam-arena"), ("~/xdg", "xdg/diam-arena")])
def test_the_cache_is_where_release_1_had_it(tmp_path, monkeypatch, xdg, place):
    for name, value in {"DIAM_ARENA_CACHE": "", "XDG_CACHE_HOME": xdg, "HOME": str(tmp_path)}.items():
        monkeypatch.setenv(name, value)
    assert cache_folder() == tmp_path / place


def test_a_lock_excludes_release_1s(tmp_path):
    fcntl = pytest.importorskip("fcntl")
    with open(tmp_path / "lock", "ab") as theirs:
        with locked(tmp_path / "lock", wait=False), pytest.raises(BlockingIOError):
            fcntl.flock(theirs, fcntl.LOCK_EX | fcntl.LOCK_NB)
        fcntl.flock(theirs, fcntl.LOCK_EX | fcntl.LOCK_NB)
        with pytest.raises(LockHeldError), locked(tmp_path / "lock", wait=False):
            pass


def test_a_runs_first_copy_prunes_and_follows_no_link(tmp_path, empty_cache):
    root, victim = tmp_path / "cache", write(tmp_path / "victim/a", "precious")
    root.mkdir()
    entry(root, "recent", KEPT_SECONDS - 3600)
    entry(root, "old", KEPT_SECONDS + 60)
    (root / "bots/old/files/link").symlink_to(victim.parent)
    (root / "bots/old/files").chmod(0o500)
    Site(sandboxed=False).built(sdk_bot(tmp_path / "ann.py"))
    assert "recent" in kept(root) and "old" not in kept(root)
    assert not os.listdir(root / "trash") and victim.exists()
