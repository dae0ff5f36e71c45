"""What the arena costs beside a bare socket loop, and how that scales. Run it on an idle Linux machine.

Usage: python -m tests.benchmarks.referee [PART ...], with names from PARTS
"""

import compileall
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path
from statistics import median

import msgpack
import zmq

from diam_protocol import Game, Position
from diam_protocol._wire import turn_message
from tests.support import ARENA, ROOT, games, sdk_bot, write

CORES = sorted(os.sched_getaffinity(0))
ONE, TWO = {CORES[0]}, set(CORES[:2])
ROUNDS = 3
# A turn from the middle of a random game, whose history and legal moves are of the average length.
MIDDLE = Game("O@c B@a c1d B@f d1e M@d O@a B@e e1d B@c R@a c1d R@c M@e a2b a1h O@e M@b R@c")


def show(what, figure, target=""):
    print(f"{what:<58}{figure:>14}   {target}", flush=True)


def build_bots(folder):
    flags = next(
        done.stdout.split()
        for name in ("msgpack-c", "msgpack")
        if not (
            done := subprocess.run(["pkg-config", "--cflags", "--libs", "libzmq", name], capture_output=True)
        ).returncode
    )
    subprocess.run(
        ["cc", "-O2", Path(__file__).with_name("instant.c"), "-o", folder / "bot", *flags], check=True
    )
    bots = [write(folder / name / "bot.toml", 'run = ["./bot"]').parent for name in "abcd"]
    for bot in bots:
        shutil.copy(folder / "bot", bot)
    return bots


def baseline(folder, moves=60_000):
    """Seconds per move of a loop that sends a turn, waits, unpacks the reply and judges nothing."""
    os.sched_setaffinity(0, ONE)
    turn = turn_message(MIDDLE, MIDDLE.position.legal_moves(), 1000)
    with zmq.Context() as context:
        seats = []
        for seat in range(2):
            socket = context.socket(zmq.ROUTER)
            socket.bind(endpoint := f"ipc://{folder}/{seat}")
            bot = subprocess.Popen([folder / "bot"], env={"DIAM_ENDPOINT": endpoint, "DIAM_TOKEN": "x"})
            seats.append((socket, socket.recv_multipart()[0], bot))
        began = time.perf_counter()
        for number in range(moves):
            socket, peer, _ = seats[number & 1]
            turn["id"] = number
            socket.send_multipart([peer, b"", msgpack.packb(turn)])
            socket.poll(1000)
            msgpack.unpackb(socket.recv_multipart()[2])
        seconds = time.perf_counter() - began
        for socket, _, bot in seats:
            bot.kill()
            bot.wait()
            socket.close(0)
    os.sched_setaffinity(0, CORES)
    return seconds / moves


def start_league(bots, out, openings, cores, *flags):
    command = [
        *ARENA,
        "league",
        *bots,
        "--openings",
        str(openings),
        "--jobs",
        str(len(cores)),
        "--out",
        out,
        *flags,
    ]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(command, preexec_fn=lambda: os.sched_setaffinity(0, cores), **quiet)


def time_league(bots, out, openings, cores, *flags, resume=False):
    """The seconds from launch to exit, and the coordinator's peak memory in MB."""
    if not resume:
        shutil.rmtree(out, ignore_errors=True)
    began, peak = time.perf_counter(), 0
    process = start_league(bots, out, openings, cores, *flags)
    # Watched from another core, if there is one, so that the watching costs the league nothing.
    os.sched_setaffinity(0, set(CORES) - cores or CORES)
    while process.poll() is None:
        with suppress(OSError, IndexError):
            peak = int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0])
        time.sleep(0.02)
    os.sched_setaffinity(0, CORES)
    assert process.returncode == 0, process.args
    return time.perf_counter() - began, peak / 1024


