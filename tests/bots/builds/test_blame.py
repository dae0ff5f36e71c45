"""A failed build is the machine's fault when an experiment shows it, and never on the bot's word."""

import os
import shutil
import subprocess

import pytest

from diam_arena.bots.builds import shell as shells
from diam_arena.bots.builds.builder import Builder, MissingToolchainError
from diam_arena.bots.finding import find_source
from diam_arena.bots.starters import write_starter
from diam_arena.errors import MachineError, OutOfMemoryError
from diam_arena.system.sandbox import Sandbox
from tests.bots.builds.building import Site, bot, script, shell
from tests.support import ARENA, need, need_sandbox, sdk_bot, stored, write

C_PROGRAM = {"files": {"a.c": "int main(void) {}"}, "build": ["cc", "-o", "bot", "a.c"], "run": ["./bot"]}


@pytest.fixture
def league_on_disk(tmp_path):
    """Plays a bot, unsandboxed, while a variable names a disk of its own that has these mount options."""
    need_sandbox()
    need("unshare", "mount")

    def play(folder, variable, options, before="true"):
        (disk := tmp_path / "disk").mkdir(exist_ok=True)
        setup = f'mount -t tmpfs -o {options} tmpfs "$0" && ({before}; true) && exec "$@"'
        league = ["league", folder, "random", "--sandbox", "off", "--openings", "1", "--move-time", "60s"]
        command = ["unshare", "-rm", "sh", "-c", setup, disk, *ARENA, *league, "--out", tmp_path / "out"]
        env = os.environ | {variable: str(disk)}
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120, check=False)
        assert done.returncode == 0 or (done.returncode == 1 and not stored(tmp_path / "out")), done.stderr
        return done.stderr if done.returncode else None

    return play


@pytest.mark.parametrize(("variable", "place"), [("DIAM_ARENA_CACHE", "."), ("TMPDIR", "$TMPDIR")])
def test_a_disk_that_fills_is_no_result(tmp_path, league_on_disk, variable, place):
    fill = f"head -c 20000000 /dev/zero > {place}/big || ! rm {place}/big"
    said = league_on_disk(bot(tmp_path / "ann", build=shell(fill)), variable, "size=12m")
    assert f"{tmp_path / 'disk'} filled up while ann was built" in said and f"set {variable} to" in said


@pytest.mark.slow
def test_a_temporary_folder_that_is_full_already_is_no_result(tmp_path, league_on_disk):
    need("cc")
    fill = 'head -c 2000000 /dev/zero > "$0/big"'
    said = league_on_disk(bot(tmp_path / "ann", **C_PROGRAM), "TMPDIR", "size=1m", fill)
    assert str(tmp_path / "disk") in said and "Free some space" in said


def test_a_cache_where_nothing_can_run_is_no_result(tmp_path, league_on_disk):
    need("cc")
    said = league_on_disk(bot(tmp_path / "ann", **C_PROGRAM), "DIAM_ARENA_CACHE", "noexec")
    assert "noexec" in said and "DIAM_ARENA_CACHE" in said


@pytest.mark.slow
def test_scripts_still_play_from_such_a_cache(tmp_path, league_on_disk):
    assert league_on_disk(sdk_bot(tmp_path / "ann.py"), "DIAM_ARENA_CACHE", "noexec") is None


def test_a_broken_sandbox_is_no_result(tmp_path):
    broken = Sandbox(str(script(tmp_path / "bwrap", "echo 'bwrap: No permissions'; exit 1")))
    with pytest.raises(MachineError, match="The sandbox failed: bwrap: No permissions"):
        Builder(broken, print).prepare(find_source(bot(tmp_path / "ann", build=["true"])))


