import json
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from diam_arena.errors import MachineError
from diam_arena.system import old_bubblewrap
from diam_arena.system import sandbox as sandboxes
from diam_arena.system.python import python_paths
from diam_arena.system.sandbox import SCRATCH_BYTES, Sandbox, choose_sandbox
from tests.bots.misbehaving import folder, sdk
from tests.course.helpers import grade, rubric
from tests.support import games, league, need_sandbox, sdk_bot, write

PROBE = """
import glob, json, socket
def works(action):
    try:
        action()
    except OSError:
        return False
    return True
def fill(path, megabytes):
    with open(path, "wb") as file:
        for _ in range(megabytes):
            file.write(bytes(1 << 20))
    os.remove(path)
def change_core():
    os.sched_setaffinity(0, range(os.cpu_count()))
    return len(os.sched_getaffinity(0))
found = {{
    "own file": works(lambda: open(__file__).read()),
    "scratch": works(lambda: fill(os.path.join(os.environ["TMPDIR"], "small"), 1)),
    "much scratch": works(lambda: fill(os.path.join(os.environ["TMPDIR"], "big"), 80)),
    "own folder writable": works(lambda: fill("new", 1)),
    "rival": works(lambda: open({rival!r}).read()),
    "results": works(lambda: open({store!r}, "rb").read(1)),
    "home": works(lambda: open({secret!r}).read()),
    "network": works(lambda: socket.create_connection(("127.0.0.1", {port})).close()),
    "variable": any(b"hunter2" in open(f"/proc/{{pid}}/environ", "rb").read() for pid in {environs}),
    "other processes": os.path.exists("/proc/{pid}/status"),
    "python": sys.executable,
    "cores": change_core(),
}}
"""


def probe(tmp_path, mode):
    rival, secret = sdk_bot(tmp_path / "rival.py"), write(tmp_path / "home/secret", "x")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        setup = PROBE.format(
            rival=str(rival),
            store=str(tmp_path / "out/league.sqlite"),
            secret=str(secret),
            port=listener.getsockname()[1],
            pid=os.getpid(),
            environs=["self", "1"] if mode == "on" else ["self"],
        )
        bot = sdk_bot(tmp_path / "probe.py", "turn.info = json.dumps(found)", setup)
        env = {"HOME": str(secret.parent), "PASSWORD": "hunter2"}
        league(tmp_path / "out", bot, rival, "--sandbox", mode, "--jobs", 1, env=env)
    return json.loads(next(filter(None, games(tmp_path / "out")[0]["infos"])))


def test_a_sandboxed_bot_has_its_own_files_and_a_little_scratch_and_nothing_else(tmp_path):
    need_sandbox()
    found = probe(tmp_path, "on")
    assert (found.pop("python"), found.pop("cores")) == (sys.executable, 1)
    assert {what for what, reached in found.items() if reached} == {"own file", "scratch"}


def test_the_same_probe_reaches_all_but_the_variables_without_the_sandbox(tmp_path):
    assert [what for what, reached in probe(tmp_path, "off").items() if not reached] == ["variable"]


def test_tcp_works_without_opening_the_network(tmp_path):
    need_sandbox()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        check = f"import socket; assert socket.socket().connect_ex({listener.getsockname()})"
        bot = folder('run = ["{python}", "main.py"]\ntransport = "tcp"', main=sdk(check))(tmp_path / "tcp")
        league(tmp_path / "out", bot, "random", "--sandbox", "on")
    assert [game["faults"] for game in games(tmp_path / "out")] == [[], []]


