"""Rounds and finals, on a clock that the test sets."""

import random
import shutil
from datetime import datetime, timedelta
from fractions import Fraction
from hashlib import sha256
from zoneinfo import ZoneInfo

import pytest
from django.test import Client
from django.utils import timezone

from diam_arena.bots.builds.toolchains import MissingToolchainError
from diam_arena.errors import FullDiskError, MachineError, OutOfMemoryError, RegistryError
from diam_arena.game import solver
from diam_arena.game.book import load_book
from diam_arena.results.store import Store
from diam_arena.site import backup
from diam_arena.site.access import Visit
from diam_arena.site.accounts import rules as tokens
from diam_arena.site.accounts.models import Account
from diam_arena.site.ladder.models import VersionRating
from diam_arena.site.refusals import Conflict, Refusal
from diam_arena.site.rounds import jobs as duty
from diam_arena.site.rounds import results as finals
from diam_arena.site.rounds import rules as rounds
from diam_arena.site.rounds.freezing import freeze
from diam_arena.site.rounds.models import Round
from diam_arena.site.rounds.openings import Made
from diam_arena.site.rounds.tables import points_earned
from diam_arena.site.uploads import rules as versions
from diam_arena.site.uploads.models import Version
from tests.site.world import join

PARIS = ZoneInfo("Europe/Paris")
API = "/api/v1/competitions/main"
STRENGTHS = {"cy": 15_000, "ann": 10_000, "bob": 5000, "greedy": 0, "random": -10_000}
"""So far apart that no seed brings an upset."""
DEEP = load_book("deep", 2)


def at(day, hour=12, minute=0, month=3):
    """Summer time begins on 31 March 2030."""
    return datetime(2030, month, day, hour, minute, tzinfo=PARIS)


class Season:
    def __init__(self, club, monkeypatch):
        self.club, self.now, self.played = club, at(1), []
        monkeypatch.setattr(timezone, "now", lambda: self.now.astimezone(ZoneInfo("UTC")))
        # Proving them is tested with a real server.
        monkeypatch.setattr(
            duty, "make_openings", lambda _, wanted, earlier: Made(DEEP[len(earlier) :][:wanted], 99)
        )
        submit = club.executor.submit
        club.executor.submit = lambda games: self.played.extend(games) or submit(games)
        club.strengths |= STRENGTHS
        club.main.time_zone = "Europe/Paris"
        club.main.save()
        self.visit = Visit(Account.objects.create_user("olga", is_organiser=True), club.main)
        self.organiser = Client(headers={"Authorization": f"Bearer {tokens.new_token('olga')}"})

    def upload(self, name, words=""):
        version = self.club.upload(name, f"{name} {words}")
        Version.objects.filter(id=version.id).update(uploaded_at=self.now)
        return version

    def plan(self, **asked):
        answer = self.organiser.post(f"{API}/rounds", asked, content_type="application/json")
        assert answer.status_code == 201, answer.text
        return answer.json()

    def final(self, **fields):
        made = Round(competition=self.club.main, format="knockout", openings=2, cut_off=self.now, **fields)
        return rounds.plan(self.visit.account, made)

    def rate_by_strength(self):
        """A short ladder may leave them in another order."""
        self.club.rest()
        for name, elo in STRENGTHS.items():
            VersionRating.objects.filter(entrant__key=name).update(elo=elo, elo_low=elo - 50, is_unsure=False)

    def until(self, number, **fields):
        return self.club.until(lambda: Round.objects.filter(number=number, **fields).first())

    def finished(self, number):
        self.until(number, status="finished")
        return Client().get(f"{API}/rounds/{number}").json()

    def games_of(self, number):
        return [spec for spec in self.played if spec.process_group.endswith(f"round-{number}")]


@pytest.fixture
def season(club, monkeypatch):
    return Season(club, monkeypatch)


def column(table, name):
    return {row["entrant"]: row[name] for row in table["standings"]}


