import json
import pickle

import pytest

from diam_arena.bots.builds.builder import Builder
from diam_arena.bots.finding import find_source
from diam_arena.bots.starters import write_starter
from diam_arena.check import Report, check_program
from diam_arena.check.steps import LINE
from diam_arena.cli import _run
from diam_arena.engine.players.conversation import Conversation
from diam_arena.errors import InputError, MachineError
from diam_arena.game.player import Stall
from diam_arena.settings import Limits
from diam_protocol import Game
from tests.support import arena, need_sandbox, write

GENEROUS = ("--move-time", "60s", "--start-time", "60s")
LIMITS = Limits(move_ms=60_000, start_ms=60_000)
IN_SHIFTS = "if m.get('ply') == 17 and m['max_plies'] == 200"
STEPS = [
    *("manifest", "build", "start", "hello", "seats_2", "seats_3", "seats_4", "shifts"),
    *("unknown_fields", "unknown_types", "pause", "games", "quit"),
]


def raw_bot(folder, on_message="pass", setup="pass"):
    """A bot with its own loop. It speaks over stdio, which spares each start the import of ZeroMQ."""
    write(folder / "bot.toml", 'run = ["{python}", "-S", "main.py"]\ntransport = "stdio"')
    write(
        folder / "main.py",
        f"""
        import json, os, signal, sys, time
        hello = dict(type="hello", protocol=1, token=os.environ["DIAM_TOKEN"])
        games = 0
        {setup}
        print(json.dumps(hello), flush=True)
        for line in sys.stdin:
            m = json.loads(line)
            kind = m["type"]
            games += kind == "start"
            reply = dict(type="ok", id=m.get("id"))
            if kind == "turn":
                reply.update(type="move", move=m["legal_moves"][0])
            {on_message}
            if kind == "quit":
                break
            print(json.dumps(reply), flush=True)
        """,
    )
    return folder


def check(bot, players=(2,), limits=LIMITS, **options):
    program = Builder(None, print).prepare(find_source(bot))
    return check_program(program, None, limits, players, **options)


def command(capsys, *arguments, status):
    """Runs `check` in this process, which spares it the arena's own start."""
    with pytest.raises(SystemExit) as ending:
        _run(["check", *map(str, arguments), "--sandbox", "off"])
    assert ending.value.code == status
    return capsys.readouterr()


def test_a_new_bot_passes_every_step_in_the_sandbox(tmp_path):
    need_sandbox()
    write_starter(tmp_path / "mine", "python")
    done = arena("check", tmp_path / "mine", "--sandbox", "on", "--json", "--trace", *GENEROUS)
    result = json.loads(done.stdout)
    assert (result["bot"], result["passed"]) == ("mine", True)
    assert [(step["name"], step["status"]) for step in result["steps"]] == [
        (name, "passed") for name in STEPS
    ]
    assert 0 < result["slowest_move_ms"] < result["limits"]["move_ms"] == 60_000
    assert 0 < result["start_ms"] < 60_000
    assert 5 < result["peak_memory_mb"] < result["limits"]["memory_mb"] == 512

    messages = [json.loads(line)["message"] for line in done.stderr.splitlines()]
    turns = [message for message in messages if message["type"] == "turn"]
    seats = {(players, seat) for players in (2, 3, 4) for seat in range(players)}
    assert {(turn["players"], turn["seat"]) for turn in turns} == seats
    assert {turn["team"] for turn in turns if not any(turn["reserve"].values())} == {0, 1}
    assert any(message["type"] == "end" and message["winner"] is None for message in messages)


@pytest.mark.parametrize(
    ("fault", "step", "reason", "cure"),
    [
        (f"{IN_SHIFTS}: reply['move'] = 'O@b'", "shifts", "illegal_move", "only shifts"),
        ("assert kind != 'turn' or len(m) == 12", "unknown_fields", "crash", "unknown fields"),
        ("assert 'added' not in m.get('reason', '')", "unknown_fields", "crash", "any reason"),
        ("assert kind in ('start', 'turn', 'end', 'quit')", "unknown_types", "crash", "every message"),
        ("signal.signal(signal.SIGCONT, lambda *_: os._exit(4))", "pause", "crash", "EINTR"),
        ("if kind == 'end': break", "games", "crash", "stay in the loop"),
        ("if kind == 'end': m['winner'] + 1", "games", "crash", "nil after a draw"),
        ("if games > 1 and kind == 'turn': reply['move'] = 'x'", "games", "illegal_move", "later game"),
        ("if kind == 'turn': reply['type'] = 'resign'", "seats_2", "resign", "needs a move"),
        ("if kind == 'turn': reply['id'] += 1", "seats_2", "protocol_error", "its id"),
        ("if kind == 'turn': print('thinking', flush=True)", "seats_2", "protocol_error", "stderr"),
        ("if kind == 'turn': big = b'x' * (150 << 20); time.sleep(30)", "seats_2", "memory", "--memory"),
        ("if kind == 'start': reply['type'] = 'ready'", "hello", "protocol_error", '"ok"'),
    ],
)  # fmt: skip
def test_a_fault_fails_the_one_step_that_names_it(tmp_path, fault, step, reason, cure):
    limits = Limits(move_ms=60_000, start_ms=60_000, memory_bytes=100 << 20)
    report = check(raw_bot(tmp_path, fault), limits=limits)
    assert [(each.name, each.failure.reason) for each in report.failures] == [(step, reason)]
    assert cure in report.failures[0].failure.cure
    assert not report.passed


