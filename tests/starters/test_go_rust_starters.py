"""The Go and Rust starters keep to the protocol, at its edges too, and give a strategy what they promise."""

import os
import shutil
import signal
import subprocess
import tomllib
from pathlib import Path

import msgpack
import pytest
import zmq

from diam_protocol import Position

pytestmark = pytest.mark.slow

STARTERS = Path(__file__).parents[2] / "sample_bots/diam_sample_bots/starters"
LARGEST = 2**31 - 1
UNKNOWN = {"later": [{"id": -1.5, "type": "quit"}, None, True, 2**63, b"\xff", "é" * 300, [], {}]}

# Each probe wraps the real strategy. It reports what it was given in an overlong `info`, counts its turns
# in the memory, and resigns when it has 1 ms.
GO_PROBE = """
func chooseMove(t *Turn) Move {
    t.Memory.turns++
    clock := -1
    if t.ClockMs != nil { clock = *t.ClockMs + *t.IncrementMs }
    t.Info = fmt.Sprintln(t.Position, t.Seat, t.Position.Seat(), t.MaxPlies, len(t.History), clock,
        t.Memory.turns, t.TimeLeft() > 0) + strings.Repeat("€", 30000)
    t.Resign = t.TimeMs == 1
    return original(t)
}
"""
RUST_PROBE = r"""
pub fn choose_move(t: &mut Turn) -> Move {
    t.memory.turns += 1;
    let clock = t.clock_ms.map_or(-1, |ms| (ms + t.increment_ms.unwrap()) as i64);
    t.info = Some(format!("{} {} {} {} {} {clock} {} {}\n{}", t.position, t.seat, t.position.seat(),
        t.max_plies, t.history.len(), t.memory.turns, !t.time_left().is_zero(), "€".repeat(30000)));
    t.resign = t.time_ms == 1;
    original(t)
}
"""
PROBES = {
    "go": (
        "strategy.go",
        {
            "func chooseMove": "func original",
            "struct{}": "struct{ turns int }",
            "package main": 'package main\nimport ("fmt"; "strings")',
        },
        GO_PROBE,
    ),
    "rust": (
        "src/strategy.rs",
        {"fn choose_move": "fn original", "Memory {}": "Memory { turns: u32 }"},
        RUST_PROBE,
    ),
}


@pytest.fixture(scope="module", params=PROBES)
def program(request, tmp_path_factory):
    folder = shutil.copytree(STARTERS / request.param, tmp_path_factory.mktemp(request.param) / "bot")
    manifest = tomllib.loads((folder / "bot.toml").read_text())
    if not shutil.which(manifest["build"][0]):
        pytest.skip(f"{manifest['build'][0]} is not installed")
    name, edits, probe = PROBES[request.param]
    source = (folder / name).read_text()
    for old, new in edits.items():
        source = source.replace(old, new)
    (folder / name).write_text(source + probe, encoding="utf-8")
    subprocess.run(manifest["build"], cwd=folder, check=True, timeout=900)
    return folder / manifest["run"][0]


class Arena:
    """The arena's end of the wire. It suspends and continues the bot before every request."""

    def __init__(self, socket, process):
        self.socket = socket
        self.process = process
        self.next_id = LARGEST

    def ask(self, **message):
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)
        self.process.send_signal(signal.SIGCONT)
        self.socket.send(msgpack.packb({**UNKNOWN, **message, "id": self.next_id}))
        reply = msgpack.unpackb(self.socket.recv())
        assert reply.pop("id") == self.next_id
        self.next_id -= 1
        return reply

    def start(self, seed):
        assert self.ask(type="start", seed=seed) == {"type": "ok"}

    def turn(self, position, **fields):
        names = ("players", "seat", "team", "ply", "board", "reserve")
        message = {name: getattr(position, name) for name in names}
        message |= {"max_plies": 2000, "history": [], "time_ms": LARGEST, **fields}
        return self.ask(type="turn", legal_moves=position.legal_moves(), **message)


@pytest.fixture(params=["ipc://*", "tcp://127.0.0.1:*"])
def arena(request, program):
    with zmq.Context() as context, context.socket(zmq.REP) as socket:
        socket.rcvtimeo, socket.linger, socket.maxmsgsize = 60_000, 0, 65_536
        socket.bind(request.param)
        environment = {"DIAM_ENDPOINT": socket.last_endpoint.decode(), "DIAM_TOKEN": "k7"}
        with subprocess.Popen([program], env=environment, stderr=subprocess.PIPE, text=True) as process:
            try:
                assert msgpack.unpackb(socket.recv()) == {"type": "hello", "protocol": 1, "token": "k7"}
                yield Arena(socket, process)
            finally:
                process.kill()


def play(arena, players, seed):
    arena.start(seed)
    position, history = Position(players=players), []
    while position.winner is None and position.ply < 100:
        legal = position.legal_moves()
        move = "pass" if legal == ("pass",) else arena.turn(position, history=history)["move"]
        wins = [other for other in legal if position.play(other).winner == position.team]
        assert move in (wins or legal)
        position = position.play(move)
        history.append(move)
    assert arena.ask(type="end", winner=None, reason="later", history=history, detail=None) == {"type": "ok"}
    return history


@pytest.mark.parametrize("players", [2, 3, 4])
def test_it_takes_wins_and_its_games_follow_the_seed(arena, players):
    assert play(arena, players, LARGEST) == play(arena, players, LARGEST) != play(arena, players, 0)


def test_the_strategy_sees_the_turn_and_a_memory_that_lasts_one_game(arena):
    position = Position.parse("OM/-/R/-/-/-/B/- 4 1997")

    def seen(**fields):
        return arena.turn(position, **fields)["info"].splitlines()[0]

    arena.start(1)
    assert seen(history=["pass", "a1b", "O@h"] * 666) == f"{position} 2 2 2000 1998 -1 1 true"
    assert seen(clock_ms=None, increment_ms=None) == f"{position} 2 2 2000 0 -1 2 true"
    arena.start(1)
    assert seen(clock_ms=500, increment_ms=7) == f"{position} 2 2 2000 0 507 1 true"
    assert arena.turn(position, time_ms=1) == {"type": "resign"}


def test_an_unknown_type_gets_ok_whatever_its_fields_hold(arena):
    assert arena.ask(type="later", seed="x", board=3, detail=[1]) == {"type": "ok"}


def test_quit_ends_the_bot_and_its_detail_is_logged(arena):
    arena.socket.send(msgpack.packb({"type": "quit", "detail": "wrong token"}))
    _, log = arena.process.communicate(timeout=60)
    assert (arena.process.returncode, log) == (0, "The arena says: wrong token\n")


def test_started_by_hand_it_names_the_command_to_use(program):
    result = subprocess.run([program], env={}, capture_output=True, text=True, timeout=60, check=False)
    assert result.returncode == 2
    assert "diam-arena check ." in result.stderr