def test_a_season_of_three_rounds_and_a_final(season):
    club = season.club
    ann, bob, dee = (club.decided(season.upload(name)) for name in ("ann", "bob", "dee"))
    planned = season.plan(format="round-robin", cut_off="2030-03-22T18:00", weekly=True)
    assert (planned["status"], planned["seed"], planned["salt"], planned["standings"]) == (
        "planned",
        None,
        None,
        [],
    )

    # The runner is down over the first cut-off, so these have no verdict when it comes.
    season.now = at(22, 17, 58)
    in_time = season.upload("ann", "in time")
    season.now = at(22, 17, 59)
    season.upload("bob", "broken")
    season.now = at(22, 18, 1)
    late, cy = season.upload("ann", "late"), season.upload("cy")
    season.now = at(24)
    club.restart()
    first = season.finished(1)
    assert {name: column(first, "version")[name] for name in ("ann", "bob", "dee")} == {
        "ann": in_time.id,
        "bob": bob.id,
        "dee": dee.id,
    }
    assert list(column(first, "rank"))[:2] == ["ann", "bob"] and len(first["standings"]) == 5
    assert column(first, "points")["ann"] == 4 * 6 and set(column(first, "movement").values()) == {None}
    assert sha256(f"{first['salt']}:{first['seed']}".encode()).hexdigest() == planned["seed_hash"]

    # A withdrawal, and a restart in mid-round.
    club.decided(late), club.decided(cy)
    club.main.entrants.filter(name="dee").update(is_withdrawn=True)
    season.now = at(29, 18)
    club.until(lambda: len(season.games_of(2)) >= 10)
    club.restart()
    with Store.open(club.folder.round("main", 2)) as store:
        stored = {record.id for record in store.games()}
    assert 0 < len(stored) < 60
    season.played.clear()
    second = season.finished(2)
    assert stored.isdisjoint(spec.id for spec in season.games_of(2))
    assert len(club.games(club.folder.round("main", 2))) == 60
    assert column(second, "version")["ann"] == late.id and "dee" not in column(second, "rank")
    assert [(row["entrant"], row["movement"]) for row in second["standings"][:3]] == [
        ("cy", None),
        ("ann", -1),
        ("bob", -1),
    ]

    # Summer time has begun, and the cut-off is still at 18:00 in Paris. ann goes back in time for it.
    third = Round.objects.get(number=3)
    assert third.cut_off == at(5, 18, month=4) and third.cut_off.hour == 16
    season.now = at(5, 17, 59, month=4)
    versions.go_back_to(ann)
    club.main.closes_at = at(6, month=4)
    club.main.save()
    club.rest()
    assert Round.objects.get(number=3).status == "planned"
    season.now = at(5, 18, 1, month=4)
    versions.go_back_to(Version.objects.get(id=late.id))
    assert column(season.finished(3), "version")["ann"] == ann.id
    assert Round.objects.count() == 3
    assert Client().get(f"{API}/rounds/1").json() == first
    openings = [{spec.opening for spec in season.games_of(number)} for number in (2, 3)]
    assert not openings[0] & openings[1] and len(openings[1]) == 3
    table = Client().get(f"{API}/season").json()["items"]
    assert [(row["entrant"], row["points"]) for row in table[:3]] == [("ann", 260), ("bob", 200), ("cy", 200)]
    assert [row["rank"] for row in table[:3]] == [1, 2, 2]

    season.now = at(7, month=4)
    season.final(top=2, qualifier=third, has_house_bots=False)
    final = season.finished(4)
    assert (final["is_hidden"], final["standings"], final["seed"]) == (True, [], None)
    assert list(column(season.organiser.get(f"{API}/rounds/4").json(), "rank")) == ["cy", "ann"]
    finals.reveal(season.visit, 4, None)
    assert column(Client().get(f"{API}/rounds/4").json(), "points") == {"cy": 4, "ann": 0}
    assert Client().get(f"{API}/season").json()["items"] == table
    assert all("cy</bdi></strong> is the champion" in Client().get(page).text for page in ("/", "/c/main/"))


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
    assert Round.objects.count() == 3


def test_an_upload_that_the_machine_holds_up_is_waited_for_until_an_organiser_decides(season):
    club = season.club
    old = club.decided(season.upload("ann"))
    club.executor.errors["unlucky"] = MachineError("No compiler.")
    season.now = at(2)
    held = season.upload("ann", "unlucky")
    season.plan(format="round-robin")
    club.until(lambda: "Round 1 of main waits" in club.loop.troubles.text())
    assert Round.objects.values_list("status", "awaited").get() == ("planned", [held.id])
    Version.objects.filter(id=held.id).update(detail="Held.")
    with pytest.raises(Conflict, match="A round waits"):
        versions.go_back_to(old)
    rounds.pass_over(season.visit, 1, held.id)
    assert column(season.finished(1), "version")["ann"] == old.id
    assert "Round 1" not in club.loop.troubles.text()
    assert "went on without it" in Client().get("/c/main/rounds/1").text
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