def test_an_exception_in_the_shifts_step_is_not_blamed_on_the_shifts(tmp_path):
    [step] = check(raw_bot(tmp_path, f"{IN_SHIFTS}: 1 / 0")).failures
    failure = step.failure
    assert (step.name, failure.cure) == ("shifts", "")
    assert failure.headline == "ZeroDivisionError: division by zero, at main.py line 13"
    assert failure.detail.partition("\n")[0].endswith(f"(seat 1), at ply 17: {failure.headline}")


def test_a_bot_must_exit_on_quit(tmp_path, monkeypatch):
    monkeypatch.setattr("diam_arena.check.steps._LONGEST_QUIT", 0.2)
    [step] = check(raw_bot(tmp_path, "if kind == 'quit': time.sleep(60)")).failures
    assert (step.name, step.failure.sent) == ("quit", '{"type": "quit"}')


def test_a_messy_exit_passes_with_a_note(tmp_path):
    report = check(raw_bot(tmp_path, "m['id']"))
    assert report.passed
    assert "exited with status 1" in report.steps[-1].note


def test_a_league_of_fresh_processes_needs_only_one_game_of_each(tmp_path):
    limits = Limits(move_ms=60_000, start_ms=60_000, fresh_process=True)
    assert check(raw_bot(tmp_path, "if kind == 'end': break"), limits=limits).passed


@pytest.mark.parametrize(
    ("source", "step", "words"),
    [
        ("def choose(turn: pass", "start", "SyntaxError"),
        ("def choose(turn): pass", "start", "run(choose)"),
        ("import helper", "start", "pass the folder"),
        ("from diam_protocol import run\nrun(lambda turn: None)", "seats_2", "every path"),
    ],
)
def test_a_beginners_slip_gets_its_cure_and_the_rest_is_skipped(tmp_path, source, step, words):
    write(tmp_path / "helper.py", "")
    report = check(write(tmp_path / "mine.py", source))
    [failed] = report.failures
    assert failed.name == step
    assert words in failed.failure.explain()
    assert {each.status for each in report.steps[report.steps.index(failed) + 1 :]} == {"skipped"}


def test_a_bot_that_runs_but_is_not_understood_fails_at_hello(tmp_path):
    wrong = raw_bot(tmp_path / "wrong", setup="hello['token'] = 'guess'; print('up', file=sys.stderr)")
    [step] = check(wrong).failures
    assert (step.name, step.failure.sent, step.failure.log) == ("hello", None, "up")
    assert json.loads(step.failure.received)["token"] == "guess"

    silent = check(raw_bot(tmp_path / "silent", setup="time.sleep(60)"), limits=Limits(start_ms=300))
    assert [step.name for step in silent.failures] == ["hello"]
    assert "--start-time" in silent.failures[0].failure.cure
    assert silent.start_ms >= 300


def test_a_failure_shows_the_exchange_and_a_command_that_repeats_it(tmp_path, capsys):
    fault = (
        "if kind == 'turn' and m['seat'] == 3: print('\\x1b[2Jhmm', file=sys.stderr); reply['move'] = 'O@a'"
    )
    bot = raw_bot(tmp_path, fault)
    text = command(capsys, bot, "--players", "4", *GENEROUS, status=1).out
    assert "FAILED  seats_4" in text
    assert "seats_2" not in text
    for part in (
        'Sent:      {"type": "turn"',
        '"move": "O@a"',
        "| \\x1b[2Jhmm",
        "Likely cure: ",
        "of 512 MB",
    ):
        assert part in text
    moves = " ".join(LINE[:7])
    assert f"debug {bot} --moves '{moves}' --players 4 --move-time 60s" in text
    assert "places only B" in arena("debug", bot, "--moves", moves, "--players", "4", status=1).stdout


