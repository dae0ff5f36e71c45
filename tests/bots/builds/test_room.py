"""Builds on a server, whose disk is made up: it has 40 MB beside the cache."""

import shutil
import sys
from types import SimpleNamespace

import pytest

from diam_arena.bots.builds import shell as shells
from diam_arena.bots.builds.cache import Room, release, weight_of
from diam_arena.errors import FullDiskError
from diam_arena.system.file_trees import size_of
from diam_arena.system.folders import cache_folder
from tests.bots.builds.building import Site, bot, shell
from tests.support import need

MB = 1 << 20


@pytest.fixture(autouse=True)
def small_disk(tmp_path, monkeypatch):
    monkeypatch.setenv("DIAM_ARENA_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(shells, "_FAIR_DISK", 2 * MB)
    monkeypatch.setattr(
        shutil, "disk_usage", lambda _: SimpleNamespace(total=1, free=40 * MB - size_of(cache_folder()))
    )


def writes(folder, megabytes, place="big"):
    return bot(folder, build=shell(f"head -c {megabytes * MB} /dev/zero > {place}"))


@pytest.mark.parametrize("place", ["big", "$HOME/big"])
@pytest.mark.parametrize("megabytes", [20, 45])
def test_a_build_that_crowds_or_fills_the_disk_fails_and_leaves_nothing(tmp_path, place, megabytes):
    program = Site(room=Room(100 * MB, MB, 10 * MB)).prepare(writes(tmp_path / "ann", megabytes, place))
    assert "more than the server has room for" in program.failure
    assert size_of(cache_folder()) < MB


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux shows a process's deleted files.")
def test_a_deleted_file_that_is_held_open_counts(tmp_path):
    hides = shell(f"exec 3> big; rm big; head -c {6 * MB} /dev/zero >&3; sleep 20")
    assert (
        "wrote more than 5 MB"
        in Site(room=Room(5 * MB, MB, MB)).prepare(bot(tmp_path / "a", build=hides)).failure
    )


def test_space_that_is_only_reserved_counts(tmp_path):
    need("fallocate")
    reserves = bot(tmp_path / "ann", build=shell("touch big; fallocate --keep-size -l 6M big"))
    assert "wrote more than 5 MB" in Site(room=Room(5 * MB, MB, MB)).prepare(reserves).failure


def test_a_modest_build_on_a_full_disk_is_the_machines_trouble(tmp_path):
    with pytest.raises(FullDiskError):
        Site(room=Room(100 * MB, MB, 50 * MB)).prepare(writes(tmp_path / "ann", 1))


def test_a_build_that_uses_up_the_memory_fails(tmp_path, monkeypatch):
    monkeypatch.setattr(shells, "memory_kills", iter(range(100)).__next__)
    monkeypatch.setattr(shells, "_FAIR_MEMORY", 1)
    program = Site(room=Room(MB, MB, MB)).prepare(bot(tmp_path / "ann", build=shell("sleep 0.5; kill -9 $$")))
    assert "of memory, more than the server has" in program.failure


def test_the_cache_keeps_to_its_bound_and_what_was_evicted_is_built_again(tmp_path):
    site = Site(room=Room(5 * MB, 2 * MB, MB))
    in_use = site.built(writes(tmp_path / "ann", 1))
    for name in "bcd":
        release(site.built(writes(tmp_path / name, 1)).folder)
    assert (in_use.folder / "big").exists() and weight_of(cache_folder()) < 4 * MB
    site.built(tmp_path / "b")
    assert site.builds == 5