def test_whoever_wins_a_knockout_s_meeting_that_is_played_again_goes_through(season):
    club = season.club
    for name in ("ann", "bob", "cy"):
        club.decided(season.upload(name))
    season.rate_by_strength()
    club.strengths["cy"] = -20_000
    season.final(top=4)
    season.finished(1)
    club.strengths["cy"] = 20_000
    rounds.retry(season.visit, 1, "bot", "cy")
    season.finished(1)
    finals.reveal(season.visit, 1, None)
    assert list(column(season.finished(1), "rank"))[:2] == ["cy", "ann"]
    assert Client().get(f"{API}/rounds/1/games").json()["count"] == 16


def test_a_retry_that_cannot_go_on_can_be_stopped_and_one_of_changed_bots_is_refused(season):
    club = season.club
    club.decided(season.upload("ann"))
    season.plan(format="round-robin")
    table = season.finished(1)
    club.executor.errors["ann"] = MachineError("Out of order.")
    rounds.retry(season.visit, 1, "bot", "ann")
    club.until(lambda: Round.objects.get().awaited)
    rounds.cancel(season.visit, 1)
    assert season.finished(1) == table and "was stopped" in Client().get("/c/main/rounds/1").text
    Version.objects.filter(entrant__key="greedy").update(digest="newer")
    with pytest.raises(Conflict, match="An upgrade"):
        rounds.retry(season.visit, 1, "reason", "timeout")


def test_a_round_that_is_struck_out_does_not_count_and_a_series_ends_when_the_close_is_moved(season):
    season.plan(format="round-robin", weekly=True)
    season.finished(1)
    rounds.cancel(season.visit, 1)
    assert Client().get(f"{API}/season").json()["count"] == 0
    assert "struck this round out" in Client().get("/c/main/rounds/1").text
    rounds.count_again(season.visit, 1)
    assert Client().get(f"{API}/season").json()["count"] == 2
    season.club.main.closes_at = at(3)
    season.club.main.save()
    season.now = at(9)
    season.club.rest()
    assert Round.objects.count() == 1


def test_an_upload_near_the_cut_off_neither_costs_nor_buys_a_place_in_the_final(season):
    club = season.club
    for name in ("ann", "bob", "cy"):
        club.decided(season.upload(name))
    season.rate_by_strength()
    season.now = at(2)
    final = season.final(top=2, has_house_bots=False)
    newest = season.upload("cy", "newest")
    season.now = at(3)
    late = season.upload("bob", "late")
    for each in (newest, late):
        each.entrant.versions.filter(status="active").update(status="retired")
        Version.objects.filter(id=each.id).update(status="active", digest=f"new {each.id}")
    late.entrant.ratings.create(digest=f"new {late.id}", elo=90_000, elo_low=80_000, is_unsure=False)
    assert freeze(final) == []
    assert list(final.entries.order_by("seed").values_list("entrant__name", flat=True)) == ["cy", "ann"]
    assert final.entries.get(seed=1).version == newest


def test_an_upload_in_a_language_that_the_server_lacks_does_not_stop_the_season(season):
    old = season.club.decided(season.upload("ann"))
    season.club.executor.errors["strange"] = MissingToolchainError("No julia.")
    held = season.upload("ann", "strange")
    season.plan(format="round-robin")
    assert column(season.finished(1), "version")["ann"] == old.id
    assert f"could not check or run v{held.id}" in Client().get("/c/main/rounds/1").text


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


def test_a_final_that_nobody_qualifies_for_ends_and_says_why(season):
    with pytest.raises(Refusal, match="Fewer than two entrants could qualify"):
        season.final(top=8, has_house_bots=False)
    season.plan(format="swiss", cut_off="2030-03-02T12:00")
    Round.objects.update(top=8, has_house_bots=False, format="knockout")
    season.now = at(3)
    assert season.finished(1)["standings"] == []
    assert "Fewer than two entrants" in Client().get("/c/main/rounds/1").text


