"""A whole season, and the table that adds its rounds up."""

import random
from fractions import Fraction
from hashlib import sha256

from django.test import Client
from django.utils import timezone

from diam_arena.results.store import Store
from diam_arena.site.rounds import results as finals
from diam_arena.site.rounds.models import Round
from diam_arena.site.rounds.tables import points_earned
from diam_arena.site.uploads import rules as versions
from diam_arena.site.uploads.models import Version
from tests.site.rounds.season import API, at, column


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
