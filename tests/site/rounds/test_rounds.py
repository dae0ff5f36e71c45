"""Rounds: their cut-offs, series, retries and striking out."""

import shutil
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from diam_arena.bots.builds.toolchains import MissingToolchainError
from diam_arena.errors import FullDiskError, MachineError, OutOfMemoryError, RegistryError
from diam_arena.game import solver
from diam_arena.game.book import load_book
from diam_arena.site import backup
from diam_arena.site.competitions.models import Competition
from diam_arena.site.refusals import Conflict, Refusal
from diam_arena.site.rounds import rules as rounds
from diam_arena.site.rounds.models import Round
from diam_arena.site.uploads.models import Version
from tests.site.forms import agree, stamp
from tests.site.rounds.season import API, PARIS, at, column
from tests.site.world import browser_of


@pytest.mark.parametrize(("format", "games"), [("swiss", 3 * 2 * 2), ("knockout", 5 * 2)])
def test_a_round_plays_before_the_ladder_in_processes_of_its_own(season, format, games):
    for name in ("ann", "bob", "cy"):
        season.club.decided(season.upload(name))
    season.club.strengths["greedy"] = -5000
    season.plan(format=format, openings=1)
    season.until(1, status="playing")
    season.played.clear()
    table = season.finished(1)
    own = season.games_of(1)
    assert len(own) == games and season.played[:games] == own
    assert column(table, "points")["cy"] >= sum("cy" in spec.seats for spec in own) > 0
    assert len({seed for spec in own for seed in spec.seeds}) == 2 * games
    season.club.until(lambda: len(season.played) > games)
    assert season.played[-1].process_group.endswith("ladder")


def test_a_series_keeps_an_hour_that_one_week_lacks_and_catches_up_after_weeks_of_silence(season):
    season.plan(format="swiss", cut_off="2030-03-24T02:30", weekly=True, openings=1)
    season.now = at(8, month=4)
    season.finished(3)
    local = [f"{each.cut_off.astimezone(PARIS):%d %H:%M}" for each in Round.objects.all()]
    assert local == ["24 02:30", "31 03:30", "07 02:30", "14 02:30"]
    rounds.cancel(season.visit, 4)
    season.now += timedelta(days=30)
    season.club.rest()
    assert (Round.objects.count(), Client().get(f"{API}/rounds").json()["count"]) == (4, 3)


def test_an_upload_that_the_machine_holds_up_is_waited_for_until_an_organiser_decides(season):
    club = season.club
    old = club.decided(season.upload("ann"))
    club.executor.errors["unlucky"] = MachineError("No compiler.")
    season.now = at(2)
    held = season.upload("ann", "unlucky")
    season.plan(format="round-robin")
    club.until(lambda: "Round 1 of main waits" in club.loop.troubles.text())
    assert Round.objects.values_list("status", "awaited").get() == ("planned", [held.id])
    rounds.pass_over(season.visit, 1, held.id)
    assert column(season.finished(1), "version")["ann"] == old.id
    assert "Round 1" not in club.loop.troubles.text()
    assert "chose to go on without v2" in Client().get("/c/main/rounds/1").text
    season.plan(format="round-robin")
    assert column(season.finished(2), "version")["ann"] == old.id


@pytest.mark.parametrize("cure", ["mended", "left out"])
def test_a_bot_that_the_machine_cannot_run_loses_no_game(season, cure):
    club = season.club
    ann = club.decided(season.upload("ann"))
    club.executor.errors["ann"] = MachineError("Out of order.")
    season.plan(format="round-robin")
    club.until(lambda: ann.id in Round.objects.get().awaited)
    if cure == "mended":
        club.executor.errors.clear()
    else:
        rounds.pass_over(season.visit, 1, ann.id)
    points = column(season.finished(1), "points")
    assert points == ({"ann": 12} if cure == "mended" else {}) | {"greedy": 6, "random": 0}


def test_games_of_a_round_are_played_again_once_and_the_page_says_so(season):
    club = season.club
    club.decided(season.upload("ann"))
    season.plan(format="round-robin")
    assert column(season.finished(1), "points")["ann"] == 12
    club.strengths["ann"] = -20_000
    rounds.retry(season.visit, 1, "bot", "ann")
    season.played.clear()
    club.until(lambda: len(season.games_of(1)) >= 4)
    club.restart()
    assert column(season.finished(1), "points") == {"greedy": 12, "random": 6, "ann": 0}
    assert len(club.games(club.folder.round("main", 1))) == 18 + 12
    assert Client().get(f"{API}/rounds/1/games").json()["count"] == 18
    assert "played again: bot ann" in Client().get("/c/main/rounds/1").text


