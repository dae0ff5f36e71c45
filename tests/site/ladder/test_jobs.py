from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

from diam_arena.errors import MachineError
from diam_arena.report.results import read_tables
from diam_arena.results.store import Store
from diam_arena.site.accounts.models import Account
from diam_arena.site.ladder.models import MatchRequest, RatingPoint
from diam_arena.site.ladder.tables import standings
from diam_arena.site.runner.bots import Bots
from diam_arena.site.runner.status import status_of
from diam_arena.site.uploads.models import Version
from diam_arena.site.uploads.rules import go_back_to
from diam_arena.system.file_trees import remove
from diam_arena.tournaments.endless import OnRequest, Readiness


@pytest.fixture
def ann(club):
    version = club.decided(club.upload("ann"))
    club.rest()
    return version


def change(row, **fields):
    type(row).objects.filter(id=row.id).update(**fields)


def are_in_pairs(games):
    played = Counter((tuple(record.moves), *record.seats) for record in games)
    return all(played[opening, other, one] == times for (opening, one, other), times in played.items())


def test_it_rates_from_the_anchor_rests_and_comes_to_the_same_after_a_restart(club, ann):
    before, games = club.ratings(), club.games()
    assert club.rating(Version.objects.get(entrant__key="random")).elo == 0
    assert club.rating(ann).games == len(club.games(name="ann")) >= 20
    assert club.rating(ann).is_unsure and RatingPoint.objects.filter(version=ann).exists()
    assert are_in_pairs(games) and len({tuple(record.seeds) for record in games}) == len(games)
    club.restart()
    club.rest()
    assert club.games() == games
    for key, row in club.ratings().items():
        assert row[2:] == pytest.approx(before[key][2:], abs=0.11)


def test_restarts_in_mid_play_leave_every_pair_whole_and_no_game_twice(club):
    club.decided(club.upload("ann"))
    for _ in range(5):
        stored = len(club.games())
        club.until(lambda stored=stored: len(club.games()) > stored)
        club.restart()
    club.rest()
    games = club.games()
    assert are_in_pairs(games) and len({tuple(record.seeds) for record in games}) == len(games)
    assert sorted(club.scheduled()) == sorted(record.id for record in games)
    with Store.open(club.folder.ladder("main")) as store:
        assert read_tables(store).finished


def test_identical_files_and_going_back_keep_their_games(club, ann):
    first, games = club.rating(ann), club.games()
    again = club.decided(club.upload("ann"))
    club.rest()
    assert (club.rating(again), club.games()) == (first, games)
    newer = club.decided(club.upload("ann", "newer"))
    club.rest()
    assert club.rating(newer).games >= 20 and ("ann", ann.digest) not in club.executor.entered
    games = club.games()
    go_back_to(ann)
    club.rest()
    assert club.rating(ann).games == first.games and club.games() == games


def test_a_withdrawn_entrants_games_count_and_a_disqualified_ones_do_not(club, ann):
    def counted():
        return sum(row.games for row in club.ratings().values()) // 2

    own = len(club.games(name="ann"))
    change(ann.entrant, is_withdrawn=True)
    club.decided(club.upload("bo"))
    club.rest()
    assert len(club.games(name="ann")) == own and counted() == len(club.games())
    change(ann.entrant, is_withdrawn=False, disqualified_for="Copied.")
    club.rest()
    assert len(club.games(name="ann")) == own and counted() == len(club.games()) - own
    change(ann.entrant, disqualified_for="")
    club.rest()
    assert club.rating(ann).games == own


def test_an_upload_from_before_the_close_is_still_checked_and_rated(club):
    version = club.upload("ann")
    change(club.main, closes_at=timezone.now())
    club.decided(version)
    club.rest()
    assert club.rating(version).games >= 20 and not club.executor.entered


def test_new_rules_start_the_ratings_afresh_and_the_old_ones_bring_them_back(club, ann):
    before, old = club.rating(ann), club.games()
    change(club.main, rules={"move_time": "50ms", "packages": "numpy"})
    club.rest()
    new = club.games()[len(old) :]
    assert {record.limits[0].move_ms for record in new} == {50}
    assert club.rating(ann).games == sum("ann" in record.seats for record in new) >= 20
    assert ann.digest.endswith("+numpy") and len(club.scheduled()) == len(new)
    assert {tuple(record.seeds) for record in new}.isdisjoint(tuple(record.seeds) for record in old)
    change(club.main, rules={})
    club.rest()
    assert club.rating(ann).wins == before.wins


