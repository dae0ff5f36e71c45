"""A build runs once, in a copy, within bounds, and its failure is laid at the right door."""

import os
import re
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from diam_arena.bots.builds.builder import Builder
from diam_arena.bots.finding import find_source
from diam_arena.errors import InputError, MachineError
from tests.bots.builds.building import Site, bot, script, shell
from tests.support import ARENA, games, league, need, need_sandbox, wait_until, write

either_way = pytest.mark.parametrize("sandboxed", [True, False], ids=["sandbox", "plain"])


@either_way
def test_it_runs_once_for_each_content_and_in_a_copy(tmp_path, sandboxed):
    site, folder = Site(sandboxed), bot(tmp_path / "ann", {"in": "one"}, build=shell("cat in > out"))
    assert (site.made(folder), site.made(folder), site.builds) == ("one", "one", 1)
    assert site.made(shutil.copytree(folder, tmp_path / "twin")) == "one"
    assert sorted(os.listdir(folder)) == ["bot.toml", "in"]
    write(folder / "in", "two")
    assert (site.made(folder), site.made(folder), site.builds) == ("two", "two", 2)
    write(folder / "in", "one")
    later = Site(sandboxed)
    assert (later.made(folder), later.builds) == ("one", 0)


def test_two_runs_at_once_build_once(tmp_path):
    folder, sites = bot(tmp_path, build=shell("sleep 0.2; echo done >> out")), [Site(), Site(), Site()]
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda site: site.made(folder), sites)) == ["done\n"] * 3
    assert sum(site.builds for site in sites) == 1


def test_a_copy_that_was_written_to_is_made_again(tmp_path):
    site, folder = Site(False), bot(tmp_path, build=shell("echo fresh > out"))
    (site.built(folder).folder / "out").write_text("learnt in a game")
    assert site.made(folder) == "fresh\n"


def test_a_file_put_back_from_an_old_version_looks_new(tmp_path):
    build = shell(
        'if [ in -nt "$HOME/kept" ] || [ ! -e "$HOME/kept" ]; then cp in "$HOME/kept"; fi; cp ~/kept out'
    )
    site, folder = Site(), bot(tmp_path, {"in": "new"}, build=build)
    site.built(folder)
    os.utime(write(folder / "in", "old"), (1e9, 1e9))
    assert site.made(folder) == "old"


def test_files_that_change_under_the_copy_are_noticed(tmp_path):
    source = find_source(bot(tmp_path, {"a": "1", "b": "2"}))
    for change in (lambda: write(tmp_path / "a", "3"), (tmp_path / "a").unlink):
        change()
        with pytest.raises(MachineError, match="changed as they were copied"):
            Builder(None, print).prepare(source)


def test_a_failed_build_shows_the_compiler_and_forfeits_and_the_league_goes_on(tmp_path):
    need("cc")
    source = "".join(f"int f{n}(void) {{ return slip_{n}; }}\n" for n in range(40))
    folder = bot(tmp_path / "ann", {"a.c": source}, build=["cc", "-o", "bot", "a.c"], run=["./bot"])
    done = league(tmp_path / "out", folder, "random", "greedy", "--jobs", 2)
    assert re.search(r"ann failed to build: a\.c:1: .*slip_0", done.stderr)
    assert "slip_39" in Path(done.stderr.split("Its output is in ")[1].split("\n")[0]).read_text()
    played = games(tmp_path / "out")
    assert len(played) == 6
    for game in played:
        assert (game["reason"] == "no_start") == ("ann" in game["seats"])
        assert all("slip_0" in fault["detail"] for fault in game["faults"])


def test_a_failure_is_kept_for_the_run_but_not_for_the_next(tmp_path):
    folder = bot(tmp_path, build=shell(r"printf '\033[2Jfirst\n'; seq 200000; echo last; exit 3"))
    site, later = Site(), Site()
    program = site.prepare(folder)
    assert site.prepare(folder).build_log == program.build_log
    assert later.prepare(folder).failure == program.failure
    assert (site.builds, later.builds) == (1, 1)
    assert len(program.failure) < 1000 and len(program.build_log) < 40_000
    assert "\\x1b[2Jfirst\n" in program.build_log
    for text in (program.diagnosis.log, program.build_log, site.notes[-1]):
        assert "last" in text and "\x1b" not in text


