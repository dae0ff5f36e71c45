"""The routes of competitions, as in routes.py."""

from tests.site.routes import EVERYONE, ORGANISERS, C, Route

ROUTES = [
    Route("home", "/", EVERYONE),
    Route("rules", f"{C}/rules", EVERYONE),
    Route("rules_file", f"{C}/rules.md", EVERYONE),
    Route("starter", f"{C}/starters/c.zip", EVERYONE),
    Route("settings", f"{C}/manage/settings", ORGANISERS),
    Route("settings", f"{C}/manage/settings", ORGANISERS, {"title": ""}),
    Route("new_competition", "/organise/new", ORGANISERS),
    Route("new_competition", "/organise/new", ORGANISERS, {"title": ""}),
    Route("list_competitions", "/api/v1/competitions", EVERYONE),
]