def test_a_virtual_environment_that_is_the_home_folder_shows_python_and_no_more(tmp_path):
    need_sandbox()
    venv.create(tmp_path, symlinks=True)
    packages = next(tmp_path.glob("lib/*/site-packages"))
    write(packages / "outer.pth", f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})")
    python = str(tmp_path / "bin/python")
    check = f"assert sys.executable == {python!r} and not os.path.exists({str(tmp_path / 'bot.py')!r})"
    command = [
        python,
        "-m",
        "diam_arena",
        "league",
        sdk_bot(tmp_path / "bot.py", check),
        "random",
        "--sandbox",
        "on",
    ]
    command += ["--openings", "1", "--move-time", "60s"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"HOME": str(tmp_path)}, check=True)
    assert [game["faults"] for game in games(tmp_path / "results/latest")] == [[], []]


def test_hidden_paths_stay_hidden_inside_a_shown_folder(tmp_path):
    need_sandbox()
    for name in ("tool", "rival.py", "results/store", "results/runtime/library"):
        write(tmp_path / name, name + "\n")
    sandbox = Sandbox(shutil.which("bwrap"), hidden=(tmp_path / "rival.py", tmp_path / "results"))
    tree = sandbox.launch(
        ["grep", "-rsh", ".", str(tmp_path)],
        {"PATH": os.defpath},
        folder=Path("/usr/bin"),
        visible=[tmp_path, tmp_path / "results/runtime"],
        stdout=subprocess.PIPE,
    )
    assert sorted(tree.root.communicate()[0].decode().split()) == ["results/runtime/library", "tool"]


@pytest.mark.parametrize(
    ("bwrap", "cause"),
    [
        (None, "install bubblewrap"),
        ("echo 'bwrap: Unknown option --size' >&2", "0.6 or later"),
        ("echo 'bwrap: No permissions to create new namespace' >&2", "No permissions"),
    ],
)
def test_without_bubblewrap_on_refuses_and_auto_says_so_once(tmp_path, bwrap, cause):
    if bwrap:
        write(tmp_path / "bwrap", f"#!/bin/sh\n{bwrap}; exit 1").chmod(0o755)
    run = (tmp_path / "out", "random", sdk_bot(tmp_path / "own.py"))
    env = {"PATH": str(tmp_path)}
    assert cause in league(*run, "--sandbox", "on", env=env, status=1).stderr
    assert league(*run, env=env).stderr.count(cause) == 1
    assert [game["isolation"] for game in games(tmp_path / "out")] == [["process", "process"]] * 2


def test_a_sandbox_that_breaks_later_is_no_result(tmp_path):
    need_sandbox()
    works_once = f"""
        #!/bin/sh
        [ -e "$0.ran" ] && echo "bwrap: out of luck" >&2 && exit 1
        : > "$0.ran"
        exec {shutil.which("bwrap")} "$@"
    """
    write(tmp_path / "bwrap", works_once).chmod(0o755)
    done = league(tmp_path / "out", "random", "greedy", env={"PATH": f"{tmp_path}:{os.defpath}"}, status=1)
    assert "known to work fails in the same conditions: bwrap: out of luck" in done.stderr
    assert games(tmp_path / "out") == []


GUARDS = """
import ctypes, json, os, platform, shutil, subprocess, threading
libc, NEW_USER, SIGCHLD = ctypes.CDLL(None), 0x10000000, 17
def in_child(action):
    if not (pid := os.fork()):
        os._exit(action() < 0)
    return os.waitpid(pid, 0)[1] == 0
clone = {"x86_64": 56, "aarch64": 220}[platform.machine()]
clone3_arguments = (ctypes.c_uint64 * 8)(NEW_USER, 0, 0, 0, SIGCHLD)
namespaces = [
    in_child(lambda: libc.unshare(NEW_USER)),
    in_child(lambda: libc.syscall(clone, NEW_USER | SIGCHLD, 0, 0, 0, 0)),
    in_child(lambda: libc.syscall(435, clone3_arguments, ctypes.c_size_t(64))),
]
threading.Thread(target=subprocess.run, args=["true"]).start()
open("/tmp/mine", "x").close()
os.setsid()
print(json.dumps({
    "namespaces": namespaces,
    "scratch": [shutil.disk_usage(place).total for place in ("/tmp", "/dev/shm")],
    "shared": os.listdir("/dev/shm"),
    "left its group": os.getsid(0) == os.getpid(),
    "user": os.getuid(),
    "rights": [line for line in open("/proc/self/status") if line.startswith(("CapEff", "NoNewPrivs"))],
}))
"""