def test_a_retry_that_cannot_go_on_can_be_stopped_and_one_of_changed_bots_is_refused(season):
    club = season.club
    club.decided(season.upload("ann"))
    season.plan(format="round-robin")
    table = season.finished(1)
    club.executor.errors["ann"] = MachineError("Out of order.")
    rounds.retry(season.visit, 1, "bot", "ann")
    club.until(lambda: Round.objects.get().awaited)
    rounds.stop_retry(season.visit, 1)
    assert season.finished(1) == table and "was stopped" in Client().get("/c/main/rounds/1").text
    Version.objects.filter(entrant__key="greedy").update(digest="newer")
    with pytest.raises(Conflict, match="An upgrade"):
        rounds.retry(season.visit, 1, "reason", "timeout")


def test_a_round_can_be_struck_out_and_brought_back_at_every_stage(season):
    club, olga = season.club, browser_of(season.visit.account)
    club.decided(season.upload("ann"))
    season.plan(format="round-robin", openings=10, cut_off="2030-03-02T12:00")
    rounds.cancel(season.visit, 1)
    season.now = at(3)
    club.rest()
    assert not season.games_of(1) and Client().get(f"{API}/rounds").json()["count"] == 0
    assert "Cancelled before they began" in olga.get("/c/main/rounds").text
    question = olga.post("/c/main/rounds/1/count")
    assert "played at once" in question.text and Round.objects.get().is_struck_out
    agree(olga, question)

    club.until(lambda: len(season.games_of(1)) > 4)
    rounds.cancel(season.visit, 1)
    club.rest()
    rounds.count_again(season.visit, 1)
    assert column(season.finished(1), "points") == {"ann": 40, "greedy": 20, "random": 0}
    assert len(club.games(club.folder.round("main", 1))) == 60

    rounds.retry(season.visit, 1, "bot", "ann")
    rounds.cancel(season.visit, 1)
    assert Client().get(f"{API}/season").json()["count"] == 0
    assert "This round was struck out" in Client().get("/c/main/rounds/1").text
    rounds.count_again(season.visit, 1)
    assert Client().get(f"{API}/season").json()["count"] == 3


def test_a_cancelled_round_can_be_brought_back_after_another_is_planned(season):
    first = season.plan(format="swiss", cut_off="2030-03-02T12:00")
    rounds.cancel(season.visit, 1)
    assert season.plan(format="swiss", cut_off="2030-03-03T12:00")["name"] == "Round 2"
    rounds.count_again(season.visit, 1)
    again = Client().get(f"{API}/rounds/1").json()
    assert (again["status"], again["seed_hash"]) == ("planned", first["seed_hash"])


def test_a_round_now_is_a_repeat_only_until_someone_uploads_or_it_ends(season):
    def plan(**more):
        return season.plan(format="round-robin", openings=1, **more)["number"]

    assert [plan(), plan()] == [1, 1]
    season.upload("ann")
    assert [plan(), plan()] == [2, 2]
    season.finished(2)
    assert [plan(), plan(weekly=True)] == [3, 4]


def test_a_series_outlives_a_closing_date_that_is_corrected_and_keeps_its_name(season):
    club = season.club
    season.plan(format="round-robin", cut_off="2030-03-02T12:00", weekly=True, openings=1)
    Round.objects.update(title="Cup 2030")
    Competition.objects.update(closes_at=at(1, 18))
    club.rest()
    assert Client().get(f"{API}/rounds").json()["count"] == 0
    assert "weekly series stops" in browser_of(season.visit.account).get("/c/main/rounds").text
    Competition.objects.update(closes_at=None)
    season.now = at(10)
    season.finished(2)
    assert [each.name for each in Round.objects.all()] == ["Cup 2030", "Cup 2030 2", "Cup 2030 3"]

    Competition.objects.update(closes_at=at(11))
    season.now = at(30)
    club.rest()
    assert [each.status for each in Round.objects.all()] == ["finished", "finished", "cancelled"]
    club.main.refresh_from_db()
    with pytest.raises(Conflict, match="Move the close first"):
        rounds.count_again(season.visit, 3)


def test_a_round_is_not_planned_from_a_page_that_is_older_than_another_plan(season):
    olga, page = browser_of(season.visit.account), "/c/main/manage/rounds"
    older = stamp(olga, page)
    season.plan(format="swiss")
    assert "planned Round 1" in olga.post(page, older | {"format": "swiss", "openings": 3}).text
    assert Round.objects.count() == 1


