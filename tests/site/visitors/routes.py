"""The routes of playing a bot in the browser, as in routes.py."""

from diam_arena.site.access import Visit
from diam_arena.site.visitors import rules as opponents
from diam_arena.site.visitors import rules as visitor_games
from tests.site.routes import (
    ENTRANTS_DO,
    EVERYONE,
    C,
    Route,
    everyone,
)
from tests.site.world import MARKUP

ANN = everyone(404) | {"ann": 200}
CY = everyone(404) | {"cy": 200}
ROUTES = [
    Route("play_anywhere", "/play", everyone(302)),
    Route("learn", "/learn", EVERYONE),
    Route("play", f"{C}/play", EVERYONE),
    Route("play", f"{C}/play", everyone(302), {"bot": 1, "players": 2, "team": 0}, only_adds=True),
    Route("visitor_game", C + "/play/{own_game}", ANN),
    Route("visitor_game", C + "/play/{failed_game}", CY),
    Route("visitor_state", C + "/play/{own_game}/state", ANN),
    Route("visitor_state", C + "/play/{own_game}/state", ANN, {"take_back": 0}),
    Route("visitor_state", C + "/play/{failed_game}/state", CY),
    Route("visitor_review", C + "/play/{own_game}/review", everyone(404) | {"ann": 302}),
    Route(
        "visitor_review",
        C + "/play/{failed_game}/review",
        everyone(404) | dict.fromkeys(("cy", "ann", "asa", "tina", "olga"), 200),
    ),
    Route("allow_visitors", f"{C}/mine/visitors", ENTRANTS_DO, {"open": ""}, only_adds=True),
]


def furnish(world):
    """ann is playing her own bot, which has crashed against cy."""
    opponents.open_to_visitors(Visit(world.ann, world.main), True)
    games = []
    for account in (world.ann, world.cy):
        visitor = visitor_games.Visitor(account, "browser", "address")
        game = visitor_games.start(
            Visit(account, world.main), visitor, world.entrant.id, 2, 0, has_bot_partner=False
        )
        game.keeps_info = True
        game.play("O@a")
        game.play("M@b", 1.0, f"ann-private-info {MARKUP}")
        games.append(game)
    own, failed = games
    failed.play("O@c")
    failed.fault = {"cause": f"ann-private-cause of {world.entrant.key} {MARKUP}", "log": "ann-private-end"}
    failed.end("crash", 0)
    return {"own_game": own.id, "failed_game": failed.id}