def test_other_numbers_of_players_are_judged_apart(tmp_path):
    report = check(raw_bot(tmp_path, "assert m.get('players') != 3"), players=(2, 3, 4))
    assert [step.name for step in report.failures] == ["seats_3"]
    assert pickle.loads(pickle.dumps(report)) == report


def test_a_timeout_is_shown_against_the_limit(tmp_path, capsys):
    bot = raw_bot(tmp_path, "if kind == 'turn': time.sleep(60)")
    text = command(capsys, bot, "--move-time", "50ms", "--start-time", "60s", status=1).out
    assert "of 50 ms: past the limit" in text
    assert "timeout: " in text


def test_a_report_survives_json(tmp_path):
    report = check(raw_bot(tmp_path, "if kind == 'turn': reply['move'] = float('nan')"))
    assert report.failures[0].failure.turn.moves == " ".join(LINE[:4])
    assert Report.from_dict(json.loads(json.dumps(report.to_dict(), allow_nan=False))) == report


def test_a_failed_build_shows_its_output(tmp_path, capsys):
    write(tmp_path / "bot.toml", """build = ["{python}", "-c", "exit('no ' + 'luck')"]\nrun = ["./bot"]""")
    steps = json.loads(command(capsys, tmp_path, "--json", status=1).out)["steps"]
    assert [step["status"] for step in steps[:3]] == ["passed", "failed", "skipped"]
    assert "no luck" in steps[1]["failure"]["log"]
    assert "no luck" in steps[1]["failure"]["headline"]


def test_a_bad_manifest_is_bad_input(tmp_path, capsys):
    write(tmp_path / "bot.toml", 'run = "./bot"')
    with pytest.raises(InputError, match="a list of words"):
        _run(["check", str(tmp_path), "--json"])
    result = json.loads(capsys.readouterr().out)
    assert (result["passed"], result["steps"][0]["failure"]["reason"]) == (False, "bad_input")
    assert result["error"] is None


def test_the_machines_trouble_is_json_and_no_verdict(tmp_path, capsys):
    write(tmp_path / "bot.toml", 'run = ["./bot"]\nneeds = ["no-such-compiler"]')
    with pytest.raises(MachineError) as trouble:
        _run(["check", f"mine={tmp_path} --deep", "--json"])
    result = json.loads(capsys.readouterr().out)
    assert (result["bot"], result["passed"], result["error"]) == ("mine", False, str(trouble.value))
    assert [step["status"] for step in result["steps"]] == ["passed"]


def test_a_file_that_the_bot_does_without_is_still_named(tmp_path, capsys):
    raw_bot(tmp_path, setup="os.path.exists('weights.orig'); sys.exit()")
    write(tmp_path / "weights.orig", "")
    write(tmp_path / "main.py.bak", "")
    assert "but weights.orig is left out of its copy" in command(capsys, tmp_path, status=1).out


def test_packages_are_kept_to_as_in_a_league(tmp_path, capsys):
    bot = write(tmp_path / "mine.py", "import pytest")
    assert "Do without pytest" in command(capsys, bot, "--packages", "sdk", *GENEROUS, status=1).out


def test_a_report_of_release_1_loads():
    failure = {"reason": "crash", "detail": "mine exited with status 1.", "cure": "", "log": "oops"}
    failure |= {"sent": None, "received": None, "turn": {"players": 2, "moves": "", "seed": 0}}
    step = {"name": "seats_2", "title": "moves", "status": "failed", "note": "", "failure": failure}
    stored = {"passed": False, "steps": [step], "start_ms": 1, "slowest_move_ms": None, "peak_memory_mb": 9}
    assert Report.from_dict(stored).failures[0].failure.headline == failure["detail"]


def test_a_stall_is_never_the_bots_failure(tmp_path, monkeypatch):
    ask, stalls = Conversation.ask, [2]

    def stalling(self, request, limit):
        if request["type"] == "turn" and stalls[0]:
            stalls[0] -= 1
            raise Stall
        return ask(self, request, limit)

    monkeypatch.setattr(Conversation, "ask", stalling)
    assert check(raw_bot(tmp_path)).passed
    stalls[0] = 100
    with pytest.raises(MachineError, match="stalled"):
        check(tmp_path)


@pytest.mark.slow
def test_no_position_of_the_line_is_cause_to_resign():
    pytest.importorskip("numba")
    from diam_arena.game.solver import Solver

    solver = Solver()
    for players in (2, 3, 4):
        for plies in range(len(LINE) + 1):
            assert solver.solve(Game(LINE[:plies], players=players).position).winner is None
