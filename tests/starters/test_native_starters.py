"""The C and C++ starters build without a warning and keep to the protocol, at its edges too."""

import json
import os
import shutil
import signal
import subprocess
import tomllib
from contextlib import ExitStack, contextmanager
from pathlib import Path

import msgpack
import pytest
import zmq

from diam_protocol import Position

pytestmark = pytest.mark.slow

STARTERS = Path(__file__).parents[2] / "sample_bots/diam_sample_bots/starters"
LARGEST = 2**31 - 1
TOKEN = 'k"7\\'
UNKNOWN = {"later": [{"id": -1.5e300, "type": "quit"}, None, True, 2**63, 'é😀"\\\n', [], {}]}

# Each probe wraps the real strategy. It prints, reports what it was given, and raises a signal that
# interrupts blocking calls every millisecond.
INTERRUPTER = """
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
static void ignore(int number) { (void)number; }
__attribute__((constructor)) static void interrupt_often(void) {
    static struct sigaction action;
    action.sa_handler = ignore;
    sigaction(SIGALRM, &action, NULL);
    struct itimerval often = {{0, 1000}, {0, 1000}};
    setitimer(ITIMER_REAL, &often, NULL);
}
"""
C_PROBE = r"""
#include <string.h>
Move choose_move(Turn *t) {
    printf("thinking");
    snprintf(t->info, sizeof t->info, "%s %d %d %d %d %d %d %d %d %d %s\n",
        board_text(&t->position).text, t->seat, position_seat(&t->position), t->team, t->max_plies,
        t->time_ms, t->clock_ms, t->increment_ms, time_left_ms(t) > 0 && time_left_ms(t) < t->time_ms,
        t->history_count, t->history_count ? move_text(t->history[t->history_count - 1]).text : "-");
    for (int i = 0; i < 400; i++) strcat(t->info, "€");
    return original(t);
}
"""
CPP_PROBE = r"""
#include <iostream>
#include <sstream>
static const bool announced = bool(std::cout << "loading" << std::endl);
diam::Move choose_move(diam::Turn &t) {
    printf("think");
    std::cout << "ing";
    std::ostringstream info;
    info << t.position.board_text() << ' ' << t.seat << ' ' << t.position.seat() << ' ' << t.team << ' '
         << t.max_plies << ' ' << t.time_ms << ' ' << t.clock_ms.value_or(-1) << ' '
         << t.increment_ms.value_or(-1) << ' ' << (t.time_left_ms() > 0 && t.time_left_ms() < t.time_ms)
         << ' ' << t.history.size() << ' ' << (t.history.empty() ? "-" : t.history.back().text()) << '\n';
    for (int i = 0; i < 400; i++) info << "€";
    t.info = info.str();
    return original(t);
}
"""


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """Builds a starter, with the probe in it, by its manifest's command. Returns the program."""
    built = {}

    def build(language):
        if language in built:
            return built[language]
        folder = tmp_path_factory.mktemp(language)
        if language == "cpp_stdio":
            for shared in [*STARTERS.glob("cpp/rules.*"), *STARTERS.glob("cpp/strategy.*")]:
                shutil.copy(shared, folder)
        shutil.copytree(STARTERS / language, folder, dirs_exist_ok=True)
        manifest = tomllib.loads((folder / "bot.toml").read_text())
        for need in [manifest["build"][0], *manifest.get("needs", [])]:
            if not is_installed(need):
                pytest.skip(f"the {language} starter needs {need}")
        strategy, probe = (
            (folder / "strategy.c", C_PROBE) if language == "c" else (folder / "strategy.cpp", CPP_PROBE)
        )
        original = strategy.read_text().replace("choose_move", "original")
        strategy.write_text(original + INTERRUPTER + probe, encoding="utf-8")
        done = subprocess.run(manifest["build"], cwd=folder, capture_output=True, text=True, check=False)
        assert (done.returncode, done.stderr) == (0, "")
        built[language] = folder / manifest["run"][0]
        return built[language]

    return build


def is_installed(need):
    if not need.endswith((".h", ".hpp")):
        return shutil.which(need)
    probe = ["cc", "-E", "-"]
    source = f"#if !__has_include(<{need}>)\n#error\n#endif\n".encode()
    return subprocess.run(probe, input=source, capture_output=True, check=False).returncode == 0


class Bot:
    """A running starter, seen from the arena's side."""

    def __init__(self, process, socket, log):
        self.process, self.socket, self.log = process, socket, log

    def send(self, message):
        if self.socket:
            self.socket.send(msgpack.packb(message))
        else:
            self.process.stdin.write(json.dumps(message).encode() + b"\r\n")
            self.process.stdin.flush()

    def receive(self):
        if self.socket:
            return msgpack.unpackb(self.socket.recv())
        return json.loads(self.process.stdout.readline())

    def ask(self, message):
        self.send(message)
        return self.receive()


@contextmanager
def started(program, stdio, log):
    with ExitStack() as stack:
        output = stack.enter_context(log.open("wb"))
        environment, socket = {"DIAM_TOKEN": TOKEN}, None
        if not stdio:
            socket = stack.enter_context(stack.enter_context(zmq.Context()).socket(zmq.REP))
            socket.linger, socket.rcvtimeo = 0, 30_000
            environment["DIAM_ENDPOINT"] = f"tcp://127.0.0.1:{socket.bind_to_random_port('tcp://127.0.0.1')}"
        stdout = subprocess.PIPE if stdio else output
        process = stack.enter_context(
            subprocess.Popen([program], env=environment, stdin=subprocess.PIPE, stdout=stdout, stderr=output)
        )
        stack.callback(process.kill)
        bot = Bot(process, socket, log)
        assert bot.receive() == {"type": "hello", "protocol": 1, "token": TOKEN}
        yield bot


