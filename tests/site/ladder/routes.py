"""The routes of the ladder, as in routes.py."""

from tests.site.routes import API, BOTH_SIDES, ENTRANTS_DO, EVERYONE, TEACHERS, TEACHERS_DO, C, Route

ROUTES = [
    Route("standings", f"{C}/", EVERYONE),
    Route("entrant", C + "/entrants/{entrant}", EVERYONE),
    Route("games", f"{C}/games?entrant=ann", EVERYONE),
    Route("game", C + "/games/{game}", EVERYONE),
    Route("game_file", C + "/games/{game}/file", BOTH_SIDES),
    Route("challenge", f"{C}/matches", ENTRANTS_DO, {"rival": "greedy"}, only_adds=True),
    Route("match", C + "/matches/{match}", BOTH_SIDES),
    Route("match_game", C + "/matches/{match}/games/{unrated}", BOTH_SIDES),
    Route("match_game_file", C + "/matches/{match}/games/{unrated}/file", BOTH_SIDES),
    Route("retries", f"{C}/manage/retries", TEACHERS),
    Route("retries", f"{C}/manage/retries", TEACHERS_DO, {"kind": "reason", "what": "crash"}, only_adds=True),
    Route("list_standings", f"{API}/standings", EVERYONE),
    Route("list_games", f"{API}/games?entrant=ann", EVERYONE),
    Route("get_game", API + "/games/{game}", EVERYONE),
    Route("list_logs", API + "/games/{game}/logs", BOTH_SIDES),
    Route("list_match_games", API + "/matches/{match}/games", BOTH_SIDES),
    Route("get_match_game", API + "/matches/{match}/games/{unrated}", BOTH_SIDES),
    Route("list_match_logs", API + "/matches/{match}/games/{unrated}/logs", BOTH_SIDES),
]


def furnish(world):
    return {"game": world.games[0].id, "match": world.match.id, "unrated": world.match.games[0]}
