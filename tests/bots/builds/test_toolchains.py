"""A missing toolchain is the machine's fault, and one under the home folder works."""

import os
import shutil
from pathlib import Path

import pytest

from diam_arena.bots.builds.builder import MissingToolchainError
from diam_arena.bots.finding import find_source
from diam_arena.system import commands
from tests.bots.builds.building import Site, bot, script, shell
from tests.support import arena, games, league, need, write

ABSENT = "g++-999"


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A made-up home folder."""
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", os.defpath)
    for name in ("RUSTUP_HOME", "JAVA_HOME"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "home"


@pytest.fixture
def on_path(monkeypatch):
    return lambda folder: monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        (
            {"build": [ABSENT]},
            r"ann needs a C\+\+ compiler \(g\+\+-999\), which this machine lacks.*build-essential",
        ),
        ({"run": ["python2.1"]}, r'Or write "\{python\}"'),
        ({"run": ["./tool"]}, r"needs Lua \(lua0\.1\)"),
        ({"needs": ["obscurec"]}, "needs obscurec, which this machine lacks.*ask its author"),
        ({"needs": ["stdio.h", "no/such.h"], "build": ["true"]}, "needs no/such.h, which"),
        ({"needs": [ABSENT, "zig-99"]}, r"It also needs Zig.*ziglang\.org"),
    ],
)
def test_what_is_missing_is_named_without_a_build(tmp_path, manifest, words):
    need("cc")
    site, source = (
        Site(False),
        find_source(bot(tmp_path / "ann", {"tool": "#!/usr/bin/env lua0.1"}, **manifest)),
    )
    for step in (site.builder.require, site.builder.prepare):
        with pytest.raises(MissingToolchainError, match=words):
            step(source)
    assert site.builds == 0


def test_a_toolchain_implies_those_that_it_calls(tmp_path, monkeypatch):
    script(tmp_path / "bin/cargo", "")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    with pytest.raises(MissingToolchainError, match=r"Rust \(rustc\).*a C compiler \(cc\)"):
        Site(False).prepare(bot(tmp_path / "ann", build=["cargo", "build"]))


def test_a_toolchain_that_a_script_calls_is_missed_too(tmp_path):
    with pytest.raises(MissingToolchainError, match=r"C\+\+ compiler"):
        Site().prepare(bot(tmp_path, build=shell(f"{ABSENT} a.cpp")))


@pytest.mark.parametrize("key", ["build", "run"])
def test_a_toolchain_that_is_there_but_broken_is_the_machines_fault(tmp_path, on_path, key):
    on_path(script(tmp_path / "stubs/bin/java", "echo Unable to locate a Java Runtime; exit 1").parent)
    with pytest.raises(MissingToolchainError, match=r"does not work.*Unable to locate"):
        Site().prepare(bot(tmp_path / "ann", **{key: ["java", "Bot.java"]}))


def test_it_stops_the_league_before_any_build_or_is_skipped(tmp_path):
    slow = bot(tmp_path / "slow", {"bot.py": ""}, build=["true"], run=["{python}", "bot.py"])
    entrants = [slow, bot(tmp_path / "ann", build=[ABSENT]), "random"]
    # With two workers, the one that is up first may begin a build while the other still starts.
    stopped = league(tmp_path / "out", *entrants, "--jobs", 1, status=1).stderr
    assert ABSENT in stopped and "--skip-unbuildable" in stopped and "Building" not in stopped
    assert "ann is left out" in league(tmp_path / "out", *entrants, "--skip-unbuildable").stderr
    assert {name for game in games(tmp_path / "out") for name in game["seats"]} == {"slow", "random"}
    assert ABSENT in arena("check", tmp_path / "ann", status=1).stderr


def installed(prefix, name):
    """A toolchain that works only with its lib folder, and has a token beside it."""
    write(prefix / "lib/data", "works\n")
    write(prefix / "etc/token", "secret\n")
    return script(prefix / "bin" / name, 'cat "$(dirname "$(readlink -f "$0")")/../lib/data"')


def nvm(home):
    return installed(home / ".nvm/versions/node/v22", "node").parent, "node"


def sdkman(home):
    candidates = installed(home / ".sdkman/candidates/java/21", "java").parents[2]
    (candidates / "current").symlink_to("21")
    return candidates / "current/bin", "java"


def pyenv(home):
    real = installed(home / ".pyenv/versions/3.13", "python3")
    script(home / ".pyenv/bin/pyenv", f"echo {real}")
    return script(home / ".pyenv/shims/python3", "exit 9").parent, "python3"


def rustup(home):
    installed(home / ".rustup/toolchains/stable", "rustc")
    (home / ".rustup/toolchains/stable/etc/token").rename(write(home / ".cargo/token", ""))
    proxy = script(home / ".cargo/bin/rustup", 'exec "$RUSTUP_HOME/toolchains/stable/bin/rustc"')
    proxy.with_name("rustc").symlink_to("rustup")
    return proxy.parent, "rustc"


def linked(home):
    (home / "bin").mkdir(parents=True)
    (home / "bin/obscure").symlink_to(installed(home / "apps/obscure", "obscure"))
    write(home / "bin/token", "secret\n")
    return home / "bin", "obscure"


@pytest.mark.parametrize("sandboxed", [True, False], ids=["sandbox", "plain"])
@pytest.mark.parametrize("install", [nvm, sdkman, pyenv, rustup, linked])
def test_a_toolchain_under_the_home_folder_builds_and_runs(tmp_path, home, on_path, install, sandboxed):
    need("cc")
    folder, name = install(home)
    on_path(folder)
    write(home / "token", "secret\n")
    site = Site(sandboxed)
    assert site.printed(bot(tmp_path / "ann", run=[name])) == "works\n"
    peek = f"{name}; find {home} -name token" if sandboxed else name
    needs = [name] if install is linked else []
    both = bot(tmp_path / "bo", build=shell(f"({peek}) > out"), run=shell(peek), needs=needs)
    assert site.made(both) == site.printed(both) == "works\n"


def test_a_command_out_of_the_sandboxs_sight_gets_a_hint(tmp_path, home, on_path):
    on_path(linked(home)[0])
    program = Site().prepare(bot(tmp_path / "ann", build=shell("obscure")))
    assert 'add needs = ["obscure"]' in program.diagnosis.cure


def test_a_shim_with_nothing_behind_it_is_missing(tmp_path, home, on_path):
    on_path(pyenv(home)[0])
    script(home / ".pyenv/bin/pyenv", "exit 127")
    with pytest.raises(MissingToolchainError, match="Python"):
        Site().prepare(bot(tmp_path / "ann", run=["python3"]))


def test_a_bot_cannot_name_a_folder_into_sight(tmp_path, home):
    tool = installed(home / "private", "tool")
    write(tmp_path / "ann/start", f"#!{tool}\n").chmod(0o755)
    for run in ([str(tool)], ["./start"]):
        visible = Site().prepare(bot(tmp_path / "ann", run=run)).visible
        assert not [path for path in visible if path.is_relative_to(home)]


def test_a_library_under_the_home_folder_is_found(tmp_path, home, monkeypatch):
    need("cc")
    monkeypatch.setenv("CPATH", f"{write(home / 'include/mine.h', 'int main(void) {}').parent}:{home}")
    files = {"a.c": "#include <mine.h>"}
    program = Site().built(
        bot(tmp_path / "ann", files, build=["cc", "a.c"], run=["./a.out"], needs=["mine.h"])
    )
    assert home not in program.visible


def test_a_new_toolchain_builds_again(tmp_path, on_path):
    compiler = script(tmp_path / "bin/mycc", "echo 1 > out")
    on_path(compiler.parent)
    site, folder = Site(), bot(tmp_path / "ann", build=["mycc"])
    assert site.made(folder) == "1\n"
    os.utime(script(compiler, "echo 2 > out"), (1e9, 1e9))
    assert site.made(folder) == "2\n"


def test_the_current_folder_is_never_searched(tmp_path, monkeypatch):
    monkeypatch.chdir(script(tmp_path / "obscure", "").parent)
    monkeypatch.setenv("PATH", f".{os.pathsep}{os.pathsep}{os.defpath}")
    assert shutil.which("obscure") and not commands.find_command("obscure")


def test_windows_suffixes(tmp_path, monkeypatch):
    for name in ("bin/mvn", "bin/mvn.cmd", "ann/bot.exe", "ann/start.cmd"):
        write(tmp_path / name, "")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(commands, "sys", type("sys", (), {"platform": "win32"}))
    found = [commands.launchable(word, tmp_path / "ann") for word in ("mvn", "./bot", "./bot.exe", "./start")]
    names = [str(Path(path).relative_to(tmp_path)) for path in found]
    assert names == ["bin/mvn.cmd", "ann/bot.exe", "ann/bot.exe", "ann/start.cmd"]
