"""The routes of the site's status, as in routes.py."""

from tests.site.routes import EVERYONE, ORGANISERS, Route

ROUTES = [
    Route("health", "/health", EVERYONE),
    Route("status", "/organise/", ORGANISERS),
]
