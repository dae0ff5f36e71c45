"""Ways around the limits on memory, thinking time and processes. Every bot here is bounded."""

import os
from dataclasses import replace

import pytest

from diam_arena.system import cgroups
from diam_arena.system.capacity import control_groups
from tests.engine.players.seating import GENEROUS, bot, play, spec, table_of
from tests.support import wait_until

SMALL = replace(GENEROUS, memory_bytes=40 << 20)
FILL = "for _ in range({}): os.write(held, bytes(1 << 20))"
MEMFD = "held = os.memfd_create('held')\n" + FILL
HIDERS = {
    "memfd": MEMFD.format(50),
    "dev_shm": "held = os.open('/dev/shm/held', os.O_CREAT | os.O_WRONLY)\n"
    + FILL.format(50)
    + "\nos.close(held)",
}
# From its first move on, timers send it SIGCONT every 10 ms for 10 s, and a thread thinks for up to 2 s.
WAKER = """
import ctypes, hashlib, struct, threading
def ponder():
    while time.process_time() < 2: hashlib.sha256(bytes(100_000))
def set_timers():
    libc, timer = ctypes.CDLL(None), ctypes.c_void_p()
    for tick in range(1, 1000):
        assert not libc.timer_create(1, struct.pack("qii48x", 0, 18, 0), ctypes.byref(timer))
        libc.timer_settime(timer, 0, struct.pack("4q", 0, 0, *divmod(tick * 10**7, 10**9)), None)
    threading.Thread(target=ponder, daemon=True).start()
"""
PERSISTENT = bot("waker", "if turn['ply'] == 0: set_timers()\ninfo = time.process_time()", WAKER)


@pytest.mark.parametrize(("name", "sandboxed"), [("memfd", True), ("memfd", False), ("dev_shm", True)])
def test_shared_memory_counts_though_it_is_not_mapped(name, sandboxed):
    record = play(bot("hider", HIDERS[name]), limits=SMALL, sandboxed=sandboxed).record
    assert record.reason == "memory" and "past its limit of 40 MB" in record.faults[0].detail


def test_shared_memory_that_is_mapped_counts_once_and_holes_and_scratch_files_not_at_all():
    code = (
        MEMFD.format(20)
        + """
import mmap
view = mmap.mmap(held, 20 << 20)
assert not any(view[at] for at in range(0, 20 << 20, 4096))
os.ftruncate(os.memfd_create('sparse'), 500 << 20)
held = os.open('/tmp/scratch', os.O_CREAT | os.O_WRONLY)
"""
        + FILL.format(30)
    )
    record = play(bot("honest", code), limits=SMALL, sandboxed=True).record
    assert record.faults == [] and 20 < record.memory_mb[0] < 40


def test_the_sandbox_has_no_memory_that_cannot_be_counted():
    code = """
        import ctypes
        libc = ctypes.CDLL(None, use_errno=True)
        info = [(libc.shmget(0, 4096, 0o1600), ctypes.get_errno())]
        info.append((libc.msgget(0, 0o1600), ctypes.get_errno()))
    """
    assert play(bot("asks", code), sandboxed=True).record.infos[0] == "[(-1, 38), (-1, 38)]"


@pytest.mark.parametrize(("children", "reason"), [(199, "move_limit"), (200, "memory")])
def test_200_processes_are_allowed_and_no_more(children, reason):
    crowd = f"[os.posix_spawn('/bin/sleep', ['sleep', '100'], {{}}) for _ in range({children})]"
    assert play(bot("crowd", crowd), sandboxed=True).record.reason == reason


@pytest.mark.parametrize("sandboxed", [True, False])
def test_a_bot_that_keeps_waking_itself_forfeits(sandboxed):
    record = play(PERSISTENT, bot("rival", "time.sleep(0.4)"), plies=16, sandboxed=sandboxed).record
    assert record.reason == "timeout" and "kept running while it was suspended" in record.faults[0].detail