@pytest.mark.parametrize(
    "output",
    [
        "bwrap: No permissions",
        "No space left on device; Disk quota exceeded",
        "a.c:1:10: fatal error: mine.h: No such file or directory",
        "sh: 1: mkae: not found",
        "sh: 1: g++-999: not found",
        "bot@0.1.0 requires rustc 1.189; go.mod requires go >= 9; release version 99 not supported",
    ],
)
def test_what_a_build_says_of_the_machine_is_not_believed(tmp_path, output):
    folder = bot(tmp_path, {"said": output}, build=shell("cat said; exit 1"))
    assert output in Site().prepare(folder).build_log


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "tools/bin"), prepend=os.pathsep)
    return lambda name, text: script(tmp_path / "tools/bin" / name, text)


def test_a_compiler_that_starts_but_cannot_compile_is_no_result(tmp_path, stand_in):
    stand_in("cc", '[ "$1" = --version ] || ! echo "cc: fatal error: cannot execute cc1"')
    with pytest.raises(MissingToolchainError, match=r"does not work.*`cc a\.c`.*cannot execute cc1"):
        Site().prepare(bot(tmp_path / "ann", **C_PROGRAM))


@pytest.mark.parametrize(
    ("manifest", "wanted"), [('rust-version = "1.89"', "1.89"), ('edition = "2024"', "1.85"), ("", None)]
)
def test_a_toolchain_is_too_old_only_for_what_the_bots_files_ask(tmp_path, stand_in, manifest, wanted):
    stand_in("cargo", 'echo cargo 1.75.0; [ "$1" = --version ] || ! echo "bot requires rustc 1.89"')
    stand_in("rustc", "echo rustc 1.75.0")
    stand_in("cc", "")
    folder = bot(tmp_path / "ann", {"Cargo.toml": f'edition = "2021"\n{manifest}'}, build=["cargo", "build"])
    if wanted:
        with pytest.raises(MissingToolchainError, match=rf"cargo {wanted} or later.* 1\.75\.0.*rustup\.rs"):
            Site().prepare(folder)
    else:
        assert "failed to build" in Site().prepare(folder).failure


# As Node 12.22.6 and its npm treat the starter: the install succeeds, and the syntax is too new.
NODE_12 = """
[ "$1" = --version ] && echo v12.22.6 && exit
cat >&2 <<'END'
file:///bot/bot.js:18
  const token = process.env.DIAM_TOKEN ?? "";
                                        ^

SyntaxError: Unexpected token '?'
    at Loader.moduleStrategy (internal/modules/esm/translators.js:140:18)
END
exit 1
"""


def test_node_12_is_no_fault_of_a_bot_made_from_the_starter(tmp_path, stand_in):
    stand_in("node", NODE_12)
    stand_in("npm", "echo 6.14.15")
    write_starter(tmp_path / "ann", "javascript")
    words = r"untouched starter does not start \(SyntaxError.*node 20 or later.* 12\.22\.6.*nodejs\.org"
    with pytest.raises(MissingToolchainError, match=words):
        Site().prepare(tmp_path / "ann")
    write(tmp_path / "ann/package.json", '{"dependencies": {"zeromq": "5.3.1"}}')
    Site().built(tmp_path / "ann")


def test_a_build_that_the_system_kills_for_memory_is_tried_again_and_is_no_result(tmp_path, monkeypatch):
    monkeypatch.setattr(shells, "memory_kills", iter(range(100)).__next__)
    site = Site()
    with pytest.raises(OutOfMemoryError, match="ran out of memory"):
        site.prepare(bot(tmp_path, build=shell("kill -9 $$")))
    assert site.builds == 2


def test_a_missing_header_is_the_machines_fault_if_the_build_includes_it(tmp_path, stand_in, monkeypatch):
    need("cc")
    monkeypatch.setattr("diam_arena.bots.builds.toolchains._found_headers", set())
    compiler = stand_in("cc", f'exec {shutil.which("cc", path=os.defpath)} -nostdinc -I. "$@"')
    folder = bot(tmp_path / "ann", {"a.c": "#include <zmq.h>"}, build=[compiler.name, "a.c"])
    with pytest.raises(MissingToolchainError, match="libzmq"):
        pytest.fail(Site().prepare(folder).build_log)