def test_a_retry_replaces_results_once_though_it_is_interrupted(club, ann):
    own, total = len(club.games(name="ann")), len(club.games())
    club.strengths["ann"] = 5000
    request = club.main.retries.create(word="bot:ann")
    club.until(lambda: len(club.games()) > total + 8)
    club.restart()
    club.rest()
    request.refresh_from_db()
    assert f"Played {own} games again" in request.outcome
    # The new results may make the ladder want further games.
    assert len(club.games()) - own == len(club.scheduled()) == len({*club.scheduled()}) >= total
    assert club.rating(ann).wins == club.rating(ann).games >= own
    wrong = club.main.retries.create(word="game:zzzz")
    club.until(lambda: wrong.refresh_from_db() or wrong.finished_at)
    assert "Nothing was played again" in wrong.outcome


def test_an_unrated_match_has_its_own_seeds_and_enters_no_table(club, ann):
    before, rival = club.ratings(), Version.objects.get(entrant__key="greedy")
    match = MatchRequest.objects.create(
        asked_by=Account.objects.create(username="a"), version=ann, rival=rival
    )
    club.until(lambda: match.refresh_from_db() or match.finished_at)
    club.rest()
    games = club.games(club.folder.unrated("main"))
    assert sorted(match.games) == sorted(record.id for record in games) and len(games) == 4
    assert {tuple(record.seeds) for record in games}.isdisjoint(tuple(each.seeds) for each in club.games())
    assert club.ratings() == before


def test_a_begun_match_ends_when_a_side_is_disqualified(club, ann, monkeypatch):
    handed = []
    monkeypatch.setattr(OnRequest, "next_games", lambda self: handed.extend(self.awaited) or [])
    asked = {"asked_by": Account.objects.create(username="a"), "version": ann}
    match = MatchRequest.objects.create(**asked, rival=Version.objects.get(entrant__key="greedy"))
    club.until(lambda: handed)
    change(ann.entrant, disqualified_for="Copied.")
    club.until(lambda: match.refresh_from_db() or match.finished_at)
    assert match.games == []


def test_a_bot_that_wins_everything_ranks_first_and_may_be_stronger_still(club):
    club.strengths["ann"] = 5000
    club.decided(club.upload("ann"))
    club.rest()
    first = standings(club.main)[0]
    assert (first.entrant, first.wins) == ("ann", first.games)
    assert first.elo_high - first.elo > first.elo - first.elo_low


def test_a_match_whose_rival_cannot_be_run_ends_and_lets_the_next_begin(club, ann):
    lost = club.decided(club.upload("zed"))
    club.folder.upload(lost.sha256).unlink()
    remove(club.folder.unpacked(lost.id))
    club.restart()
    asked = {"asked_by": Account.objects.create(username="a"), "version": ann}
    stuck = MatchRequest.objects.create(**asked, rival=lost, asked_at=timezone.now() - timedelta(hours=1))
    match = MatchRequest.objects.create(**asked, rival=Version.objects.get(entrant__key="greedy"))
    club.until(lambda: match.refresh_from_db() or match.finished_at)
    stuck.refresh_from_db()
    assert stuck.finished_at and (stuck.games, len(match.games)) == ([], 4)


def test_one_competitions_trouble_stops_no_other(club):
    bad = club.competition("bad", rules={"move_time": "soon"})
    held, version = club.upload("bo", competition=bad), club.upload("ann")
    club.until(lambda: (rating := club.rating(version)) and rating.games >= 20)
    assert 'The rules of bad: move_time = "soon"' in status_of(club.loop)["trouble"]
    change(bad, rules={})
    assert club.decided(held).status == "active"
    club.until(lambda: not status_of(club.loop)["trouble"])


def test_a_bot_whose_games_fail_sits_out_with_no_loss_and_comes_back(club):
    club.executor.errors["zed"] = MachineError("The machine stalled.")
    zed, ann = club.upload("zed"), club.upload("ann")
    club.until(lambda: "zed sits out for now. The machine stalled." in status_of(club.loop)["trouble"])
    club.until(lambda: (rating := club.rating(ann)) and rating.games >= 4)
    assert not club.games(name="zed")
    club.executor.errors.clear()
    club.until(lambda: (rating := club.rating(zed)) and rating.games >= 20)


def test_a_spoilt_copy_is_unpacked_again(club, ann):
    (club.folder.unpacked(ann.id) / "bot/bot.py").write_text("")
    remove(club.folder.competitions)
    club.restart()
    club.rest()
    assert "run(" in club.executor.entered["ann", ann.digest]


def test_a_stored_game_stays_in_the_results_if_its_pair_cannot_go_on_after_a_restart(club, monkeypatch):
    club.until(lambda: club.folder.ladder("main").exists() and club.games())
    club.restart()
    monkeypatch.setattr(Bots, "ready", lambda *_: Readiness.UNFIT)
    for _ in range(10):
        club.loop.step()
    assert sorted(club.scheduled()) == sorted(record.id for record in club.games())