@pytest.fixture(params=["c", "cpp", "cpp_stdio"])
def language(request):
    return request.param


@pytest.fixture
def bot(build, language, tmp_path):
    with started(build(language), language == "cpp_stdio", tmp_path / "log") as bot:
        yield bot


def turn(position, **fields):
    return {
        "type": "turn",
        "id": 2,
        "players": position.players,
        "seat": position.seat,
        "team": position.team,
        "ply": position.ply,
        "max_plies": 2000,
        "board": position.board,
        "reserve": position.reserve,
        "history": [],
        "legal_moves": position.legal_moves(),
        "time_ms": LARGEST,
        **fields,
    }


def play_itself(bot, players, seed):
    assert bot.ask({"type": "start", "id": 1, "seed": seed}) == {"type": "ok", "id": 1}
    position, history = Position(players=players), []
    while position.winner is None and position.ply < 200:
        wins = [move for move in position.legal_moves() if position.play(move).winner == position.team]
        reply = bot.ask(turn(position, history=history))
        assert reply["move"] in (wins or position.legal_moves())
        assert reply["info"].split()[1:3] == [str(position.seat)] * 2
        history.append(reply["move"])
        position = position.play(reply["move"])
    end = {"type": "end", "id": 3, "winner": None, "reason": "new", "history": history}
    assert bot.ask(end) == {"type": "ok", "id": 3}
    return history


@pytest.mark.parametrize("players", [2, 3, 4])
def test_takes_wins_and_repeats_by_seed(bot, players):
    games = [play_itself(bot, players, seed) for seed in (0, 1, LARGEST, 0)]
    assert games[0] == games[3]
    assert len({tuple(game) for game in games}) == 3


@pytest.mark.parametrize(
    ("clock", "seen"),
    [
        ({}, "-1 -1"),
        ({"clock_ms": None, "increment_ms": None}, "-1 -1"),
        ({"clock_ms": 9000, "increment_ms": 0}, "9000 0"),
    ],
)
def test_the_strategy_sees_the_whole_turn(bot, clock, seen):
    position = Position.parse("OM/-/R/-/-/-/B/- 4 1999")
    history = ["O@a", "pass"] * 999 + ["h4a"]
    reply = bot.ask(UNKNOWN | turn(position, id=LARGEST, history=history, **clock))
    assert (reply["type"], reply["id"]) == ("move", LARGEST)
    info = f"OM/-/R/-/-/-/B/- 3 3 1 2000 {LARGEST} {seen} 1 1999 h4a\n" + "€" * 400
    assert reply["info"] == info.encode()[:1000].decode(errors="ignore")


def test_unknown_types_get_ok(bot):
    assert bot.ask(UNKNOWN | {"type": "turnip", "id": LARGEST}) == {"type": "ok", "id": LARGEST}


def test_prints_reach_the_log_at_once(bot):
    bot.ask(turn(Position()))
    assert bot.log.read_text().endswith("thinking")


def test_survives_suspension(bot):
    bot.process.send_signal(signal.SIGSTOP)
    os.waitpid(bot.process.pid, os.WUNTRACED)
    bot.process.send_signal(signal.SIGCONT)
    assert bot.ask(turn(Position()))["type"] == "move"


@pytest.mark.parametrize("detail", [None, 'é€😀 "q" \\ / \b\f\n\t\x01'])
def test_quit(bot, detail):
    bot.send({"type": "quit", "detail": detail})
    assert bot.process.wait(30) == 0
    log = bot.log.read_text(encoding="utf-8").removeprefix("loading\n")
    assert log == (f"The arena says: {detail}\n" if detail else "")


def test_started_by_hand(build, language):
    done = subprocess.run([build(language)], env={}, capture_output=True, text=True, timeout=30, check=False)
    assert done.returncode == 2
    assert "diam-arena check ." in done.stderr


def read_json(build, value, field="later"):
    """Gives the stdio starter a `quit` with this JSON text as a field."""
    line = f'{{"type": "quit", "{field}": {value}}}\n'.encode()
    environment = {"DIAM_TOKEN": TOKEN}
    command = [build("cpp_stdio")]
    return subprocess.run(command, input=line, env=environment, capture_output=True, timeout=30, check=False)


def test_json_reader_accepts_json(build):
    for value in ["-0", "0.5", "1E+2", "-1.25e-400", "9" * 40, "false", '[ \t[ ] , { } ,{ "a" : 1 }\r]']:
        json.loads(value)
        assert read_json(build, value).returncode == 0, value


def test_json_reader_refuses_the_rest(build):
    numbers = ["", "01", "-", "+1", "1.", ".5", "1e", "NaN", "tru", "nulll"]
    strings = ['"a', '"\t"', r'"\x"', r'"\u12"', r'"\u-123"', r'"\ud83d\u"', '"\\', "'a'"]
    shapes = ["[1,]", "[,]", "[1 2]", "[1}", '{"a"}', '{"a":1,}', "{1:2}", "1} {", "[" * 60_000]
    for value in numbers + strings + shapes:
        done = read_json(build, value)
        assert done.returncode == 1, value
        assert b"bad JSON at byte" in done.stderr, value


def test_json_reader_decodes_escapes(build):
    escaped = r'"é\/\r\u007f\u0080\u07FF\u0800\uffff\udbff\udfff \ud83d\u0041 \ude00 \ud83d"'
    text = "é/\r\x7f\x80\u07ff\u0800\uffff\U0010ffff \ufffdA \ufffd \ufffd"
    assert read_json(build, escaped, "detail").stderr.decode().endswith(f"says: {text}\n")
