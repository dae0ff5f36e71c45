"""Each starter's own rules agree with the conformance vectors, and each passes its language's linter.

A folder drivers/LANG holds `needs`, the commands that it needs, and two scripts that take the starter's
folder and a scratch folder. `lint.sh` fails on a finding. `run.sh` builds a program on the starter's rules
and runs it. To each line `BOARD PLAYERS PLY` the program answers with one line: the winner (0, 1 or -),
then `MOVE=BOARD_AFTER:WINNER_AFTER` for each legal move in sorted order, separated by spaces.

A driver is built and run once, so the SDK lists beforehand the positions to ask about. The checks against
the vectors then follow the driver's answers alone.
"""

import json
import shutil
import subprocess
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pytest

from diam_protocol import Position
from tests.starters.installed import DRIVERS, LINTED_IN_A_BUILD

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
STARTERS = ROOT / "sample_bots/diam_sample_bots/starters"
LANGUAGES = sorted(folder.name for folder in DRIVERS.glob("*/"))
VECTORS = json.loads((ROOT / "protocol/vectors/rules.json").read_text(encoding="utf-8"))

EMPTY = "-/-/-/-/-/-/-/-"
PERFT_DEPTH = 4
# The vectors give these boards without a ply, and some cannot arise in a game.
BARE_BOARDS = {f"{case['board']} 2 100": case["winner"] for case in VECTORS["winners"]}
WINNERS = {"0": 0, "1": 1, "-": None}


class Answer(NamedTuple):
    winner: int | None
    moves: list[tuple[str, str, int | None]]
    """Each legal move, with the board and the winner after it."""


def run_script(language, script, work, stdin=""):
    driver = DRIVERS / language
    needs = (driver / "needs").read_text(encoding="utf-8").split()
    if missing := [command for command in ["bash", *needs] if not shutil.which(command)]:
        pytest.skip(f"the {language} starter's checks need {', '.join(missing)}")
    command = ["bash", driver / script, STARTERS / language, work]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, cwd=work, check=False)
    assert done.returncode == 0, f"{language}/{script} failed:\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    return done.stdout


def parse_answer(line):
    winner, *entries = line.split()
    moves = []
    for entry in entries:
        move, board, winner_after = entry.replace("=", ":").split(":")
        moves.append((move, board, WINNERS[winner_after]))
    return Answer(WINNERS[winner], moves)


def positions_to_ask():
    positions = [Position.parse(case["position"]) for case in VECTORS["positions"]]
    for game in VECTORS["games"]:
        positions.append(Position(players=game["players"]))
        for move in game["moves"].split():
            positions.append(positions[-1].play(move))
    for case in VECTORS["perft_from_the_empty_board"]:
        layer = {Position(players=case["players"])}
        positions += layer
        for _ in range(PERFT_DEPTH - 1):
            layer = {position.play(move) for position in layer for move in position.legal_moves()}
            positions += layer
    return sorted({*map(str, positions), *BARE_BOARDS})


@pytest.fixture(scope="module", params=LANGUAGES)
def answers(request, tmp_path_factory):
    """What one starter's rules say, by position."""
    positions = positions_to_ask()
    work = tmp_path_factory.mktemp(request.param)
    lines = run_script(request.param, "run.sh", work, "\n".join(positions) + "\n").splitlines()
    assert len(lines) == len(positions), f"expected a line for each position; the first are {lines[:3]}"
    return dict(zip(positions, map(parse_answer, lines), strict=True))


def test_legal_moves(answers):
    for case in VECTORS["positions"]:
        moves = [move for move, _, _ in answers[case["position"]].moves]
        assert moves == case["legal_moves"].split(), case["position"]


def test_winners(answers):
    for position, winner in BARE_BOARDS.items():
        assert answers[position].winner == winner, position
        assert bool(answers[position].moves) == (winner is None), position


def test_whole_games(answers):
    for game in VECTORS["games"]:
        board, winner = EMPTY, None
        for ply, played in enumerate(game["moves"].split()):
            position = f"{board} {game['players']} {ply}"
            assert (winner, answers[position].winner) == (None, None), position
            results = {move: result for move, *result in answers[position].moves}
            assert played in results, position
            board, winner = results[played]
        assert (board, winner) == (game["board"], game["winner"]), game["moves"]


def test_perft(answers):
    for case in VECTORS["perft_from_the_empty_board"]:
        paths, counts = Counter([EMPTY]), []
        for ply in range(PERFT_DEPTH):
            before, paths = paths, Counter()
            for board, count in before.items():
                for _, after, _ in answers[f"{board} {case['players']} {ply}"].moves:
                    paths[after] += count
            counts.append(paths.total())
        assert counts == case["counts"][:PERFT_DEPTH], f"{case['players']} players"


def test_moves_that_the_vectors_do_not_play_agree_with_the_sdk(answers):
    for text in sorted(answers.keys() - BARE_BOARDS):
        position = Position.parse(text)
        children = [(move, position.play(move)) for move in position.legal_moves()]
        moves = [(move, str(after).split()[0], after.winner) for move, after in children]
        assert answers[text] == Answer(position.winner, moves), text


@pytest.mark.parametrize("language", sorted({*LANGUAGES} - {*LINTED_IN_A_BUILD}))
def test_lint(language, pytestconfig):
    """Its scratch folder lasts, so that a linter is downloaded once."""
    run_script(language, "lint.sh", pytestconfig.cache.mkdir(f"lint-{language}"))
