"""What every executor promises, on local cores and on a cluster."""

import os
import queue
import subprocess
import sys
from dataclasses import replace
from functools import partial

import psutil
import pytest

from diam_arena.bots.builds.toolchains import MissingToolchainError
from diam_arena.bots.finding import find_source
from diam_arena.engine.executor import JobTimeout, WorkerLost
from diam_arena.errors import InputError, MachineError
from tests.engine import jobs
from tests.engine.dask_cluster import all_end, needing
from tests.engine.playing import (
    PATIENCE,
    built_by,
    enter,
    executor_on,
    game,
    need_two_cores,
    pids,
    play,
    telling,
    until_there,
)
from tests.support import need, sdk_bot, wait_until, write

slow = pytest.mark.slow


@pytest.fixture(params=["local", pytest.param("cluster", marks=slow)])
def where(request):
    return request.getfixturevalue("cluster") if request.param == "cluster" else None


def test_bots_come_and_go_while_others_play(where, tmp_path):
    need_two_cores()
    ann, bo = telling(tmp_path, "ann"), telling(tmp_path, "bo")
    late, notes = built_by(tmp_path / "late", until_there(tmp_path / "gate")), []
    with executor_on(where, notes, jobs=2) as executor:
        enter(executor, ann, bo)
        building = executor.enter(late)
        wait_until(lambda: any("Building late" in note for note in notes))
        first = pids(play(executor, ann, bo))
        assert [(each.cores, each.busy) for each in executor.workers()] == [(2, 1)]
        (tmp_path / "gate").touch()
        assert not building.result(PATIENCE).failure
        # Both cores are free now, and only one has these bots warm.
        assert pids(play(executor, ann, bo)) == first
        play(executor, late, ann)

        with pytest.raises(MissingToolchainError, match="no-such-tool"):
            enter(executor, find_source(str(needing(tmp_path / "exotic", "no-such-tool"))))

        folder = executor.run(bo, jobs.look_around).result(PATIENCE)["folder"]

        def is_leased():
            return list(folder.parents[2].glob(f"leases/*/*{bo.digest}*"))

        assert is_leased()
        bo_processes = [psutil.Process(pids(play(executor, ann, bo))[1])]
        last = executor.submit([game(ann, bo)])
        executor.forget(bo.key)
        assert not last.result(PATIENCE)[0].record.faults
        all_end(bo_processes)
        wait_until(lambda: not is_leased(), 30)
        with pytest.raises(MachineError, match="has not been entered"):
            play(executor, ann, bo)
        enter(executor, bo)
        play(executor, ann, bo)


def test_a_job_has_a_core_to_itself_and_can_be_given_up(where, tmp_path):
    bot, notes = telling(tmp_path, "busy"), queue.Queue()
    with executor_on(where, jobs=1) as executor:
        seen = executor.run(bot, jobs.look_around, on_note=notes.put).result(PATIENCE)
        assert notes.get_nowait() == "looking"
        assert seen["pid"] != os.getpid() and len(seen["cores"]) == 1
        assert seen["files"] == ["busy.py"] and seen["has workspace"]
        warm = pids(play(executor, bot, bot))

        waiting = executor.run(bot, partial(jobs.wait_for, tmp_path / "gate"), on_note=notes.put)
        notes.get(timeout=PATIENCE)
        assert {psutil.Process(pid).status() for pid in warm} == {psutil.STATUS_STOPPED}
        withdrawn, batch = executor.run(bot, jobs.hang, on_note=notes.put), executor.submit([game(bot, bot)])
        assert withdrawn.cancel() and not batch.done()
        (tmp_path / "gate").touch()
        waiting.result(PATIENCE)
        assert pids(batch.result(PATIENCE)[0].record) == warm

        with pytest.raises(InputError, match="Not like that"):
            executor.run(bot, jobs.refuse).result(PATIENCE)
        assert executor.run(bot, partial(jobs.die_once, tmp_path / "died")).result(PATIENCE) == "survived"
        assert notes.empty()

        # On a busy machine, a short limit may end the job before it has begun.
        for limit in (0.5, 3, 20):
            with pytest.raises(JobTimeout, match="The job on busy was stopped after"):
                executor.run(bot, jobs.hang, limit, notes.put).result(PATIENCE)
            if not notes.empty():
                break
        assert not any(map(psutil.pid_exists, notes.get_nowait()))
        assert pids(play(executor, bot, bot)) == warm


