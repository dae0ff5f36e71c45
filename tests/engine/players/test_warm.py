"""Processes that are kept from one pairing to the next."""

import os
import resource
from contextlib import closing
from dataclasses import replace

import psutil
import pytest

from diam_arena.engine.players import table as tables
from diam_arena.engine.players import warm
from diam_arena.engine.players.channels import IpcChannel
from diam_arena.engine.players.warm import Budget
from diam_arena.system import capacity
from tests.engine.players.seating import GENEROUS, bot, spec, table_of
from tests.support import all_gone, wait_until

A, B, C, D = (bot(name, "info = os.getpid()") for name in "abcd")
SMALL = replace(GENEROUS, memory_bytes=100 << 20)


def process_of(table, first, second, **options):
    """Play a game, and return the first bot's process."""
    record = table.play(spec(first, second, **options)).record
    assert record.faults == []
    return int(record.infos[0])


def names(table):
    return "".join(sorted(name for name, _ in table.warm()))


def test_a_process_waits_suspended_for_its_next_pairing_and_ends_with_the_table():
    with table_of(A, B, C) as table:
        process = psutil.Process(process_of(table, A, B))
        process_of(table, B, C)
        wait_until(lambda: process.status() == psutil.STATUS_STOPPED)
        assert (process_of(table, A, C), names(table)) == (process.pid, "abc")
    assert all_gone([process])


def test_another_version_or_other_limits_get_another_process():
    newer, fresh = replace(A, version="2"), replace(GENEROUS, fresh_process=True)
    with table_of(A, newer, B) as table:
        cases = [(A, GENEROUS), (newer, GENEROUS), (A, SMALL), (A, fresh), (A, fresh)]
        pids = [process_of(table, first, B, limits=limits) for first, limits in cases]
        assert len(set(pids)) == 5
        assert process_of(table, A, B) == pids[0]


def test_games_of_different_groups_never_share_a_process():
    with table_of(A, B) as table:
        games = [replace(spec(A, B), process_group=group) for group in ("ladder", "round", "ladder")]
        first, second, third = (table.play(game).record.infos[0] for game in games)
        assert first == third != second


def test_forgetting_a_bot_ends_its_processes_and_no_others():
    with table_of(A, B, C) as table:
        processes = [psutil.Process(process_of(table, A, B, limits=limits)) for limits in (SMALL, GENEROUS)]
        kept = process_of(table, B, A)
        table.forget(A.key)
        assert all_gone(processes) and names(table) == "b"
        assert process_of(table, B, A) == kept


@pytest.mark.parametrize(
    ("budget", "waiting"),
    [
        (Budget(1, 1 << 30, 100), 1),
        (Budget(9, 1 << 20, 100), 0),
        (Budget(9, 1 << 30, 4), 1),
        (Budget(9, 1 << 30, 100), 2),
    ],
)
def test_those_that_wait_stay_within_the_budget(monkeypatch, budget, waiting):
    monkeypatch.setattr(Budget, "of_machine", lambda tables: budget)
    before = len(psutil.Process().children())
    with table_of(A, B, C, D) as table:
        process_of(table, A, B)
        process_of(table, C, D)
        assert len(table.warm()) == len(psutil.Process().children()) - before == 2 + waiting


def test_the_budget_follows_the_limits_and_is_shared_between_tables(monkeypatch):
    limits = {resource.RLIMIT_NOFILE: (1024, 1024), resource.RLIMIT_NPROC: (400, 400)}
    monkeypatch.setattr(resource, "getrlimit", limits.get)
    monkeypatch.setattr(capacity, "total_memory", lambda: 8 << 30)
    assert Budget.of_machine(tables=2) == Budget(bots=42, memory=1 << 30, threads=50)


def test_the_code_that_processes_share_is_not_counted_against_the_budget(monkeypatch):
    with table_of(A, B) as table:
        memory = psutil.Process(process_of(table, A, B)).memory_info()
    room_for_two = 2 * (memory.rss - memory.shared // 3)
    monkeypatch.setattr(Budget, "of_machine", lambda tables: Budget(9, room_for_two, 100))
    with table_of(A, B, C, D) as table:
        process_of(table, A, B)
        process_of(table, C, D)
        assert names(table) == "abcd"


def test_a_bot_holds_no_more_files_than_the_budget_expects(tmp_path):
    before = len(os.listdir("/proc/self/fd"))
    with closing(IpcChannel(tmp_path / "arena")) as channel:
        channel.seal()
        held = len(os.listdir("/proc/self/fd")) - before
    # The bot's connection and its log come on top.
    assert held + 2 <= warm._FILES_OF_A_BOT


@pytest.mark.parametrize("cause", ["long wait", "little memory"])
def test_an_idle_table_lets_waiting_processes_go(monkeypatch, cause):
    with table_of(A, B, C) as table:
        process_of(table, A, B)
        process_of(table, B, C)
        monkeypatch.setattr(warm, "_LOOK_EVERY", 0)
        if cause == "long wait":
            monkeypatch.setattr(warm, "_LONGEST_WAIT", 0)
        else:
            monkeypatch.setattr(capacity, "free_memory", lambda: 0)
        table.suspend()
        assert names(table) == "bc"


def leaky(megabytes_by_game):
    return bot("leaky", f"info = os.getpid(); held.append(b'x' * ({megabytes_by_game} << 20))", "held = []")


def test_a_process_that_has_grown_is_retired_between_pairings():
    first = leaky(15)
    with table_of(first, B, C) as table:
        pids = []
        for _ in range(4):
            pids.append(process_of(table, first, B, limits=SMALL))
            process_of(table, B, C)
        assert pids[0] == pids[1] != pids[2] == pids[3]


def test_a_forfeit_that_only_a_kept_process_earns_is_played_again_in_a_new_one():
    first = leaky("(15 if turn['seat'] == 0 else 80)")
    with table_of(first, B, C) as table:
        process_of(table, first, B, limits=SMALL)
        process_of(table, B, C)
        assert names(table) == "bcleaky"
        played = table.play(spec(B, first, rival_limits=SMALL))
        assert (played.record.faults, played.stalls) == ([], 0)
        process_of(table, B, C)
        assert names(table) == "bc"


def test_a_process_that_never_waits_between_its_pairings_is_retired_too():
    first = leaky(15)
    with table_of(first, B, C) as table:
        pids = [process_of(table, first, rival, limits=SMALL) for rival in (B, C, B, C)]
        assert pids[0] == pids[1] != pids[2] == pids[3]


def test_a_process_that_never_waits_between_its_pairings_has_its_forfeit_played_again():
    first = leaky("(15 if turn['seat'] == 0 else 80)")
    with table_of(first, B, C) as table:
        process_of(table, first, B, limits=SMALL)
        assert table.play(spec(C, first, rival_limits=SMALL)).record.faults == []


def test_ever_new_versions_leave_nothing_behind(monkeypatch):
    monkeypatch.setattr(Budget, "of_machine", lambda tables: Budget(1, 1 << 30, 100))
    monkeypatch.setattr(tables, "_MOST_HISTORIES", 3)
    versions = [replace(A, version=str(number)) for number in range(8)]
    with table_of(B, *versions) as table:
        held = []
        for version in versions:
            process_of(table, version, B)
            held.append((len(os.listdir("/proc/self/fd")), len(table.warm()), len(table._histories)))
        assert held[2] == held[-1]