@either_way
def test_a_build_is_bounded_in_time_and_leaves_no_process(tmp_path, sandboxed):
    nap = f"60.{os.getpid()}{int(sandboxed)}"
    folder = bot(tmp_path, build=shell(f"(setsid sleep {nap} &); sleep {nap}"))
    diagnosis = Site(sandboxed, limit_ms=300).prepare(folder).diagnosis
    assert "took more than 300 ms" in diagnosis.cause and "--build-time" in diagnosis.cure
    wait_until(
        lambda: all(each.info["cmdline"] != ["sleep", nap] for each in psutil.process_iter(["cmdline"])), 20
    )


@either_way
def test_a_build_dies_with_a_killed_league(tmp_path, sandboxed):
    if sandboxed:
        need_sandbox()
    nap = f"61.{os.getpid()}{int(sandboxed)}"
    folder = bot(tmp_path / "ann", build=shell(f"(setsid sleep {nap} &); env -i sleep {nap} & sleep {nap}"))
    flags = ["--sandbox", "on" if sandboxed else "off", "--out", tmp_path / "out"]

    def naps():
        return sum(each.info["cmdline"] == ["sleep", nap] for each in psutil.process_iter(["cmdline"]))

    with subprocess.Popen([*ARENA, "league", folder, "random", *flags]) as arena:
        wait_until(lambda: naps() == 3, 60)
        arena.kill()
    wait_until(lambda: not naps(), 30)


@either_way
def test_a_build_is_bounded_in_memory(tmp_path, sandboxed):
    folder = bot(tmp_path, build=["{python}", "-c", "import time; a = b'x' * (150 << 20); time.sleep(60)"])
    assert "more than 64 MB of memory" in Site(sandboxed, memory_bytes=64 << 20).prepare(folder).failure


@pytest.mark.parametrize("place", [".", "$HOME", "$TMPDIR"])
def test_a_build_is_bounded_on_disk_and_the_next_starts_afresh(tmp_path, place):
    site = Site(disk_bytes=2 << 20)
    bot(tmp_path, build=shell(f"head -c 3000000 /dev/zero > {place}/big; sleep 60"))
    assert "wrote more than 2 MB" in site.prepare(tmp_path).failure
    site.built(bot(tmp_path, build=["true"]))


def test_downloads_outlast_an_edit_and_never_reach_another_bot(tmp_path):
    site, build = Site(), shell("cat in >> ~/seen; cp ~/seen out")
    ann = bot(tmp_path / "ann", {"in": "spoilt "}, build=build)
    site.built(ann)
    write(ann / "in", "honest")
    assert site.made(ann) == "spoilt honest"
    assert site.made(shutil.copytree(ann, tmp_path / "bo")) == "honest"


def test_a_build_sees_neither_other_builds_nor_its_own_source(tmp_path):
    site = Site()
    other = site.built(bot(tmp_path / "bo", build=shell("echo mine > out")))
    look = f"for path in {other.folder} {tmp_path}/ann /bot; do ls -d $path; done > out 2> /dev/null"
    assert site.made(bot(tmp_path / "ann", build=shell(look))) == "/bot\n"


def test_what_a_build_leaves_in_its_home_cannot_trip_the_next(tmp_path):
    victim = write(tmp_path / "victim/settings.xml", "precious")
    mess = (
        f"cd; rm -r .npmrc .m2 .cargo; ln -s {victim} .npmrc; ln -s {victim.parent} .m2; "
        "touch .cargo; cd tmp; "
        """{python} -c 'import os\nfor _ in range(1100): os.mkdir("deep"); os.chdir("deep")'; """
        "chmod 0 . ~ /bot"
    )
    site, folder = Site(), bot(tmp_path / "ann", build=shell(mess))
    assert os.access(site.built(folder).folder, os.R_OK | os.X_OK)
    assert site.made(bot(folder, build=shell("ls -A $TMPDIR > out"))) == ""
    assert (os.listdir(victim.parent), victim.read_text()) == (["settings.xml"], "precious")