def moves_played(out):
    with (out / "games.jsonl").open() as lines:
        records = [
            (record["times_ms"], record["faults"], record["isolation"]) for record in map(json.loads, lines)
        ]
    assert all(not faults and isolation == ["sandbox"] * 2 for _, faults, isolation in records)
    return sum(time is not None for times, *_ in records for time in times)


def cost(folder, bots):
    bare, league = [], []
    for _ in range(ROUNDS):
        bare.append(baseline(folder))
        league.append(time_league(bots, folder / "out", 600, ONE)[0] / moves_played(folder / "out"))
    show("Bare loop, per move", f"{median(bare) * 1e6:.1f} us")
    show("League of 7,200 games, per move played", f"{median(league) * 1e6:.1f} us")
    show("  ratio", f"{median(league) / median(bare):.2f}", "at most 1.5, and toward 1.25")


def cores(folder, bots):
    rounds = [
        [time_league(bots, folder / "out", 600, given)[0] for given in (ONE, TWO)] for _ in range(ROUNDS)
    ]
    one, two = map(median, zip(*rounds, strict=True))
    show("Games per second with one job, and with two", f"{7200 / one:.0f}, {7200 / two:.0f}")
    show("  ratio", f"{one / two:.2f}", "at least 1.7")


def launch(folder, bots):
    def has_a_game(out):
        address = f"{out.as_uri()}/league.sqlite?mode=ro"
        with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True, timeout=0)) as store:
            return store.execute("SELECT 1 FROM games").fetchone()
        return False

    seconds = []
    for attempt in range(9):
        out, began = folder / f"launch{attempt}", time.perf_counter()
        process = start_league(bots, out, 600, TWO)
        while not has_a_game(out):
            assert process.poll() is None
            time.sleep(0.01)
        seconds.append(time.perf_counter() - began)
        process.terminate()
        process.wait()
    show("From launch to the first stored result", f"{median(seconds):.2f} s", "at most 0.5 s")


def scale(folder, bots):
    small, large = (time_league(bots, folder / "out", openings, TWO) for openings in (600, 6000))
    show("Time of 72,000 games over that of 7,200", f"{large[0] / small[0]:.1f}", "at most 11")
    show(
        f"Coordinator's peak memory, {large[1]:.0f} MB over {small[1]:.0f} MB",
        f"{large[1] / small[1]:.2f}",
        "at most 1.5",
    )


def resume(folder, bots):
    time_league(bots, folder / "out", 8334, TWO, resume=True)
    show(
        "Resuming a finished league of 100,008 games",
        f"{time_league(bots, folder / 'out', 8334, TWO, resume=True)[0]:.1f} s",
    )


def perft(*_):
    def count(position, depth):
        total = 1
        if depth:
            for move in position.legal_moves():
                total += count(position.play(move), depth - 1)
        return total

    began = time.process_time()
    positions = count(Position(), 5)
    show(
        "Python rules: positions per second in perft 5, all played",
        f"{positions / (time.process_time() - began):,.0f}",
    )


def clocks(folder, _):
    think = "while turn.time_left() > 0.02: pass"
    bots = [sdk_bot(folder / f"{name}.py", think) for name in ("one", "other")]
    time_league(bots, folder / "clocks", 60, TWO, "--move-time", "100ms")
    played = games(folder / "clocks")
    times = [time for game in played for time in game["times_ms"] if time]
    lost = sum(game["reason"] == "timeout" for game in played)
    show(f"False time losses in {len(times):,} moves of 80 ms (slowest {max(times):.1f})", str(lost), "none")


def quick_bots(folder, count):
    return [sdk_bot(folder / f"quick{number}.py", setup=f"NUMBER = {number}") for number in range(count)]


