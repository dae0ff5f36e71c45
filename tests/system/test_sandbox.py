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

from diam_arena.system.sandbox import Sandbox
from tests.bots.misbehaving import folder, sdk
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
        ("echo 'bwrap: Unknown option --size' >&2", "0.8 or later"),
        ("echo 'bwrap: No permissions to create new namespace' >&2", "No permissions"),
    ],
)
def test_without_bubblewrap_on_refuses_and_auto_says_so_once(tmp_path, bwrap, cause):
    if bwrap:
        write(tmp_path / "bwrap", f"#!/bin/sh\n{bwrap}; exit 1").chmod(0o755)
    run = (tmp_path / "out", "random", "greedy")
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
    assert "The sandbox failed: bwrap: out of luck" in done.stderr
    assert games(tmp_path / "out") == []
