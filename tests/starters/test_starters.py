"""Every starter, made by `new` from an installed wheel, passes `check` and plays in a sandboxed league.

Each is built offline on a cold cache. Then a second bot with another strategy is built from the same
libraries, and taken to the edges that `check` leaves out. All of it is in one file so that each starter
fetches and compiles its libraries once.
"""

import json
import os
import re
import shutil
import subprocess
from contextlib import ExitStack
from functools import cache

import msgpack
import pytest
import zmq

from diam_arena.bots.builds.builder import Builder, MissingToolchainError
from diam_arena.bots.finding import find_source
from diam_arena.bots.source import with_heap
from diam_arena.system.folders import cache_folder
from diam_protocol import Position
from tests.bots.builds.building import Site
from tests.bots.builds.building import bot as with_manifest
from tests.bots.faults.test_slips import faults_of
from tests.starters.installed import DRIVERS, LINTED_IN_A_BUILD, STARTERS, installation
from tests.starters.probes import CHURN, PROBES, WITH_MEMORY, probed, strategy_of
from tests.support import games, need, need_sandbox

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

LIMITS = ["--sandbox", "on", "--offline", "--move-time", "60s", "--start-time", "60s"]
LARGEST = 2**31 - 1
TOKEN = 'k"7\\'
UNKNOWN = {"later": [{"id": -1.5e300, "type": "quit"}, None, True, 2**63, 'é😀"\\\n', [], {}]}


