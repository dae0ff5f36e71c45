import json
from itertools import pairwise

from django.conf import settings
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from diam_arena.report.game_file import read_game
from diam_arena.results.store import STORE_NAME, Store
from diam_arena.site.accounts.models import Account
from diam_arena.site.ladder.models import MatchRequest, RatingPoint, VersionRating
from diam_arena.site.ladder.tables import chart_points, seeding_merit, standings
from diam_arena.site.people.models import Entrant
from diam_arena.site.runner.models import RunnerStatus
from diam_arena.site.uploads.models import Version
from tests.report.made_up_league import made_up_game
from tests.site.world import MARKUP, SEEDS, browser_of, notes, program_of, rate, submit, upload

API, BOB = "/api/v1/competitions/main", f"Bob {MARKUP}"


def test_a_barely_measured_interval_is_shown_by_its_one_sure_end(world):
    for low, high, words in (
        (776, 4649, "at least 776"),
        (-900, 1600, "at most 1,600"),
        (900, 2000, "900 to 2,000"),
    ):
        world.entrant.ratings.update(elo=1400, elo_low=low, elo_high=high)
        assert words in Client().get(f"/c/main/entrants/{world.entrant.id}").text
        assert words in browser_of(world.ann).get("/c/main/mine").text
        rows = Client().get(f"{API}/standings").json()["items"]
        assert (low, high) in [(row["elo_low"], row["elo_high"]) for row in rows]


def test_rows_rank_by_rating_however_wide_their_intervals(world):
    Version.objects.filter(id=upload(world.out).id).update(status="active", digest="unplayed")
    rate(world.cy.uploads.get(), 200)
    assert [(row.rank, row.entrant, row.elo) for row in standings(world.main)] == [
        *[(1, "lookahead", 600), (2, BOB, 500), (3, "ann", 450), (4, "mirror", 400)],
        *[(5, "cy", 200), (5, "greedy", 200), (7, "random", 0), (8, "out", None)],
    ]
    page = Client().get(f"{API}/standings?offset=1&limit=1").json()
    assert (page["count"], [(row["elo_low"], row["is_unsure"]) for row in page["items"]]) == (
        8,
        [(300, True)],
    )


def test_a_rank_is_settled_while_it_is_clear_of_both_present_neighbours(world):
    def flags():
        rows = Client().get(f"{API}/standings?limit=4").json()["items"]
        return [(row["leads_next"], row["is_settled"]) for row in rows]

    for above, below in pairwise(standings(world.main)[:3]):
        VersionRating.objects.filter(entrant=above.entrant_id).update(leads=below.version)
    assert flags() == [(True, True), (True, True), (False, False), (False, False)]
    rows = Client().get("/c/main/").context["table"]["rows"]
    assert [badge["text"] for badge in rows[1]["badges"]] == ["unsure", "settled"]
    assert [row["note"] for row in rows[1:3]] == [None, "too close to call with mirror"]
    Entrant.objects.filter(id=world.rival.entrant_id).update(is_withdrawn=True)
    assert flags()[0] == (False, False)


def test_seeding_keeps_what_was_earned_as_far_as_a_new_versions_own_games_allow():
    def unsure(elo):
        return VersionRating(elo=elo, elo_low=elo - 900, error=100, is_unsure=True)

    sure = VersionRating(elo=1034, error=20, is_unsure=False)
    assert seeding_merit([unsure(1485)]) == 1289 > seeding_merit([sure]) == 1034
    newest = None, VersionRating(), unsure(900), unsure(1200), unsure(1485), unsure(0)
    assert [seeding_merit([each, sure]) for each in newest] == [1034, 1034, 1034, 1034, 1289, 196]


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
    public = Client().get(f"{API}/games/{game['id']}").json()
    assert " ".join(public) == (
        "id players seats teams opening moves times_ms winner scores reason played_at faults "
        "max_plies limits version_numbers is_replaced"
    )
    assert (public["seats"], public["faults"]) == (["Alias", BOB], [{"seat": 0, "reason": "crash"}])
    assert (game.keys() - public.keys(), game["seeds"]) == ({"seeds", "infos"}, [SEEDS[0], 0])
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
    assert found(entrant="ann", result="won") == found(entrant="ann", result="win") == ([1], 1)
    assert found(entrant="ann", result="loss") == ([2, 0], 2) and found(result="draw") == ([], 0)
    assert len(Client().get("/c/main/games?entrant=ann&result=loss").context["rows"]) == 2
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
    assert Client().get("/c/main/").context["games"] == 4
    assert "3 rated games" in Client().get("/c/main/games?entrant=ann").text


def test_a_retry_that_fits_no_game_is_refused_and_not_announced(world):
    olga, page = browser_of(world.olga), "/c/main/manage/retries"
    logged = world.main.community.actions.count()
    for kind, what in (("reason", "timeout"), ("bot", "cy")):
        assert "the table counts no such game" in notes(submit(olga, page, page, kind=kind, what=what))
    assert not world.main.retries.exists() and world.main.community.actions.count() == logged
    assert "will play those games again" in notes(submit(olga, page, page, kind="reason", what="crash"))


def test_a_replay_names_the_versions_that_played(world):
    for game, version in zip(world.games, (world.old, world.new), strict=False):
        page = Client().get(f"/c/main/games/{game.id}").text
        assert f"(v{version.number})" in page and f"(v{world.rival.number})" in page


def test_each_side_of_a_match_has_a_link_to_it_and_its_own_tally(world):
    address = f"/c/main/matches/{world.match.id}"
    for account, won in ((world.ann, 0), (world.bob, 1)):
        browser = browser_of(account)
        assert f'href="{address}"' in browser.get("/c/main/mine").text
        assert dict(browser.get(address).context["tally"]) == {"won": won, "drawn": 0, "lost": 1 - won}


def test_a_first_match_waits_while_the_runner_is_still_making_its_store(world):
    MatchRequest.objects.update(games=[], finished_at=None)
    (settings.SITE_FOLDER.unrated("main") / STORE_NAME).write_bytes(b"")
    assert "waiting for its turn" in browser_of(world.ann).get(f"/c/main/matches/{world.match.id}").text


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
        f"v{world.old.number}",
        f"v{world.new.number}",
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
