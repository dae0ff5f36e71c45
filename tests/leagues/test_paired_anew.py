from diam_arena import play_league
from diam_arena.leagues.dry_run import describe
from diam_arena.leagues.planning import plan_league

BOTS = ["random", "greedy", "mirror"]


def test_adding_an_entrant_to_a_swiss_says_first_that_its_rounds_are_paired_anew(tmp_path):
    def said_before_play(bots, rounds):
        events = []
        play_league(
            bots, **settings, rounds=rounds, notify=events.append, progress=lambda *_: events.append(None)
        )
        return " ".join(events[: events.index(None)])

    settings = {"format": "swiss", "openings": 1, "jobs": 1, "out": str(tmp_path)}
    assert "anew" not in said_before_play(BOTS[:2], 1) + said_before_play(BOTS[:2], 2)
    warning = "paired anew from round 1, and the 2 rounds paired so far will leave the tables"
    assert warning in describe(plan_league(BOTS, settings, print))
    assert warning in said_before_play(BOTS, 1)
    assert "already stored" in said_before_play(BOTS[:2], 2)
