from collections import Counter
from dataclasses import replace
from random import Random

import pytest

from diam_arena.errors import InputError
from diam_arena.game.records import Fault
from diam_arena.leagues.planning import plan_league
from diam_arena.report.notes import notes
from diam_arena.report.page.formats import rounds_data
from diam_arena.report.spreadsheets import write_spreadsheets
from diam_arena.results.ratings.running import RunningRatings
from diam_arena.results.store import RosterRow, Run, Store
from diam_arena.tournaments.matchmaking import Candidate, choose
from tests.engine.fakes import FakeExecutor, first_name_wins, play, record_of, round_robin
from tests.support import write
from tests.tournaments.simulation import bots, by_strength, play_out, tables_of, tournament


def ids(records):
    return [record.id for record in records]


@pytest.mark.parametrize("sizes", [range(2, 17), pytest.param(range(17, 65), marks=pytest.mark.slow)])
def test_a_swiss_has_no_rematch_and_no_second_bye(sizes):
    for size in sizes:
        truth = bots(size, 600, size)
        # A small field plays until everyone has met everyone.
        swiss = tournament("swiss", truth, **({"rounds": size - 1 + size % 2} if size <= 8 else {}))
        records = play_out(swiss, by_strength(truth))
        rounds = [[meeting["sides"] for meeting in each] for each in swiss.state()["rounds"]]
        assert all(sorted(name for sides in each for name in sides) == sorted(truth) for each in rounds)
        assert set(Counter(frozenset(sides) for each in rounds for sides in each).values()) == {1}
        assert len({tuple(record.moves[:-1]) for record in records}) == len(rounds)


def test_a_swiss_pairs_by_score_and_explains_its_ties():
    swiss = tournament("swiss", "abcd")
    tables = tables_of(swiss, play_out(swiss, first_name_wins), "abcd")
    assert ["".join(m.sides) for each in tables.rounds for m in each.meetings] == ["ac", "bd", "ab", "cd"]
    assert [(row.rank, row.points, row.buchholz) for row in tables.standings] == [
        (1, 4, 4),
        (2, 2, 4),
        (2, 2, 4),
        (4, 0, 4),
    ]
    assert tables.ties == ["b and c are level on points, Buchholz and Sonneborn-Berger. They share the rank."]


@pytest.mark.parametrize("size", [2, 3, 4, 5, 8, 13])
def test_a_knockout_keeps_the_best_apart_and_gives_them_the_byes(size):
    names = "abcdefghijklm"[:size]
    cup = tournament("knockout", names)
    tables = tables_of(cup, play_out(cup, first_name_wins), names)
    assert [(row.rank, row.bot) for row in tables.standings[:4]] == list(enumerate(names[:4], 1))
    byes = sorted(each.winner for each in tables.rounds[0].meetings if each.is_bye)
    assert byes == list(names[: 2 ** len(tables.rounds) - size])


def test_a_level_meeting_goes_to_the_cap_and_then_to_the_better_seed(tmp_path):
    cup = tournament("knockout", "ba", tie_breaks=2)
    tables = tables_of(cup, play_out(cup, record_of), "ba")
    assert (tables.games, tables.same_side_pairs, tables.standings[0].bot) == (6, 3, "b")
    write_spreadsheets(tables, [], tmp_path)
    assert "so b wins as the better seed" in (tmp_path / "rounds.csv").read_text()


@pytest.mark.parametrize("format", ["swiss", "knockout", "ladder"])
def test_pairings_stand_when_results_change(format):
    truth, kept = bots(8), {}
    first = play_out(tournament(format, truth, kept), by_strength(truth))
    assert set(ids(first)) <= set(ids(play_out(tournament(format, truth, kept), by_strength(truth, luck=1))))


@pytest.mark.parametrize(("format", "players"), [("swiss", 2), ("knockout", 3), ("ladder", 4)])
def test_a_killed_run_resumes_to_the_same_games_with_any_jobs(format, players, tmp_path):
    truth, kept = bots(5, 300), {}
    judge = by_strength(truth)
    whole = play_out(tournament(format, truth, players=players), judge)
    for slots, stop_after in ((7, 5), (2, None)):
        event = tournament(format, truth, kept, players=players)
        games = play(tmp_path, event, FakeExecutor(judge, slots), truth, stop_after=stop_after)
    assert ids(games) == ids(whole)