def guards(sandbox, folder, **options):
    command, where = [sys.executable, "-ISc", GUARDS], {"folder": folder, "visible": python_paths()}
    tree = sandbox.launch(command, {"PATH": os.defpath}, stdout=subprocess.PIPE, **where, **options)
    return json.loads(tree.root.communicate()[0])


@pytest.fixture
def bubblewrap_06(tmp_path, monkeypatch):
    """Puts on the PATH a bubblewrap that refuses the options added since 0.6."""
    need_sandbox()
    old = f"""
        #!/bin/sh
        for word; do case $word in
          --) break ;;
          --size|--*able-userns|--assert-userns*|--argv0|--*overlay*|--*bind-fd|--level-prefix)
            echo "bwrap: Unknown option $word" >&2; exit 1 ;;
        esac; done
        exec {shutil.which("bwrap")} "$@"
    """
    write(tmp_path / "old/bwrap", old).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "old"), prepend=os.pathsep)


@pytest.mark.parametrize("building", [False, True])
def test_bubblewrap_06_keeps_the_same_guards(tmp_path, request, building):
    need_sandbox()
    expected = guards(choose_sandbox("on", [], pytest.fail), tmp_path, building=building)
    assert expected["namespaces"] == [False] * 3
    assert expected["scratch"] == [SCRATCH_BYTES * (8 if building else 1)] * 2
    request.getfixturevalue("bubblewrap_06")
    old = choose_sandbox("on", [], pytest.fail)
    assert old.is_old
    assert guards(old, tmp_path, building=building) == expected


def test_bubblewrap_06_says_which_guard_it_cannot_keep(tmp_path, bubblewrap_06, monkeypatch):
    monkeypatch.setattr(old_bubblewrap, "SCRATCH_MOUNTS", (str(tmp_path / "absent"),) * 2)
    monkeypatch.setattr(old_bubblewrap, "_CALLS", {})
    notes = []
    found = guards(choose_sandbox("on", [], notes.append), tmp_path)
    assert found["namespaces"] == [True] * 3 and min(found["scratch"]) > SCRATCH_BYTES
    (note,) = notes
    assert "no limit on what a bot writes to /tmp" in note and "lets a bot make user namespaces" in note


@pytest.mark.slow
def test_a_class_is_graded_in_bubblewrap_06(tmp_path, bubblewrap_06):
    for name in ("ann", "bo"):
        sdk_bot(tmp_path / f"class/{name}.py", setup=f"# {name}")
    grade(tmp_path / "class", tmp_path / "out", rubric(tmp_path))
    played = games(tmp_path / "out")
    assert played and all(not game["faults"] and set(game["isolation"]) == {"sandbox"} for game in played)


def test_a_hard_limit_on_processes_below_the_sandboxs_own_keeps_it_on():
    need_sandbox()
    code = (
        "import pathlib, resource; from diam_arena.system.sandbox import *\n"
        "resource.setrlimit(resource.RLIMIT_NPROC, (500, 500))\n"
        "sandbox = choose_sandbox('auto', [], print)\n"
        "sandbox.launch(['bash', '-c', 'ulimit -Hu'], {}, folder=pathlib.Path('/usr')).root.wait()"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "500\n"


def test_a_shortage_stops_the_run_and_does_not_switch_the_sandbox_off(monkeypatch):
    need_sandbox()
    monkeypatch.setattr(Sandbox, "trouble", lambda *_: "bwrap: Resource temporarily unavailable")
    monkeypatch.setattr(sandboxes, "shortage", lambda: "Raise ulimit -u.")
    with pytest.raises(MachineError, match="ulimit -u"):
        choose_sandbox("auto", [], pytest.fail)
