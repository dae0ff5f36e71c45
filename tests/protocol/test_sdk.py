import doctest
import importlib
import pkgutil
import random
import subprocess
import sys

import pytest

import diam_protocol
from diam_protocol import RESIGN, IllegalMoveError, make_turn, play_game
from tests.support import games_of, league, sdk_bot

ANSWERS = {
    "nothing": (
        "return None",
        'returned None, but a bot must return a string from turn.legal_moves, such as "',
    ),
    "index": ("import numpy; return numpy.int64(3)", "(int64), but a bot must return a string"),
    "several": ("return turn.legal_moves[:2]", "(list), but a bot must return a string"),
    "raises": ("return {}['missing']", "KeyError: 'missing'"),
}
HONEST = {
    "numpy_string": "import numpy; return numpy.array(turn.legal_moves)[0]",
    "prints": "print('{\"type\": 1}', '\\udc80 \\N{SNOWMAN}')",
    "resigns": "return RESIGN",
    "counts": "turn.memory['n'] = turn.info = turn.memory.get('n', 0) + 1",
    "watches_time": "assert 60 == turn.time_ms / 1000 > turn.time_left() > turn.time_left() > 0",
    "global_random": "import random; return random.choice(turn.legal_moves)",
}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdk")
    code = {name: case[0] for name, case in ANSWERS.items()} | HONEST
    bots = [sdk_bot(folder / f"{name}.py", on_turn) for name, on_turn in code.items()]
    league(folder / "out", *bots, "--gauntlet", "random", "--jobs", 1, "--seed", 1)
    return folder / "out"


@pytest.mark.parametrize("name", ANSWERS)
def test_a_mistake_is_explained_in_the_fault(out, name):
    for game in games_of(out, name):
        assert game["reason"] == "crash"
        assert ANSWERS[name][1] in game["faults"][0]["detail"].splitlines()[-1]


def test_a_traceback_reaches_the_log(out):
    logs = [path.read_text() for path in (out / "logs/raises").iterdir()]
    assert len(logs) == 2 and all("Traceback" in log and "raises.py" in log for log in logs)


@pytest.mark.parametrize("name", HONEST)
def test_honest_bots_have_no_fault(out, name):
    assert [game["faults"] for game in games_of(out, name)] == [[], []]


def test_resigning_loses(out):
    for game in games_of(out, "resigns"):
        assert (game["reason"], game["seats"][game["winner"]]) == ("resign", "random")


def test_memory_lasts_for_one_game(out):
    for game in games_of(out, "counts"):
        counts = [info for info in game["infos"] if info]
        assert counts and counts == [str(n + 1) for n in range(len(counts))]


def test_a_game_in_one_process_repeats_the_arenas(tmp_path):
    # Many bots would make a contest, whose entrants get seeds that nobody can work out at home.
    out = tmp_path / "out"
    league(out, sdk_bot(tmp_path / "global_random.py", HONEST["global_random"]), "random")
    bots = {
        "random": lambda turn: turn.random.choice(turn.legal_moves),
        "global_random": lambda turn: random.choice(turn.legal_moves),
    }
    before = random.getstate()
    for game in games_of(out, "global_random"):
        again = play_game(*(bots[name] for name in game["seats"]), opening=game["moves"][: game["opening"]])
        assert (list(again.moves), *again.outcome()) == (game["moves"], game["winner"], game["reason"])
    assert random.getstate() == before


def test_play_game_raises_mistakes_and_scores_resignations():
    def first(turn):
        return turn.legal_moves[0]

    assert play_game(first, lambda turn: RESIGN, players=4).outcome() == (0, "resign")
    with pytest.raises(IllegalMoveError, match="not next to"):
        play_game(first, lambda turn: "a1c")
    with pytest.raises(TypeError, match="returned None"):
        play_game(first, lambda turn: None)


def test_make_turn():
    turn = make_turn(moves=["o@a", "m@b", "r@c"], players=4, seed=5, time_ms=100)
    assert (turn.seat, turn.team, turn.history, turn.time_ms) == (3, 1, ["O@a", "M@b", "R@c"], 100)
    assert turn.random.random() == random.Random(5).random()
    assert (
        make_turn(turn.position).legal_moves == make_turn(str(turn.position)).legal_moves == turn.legal_moves
    )
    with pytest.raises(ValueError, match="game is over"):
        make_turn(moves="O@a M@e O@a M@b O@e")
    with pytest.raises(ValueError, match="not both"):
        make_turn(turn.position, moves="O@a")


def test_started_by_hand_a_bot_says_how_to_run_it(tmp_path):
    sdk_bot(tmp_path / "mine.py")
    done = subprocess.run([sys.executable, "mine.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert "diam-arena league mine.py greedy" in done.stderr and "Traceback" not in done.stderr


def test_the_sdk_loads_neither_pydantic_nor_the_arena():
    code = "import sys, diam_protocol; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "diam_protocol" in loaded and not {"pydantic", "diam_arena"} & set(loaded)


def test_docstring_examples():
    names = [module.name for module in pkgutil.iter_modules(diam_protocol.__path__, "diam_protocol.")]
    results = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert sum(result.attempted for result in results) and not any(result.failed for result in results)
