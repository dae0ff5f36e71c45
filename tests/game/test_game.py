"""The referee alone, with players that are plain objects."""

import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diam_arena.game.player import Forfeit, Stall
from diam_arena.game.records import GameRecord, GameSpec
from diam_arena.game.referee import play_game
from diam_arena.settings import Limits
from diam_protocol import Game

DIAM = ["O@a", "M@b", "O@a", "M@b", "O@e", "M@c", "O@e"]


class Fake:
    """Gives its `answers` in turn, raising those that are errors, and then plays at random."""

    def __init__(self, *answers, at_start=None, seconds=0.0):
        self.answers, self.at_start, self.seconds = list(answers), at_start, seconds
        self.heard, self.limits = [], []

    def start(self, message):
        self.heard.append(message)
        self.random = random.Random(message["seed"])
        if self.at_start:
            raise self.at_start

    def move(self, message, limit):
        self.heard.append(message | {"history": list(message["history"])})
        self.limits.append(limit)
        answer = self.answers.pop(0) if self.answers else self.random.choice(message["legal_moves"])
        if isinstance(answer, Exception):
            raise answer
        return answer, f"ply {message['ply']}", self.seconds

    def end(self, message):
        self.heard.append(message)

    @property
    def turns(self):
        return [message for message in self.heard if message["type"] == "turn"]


def play(*players, opening=(), limits=None, max_plies=200, seed=0):
    count = len(players)
    names, seeds = tuple("abcd"[:count]), tuple(range(seed, seed + count))
    spec = GameSpec("id", names, tuple(opening), 0, seeds, limits or (Limits(),) * count, max_plies)
    return play_game(spec, players)


def test_a_diam_wins_and_the_record_holds_the_whole_game():
    first, second = Fake(*DIAM[2::2], seconds=0.0123456), Fake(*DIAM[3::2])
    record = play(first, second, opening=DIAM[:2])
    assert (record.moves, record.winner, record.reason, record.scores) == (DIAM, 0, "diam", [1, 0])
    assert (record.opening, record.times_ms) == (2, [None, None, 12.345, 0, 12.345, 0, 12.345])
    assert record.infos == [None, None, *(f"ply {ply}" for ply in range(2, 7))]
    assert [message["type"] for message in second.heard] == ["start", "turn", "turn", "end"]
    assert GameRecord.from_json(record.to_json()) == record


@settings(max_examples=30)
@given(st.sampled_from([2, 3, 4]), st.integers(0, 1000), st.sampled_from([5, 200]))
def test_any_game_is_the_one_that_the_rules_give(count, seed, max_plies):
    players = [Fake() for _ in range(count)]
    record = play(*players, seed=seed, max_plies=max_plies)
    outcome = Game(record.moves, players=count, max_plies=max_plies).outcome()
    assert (record.winner, record.reason, sum(record.scores)) == (outcome.winner, outcome.reason, 1)
    for seat, player in enumerate(players):
        assert (player.heard[0]["seat"], player.heard[0]["seed"]) == (seat, seed + seat)
        assert player.heard[-1]["winner"] == record.winner
        for turn in player.turns:
            position = Game(turn["history"], players=count).position
            assert turn["history"] == record.moves[: turn["ply"]]
            assert (position.seat, list(position.legal_moves())) == (seat, list(turn["legal_moves"]))


def test_nobody_is_asked_for_a_pass():
    first, second = Fake(), Fake("B@d")
    record = play(first, second, opening=("O@b M@a " * 4 + "R@c B@d " * 3 + "R@c").split(), max_plies=18)
    assert (record.moves[16], record.times_ms[16], first.turns) == ("pass", None, [])


def test_the_move_limit_is_a_draw():
    record = play(Fake(), Fake(), max_plies=2)
    assert (record.winner, record.reason, record.scores) == (None, "move_limit", [0.5, 0.5])


def test_resigning_loses_and_is_no_fault():
    record = play(Fake(), Fake(None))
    assert (record.winner, record.reason, record.faults, len(record.moves)) == (0, "resign", [], 1)


@pytest.mark.parametrize(("count", "seat", "winner"), [(2, 0, 1), (2, 1, 0), (3, 2, 0), (4, 1, 1), (4, 2, 0)])
@pytest.mark.parametrize(
    ("answer", "reason"), [("c2e", "illegal_move"), (Forfeit("crash", "died."), "crash")]
)
def test_a_fault_loses_for_its_team_and_only_its_seat_hears_why(count, seat, winner, answer, reason):
    players = [Fake(answer) if each == seat else Fake() for each in range(count)]
    record = play(*players)
    (fault,) = record.faults
    assert (record.winner, record.reason, fault.seat, fault.reason) == (winner, reason, seat, reason)
    assert fault.detail.startswith(f"{record.seats[seat]} (seat {seat}), at ply {len(record.moves)}")
    assert ["detail" in player.heard[-1] for player in players] == [each == seat for each in range(count)]


@pytest.mark.parametrize(
    ("broken", "winner", "scores"), [({0}, 1, [0, 1]), ({2, 3}, 0, [1, 0]), ({0, 3}, None, [0, 0])]
)
def test_every_seat_is_started_and_a_team_that_cannot_loses(broken, winner, scores):
    players = [
        Fake(at_start=Forfeit("no_start", "is broken.") if seat in broken else None) for seat in range(4)
    ]
    record = play(*players)
    assert (record.winner, record.scores, record.reason, record.moves) == (winner, scores, "no_start", [])
    assert {fault.seat for fault in record.faults} == broken
    assert [[message["type"] for message in player.heard] for player in players] == [["start", "end"]] * 4


@pytest.mark.parametrize("stalling", [lambda: Fake(Stall()), lambda: Fake(at_start=Stall())])
def test_a_stall_gives_no_result_to_anyone(stalling):
    other = Fake()
    with pytest.raises(Stall):
        play(other, stalling())
    assert "end" not in [message["type"] for message in other.heard]


def test_each_seat_has_its_own_clock():
    timed, untimed = Fake(seconds=0.25), Fake(seconds=99.0)
    limits = Limits(move_ms=500, clock_ms=700, increment_ms=50), Limits(move_ms=None)
    play(timed, untimed, limits=limits, max_plies=6)
    assert [(turn["time_ms"], turn["clock_ms"]) for turn in timed.turns] == [
        (500, 700),
        (500, 500),
        (300, 300),
    ]
    assert (timed.limits, untimed.limits) == ([0.5, 0.5, 0.3], [math.inf] * 3)
    assert all("clock_ms" not in turn for turn in untimed.turns)