def test_time_taken_while_suspended_comes_off_the_next_turn():
    thief, rival = bot("thief", "info = turn['time_ms']"), bot("rival")
    with table_of(thief, rival) as table:
        player = table.seat(spec(thief, rival))[0]
        player.start({"type": "start"})
        player.suspend()
        player.conversation.suspension.debt = 0.25
        _, told, seconds = player.move({"type": "turn", "time_ms": 60_000, "legal_moves": ["O@a"]}, 60.0)
    assert told == "59750" and seconds > 0.25


def test_a_waiting_process_that_wakes_itself_is_ended():
    first, second = bot("first"), bot("second")
    with table_of(PERSISTENT, first, second) as table:
        table.play(spec(PERSISTENT, first))
        table.play(spec(first, second))
        wait_until(lambda: table.suspend() or PERSISTENT.key not in table.warm(), 9)
        assert table.warm() == {first.key, second.key}


class TestInACgroup:
    @pytest.fixture
    def own_group(self, tmp_path, monkeypatch):
        """A real one, where this process may make one. Otherwise None."""
        group = next((each / f"diam-test-{os.urandom(4).hex()}" for each in control_groups("")), None)
        try:
            group.mkdir()
        except (OSError, AttributeError):
            yield None
            return
        monkeypatch.setenv("DIAM_ARENA_CGROUP", str(group))
        yield group
        group.rmdir()

    def test_no_timer_wakes_a_bot_where_there_is_one_and_without_one_it_is_caught(self, own_group):
        record = play(PERSISTENT, bot("rival", "time.sleep(0.4)"), plies=4 if own_group else 20).record
        if own_group:
            assert record.faults == [] and float(record.infos[2]) - float(record.infos[0]) < 0.1
            assert not list(own_group.glob("diam-bot-*"))
        else:
            assert record.reason == "timeout"

    def test_a_group_that_cannot_be_used_is_done_without(self, tmp_path, monkeypatch):
        (tmp_path / "cgroup.procs").touch()
        monkeypatch.setenv("DIAM_ARENA_CGROUP", str(tmp_path))
        assert play(bot("hider", HIDERS["memfd"]), limits=SMALL).record.reason == "memory"
        assert [path.name for path in tmp_path.iterdir()] == ["cgroup.procs"]

    def test_only_a_group_that_was_delegated_is_taken(self, tmp_path, monkeypatch):
        own = tmp_path / "supervisor"
        own.mkdir()
        for name in ("cgroup.procs", "cgroup.subtree_control", "supervisor/cgroup.procs"):
            (tmp_path / name).touch()
        monkeypatch.setattr(cgroups, "control_groups", lambda _: (own, tmp_path))
        find = cgroups.delegated_group.__wrapped__
        assert find(None) is None
        monkeypatch.setattr(os, "getxattr", lambda path, _: b"1" if path == tmp_path else b"0")
        assert (find(None), find("off")) == (tmp_path, None)
        assert (tmp_path / "cgroup.subtree_control").read_text() == "+memory"

    @pytest.mark.parametrize(
        ("file", "text", "then"),
        [
            ("memory.stat", f"shmem {60 << 20}\nfile_mapped 0", "time.sleep(0.02)"),
            ("memory.events", "oom 1", "os._exit(137)"),
        ],
    )
    def test_its_count_of_memory_is_believed(self, tmp_path, monkeypatch, file, text, then):
        (tmp_path / "cgroup.procs").touch()
        monkeypatch.setenv("DIAM_ARENA_CGROUP", str(tmp_path))
        monkeypatch.setattr(cgroups.ControlGroup, "admit", lambda self, pid: True)
        code = f"""
            import pathlib
            for group in pathlib.Path({str(tmp_path)!r}).glob("diam-bot-*"):
                (group / {file!r}).write_text({text!r})
            {then}
        """
        assert play(bot("hider", code), limits=SMALL).record.reason == "memory"
