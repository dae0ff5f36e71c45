"""Finals: who qualifies, and what the show tells."""

import io
import zipfile

import pytest
from django.test import Client

from diam_arena.site.accounts.models import Account
from diam_arena.site.people import entrants
from diam_arena.site.refusals import Conflict, Refusal
from diam_arena.site.rounds import results as finals
from diam_arena.site.rounds import rules as rounds
from diam_arena.site.rounds.export import write_export
from diam_arena.site.rounds.freezing import freeze
from diam_arena.site.rounds.models import Round
from diam_arena.site.uploads.models import Version
from tests.site.forms import agree
from tests.site.rounds.season import API, at, column
from tests.site.world import browser_of, join, notes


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


@pytest.fixture
def played(season):
    """A hidden final, in which cy has beaten ann."""
    for name in ("ann", "cy"):
        season.club.decided(season.upload(name))
    final = season.final(top=2, has_house_bots=False)
    season.finished(1)
    return final


def finale():
    return Client().get("/c/main/rounds/1/programme").json()["finale"]


def announced():
    pages = "".join(
        Client().get(page).text for page in ("/", "/c/main/", "/c/main/rounds", "/c/main/rounds/1")
    )
    return [
        words for words in ("is the champion", "won by", "cy wins the final", "Champion") if words in pages
    ]


def test_a_final_can_be_struck_out_before_and_after_its_show(season, played):
    rounds.cancel(season.visit, 1)
    assert finale() == "This final was struck out"
    assert Client().get(f"{API}/rounds/1").json()["standings"] == []
    with pytest.raises(Conflict, match="struck out"):
        finals.reveal(season.visit, 1, None)
    rounds.count_again(season.visit, 1)
    assert finale() is None
    finals.reveal(season.visit, 1, None)
    assert len(announced()) == 4
    rounds.cancel(season.visit, 1)
    assert (finale(), announced()) == ("This final was struck out", [])
    assert len(Client().get(f"{API}/rounds/1").json()["standings"]) == 2
    rounds.count_again(season.visit, 1)
    assert (finale(), len(announced())) == ("cy wins the final", 4)


def test_a_disqualified_winner_is_no_champion_and_the_show_does_not_tell_early(season, played):
    cy, programme = season.club.main.entrants.get(name="cy"), "/c/main/rounds/1/programme"
    before = Client().get(programme).json()
    entrants.disqualify(season.visit.account, cy, "Copied")
    assert Client().get(programme).json() == before
    finals.reveal(season.visit, 1, None)
    assert (finale(), announced()) == ("cy came first but is disqualified, so the final has no champion", [])
    write_export(season.club.main, file := io.BytesIO())
    report = zipfile.ZipFile(file).read("main/round-1-games.html").decode()
    assert "cy came first but is disqualified" in report and "cy wins the final" not in report
    entrants.reinstate(season.visit.account, cy)
    assert finale() == "cy wins the final"


@pytest.mark.parametrize(
    ("format", "is_undone"), [("round-robin", False), ("knockout", True), ("swiss", True)]
)
def test_disqualifying_takes_an_entrant_out_of_a_round_that_has_begun(season, format, is_undone):
    club, olga = season.club, browser_of(season.visit.account)
    for name in ("ann", "bob", "cy"):
        club.decided(season.upload(name))
    season.plan(format=format, openings=1)
    club.until(lambda: season.games_of(1))
    address = f"/c/main/manage/entrants/{club.main.entrants.get(name='cy').id}/disqualify"
    question = olga.post(address, {"reason": "Copied"})
    assert "Round 1 goes on without it" in question.text
    agree(olga, question)
    season.played.clear()
    club.until(lambda: season.games_of(1) or Round.objects.get().finished_at)
    assert not any("cy" in spec.seats for spec in season.games_of(1))
    if is_undone:
        olga.post(address, {"back": "", "confirmed": "yes"})
    ranks = column(season.finished(1), "rank")
    assert ("cy" in ranks, len(ranks)) == (is_undone, 5 if is_undone else 4)
    assert ("disqualified after it began" in Client().get("/c/main/rounds/1").text) != is_undone


def test_a_hidden_final_s_games_are_listed_for_its_organiser_only_when_asked_for(season, played):
    olga, game = browser_of(season.visit.account), season.games_of(1)[-1].id
    assert game not in olga.get("/c/main/rounds/1/games").text
    assert game in olga.get("/c/main/rounds/1/games?all").text


def test_a_planned_final_goes_and_comes_back_with_the_round_that_it_draws_on(season):
    season.plan(format="swiss", cut_off="2030-03-02T12:00")
    season.club.main.rounds.create(number=2, top=2, qualifier=Round.objects.get(), openings=1, cut_off=at(3))
    olga = browser_of(season.visit.account)
    question = olga.post("/c/main/rounds/1/cancel")
    assert "Final takes its entrants from it" in question.text
    assert notes(agree(olga, question, follow=True)) == "You cancelled Round 1 and cancelled Final."
    with pytest.raises(Conflict, match="Bring that back first"):
        rounds.count_again(season.visit, 2)
    for number in (1, 2):
        rounds.count_again(season.visit, number)
    assert Round.objects.planned().count() == 2
