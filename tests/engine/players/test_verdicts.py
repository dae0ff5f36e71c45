"""Each kind of bot meets `random` from both sides, with the sandbox, without it, and on the portable path."""

import re
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.bots.misbehaving import FAULTY, HONEST, SLOW, raw, sdk
from tests.support import ARENA, games, games_of, league, need_sandbox, table, wait_until

MODES = {
    "sandbox": (["--sandbox", "on"], {}),
    "plain": (["--sandbox", "off"], {}),
    "portable": (["--sandbox", "off"], {"DIAM_ARENA_PORTABLE": "1"}),
}


@pytest.fixture(
    scope="module",
    params=["sandbox", *(pytest.param(mode, marks=pytest.mark.slow) for mode in list(MODES)[1:])],
)
def play(request, tmp_path_factory):
    if request.param == "sandbox":
        need_sandbox()
    flags, env = MODES[request.param]

    def play(makers, *arguments):
        folder = tmp_path_factory.mktemp(request.param)
        bots = [make(folder / name) for name, make in makers.items()]
        done = league(folder / "out", *bots, "--gauntlet", "random", "--jobs", 1, *flags, *arguments, env=env)
        assert "\x1b" not in done.stdout + done.stderr
        return folder / "out"

    return play


@pytest.fixture(scope="module")
def out(play):
    # With a minute for each move, a fault that is noticed only at the deadline shows up as a timeout.
    return play({name: case[0] for name, case in FAULTY.items()} | HONEST, "--memory", "200MB")


@pytest.fixture(scope="module")
def hurried(play):
    return play(
        {name: case[0] for name, case in SLOW.items()} | {"slow_start": sdk(setup="time.sleep(2)")},
        "--move-time",
        "500ms",
    )


def assert_forfeits(out, name, reason, words):
    for game in games_of(out, name):
        (fault,) = game["faults"]
        assert (game["reason"], fault["reason"]) == (reason, reason), fault
        assert (game["seats"][fault["seat"]], game["seats"][game["winner"]]) == (name, "random")
        assert fault["detail"].startswith(f"{name} (seat {fault['seat']})") and words in fault["detail"]
        assert reason in (out / "logs" / name / f"{game['id']}-seat{fault['seat']}.log").read_text()


@pytest.mark.parametrize("name", FAULTY)
def test_verdict(out, name):
    assert_forfeits(out, name, *FAULTY[name][1:])


@pytest.mark.parametrize("name", SLOW)
def test_timeout(hurried, name):
    assert_forfeits(hurried, name, "timeout", SLOW[name][1])


@pytest.mark.parametrize("name", HONEST)
def test_an_odd_but_honest_bot_plays_normally(out, name):
    assert [game["faults"] for game in games_of(out, name)] == [[], []]


def test_start_up_is_not_charged_to_a_move(hurried):
    assert [game["faults"] for game in games_of(hurried, "slow_start")] == [[], []]


def test_forfeits_are_counted(out):
    counts = {row["bot"]: int(row["forfeits"]) for row in table(out / "standings.csv")}
    assert counts == dict.fromkeys(FAULTY, 2) | dict.fromkeys([*HONEST, "random"], 0)


def test_a_log_is_capped_and_keeps_its_beginning_and_end(out):
    logs = [path.read_text("utf-8") for path in (out / "logs/noisy").iterdir()]
    assert len(logs) == 2
    for log in logs:
        assert log.startswith("first") and log.endswith("last") and "bytes left out" in log
        assert len(log) < 100_000 and "\x1b" not in log


def test_info_is_cut_and_a_hello_name_is_only_shown(out):
    for game in games_of(out, "extra_fields"):
        assert set(game["infos"]) == {None, "é" * 500}
        assert game["hello_names"] == ["random", "random"]


@pytest.mark.slow
def test_a_silent_bot_is_waited_for_only_twice(tmp_path):
    silent, deaf = (
        sdk(setup="time.sleep(100)")(tmp_path / "silent"),
        raw("continue", "start")(tmp_path / "deaf"),
    )
    league(tmp_path / "out", silent, deaf, "--openings", 10, "--start-time", "1s", "--jobs", 1)
    played = games(tmp_path / "out")
    assert [(game["reason"], game["winner"], game["scores"]) for game in played] == [
        ("no_start", None, [0, 0])
    ] * 20
    details = [fault["detail"] for game in played for fault in game["faults"]]
    assert len(details) == 40 and sum("was not tried again" not in detail for detail in details) == 4
    assert [(row["losses"], row["draws"]) for row in table(tmp_path / "out/standings.csv")] == [
        ("20", "0")
    ] * 2


@pytest.mark.slow
def test_a_missing_ok_to_end_costs_only_the_process(tmp_path):
    bot = raw("continue", "end")(tmp_path / "mute")
    league(tmp_path / "out", bot, "random", "--openings", 2, "--start-time", "5s", "--jobs", 1)
    assert [game["faults"] for game in games(tmp_path / "out")] == [[]] * 4


def test_a_forfeit_gets_a_new_process_and_its_late_reply_lands_nowhere(tmp_path):
    on_turn = """
        print("process", identity)
        if turn.seat == 0:
            time.sleep(0.7)
    """
    bot = sdk(on_turn, "identity = os.urandom(8).hex()")(tmp_path / "late")
    league(tmp_path / "out", bot, "random", "--move-time", "500ms", "--jobs", 1)
    late, normal = games(tmp_path / "out")
    assert (late["reason"], normal["faults"]) == ("timeout", [])
    assert len({path.read_text().split()[1] for path in (tmp_path / "out/logs/late").iterdir()}) == 2


def test_a_faulty_seat_alone_hears_the_detail(tmp_path):
    cheat = sdk("return 'a1c'")(tmp_path / "cheat")
    listener = raw("print(message)", "end")(tmp_path / "listener")
    league(tmp_path / "out", cheat, listener)
    heard = {
        name: [path.read_text() for path in (tmp_path / "out/logs" / name).iterdir()]
        for name in ("cheat", "listener")
    }
    assert [log.startswith("Forfeit: cheat") for log in heard["cheat"]] == [True, True]
    assert ["illegal_move" in log and "detail" not in log for log in heard["listener"]] == [True, True]


def test_floods_leave_the_arenas_memory_bounded(tmp_path):
    # Without copying, the sender holds one 60 kB block, while the receiver would hold 600 MB.
    code = "socket.send_multipart([b'', *[zmq.Frame(b'x' * 60_000)] * 10_000], copy=False); continue"
    bots = [raw(code)(tmp_path / "frames"), raw("reply = b'\\xdc\\x10\\x00' * 21_000")(tmp_path / "headers")]
    command = [
        *ARENA,
        "league",
        *bots,
        "--gauntlet",
        "random",
        "--out",
        tmp_path / "out",
        "--move-time",
        "60s",
    ]
    process = psutil.Popen([*command, "--jobs", "1", "--openings", "4"], stdout=subprocess.DEVNULL)
    peaks = {}

    def note_peaks():
        # The kernel keeps each process's high-water mark, so no spike falls between two looks.
        with suppress(psutil.Error, OSError):
            for each in [process, *process.children()]:
                if found := re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{each.pid}/status").read_text()):
                    peaks[each.pid] = int(found[1]) / 1024
        return process.poll() is not None

    wait_until(note_peaks)
    assert [game["reason"] for game in games(tmp_path / "out")] == ["protocol_error"] * 16
    assert len(peaks) > 1 and max(peaks.values()) < 250