def test_two_executors_share_no_process_and_no_core(where, tmp_path):
    ann, cores = telling(tmp_path, "ann"), queue.Queue()
    with executor_on(where, jobs=1) as ladder, executor_on(where, jobs=1) as rounds:
        enter(ladder, ann), enter(rounds, ann)
        assert len({*pids(play(ladder, ann, ann)), *pids(play(rounds, ann, ann))}) == 4
        # One with a slot on every core must wait for the core that `ladder` holds.
        with executor_on(where) as wide:
            held = ladder.run(ann, partial(jobs.wait_for, tmp_path / "gate"), on_note=cores.put)
            taken = cores.get(timeout=PATIENCE)
            others = [wide.run(ann, jobs.look_around) for _ in range(2)]
            if len(os.sched_getaffinity(0)) > 1:
                assert all(each.result(PATIENCE)["cores"] != [taken] for each in others)
            (tmp_path / "gate").touch()
            held.result(PATIENCE)


def test_a_killed_worker_is_replaced_and_closing_fails_what_is_left(where, tmp_path):
    setup = f"open({str(tmp_path / 'pid')!r}, 'a').write(f'{{os.getpid()}} ')"
    bot = find_source(str(sdk_bot(tmp_path / "gated.py", until_there(tmp_path / "gate"), setup)))

    def seated(number):
        (tmp_path / "pid").touch()
        wait_until(lambda: len((tmp_path / "pid").read_text().split()) == number)
        return [psutil.Process(int(pid)) for pid in (tmp_path / "pid").read_text().split()[-2:]]

    with executor_on(where, jobs=1) as executor:
        enter(executor, bot)
        doomed = executor.submit([game(bot, bot)])
        bots = seated(2)
        bots[0].parent().kill()
        with pytest.raises(WorkerLost, match="SIGKILL"):
            doomed.result(PATIENCE)
        all_end(bots)
        left = [executor.submit([game(bot, bot)]), executor.run(bot, jobs.hang)]
        bots = seated(4)
    all_end(bots)
    for future in (*left, executor.enter(bot), executor.run(bot, jobs.hang)):
        with pytest.raises(MachineError, match="stopped"):
            future.result(0)


@slow
@pytest.mark.parametrize("code", ["int main() {}", "not C++"])
def test_six_settings_of_one_cpp_bot_share_one_build(where, tmp_path, code):
    need("c++")
    write(tmp_path / "bot" / "bot.cpp", f"{code}\n// {tmp_path}\n")
    build = f"echo built >> {tmp_path / 'builds'}; c++ -o bot bot.cpp"
    write(tmp_path / "bot" / "bot.toml", f'build = ["sh", "-c", "{build}"]\nrun = ["./bot"]')
    bot = find_source(str(tmp_path / "bot"))
    settings = [
        *(replace(bot, name=name) for name in ("one", "two")),
        *(replace(bot, args=("--depth", depth)) for depth in "46"),
        *(replace(bot, env=(("DEPTH", depth),)) for depth in "46"),
    ]
    with executor_on(where) as executor:
        programs = enter(executor, *settings)
    assert (tmp_path / "builds").read_text() == "built\n"
    assert [each.key for each in programs] == [each.key for each in settings]
    assert {bool(each.failure) for each in programs} == {code == "not C++"}
    assert programs[3].command[1:] == ("--depth", "6") and programs[4].env["DEPTH"] == "4"


@slow
def test_different_bots_build_at_once(where, tmp_path):
    need_two_cores()

    def meeting(mine, theirs):
        build = f"open({str(tmp_path / mine)!r}, 'w')\n{until_there(tmp_path / theirs)}"
        return built_by(tmp_path / f"bot{mine}", f"{build}\nelse: exit('built alone')")

    with executor_on(where) as executor:
        assert [each.failure for each in enter(executor, meeting("a", "b"), meeting("b", "a"))] == [None] * 2


NO_MAIN_GUARD = """
    import asyncio, sys, threading
    from diam_arena.bots.finding import find_source
    from diam_arena.engine.opening import open_executor
    from diam_arena.game.records import GameSpec
    from diam_arena.settings import Limits, Settings
    from tests.engine.caller import state

    if cluster := sys.argv[1]:
        import distributed  # Its import has effects of its own.

    def use():
        bot, limits = find_source("random"), (Limits(move_ms=60_000, start_ms=60_000),) * 2
        with open_executor(Settings(jobs=1, sandbox="off", cluster=cluster), lambda _: None) as executor:
            executor.enter(bot).result()
            spec = GameSpec("id", ("random",) * 2, (), 0, (1, 2), limits, 4, (bot.version,) * 2)
            print(len(executor.submit([spec]).result()[0].record.moves))

    async def notebook():
        use()

    before = state()
    asyncio.run(notebook())
    thread = threading.Thread(target=use)
    thread.start()
    thread.join()
    changes = {part: (before[part], now) for part, now in state().items() if now != before[part]}
    assert not changes, changes
"""


def test_the_caller_is_left_as_it_was_found(where, tmp_path):
    script = write(tmp_path / "script.py", NO_MAIN_GUARD)
    command = [sys.executable, "-W", "default", script, where.address if where else ""]
    done = subprocess.run(command, capture_output=True, text=True, timeout=240)
    assert (done.stderr, done.stdout) == ("", "4\n4\n")