class User:
    def __init__(self, folder, command):
        self.folder = folder.resolve()
        self._command = command

    def run(self, *arguments):
        env = os.environ | {"DIAM_ARENA_CACHE": str(cache_folder()), "PYTHONPATH": ""}
        done = subprocess.run(
            [self._command, *arguments], cwd=self.folder, env=env, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def bot(self, starter):
        folder = self.folder / starter
        if not folder.exists():
            self.run("new", starter, *STARTERS[starter])
        try:
            Builder(None, print).require(find_source(folder))
        except MissingToolchainError as error:
            pytest.skip(str(error))
        return folder

    def league(self, out, *flags):
        fixed = ("--openings", "1", "--seed", "1")
        self.run("league", *map(self.bot, STARTERS), *fixed, "--out", out, *LIMITS, *flags)
        return games(self.folder / out)


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    need_sandbox()
    return User(tmp_path_factory.mktemp("user"), installation(tmp_path_factory) / "env/bin/diam-arena")


@pytest.mark.parametrize("starter", STARTERS)
def test_it_builds_without_a_warning_and_passes_check(user, starter):
    folder = user.bot(starter)
    before = set(folder.rglob("*"))
    report = json.loads(user.run("check", starter, "--json", *LIMITS).stdout)
    assert {step["status"] for step in report["steps"]} == {"passed"}
    assert set(folder.rglob("*")) == before
    source = find_source(folder)
    logs = [log.read_text() for log in cache_folder().glob(f"bots/{source.digest}-*/build.log")]
    assert bool(logs) == source.recipe.is_built
    assert "warning" not in "".join(logs).lower()


@pytest.mark.parametrize("players", [2, 4])
def test_all_play_one_league_with_no_fault_and_take_their_wins(user, players):
    played = user.league(f"league-{players}", "--players", str(players))
    assert len(played) == len(STARTERS) * (len(STARTERS) - 1)
    winners = set()
    for game in played:
        assert not game["faults"], game
        position = Position(players=players)
        for ply, move in enumerate(game["moves"]):
            wins = [each for each in position.legal_moves() if position.play(each).winner == position.team]
            if wins and ply >= game["opening"]:
                assert move in wins, game
                winners.add(game["seats"][position.seat])
            position = position.play(move)
    assert winners == set(STARTERS)


@pytest.fixture(scope="module")
def edited(user):
    """Gives the Program of another bot made from a starter, which must build without a new fetch."""

    @cache
    def edited(starter):
        Site(offline=True).built(user.bot(starter))
        folder = shutil.copytree(user.bot(starter), user.folder / "edited" / starter)
        strategy = strategy_of(folder, starter)
        strategy.write_text(probed(strategy.read_text("utf-8"), starter), "utf-8")
        site = Site(offline=True)
        program = site.built(folder)
        assert not [note for note in site.notes if note.startswith("Fetching")]
        if starter == "rust":
            assert re.findall(r"Compiling (\S+)", (program.folder.parent / "build.log").read_text()) == [
                "bot"
            ]
        return program

    return edited


@pytest.mark.parametrize("language", LINTED_IN_A_BUILD)
def test_lint(user, language, tmp_path):
    """These linters compile the starter's libraries, unless they run as a build, which is given them."""
    needs = (DRIVERS / language / "needs").read_text().split()
    need(*needs)
    folder = shutil.copytree(user.bot(language), tmp_path / language)
    shutil.copytree(DRIVERS / language, folder / "_driver")
    program = Site().prepare(with_manifest(folder, build=["sh", "_driver/lint.sh", ".", "/tmp"], needs=needs))
    assert not program.failure, program.build_log


@pytest.mark.parametrize("starter", CHURN)
def test_it_keeps_within_256_mb(user, starter, tmp_path):
    """A bot whose live data fits the memory limit must not forfeit for the garbage that its runtime keeps."""
    anchor, code = CHURN[starter]
    folder = shutil.copytree(user.bot(starter), tmp_path / starter)
    strategy = strategy_of(folder, starter)
    before, _, after = strategy.read_text("utf-8").partition(anchor)
    assert after
    strategy.write_text(f"{before}{code}\n{anchor}{after}", "utf-8")
    assert faults_of(folder, sandboxed=True, memory_bytes=256 << 20) == []


def environment(program, **more):
    return {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", **program.env, **more}


class Wire:
    """A running starter, seen from the arena's side."""

    def __init__(self, program, log, stack):
        self.log, self.socket = log, None
        output = stack.enter_context(log.open("wb"))
        env = environment(program, DIAM_TOKEN=TOKEN)
        if program.transport != "stdio":
            self.socket = stack.enter_context(stack.enter_context(zmq.Context()).socket(zmq.REP))
            self.socket.linger, self.socket.rcvtimeo, self.socket.maxmsgsize = 0, 60_000, 65_536
            env["DIAM_ENDPOINT"] = f"tcp://127.0.0.1:{self.socket.bind_to_random_port('tcp://127.0.0.1')}"
        stdout = output if self.socket else subprocess.PIPE
        command = with_heap(program.command, env)
        self.process = subprocess.Popen(
            command, cwd=program.folder, env=env, stdin=subprocess.PIPE, stdout=stdout, stderr=output
        )
        stack.enter_context(self.process)
        stack.callback(self.process.kill)
        assert self.receive()["token"] == TOKEN

    def send(self, **message):
        if self.socket:
            self.socket.send(msgpack.packb(UNKNOWN | message))
        else:
            self.process.stdin.write(json.dumps(UNKNOWN | message).encode() + b"\r\n")
            self.process.stdin.flush()

    def receive(self):
        return (
            msgpack.unpackb(self.socket.recv()) if self.socket else json.loads(self.process.stdout.readline())
        )

    def ask(self, **message):
        self.send(id=LARGEST, **message)
        reply = self.receive()
        assert reply.pop("id") == LARGEST
        return reply

    def start(self, seed=LARGEST):
        assert self.ask(type="start", seed=seed) == {"type": "ok"}

    def turn(self, **fields):
        position = Position.parse("OM/-/R/-/-/-/B/- 4 1999")
        names = ("players", "seat", "team", "ply", "board", "reserve")
        message = {name: getattr(position, name) for name in names}
        message |= {"max_plies": 2000, "history": ["O@a", "pass"] * 999 + ["h4a"], "time_ms": LARGEST}
        return self.ask(type="turn", legal_moves=position.legal_moves(), **message | fields)


@pytest.mark.parametrize("starter", PROBES)
def test_the_wire_at_its_edges(edited, starter, tmp_path):
    with ExitStack() as stack:
        bot = Wire(edited(starter), tmp_path / "log", stack)
        bot.start()
        clocks = [{}, {"clock_ms": None, "increment_ms": None}, {"clock_ms": 500, "increment_ms": 7}]
        for turns, (clock, seen) in enumerate(zip(clocks, (-1, -1, 507), strict=True), 1):
            lines = bot.turn(**clock)["info"].splitlines()
            assert lines[0] == f"3 2000 {LARGEST} 1999 h4a {seen} true"
            assert starter not in WITH_MEMORY or lines[1] == str(turns)
            assert "€" * 300 in lines[-1]
            assert bot.log.read_text("utf-8").count("thinking") == turns
        if starter in WITH_MEMORY:
            bot.start()
            assert bot.turn()["info"].splitlines()[1] == "1"
            assert bot.turn(time_ms=1) == {"type": "resign"}

        def moves(seed):
            bot.start(seed)
            return [bot.turn()["move"] for _ in range(10)]

        assert moves(LARGEST) == moves(LARGEST) != moves(0)
        assert bot.ask(type="later", seed="x", board=3, detail=[1]) == {"type": "ok"}
        detail = 'é€😀 "q" \\ / \t\x01'
        bot.send(type="quit", detail=detail)
        # Some starters count a quit with a detail, such as a refused hello, as a failure.
        assert bot.process.wait(60) in (0, 1)
        assert bot.log.read_text("utf-8").endswith(f"The arena says: {detail}\n")


def by_hand(program, stdin=b"", **env):
    options = {"cwd": program.folder, "env": environment(program, **env), "timeout": 60}
    command = with_heap(program.command, env)
    return subprocess.run(command, input=stdin, capture_output=True, check=False, **options)


@pytest.mark.parametrize("starter", PROBES)
def test_started_by_hand_it_names_the_command_to_use(edited, starter):
    done = by_hand(edited(starter))
    assert done.returncode > 0
    assert b"diam-arena check ." in done.stderr


@pytest.fixture
def read_json(edited):
    """Gives the C++ stdio starter a `quit` with this JSON text as a field."""
    return lambda value, field="later": by_hand(
        edited("cpp_stdio"), f'{{"type": "quit", "{field}": {value}}}\n'.encode(), DIAM_TOKEN=TOKEN
    )


def test_json_reader_accepts_json(read_json):
    for value in ["-0", "0.5", "1E+2", "-1.25e-400", "9" * 40, "false", '[ \t[ ] , { } ,{ "a" : 1 }\r]']:
        json.loads(value)
        assert read_json(value).returncode == 0, value


def test_json_reader_refuses_the_rest(read_json):
    numbers = ["", "01", "-", "+1", "1.", ".5", "1e", "NaN", "tru", "nulll"]
    strings = ['"a', '"\t"', r'"\x"', r'"\u12"', r'"\u-123"', r'"\ud83d\u"', '"\\', "'a'"]
    shapes = ["[1,]", "[,]", "[1 2]", "[1}", '{"a"}', '{"a":1,}', "{1:2}", "1} {", "[" * 60_000]
    for value in numbers + strings + shapes:
        done = read_json(value)
        assert done.returncode == 1, value
        assert b"bad JSON at byte" in done.stderr, value


def test_json_reader_decodes_escapes(read_json):
    escaped = r'"é\/\r\u007f\u0080\u07FF\u0800\uffff\udbff\udfff \ud83d\u0041 \ude00 \ud83d"'
    text = "é/\r\x7f\x80\u07ff\u0800\uffff\U0010ffff \ufffdA \ufffd \ufffd"
    assert read_json(escaped, "detail").stderr.decode().endswith(f"says: {text}\n")
