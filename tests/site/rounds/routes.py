"""The routes of rounds, finals and the season, as in routes.py."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from diam_arena.site.rounds.jobs import field_of, read_results, write_results
from diam_arena.site.rounds.models import RoundSummary
from tests.site.routes import (
    API,
    BOTH_SIDES,
    EVERYONE,
    TEACHERS,
    TEACHERS_DO,
    C,
    Route,
    teachers,
)
from tests.site.world import store_games


def retrying(world):
    world.main.rounds.filter(number=1).update(status="playing")


ROUTES = [
    Route("season", f"{C}/rounds", EVERYONE),
    *(Route("round", f"{C}/rounds/{number}", EVERYONE) for number in (1, 2, 3)),
    Route("round_games", f"{C}/rounds/1/games", EVERYONE),
    Route("round_game", C + "/rounds/1/games/{game}", EVERYONE),
    Route("round_game_file", C + "/rounds/1/games/{game}/file", BOTH_SIDES),
    Route("show", f"{C}/rounds/3/show", EVERYONE),
    Route("programme", f"{C}/rounds/3/programme", EVERYONE),
    Route("cancel_round", f"{C}/rounds/2/cancel", TEACHERS_DO, {}),
    Route("count_round", f"{C}/rounds/4/count", TEACHERS_DO, {}),
    Route("pass_over", C + "/rounds/2/without/{old}", TEACHERS_DO, {}, asks=True),
    Route("retry_round", f"{C}/rounds/1/retry", TEACHERS_DO, {"kind": "reason", "what": "crash"}),
    Route("stop_retry", f"{C}/rounds/1/retry/stop", teachers(409), {}, prepare=retrying),
    Route("reveal", f"{C}/rounds/3/reveal", TEACHERS_DO, {}, asks=True),
    Route("plan_rounds", f"{C}/manage/rounds", TEACHERS),
    Route("plan_rounds", f"{C}/manage/rounds", TEACHERS_DO, {"format": "swiss", "openings": 1}),
    Route("export", f"{C}/manage/pages.zip", TEACHERS),
    Route("list_rounds", f"{API}/rounds", EVERYONE),
    Route("list_rounds", f"{API}/rounds", teachers(201), {"format": "swiss"}, is_json=True),
    Route("get_round", f"{API}/rounds/1", EVERYONE),
    Route("list_round_games", f"{API}/rounds/1/games", EVERYONE),
    Route("get_round_game", API + "/rounds/1/games/{game}", EVERYONE),
    Route("list_round_logs", API + "/rounds/1/games/{game}/logs", BOTH_SIDES),
    Route("list_season", f"{API}/season", EVERYONE),
]


def three_rounds(world):
    """A finished round with the ladder's games, one that waits for a version, and a hidden final."""
    now, rounds = timezone.now(), world.main.rounds
    same = {"format": "round-robin", "openings": 1, "rules": world.main.rules}
    first = rounds.create(number=1, cut_off=now, status="playing", book=[["O@a"]], **same)
    for seed, version in enumerate((world.new, world.rival), 1):
        first.entries.create(entrant=version.entrant, version=version, seed=seed)
    store_games(folder := settings.SITE_FOLDER.round("main", 1), world.games[:2])
    write_results(first, field_of(first), read_results(folder, for_a_show=False))
    rounds.create(number=2, cut_off=now + timedelta(days=1), awaited=[world.old.id], **same)
    final = rounds.create(number=3, cut_off=now, status="finished", finished_at=now, top=2, games=1, **same)
    sides = [{"name": each.entrant.key, "seed": 1, "points": 1} for each in (world.new, world.rival)]
    meeting = {"sides": sides, "games": [{"id": world.games[1].id, "points": [1, 0]}]}
    stages = [{"title": "Final", "meetings": [meeting]}]
    RoundSummary.objects.create(round=final, data={"rounds": stages, "headline": ["Won", ""], "columns": []})
    store_games(settings.SITE_FOLDER.round("main", 3), world.games[1:2])


def furnish(world):
    """Those, and a round that was struck out."""
    three_rounds(world)
    ended = {"cut_off": timezone.now(), "finished_at": timezone.now(), "format": "swiss", "openings": 2}
    world.main.rounds.create(number=4, status="cancelled", **ended)
    return {}
