import importlib
import json
import random

import pytest

from diam_arena.bots.builtin import BUILTIN_FOLDER
from diam_protocol import Position, make_turn
from tests.support import ROOT, games, league, table

TACTICS = json.loads((ROOT / "tests/data/tactics.json").read_text())["tactics"]


def test_deeper_search_wins_and_a_seed_fixes_the_play(tmp_path):
    for name, jobs in (("one", 1), ("two", 2)):
        league(tmp_path / name, "random", "greedy", "lookahead", "--openings", 3, "--jobs", jobs)
    assert [row["bot"] for row in table(tmp_path / "one/standings.csv")] == ["lookahead", "greedy", "random"]
    assert [game["moves"] for game in games(tmp_path / "one")] == [
        game["moves"] for game in games(tmp_path / "two")
    ]


@pytest.mark.parametrize("players", [2, 3, 4])
def test_expert_plays_any_number_of_players(tmp_path, players):
    league(tmp_path, "expert", "random", "--players", players)
    assert [game["seats"][-game["winner"]] for game in games(tmp_path)] == ["expert"] * 2


@pytest.fixture
def search(monkeypatch):
    monkeypatch.syspath_prepend(BUILTIN_FOLDER)
    return importlib.import_module("search")


def test_the_search_sees_each_forced_result_within_its_depth(search):
    cases = [case for case in TACTICS if case["plies"] <= 6]
    for case in cases:
        turn = make_turn(case["position"])
        search.choose(turn, plies=case["plies"])
        verdict = {None: None, turn.team: f"wins in {case['plies']}"}.get(
            case["winner"], f"loses in {case['plies']}"
        )
        assert turn.info == verdict, case
    assert len(cases) > 30


def plain_value(position, depth):
    if position.winner is not None:
        return 1 if position.winner == position.team else -1
    return (
        max(-plain_value(position.play(move), depth - 1) for move in position.legal_moves()) if depth else 0
    )


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_short_cuts_agree_with_trying_every_move(search, players):
    chance = random.Random(players)
    for _ in range(4):
        position = Position(players=players)
        while position.winner is None and position.ply < 60:
            forces = search.Search(make_turn(position, time_ms=3_600_000)).forces
            for depth in (1, 2):
                value = forces(position, position.team, depth) - forces(position, 1 - position.team, depth)
                assert value == plain_value(position, depth), position
            # Long games reach the positions in which nobody can place a piece.
            after = [position.play(move) for move in position.legal_moves()]
            position = chance.choice([each for each in after if each.winner is None] or after)


def test_the_search_stops_when_time_is_short(search):
    turn = make_turn(moves="O@a M@b", time_ms=0)
    assert search.choose(turn, plies=40) in turn.legal_moves
    assert turn.info == "short of time: searched 2 of 40 plies"
