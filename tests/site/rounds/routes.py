"""The routes of rounds, finals and the season, as in routes.py."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from diam_arena.site.rounds.jobs import read_results, write_results
from tests.site.routes import (
    API,
    BOTH_SIDES,
    EVERYONE,
    ORGANISERS,
    ORGANISERS_DO,
    C,
    Route,
    answers,
)
from tests.site.world import store_games

ROUTES = [
    Route("season", f"{C}/rounds", EVERYONE),
    *(Route("round", f"{C}/rounds/{number}", EVERYONE) for number in (1, 2, 3)),
    Route("round_games", f"{C}/rounds/1/games", EVERYONE),
    Route("round_game", C + "/rounds/1/games/{game}", EVERYONE),
    Route("round_game_file", C + "/rounds/1/games/{game}/file", BOTH_SIDES),
    Route("show", f"{C}/rounds/3/show", EVERYONE),
    Route("programme", f"{C}/rounds/3/programme", EVERYONE),
    Route("cancel_round", f"{C}/rounds/2/cancel", ORGANISERS_DO, {}),
    Route("count_round", f"{C}/rounds/1/count", answers(403, olga=409), {}),
    Route("pass_over", C + "/rounds/2/without/{old}", ORGANISERS_DO, {}),
    Route("retry_round", f"{C}/rounds/1/retry", ORGANISERS_DO, {"kind": "reason", "what": "crash"}),
    Route("reveal", f"{C}/rounds/3/reveal", ORGANISERS_DO, {}),
    Route("plan_rounds", f"{C}/manage/rounds", ORGANISERS),
    Route("plan_rounds", f"{C}/manage/rounds", ORGANISERS_DO, {"format": "swiss", "openings": 1}),
    Route("export", f"{C}/manage/pages.zip", ORGANISERS),
    Route("list_rounds", f"{API}/rounds", EVERYONE),
    Route("list_rounds", f"{API}/rounds", answers(403, olga=201), {"format": "swiss"}, is_json=True),
    Route("get_round", f"{API}/rounds/1", EVERYONE),
    Route("list_round_games", f"{API}/rounds/1/games", EVERYONE),
    Route("list_round_logs", API + "/rounds/1/games/{game}/logs", BOTH_SIDES),
    Route("list_season", f"{API}/season", EVERYONE),
]


def furnish(world):
    """A finished round with the ladder's games, one that waits for a version, and a final with no games."""
    now, rounds = timezone.now(), world.main.rounds
    same = {"format": "round-robin", "openings": 1, "rules": world.main.rules}
    first = rounds.create(number=1, cut_off=now, status="playing", book=[["O@a"]], **same)
    for seed, version in enumerate((world.new, world.rival), 1):
        first.entries.create(entrant=version.entrant, version=version, seed=seed)
    store_games(folder := settings.SITE_FOLDER.round("main", 1), world.games[:2])
    write_results(first, read_results(folder, for_a_show=False))
    rounds.create(number=2, cut_off=now + timedelta(days=1), awaited=[world.old.id], **same)
    rounds.create(number=3, cut_off=now, status="finished", finished_at=now, top=2, **same)
    return {}
