import json

from django.conf import settings
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from diam_arena.report.game_file import read_game
from diam_arena.results.store import Store
from diam_arena.site.accounts.models import Account
from diam_arena.site.ladder.models import MatchRequest, RatingPoint
from diam_arena.site.ladder.tables import chart_points, standings
from diam_arena.site.people.models import Entrant
from diam_arena.site.runner.models import RunnerStatus
from diam_arena.site.uploads.models import Version
from tests.report.made_up_league import made_up_game
from tests.site.world import MARKUP, SEEDS, browser_of, notes, program_of, rate, submit, upload

API, BOB = "/api/v1/competitions/main", f"Bob {MARKUP}"


def test_an_unsure_rating_ranks_by_its_lower_bound(world):
    Version.objects.filter(id=upload(world.out).id).update(status="active", digest="unplayed")
    rate(world.cy.uploads.get(), 200)
    assert [(row.rank, row.entrant, row.elo) for row in standings(world.main)] == [
        *[(1, "lookahead", 600), (2, "ann", 450), (3, "mirror", 400), (4, BOB, 500)],
        *[(5, "cy", 200), (5, "greedy", 200), (7, "random", 0), (8, "out", None)],
    ]
    page = Client().get(f"{API}/standings?offset=3&limit=1").json()
    assert (page["count"], [(row["elo_low"], row["is_unsure"]) for row in page["items"]]) == (
        8,
        [(300, True)],
    )


def test_the_table_is_worked_out_once_for_each_change(world):
    assert standings(world.main) is standings(world.main)
    Entrant.objects.filter(id=world.entrant.id).update(is_withdrawn=True)
    assert "ann" not in [row.entrant for row in standings(world.main)]


def test_a_large_table_is_paged_and_costs_no_more_queries(world):
    ann = browser_of(world.ann)
    pages = ["/c/main/", "/c/main/mine", "/c/main/games", f"/c/main/entrants/{world.entrant.id}"]

    def queries():
        ann.get(pages[0])
        with CaptureQueriesContext(connection) as made:
            assert {ann.get(page).status_code for page in pages} == {200}
        return len(made)

    few = queries()
    for number in range(60):
        rate(upload(Account.objects.create(username=f"e{number}")), 1000 + number)
    assert queries() == few
    names = [row["name"] for row in ann.get("/c/main/").context["table"]["rows"]]
    assert (len(names), names[0], names[-1]) == (51, "e59", "ann")
    assert [row.entrant for row in ann.get("/c/main/?find=GREE").context["rows"]] == ["greedy"]


def test_a_game_has_just_its_public_fields_and_current_names(world):
    Entrant.objects.filter(id=world.entrant.id).update(name="Alias")
    [game] = (
        program_of("ann")
        .get(f"{API}/games", {"entrant": "alias", "opponent": BOB, "result": "lost"})
        .json()["items"]
    )
    assert (
        " ".join(game)
        == "id players seats teams opening moves times_ms winner scores reason played_at faults"
    )
    assert (game["seats"], game["faults"]) == (["Alias", BOB], [{"seat": 0, "reason": "crash"}])
    [own] = program_of("mate").get(f"{API}/games/{game['id']}/logs").json()["items"]
    assert own["faults"][0]["detail"] == f"ann-private-detail of Alias against {BOB} {MARKUP}"
    assert (own["seat"], own["infos"]) == (0, [{"ply": 4, "info": f"ann-private-info {MARKUP}"}])
    assert own["log"].startswith("ann-private-log")


def test_games_are_filtered_and_paged_newest_first(world):
    def found(**query):
        answer = Client().get(f"{API}/games", query).json()
        ids = [game.id for game in world.games]
        return [ids.index(game["id"]) for game in answer["items"]], answer["count"]

    assert found() == ([3, 2, 1, 0], 4)
    assert found(entrant="ann", limit=1, offset=1) == ([1], 3)
    assert found(entrant="ann", result="won") == ([1], 1)
    assert found(entrant="ann", version=world.old.id) == ([0], 1)
    assert found(entrant="ann", version=world.rejected.id) == ([], 0)
    assert found(offset=10**30) == ([], 4)
    assert Client().get(f"{API}/games?entrant=nobody").status_code == 404
    assert "Name an entrant too" in Client().get("/c/main/games?result=won").text


def test_a_game_that_was_played_again_says_so(world):
    again = made_up_game(9, world.games[0].seats)
    with Store.open_to_write(settings.SITE_FOLDER.ladder("main")) as store:
        store.add([again], {again.id: world.games[0].id})
    marks = [row["is_replaced"] for row in Client().get("/c/main/games").context["rows"]]
    assert marks == [False, False, False, False, True]


def test_a_lost_game_opens_at_the_losing_move_and_gives_a_file_for_debug(world, tmp_path):
    ann, page = browser_of(world.ann), f"/c/main/games/{world.games[0].id}"
    shown = ann.get(page).context
    name = f"game-{world.games[0].id[:8]}.json"
    assert (shown["ply"], shown["replay"]["debug"]) == (8, [f"diam-arena debug mybot --game {name}", None])
    (tmp_path / name).write_bytes(ann.get(f"{page}/file").content)
    record = read_game(tmp_path / name, None)
    assert (record.seats, record.seeds, record.moves) == (["ann", BOB], [SEEDS[0], 0], world.games[0].moves)


def test_pages_work_before_the_runner_has_made_anything(main):
    assert Client().get("/health").status_code == 503
    assert "play is paused" in Client().get("/c/main/").text
    assert Client().get(f"{API}/games").json() == {"items": [], "count": 0}
    RunnerStatus.objects.create(seen_at=timezone.now())
    assert Client().get("/health").status_code == 200


def test_a_long_history_is_thinned_and_keeps_its_ends(world):
    RatingPoint.objects.bulk_create(
        RatingPoint(version=world.new, elo=n, elo_low=0, elo_high=1) for n in range(900)
    )
    points = chart_points(world.entrant)
    assert 75 < len(points) <= 101
    assert (points[0]["elo"], points[-1]["elo"]) == (100, 899)
    assert [point["label"] for point in points if "label" in point] == [
        f"v{world.old.id}",
        f"v{world.new.id}",
    ]
    json.dumps(points, allow_nan=False)


def test_unrated_matches_are_limited(world, configure):
    ann = browser_of(world.ann)

    def ask(rival):
        return notes(submit(ann, "/c/main/mine", "/c/main/matches", rival=rival))

    assert "your own entrant" in ask("ann")
    assert "no such entrant" in ask("nobody")
    assert [ask("greedy") for _ in range(3)] == [""] * 3
    assert "3 matches waiting" in ask("greedy")
    MatchRequest.objects.update(finished_at=timezone.now())
    configure({"matches_an_hour": 4})
    assert "limit of 4 unrated matches an hour" in ask("greedy")
    assert MatchRequest.objects.filter(version=world.new, rival__entrant__key="greedy").count() == 3


def test_the_chart_ends_at_the_rating_that_the_table_shows(world):
    world.entrant.ratings.filter(digest=world.new.digest).update(elo=453)
    page = Client().get(f"/c/main/entrants/{world.entrant.id}")
    assert [point["elo"] for point in page.context["chart"]["series"][0]["points"]] == [100, 453]
