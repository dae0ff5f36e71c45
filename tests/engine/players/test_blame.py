"""Whose fault a failed start or a death is."""

import itertools
import os
import resource
import subprocess
from dataclasses import replace

import pytest

from diam_arena.engine.players import known_good, launch, process
from diam_arena.engine.players.table import MOST_TRIES
from diam_arena.errors import MachineError
from diam_arena.game.player import Stall
from diam_arena.game.referee import play_game
from tests.engine.players.seating import GENEROUS, bot, play, spec, table_of
from tests.support import ARENA, need, stored

RIVAL = bot("rival")
KILLED = "os.kill(os.getpid(), 9)"


def once(tmp_path, code):
    """Code that only the first process to reach it runs."""
    return f"if not os.path.exists({str(tmp_path / 'done')!r}): os.mkdir({str(tmp_path / 'done')!r}); {code}"


@pytest.mark.parametrize("transport", ["ipc", "tcp", "stdio"])
def test_a_bot_that_only_says_that_the_machine_failed_forfeits(transport):
    liar = replace(
        bot("liar", setup="sys.exit('bwrap: Resource temporarily unavailable')"), transport=transport
    )
    assert play(liar, sandboxed=True).record.reason == "no_start"


def test_one_failure_is_put_to_the_test_once(monkeypatch):
    tried, broken = [], bot("broken", setup="sys.exit(3)")
    monkeypatch.setattr(process, "try_known_good", lambda *arguments: tried.append(arguments))
    with table_of(broken, RIVAL) as table:
        assert [table.play(spec(broken, RIVAL)).record.reason for _ in range(3)] == ["no_start"] * 3
    assert len(tried) == 1


def test_what_stops_a_known_good_bot_too_is_the_machines_fault(monkeypatch):
    usual = launch.bot_environment
    monkeypatch.setattr(launch, "bot_environment", lambda *given: usual(*given) | {"DIAM_ENDPOINT": "x"})
    with pytest.raises(MachineError, match=r"known to work fails in the same conditions: .*ZMQError"):
        play(bot("honest", setup="assert 'DIAM_ENDPOINT' not in os.environ"))


def test_a_copy_that_has_gone_is_not_the_bots_fault(tmp_path):
    with pytest.raises(MachineError, match="has gone"):
        play(replace(bot("honest"), folder=tmp_path / "gone"), sandboxed=True)


def test_noexec_excuses_only_a_bot_that_runs_a_program_of_its_own(tmp_path, monkeypatch):
    real = os.statvfs

    def noexec(path):
        fields = list(real(path))
        fields[8] |= os.ST_NOEXEC
        return os.statvfs_result(fields)

    monkeypatch.setattr(os, "statvfs", noexec)
    (tmp_path / "bot").touch()
    with pytest.raises(MachineError, match=r"noexec. Set DIAM_ARENA_CACHE"):
        play(replace(bot("compiled"), folder=tmp_path, command=("./bot",)))
    assert play(replace(bot("script", setup="1 / 0"), folder=tmp_path)).record.reason == "no_start"


@pytest.fixture
def limit_files():
    before = resource.getrlimit(resource.RLIMIT_NOFILE)

    def limit(spare):
        resource.setrlimit(resource.RLIMIT_NOFILE, (len(os.listdir("/proc/self/fd")) + spare, before[1]))

    yield limit
    resource.setrlimit(resource.RLIMIT_NOFILE, before)


def test_too_few_open_files_get_their_cure(limit_files):
    with table_of(RIVAL) as table:
        limit_files(10)
        with pytest.raises(MachineError, match=r"open files is too low. Raise it, as with: ulimit -n"):
            table.play(spec(RIVAL, RIVAL))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("option", "cure"),
    [("--nproc=8", "ulimit -u"), ("--nproc=6", "ulimit -u"), ("--nofile=24", "ulimit -n")],
)
def test_a_league_under_a_low_limit_stops_with_the_cure_and_stores_nothing(tmp_path, option, cure):
    need("prlimit", "setpriv")
    command = ["prlimit", option, *ARENA, "league", "random", "greedy", "--sandbox", "off", "--jobs", "1"]
    if not os.geteuid():
        # Root has no limit on processes. This user has no others, and may still read the test's Python.
        os.chown(tmp_path, 54322, -1)
        rights = ["--inh-caps=+dac_override", "--ambient-caps=+dac_override"]
        command = ["setpriv", "--reuid=54322", *rights, *command]
    env = os.environ | {"DIAM_ARENA_CACHE": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run([*command, "--out", tmp_path / "out"], env=env, capture_output=True, text=True)
    assert done.returncode == 1 and cure in done.stderr and "Traceback" not in done.stderr, done.stderr
    assert stored(tmp_path / "out") == 0


def test_waiting_processes_make_way_before_the_machine_is_blamed(limit_files):
    bots = [bot(name) for name in "abcdef"]
    with table_of(*bots) as table:
        table.play(spec(*bots[:2]))
        limit_files(24)
        for first, second in itertools.pairwise(bots):
            assert table.play(spec(first, second)).record.faults == []
        assert len(table.warm()) < len(bots)


def test_a_crash_while_the_machine_is_short_is_no_forfeit(monkeypatch):
    monkeypatch.setattr(known_good, "shortage", lambda **_: "The disk is full.")
    with pytest.raises(MachineError, match=r"while the machine was in trouble. The disk is full."):
        play(bot("honest", "1 / 0"))


def test_a_bot_that_was_killed_once_plays_the_game_again(tmp_path):
    assert play(bot("honest", once(tmp_path, KILLED))).record.faults == []


def test_killing_itself_saves_a_bot_from_one_game_at_most():
    cheat = bot("cheat", KILLED)
    with table_of(cheat, RIVAL) as table:
        retried = []
        for _ in range(3):
            players = table.seat(game := spec(cheat, RIVAL))
            record = table.retry_stalls(lambda: play_game(game, players), retried.append)  # noqa: B023
            assert record.reason == "crash"
        assert len(retried) == 1


class TestWhenTheKernelKillsForWantOfMemory:
    @pytest.fixture(autouse=True)
    def _(self, monkeypatch):
        monkeypatch.setattr(process, "memory_kills", itertools.count().__next__)

    def test_the_game_is_played_again(self, tmp_path):
        played = play(bot("honest", once(tmp_path, KILLED)))
        assert (played.record.faults, played.stalls) == ([], 1)

    def test_a_machine_that_cannot_give_the_limit_is_to_blame(self, monkeypatch):
        monkeypatch.setattr(process, "free_memory", lambda: 300 << 20)
        with pytest.raises(MachineError, match="300 MB free, and that bot may use 512 MB"):
            play(bot("honest", KILLED))

    def test_otherwise_the_bot_is(self, monkeypatch):
        monkeypatch.setattr(process, "free_memory", lambda: 3000 << 20)
        assert play(bot("hog", KILLED)).record.reason == "memory"


def test_endless_stalls_are_the_machines_fault():
    tries = []

    def stall():
        raise Stall("the referee lost 2 s")

    with table_of() as table, pytest.raises(MachineError, match=f"{MOST_TRIES} tries .*lost 2 s"):
        table.retry_stalls(stall, tries.append)
    assert len(tries) == MOST_TRIES - 1


@pytest.mark.parametrize(("limit", "told"), [(200 << 20, "200"), (None, "None")])
def test_a_bot_is_told_its_memory_limit(limit, told):
    asks = bot("asks", "info = os.environ.get('DIAM_MEMORY_MB')")
    assert play(asks, limits=replace(GENEROUS, memory_bytes=limit)).record.infos[0] == told