def test_a_ladder_only_adds_games_for_a_higher_budget_or_a_late_entrant():
    truth, kept, played = bots(7, 800), {}, []
    for entrants, budget in ((6, 40), (6, 80), (7, 80)):
        games = play_out(tournament("ladder", [*truth][:entrants], kept, games=budget), by_strength(truth))
        assert ids(games)[: len(played)] == played and (len(games) == budget or entrants == 7)
        played = ids(games)
    assert sum("bot6" in game.seats for game in games) >= 10


def test_a_mixed_ladder_is_balanced():
    truth = bots(12, 800)
    ladder = tournament("ladder", truth, players=4, partners="mixed", games=480)
    records = play_out(ladder, by_strength(truth))
    seats = Counter(each for record in records for each in enumerate(record.seats))
    assert all(len({seats[seat, name] for seat in range(4)}) == 1 for name in truth)
    rows = tables_of(ladder, records, truth).standings
    assert min(row.games for row in rows) >= 80 and truth[rows[0].bot] > truth[rows[-1].bot]


def test_matchmaking_gives_a_slow_entrant_fewer_meetings():
    field = [Candidate(str(at), 0, 50, 10, seconds=10) for at in range(8)]
    field += [Candidate("slow", 0, 50, 10, seconds=99)]
    chosen = Counter(name for pair in choose(field, 200, Random(1)) for name in pair)
    assert chosen["0"] > 2 * chosen["slow"] > 0


def test_running_ratings_are_anchored_and_ignore_the_order_of_games():
    games = [("a", "b", 1)] * 300 + [("b", "a", 1)] * 100 + [("b", "c", 0.5)] * 50
    found = []
    for order in (games, games[::-1]):
        ratings = RunningRatings()
        for at, (one, other, points) in enumerate(order):
            ratings.add([one], [other], points)
            if at == 120:
                ratings.fit()
        found.append(ratings.fit(("b", 1000)).intervals("a")["a"])
    assert found[0].elo == pytest.approx(found[1].elo, abs=0.01) == pytest.approx(1190.8, abs=3)
    assert found[0].high - found[0].elo == pytest.approx(39.3, abs=2)


@pytest.mark.parametrize("players", [3, 4])
def test_teams_stay_together_and_are_ranked_as_teams(players, tmp_path):
    teams = '[[team]]\nname="Owls"\nbots=["greedy","random"]\n[[team]]\nname="Ants"\nbots=["greedy","mirror"]'
    plan = plan_league([write(tmp_path / "t.toml", teams)], {"players": players}, print)
    league = plan.tournament(plan.sources)
    records = play_out(league, record_of)
    assert {record.side(1) for record in records} == {("greedy", "random"), ("greedy#2", "mirror")}
    rows = tables_of(league, records, [each.name for each in plan.sources]).standings
    assert [(row.bot, row.games) for row in rows] == [("Ants", len(records)), ("Owls", len(records))]


@pytest.mark.parametrize("format", ["swiss", "knockout", "ladder"])
def test_two_who_are_in_no_team_play_four_different_games_with_three_players(format):
    event = tournament(format, "abcde", teams={"Owls": ["a", "b"]}, players=3)
    records = play_out(event, first_name_wins)
    alone = [record for record in records if len({*record.seats}) == 2]
    assert len({(*each.seats, *each.seeds, *each.moves) for each in alone}) == len(alone) >= 4


def test_a_gauntlet_is_ranked_by_rating():
    league = round_robin("abcd", "b", openings=2)
    tables = tables_of(league, play_out(league, first_name_wins), "abcd")
    assert [row.bot for row in tables.standings[:2]] == ["a", "b"]
    assert [(each.score.points, each.gap.elo > 0) for each in tables.gauntlet] == [
        (0, False),
        *[(4, True)] * 2,
    ]
    assert len(list(round_robin("abcd", ["a", "b"]))) == 10


