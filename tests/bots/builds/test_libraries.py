"""The arena fetches a starter's libraries once, and each build gets a copy. These tools are stand-ins."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from diam_arena.bots.builds.libraries import STARTERS, wanted_by
from diam_arena.bots.finding import find_source
from diam_arena.bots.starters import write_starter
from tests.bots.builds.building import Site, bot, script, shell
from tests.support import write

LIBRARY = "$HOME/.npm/_cacache/library"
NPM = f"""
[ "$1" = install ] && [ ! -e {LIBRARY} ] || exit 0
[ "$NPM_CONFIG_OFFLINE" ] && exit 1
mkdir -p ~/.npm/_cacache && echo genuine > {LIBRARY} && echo "$HTTPS_PROXY" > ~/.npm/log
"""


@pytest.fixture(autouse=True)
def made_up_node(tmp_path, monkeypatch):
    script(tmp_path / "tools/bin/npm", NPM)
    script(tmp_path / "tools/bin/node", "echo diam-arena check .")
    monkeypatch.setenv("PATH", str(tmp_path / "tools/bin"), prepend=os.pathsep)
    monkeypatch.setenv("DIAM_ARENA_CACHE", str(tmp_path / "cache"))


def from_starter(folder, build):
    write_starter(folder, "javascript")
    return bot(folder, build=shell(build))


def fetches(*sites):
    return sum(note.startswith("Fetching") for site in sites for note in site.notes)


@pytest.mark.parametrize("language", STARTERS)
def test_each_starter_is_known_by_its_pinned_library(tmp_path, language):
    write_starter(tmp_path / "ann", language)
    wanted = wanted_by(find_source(tmp_path / "ann"), strictly=True)
    assert list(wanted) == [language]
    assert any(each.name == STARTERS[language].binding and each.version for each in wanted[language])


def test_offline_builds_at_once_on_a_cold_cache_share_one_fetch(tmp_path):
    sites = {Site(offline=True): from_starter(tmp_path / name, f"cat {LIBRARY} > out") for name in "abc"}
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(Site.made, sites, sites.values())) == ["genuine\n"] * 3
    assert fetches(*sites) == 1


def test_a_build_can_change_only_its_own_copy_and_finds_no_password(tmp_path, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://me:made-up-password@127.0.0.1:1")
    site, victim = Site(offline=True), write(tmp_path / "victim/a", "").parent
    spoil = f"echo spoilt. > {LIBRARY}; rm -r ~/.npm; ln -s {victim} ~/.npm"
    site.built(from_starter(tmp_path / "ann", spoil))
    for folder in (from_starter(tmp_path / "bo", ""), tmp_path / "ann"):
        seen = site.made(bot(folder, build=shell("grep -rh '' ~ > out")))
        assert "genuine" in seen and "made-up-password" not in seen
    assert os.listdir(victim) == ["a"] and fetches(site) == 1


def test_a_bot_with_other_libraries_does_not_wait_for_the_starters(tmp_path):
    site = Site(offline=True)
    site.built(bot(tmp_path / "ann", {"package.json": "{}"}, build=["true"]))
    assert fetches(site) == 0


def test_a_bot_that_has_its_libraries_does_not_depend_on_the_fetch(tmp_path):
    script(tmp_path / "tools/bin/npm", '[ "$1" = --version ] || ! echo npm error code ENOTFOUND')
    site = Site(offline=True)
    site.built(from_starter(tmp_path / "ann", "true"))
    assert site.prepare(from_starter(tmp_path / "bo", "false")).failure


def test_a_bots_home_keeps_only_what_its_own_build_added(tmp_path):
    Site().built(from_starter(tmp_path / "ann", f"cp {LIBRARY} {LIBRARY}-of-its-own"))
    assert [path.name for path in tmp_path.glob("cache/bots/home-*/**/library*")] == ["library-of-its-own"]


def test_offline_a_lock_file_with_other_versions_is_passed_over(tmp_path):
    folder = from_starter(tmp_path / "ann", "test ! -e package-lock.json || ! echo npm error code ENOTCACHED")
    write(folder / "package-lock.json", "{}")
    assert Site().prepare(folder).failure
    site = Site(offline=True)
    site.built(folder)
    assert "without package-lock.json" in site.notes[-1]