def test_a_program_is_asked_about_a_round_before_the_opening(season):
    Competition.objects.update(opens_at=at(5))
    asked = {"data": {"format": "swiss"}, "content_type": "application/json"}
    refused = season.organiser.post(f"{API}/rounds", **asked)
    assert refused.status_code == 409 and "before the competition opens" in refused.text
    assert season.organiser.post(f"{API}/rounds?confirmed=yes", **asked).json()["number"] == 1


def test_a_retry_that_matches_no_game_is_refused_and_not_announced(season):
    season.plan(format="round-robin")
    season.finished(1)
    with pytest.raises(Refusal, match="Nothing will be played again"):
        rounds.retry(season.visit, 1, "reason", "timeout")
    assert "played again" not in Client().get("/c/main/rounds/1").text


def test_an_upload_in_a_language_that_the_server_lacks_does_not_stop_the_season(season):
    old = season.club.decided(season.upload("ann"))
    season.club.executor.errors["strange"] = MissingToolchainError("No julia.")
    held = season.upload("ann", "strange")
    season.plan(format="round-robin")
    assert column(season.finished(1), "version")["ann"] == old.id
    assert f"went on without v{held.number}" in Client().get("/c/main/rounds/1").text


@pytest.mark.parametrize("kind", [FullDiskError, OutOfMemoryError, RegistryError, MachineError, OSError])
def test_a_round_waits_for_an_upload_that_the_machine_failed_to_check(season, kind):
    club = season.club
    club.decided(season.upload("ann"))
    club.executor.errors["newer"] = kind("The machine is in trouble.")
    held = season.upload("ann", "newer")
    # An earlier start, or release 2 on a full disk, took it for a missing language.
    held.entrant.versions.filter(id=held.id).update(lacks_toolchain=True)
    season.plan(format="round-robin")
    club.restart()
    club.until(lambda: any("is in trouble" in line for line in club.log))
    club.until(lambda: Round.objects.get().awaited or Round.objects.get().status != "planned")
    assert (Round.objects.get().status, Round.objects.get().awaited) == ("planned", [held.id])
    club.executor.errors.clear()
    assert column(season.finished(1), "version")["ann"] == held.id


def test_an_upload_that_was_passed_over_and_then_passes_before_the_round_plays(season):
    club = season.club
    club.executor.errors |= {"ann": MachineError("No."), "bob": MachineError("No.")}
    ann, _ = season.upload("ann"), season.upload("bob")
    season.plan(format="round-robin")
    club.until(lambda: len(Round.objects.get().awaited) == 2)
    rounds.pass_over(season.visit, 1, ann.id)
    del club.executor.errors["ann"]
    club.decided(ann)
    club.executor.errors.clear()
    assert column(season.finished(1), "version")["ann"] == ann.id


def test_a_backup_has_the_games_of_a_round_that_finishes_meanwhile(season, tmp_path, monkeypatch):
    season.plan(format="round-robin", openings=10)
    season.club.until(lambda: season.games_of(1))
    add = backup._add

    def add_late(archive, path, *rest):
        if path == season.club.folder.database:
            season.finished(1)
        add(archive, path, *rest)

    monkeypatch.setattr(backup, "_add", add_late)
    backup.back_up(season.club.folder, tmp_path / "backup.zip")
    shutil.unpack_archive(tmp_path / "backup.zip", tmp_path)
    assert len(season.club.games(tmp_path / "competitions/main/round-1")) == 20


def test_a_cancelled_round_lets_the_ladder_go_on_and_enters_no_table(season):
    season.club.decided(season.upload("ann"))
    season.plan(format="round-robin", openings=20)
    season.club.until(lambda: season.games_of(1))
    rounds.cancel(season.visit, 1)
    season.club.rest()
    assert len(season.games_of(1)) < 120 and season.played[-1].process_group.endswith("ladder")
    assert Client().get(f"{API}/rounds/1").json()["status"] == "cancelled"
    assert Client().get(f"{API}/season").json()["count"] == 0


def test_without_the_solver_a_round_samples_the_book_and_says_so(club, monkeypatch):
    monkeypatch.setattr(solver, "available", lambda: False)
    club.rest()
    club.main.rounds.create(number=1, format="round-robin", openings=3, cut_off=timezone.now())
    club.until(lambda: Round.objects.get().finished_at)
    openings = {tuple(each.moves) for each in club.games(club.folder.round("main", 1))}
    assert len(openings) == 3 and openings < set(load_book("standard", 2))
    assert "chose them from the standard book" in Client().get("/c/main/rounds/1").text