def warm(folder, _):
    bots, rounds = quick_bots(folder, 16), []
    # The first round fills the cache of built bots.
    for _ in range(1 + ROUNDS):
        many = time_league(bots, folder / "out", 1, TWO)[0]
        assert len(games(folder / "out")) == 240 and moves_played(folder / "out")
        rounds.append((many, time_league(bots[:2], folder / "out", 120, TWO)[0]))
    many, two = map(median, zip(*rounds[1:], strict=True))
    show("240 games of 16 entrants, and of 2", f"{many:.1f} s, {two:.1f} s")
    show("  ratio", f"{many / two:.2f}", "at most 2.5")


def crowd(folder, _):
    """Games of one move each, where a change of pairing weighs most."""
    for count in (16, 160):
        bots = quick_bots(folder, count)
        before = sum(os.times()[2:4])
        seconds = time_league(bots, folder / "out", 1, TWO, "--book", "none", "--max-plies", "2")[0]
        cpu, played = sum(os.times()[2:4]) - before, moves_played(folder / "out") // 2
        assert played == count * (count - 1)
        show(f"{played:,} short games of {count} entrants: time, CPU time", f"{seconds:.1f} s, {cpu:.1f} s")


def growth(folder, name, *flags, sizes=(30, 300)):
    """Time two fields with the same games for each entrant, and count the processes that they start."""
    seconds = []
    for size in sizes:
        # No two fields share a bot's files, so neither finds the other's builds in the cache.
        setup = "PROCESS = os.urandom(8).hex()  # {} {} {}"
        bots = [
            sdk_bot(folder / f"quick{number}.py", "turn.info = PROCESS", setup.format(name, size, number))
            for number in range(size)
        ]
        before = sum(os.times()[2:4])
        seconds.append(time_league(bots, folder / "out", 1, TWO, "--format", name, *flags)[0])
        cpu, played = sum(os.times()[2:4]) - before, games(folder / "out")
        assert moves_played(folder / "out")
        starts = len({info for game in played for info in game["infos"] if info})
        show(f"{name} of {size}, {len(played):,} games: time, CPU time", f"{seconds[-1]:.1f} s, {cpu:.1f} s")
        show("  processes started for each entrant", f"{starts / size:.1f}", "one for each job")
    show("  ratio of the times", f"{seconds[1] / seconds[0]:.1f}", "at most 13")


def swiss(folder, _):
    growth(folder, "swiss", "--rounds", "8")


def ladder(folder, _):
    growth(folder, "ladder")


def busy(folder, _):
    think = "end = time.process_time() + 0.05\nwhile time.process_time() < end: pass"
    bots = [sdk_bot(folder / "thinker.py", think), "random"]
    spin = [sys.executable, "-c", "import time\nend = time.time() + 1200\nwhile time.time() < end: pass"]
    loops = [
        subprocess.Popen(spin, preexec_fn=lambda: os.sched_setaffinity(0, TWO), start_new_session=True)
        for _ in range(4)
    ]
    try:
        time_league(bots, folder / "busy", 100, TWO, "--move-time", "100ms", "--max-plies", "12")
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()
    played = games(folder / "busy")
    times = [time for game in played for time in game["times_ms"] if time and time > 45]
    waited = sum(sum(game["waited_ms"]) for game in played) / len(times)
    lost = sum(game["reason"] == "timeout" for game in played)
    show(f"Time losses in {len(played)} games beside four busy loops", str(lost), "none")
    show(
        f"  {len(times):,} moves of 50 ms: median and most charged",
        f"{median(times):.1f}, {max(times):.1f} ms",
    )
    show("  not charged, for each", f"{waited:.0f} ms")


PARTS = {
    part.__name__: part
    for part in (cost, cores, launch, scale, resume, perft, clocks, warm, crowd, swiss, ladder, busy)
}

if __name__ == "__main__":
    # As an install has it.
    for package in ("arena", "protocol"):
        compileall.compile_dir(ROOT / package, quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["DIAM_ARENA_CACHE"] = f"{scratch}/cache"
        built = build_bots(Path(scratch))
        for name in sys.argv[1:] or PARTS:
            PARTS[name](Path(scratch), built)