def test_a_final_shows_only_what_its_revealed_games_tell(season):
    club, seen = season.club, {}
    for name in ("ann", "bob", "cy"):
        club.decided(season.upload(name))
    season.rate_by_strength()
    owner = Account.objects.create_user("ann")
    join(owner, club.main.entrants.get(name="ann"))
    client = Client()
    client.force_login(owner)
    final = season.final(top=4)
    season.finished(1)
    games = [spec.id for spec in season.games_of(1)]
    playlist = finals.seen_round(season.visit, 1).playlist()
    assert sorted(playlist) == sorted(games) and len(games) == 16
    pages = [
        "",
        "rounds",
        "rounds/1",
        "rounds/1?all",
        "rounds/1/show?lead",
        "rounds/1/programme",
        "rounds/1/games",
    ]
    addresses = [
        *(f"/c/main/{page}" for page in pages),
        f"{API}/rounds/1",
        f"{API}/rounds/1/games?entrant=ann",
    ]
    for revealed in (0, 3, 4, 8, 15):
        if revealed:
            finals.reveal(season.visit, 1, playlist[revealed - 1])
        text = "".join(client.get(address).text for address in addresses)
        assert [game in text for game in playlist] == [at < revealed for at in range(16)]
        assert not [
            word
            for word in ("wins the final", "Champion", "champion", str(final.seed), final.salt)
            if word in text
        ]
        for route in (
            f"/c/main/rounds/1/games/{playlist[revealed]}",
            f"{API}/rounds/1/games/{playlist[-1]}/logs",
        ):
            assert client.get(route).status_code == 404
        last = client.get("/c/main/rounds/1/programme").json()["rounds"][-1]["meetings"][0]
        seen[revealed] = (
            [side and (side["name"], side["points"]) for side in last["sides"]],
            last.get("winner"),
        )
    assert seen == {
        0: ([None, None], None),
        3: ([None, None], None),
        4: ([("cy", None), None], None),
        8: ([("cy", None), ("ann", None)], None),
        15: ([("cy", 3), ("ann", 0)], None),
    }
    finals.reveal(season.visit, 1, playlist[0])
    assert Round.objects.get().revealed == 15
    finals.reveal(season.visit, 1, playlist[-1])
    assert client.get("/c/main/rounds/1/programme").json()["finale"] == "cy wins the final"


def test_the_season_s_rule_shares_the_points_of_shared_places():
    assert points_earned({1: 1, 2: 2, 3: 2, 4: 4}) == {1: 100, 2: 62.5, 3: 62.5, 4: 25}
    # The winner was disqualified.
    assert points_earned({2: 2, 3: 3, 4: 4}) == {2: 100, 3: Fraction(200, 3), 4: Fraction(100, 3)}


def season_of(competition, rounds):
    """The API's table, after finished rounds that each list their entrants from first to last."""
    for number, names in enumerate(rounds, 1):
        now = timezone.now()
        round = competition.rounds.create(number=number, cut_off=now, openings=1, finished_at=now, games=1)
        for rank, name in enumerate(names, 1):
            entrant, _ = competition.entrants.get_or_create(key=name, name=name)
            round.entries.create(entrant=entrant, version=entrant.versions.create(), seed=rank, rank=rank)
    return {row["entrant"]: row for row in Client().get(f"{API}/season").json()["items"]}


def test_equal_sums_share_a_rank_and_only_the_page_rounds(club):
    table = season_of(club.main, ["abcdef", "bdcfae"])
    assert [(table[name]["rank"], table[name]["points"]) for name in "acd"] == [(2, 400 / 3)] * 3
    page = Client().get("/c/main/rounds").text
    assert page.count('<td class="number">133.3</td>') == 3 and "133.33" not in page


def test_a_long_season_ranks_as_the_sums_of_places_do(club):
    names, draw = [f"e{number}" for number in range(30)], random.Random(1)
    rounds = [draw.sample(names, 30) for _ in range(6)]
    places = {name: sum(each.index(name) for each in rounds) for name in names}
    assert len(set(places.values())) < 30
    assert {name: row["rank"] for name, row in season_of(club.main, rounds).items()} == {
        name: 1 + sum(other < own for other in places.values()) for name, own in places.items()
    }