def test_a_large_gauntlet_gets_the_quick_fit_with_its_symmetric_intervals():
    truth = bots(201, 400)
    league = round_robin(list(truth), "bot0", openings=1)
    tables = tables_of(league, play_out(league, by_strength(truth)), truth)
    assert all(row.elo_high - row.elo == pytest.approx(row.elo - row.elo_low) for row in tables.standings)
    gaps = [each.gap.elo for each in sorted(tables.gauntlet, key=lambda each: each.score.points)]
    assert len(gaps) == 200 and gaps[0] < 0 < gaps[-1]


def test_a_mixed_league_stays_level():
    games = dict.fromkeys("abcdefgh", 0)
    for spec in round_robin("abcdefgh", players=4, partners="mixed", openings=5):
        games |= {name: games[name] + 1 for name in spec.seats}
        assert max(games.values()) - min(games.values()) <= 36


def test_a_newcomer_renames_nobody_and_a_folder_is_like_its_bots(tmp_path):
    for student in ("ann", "bo"):
        write(tmp_path / "entries" / student / "bot.py", f"import diam_protocol  # {student}")
        write(tmp_path / "entries" / student / "bot.toml", 'name = "owl"\nrun = ["{python}", "bot.py"]')
    ann, bo, out = tmp_path / "entries/ann", tmp_path / "entries/bo", {"out": str(tmp_path / "out")}

    def names(*entered, **given):
        return [source.name for source in plan_league(entered, given, print).sources]

    assert names(ann.parent, gauntlet=str(bo)) == names(ann, bo) == ["ann/owl", "bo/owl"]
    plan = plan_league([ann, "random"], out, print)
    with Store.open_to_write(tmp_path / "out") as store:
        store.save_run(Run("league", plan.settings, tuple(map(RosterRow.of, plan.sources))))
    assert names(bo, ann, **out) == ["bo/owl", "owl"]
    assert names("random", "attach:me", gauntlet="attach:me") == ["random", "me"]


def test_a_final_takes_the_best_of_a_finished_table(tmp_path):
    names = ["random", "mirror", "greedy"]
    final = {"format": "knockout", "seeding": str(tmp_path), "top": 2}
    play(tmp_path, round_robin(names), FakeExecutor(), names, stop_after=1)
    with pytest.raises(InputError, match="Run its command again"):
        plan_league([], final, print)
    play(tmp_path, round_robin(names), FakeExecutor(), names)
    for entered in ([], names):
        assert [each.name for each in plan_league(entered, final, print).sources] == ["greedy", "mirror"]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"rounds": 3}, "belongs to --format swiss"),
        ({"top": 2}, "--seeding"),
        ({"format": "swiss", "rounds": 4}, "second bye"),
        ({"format": "ladder", "games": 3}, "Raise it to 4"),
        ({"format": "knockout", "players": 3, "partners": "mixed"}, "stay together"),
    ],
)
def test_settings_that_do_not_fit_are_refused(given, words):
    with pytest.raises(InputError, match=words):
        plan_league(["random", "mirror", "greedy"], given, print)


@pytest.mark.parametrize(
    ("waited", "moves", "is_busy"), [(1001, 0, True), (999, 0, False), (1001, 9100, False)]
)
def test_a_busy_machine_is_noted(waited, moves, is_busy):
    league = round_robin("ab")
    records = play_out(league, record_of)
    records[0].waited_ms, records[0].times_ms = [waited, 0], [moves]
    said = " ".join(notes(tables_of(league, records, "ab"), Run("league", league.settings, ()), 2))
    assert ("machine was busy" in said) == is_busy and "--book deep" in said


def test_a_bracket_says_who_lost_by_forfeit():
    cup = tournament("knockout", "ab")

    def b_crashes(spec):
        return replace(first_name_wins(spec), faults=[Fault(spec.seats.index("b"), "crash", "made up")])

    [final] = rounds_data(tables_of(cup, play_out(cup, b_crashes), "ab"))
    assert final["meetings"][0]["note"] == "b forfeited 2 games."
