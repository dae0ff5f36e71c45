"""The routes of competitions, as in routes.py."""

from diam_arena.site.competitions.models import Competition
from tests.site.routes import EVERYONE, ORGANISERS, ORGANISERS_DO, TEACHERS, C, Route, everyone

SETTINGS = {
    "title": "Cup",
    "admission": "open",
    "is_public": "on",
    "team_size": 2,
    "time_zone": "UTC",
    "players": 2,
    "book": "standard",
    "max_plies": 200,
    "move_time": "1s",
    "start_time": "10s",
    "memory": "512MB",
    "house_bots": "random",
    "anchor": "random",
}


def make_cup(world):
    """A competition whose limits no assignment sets."""
    Competition.objects.create(slug="cup")


ROUTES = [
    Route("home", "/", EVERYONE),
    Route("rules", f"{C}/rules", EVERYONE),
    Route("rules_file", f"{C}/rules.md", EVERYONE),
    Route("starter", f"{C}/starters/c.zip", EVERYONE),
    Route("settings", f"{C}/manage/settings", TEACHERS),
    Route("settings", f"{C}/manage/settings", TEACHERS, {"title": ""}),
    Route("settings", "/c/cup/manage/settings", everyone(404), SETTINGS, prepare=make_cup),
    Route("competition_log", f"{C}/manage/log", TEACHERS),
    Route("new_competition", "/organise/new", ORGANISERS),
    Route("new_competition", "/organise/new", ORGANISERS_DO, SETTINGS | {"slug": "cup"}, only_adds=True),
    Route("list_competitions", "/api/v1/competitions", EVERYONE),
]