@pytest.mark.parametrize("offline", [False, True])
def test_offline_takes_the_network_away(tmp_path, offline):
    with socket.create_server(("127.0.0.1", 0)) as server:
        reached = f"socket.socket().connect_ex({server.getsockname()}) == 0"
        code = f"import socket; print({reached}, file=open('out', 'w'))"
        assert Site(offline=offline).made(bot(tmp_path, build=["{python}", "-c", code])) == f"{not offline}\n"


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        ({"run": ["pyhton", "a"]}, 'no command "pyhton". Check its spelling'),
        ({"run": ["sh a"]}, "Give each word of the command its own quotes"),
        ({"run": ["a"]}, 'Write "./a"'),
        ({"run": ["./a"]}, "chmod +x ./a"),
        ({"run": ["./b"], "build": ["true"]}, 'program "./b" is missing'),
        ({"run": [""]}, 'no command ""'),
        ({"run": ["./" + "n" * 5000]}, "is missing"),
        ({"run": [__file__]}, "the sandbox does not show"),
        ({"build": ["mkae"]}, 'no command "mkae"'),
        ({"build": ["./a"]}, "chmod +x ./a"),
    ],
)
def test_a_slip_in_a_command_is_the_bots_no_start(tmp_path, manifest, words):
    program = Site().prepare(bot(tmp_path, {"a": ""}, **manifest))
    assert words in f"{program.failure} {program.diagnosis.cure}"


def test_a_build_script_that_the_system_cannot_run_is_the_bots_fault(tmp_path):
    write(tmp_path / "go.sh", "#!/bin/sh\r\ntrue\r\n").chmod(0o755)
    for sandboxed in (True, False):
        assert "failed to build" in Site(sandboxed).prepare(bot(tmp_path, build=["./go.sh"])).failure


@pytest.mark.parametrize("need", ["/etc/passwd", "../a.h", "a.h>\n#include <b.h", "-v", "", "bin/tool"])
def test_needs_are_plain_names(tmp_path, need):
    with pytest.raises(InputError, match="needs"):
        find_source(bot(tmp_path, needs=[need]))


def test_the_authors_own_build_is_no_change_of_the_bot(tmp_path):
    need("cc")
    files = {"a.c": "int main(void) {}", "src/Main.java": "", "x.csproj": ""}
    before = find_source(bot(tmp_path, files, build=shell("cc -c a.c && cc -o bot a.o"), run=["./bot"]))
    subprocess.run(before.recipe.build, cwd=tmp_path, check=True)
    for name in ("target/a", "node_modules/a", "out/Main$1.class", "bot.dSYM/a", "b/CMakeCache.txt", "obj/a"):
        write(tmp_path / name, "")
    assert find_source(tmp_path).digest == before.digest
    write(tmp_path / "Given.class", "")
    script(tmp_path / "bot", "")
    assert set(find_source(tmp_path).files) - set(before.files) == {"Given.class", "bot"}


@pytest.mark.parametrize("build", [[], ["chmod", "+x", "bot"]])
def test_a_ready_made_program_is_the_bot(tmp_path, build):
    shutil.copy(shutil.which("true"), tmp_path / "bot")
    assert Site().printed(bot(tmp_path, build=build, run=["./bot"])) == ""


def test_a_cached_prepare_imports_nothing_heavy(tmp_path):
    write(tmp_path / "bot.py", f"# {tmp_path}")
    code = (
        "import sys; from diam_arena.bots import finding; from diam_arena.bots.builds import builder\n"
        "builder.Builder(None, print).prepare(finding.find_source(sys.argv[1])); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True).split()
    assert "diam_arena.bots.builds.cache" in loaded
    assert not {"pydantic", "numpy", "psutil", "zmq", "xml", "diam_arena.bots.builds.steps"} & set(loaded)
