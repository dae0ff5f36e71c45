"""A process plays many games, so in a contest no seed that it is given may ever be a rival's."""

import pytest

from tests.engine.fakes import first_name_wins, round_robin
from tests.tournaments.simulation import play_out, tournament


def games(format, **given):
    event = round_robin("abcd", **given) if format == "round-robin" else tournament(format, "abcd", **given)
    return play_out(event, first_name_wins)


def shared_seeds(records):
    holders = {}
    for record in records:
        for name, seed in zip(record.seats, record.seeds, strict=True):
            holders.setdefault(seed, set()).add(name)
    return [seed for seed, names in holders.items() if len(names) > 1]


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("format", ["round-robin", "swiss", "knockout", "ladder"])
def test_in_a_contest_no_two_entrants_share_a_seed_and_the_ids_stay(format, players):
    trial, contest = (games(format, players=players, contest=contest) for contest in (False, True))
    assert shared_seeds(trial) and not shared_seeds(contest)
    assert [game.id for game in contest] == [game.id for game in trial]


def test_with_a_new_process_for_each_game_all_entrants_meet_the_same_seeds():
    trial, graded = (games("round-robin", fresh_process=True, contest=contest) for contest in (False, True))
    assert [game.seeds for game in graded] == [game.seeds for game in trial]
