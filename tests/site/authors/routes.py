"""The routes for an author's terminal, as in routes.py."""

from tests.site.routes import ACCOUNTS, API, EVERYONE, Route

ROUTES = [Route("get_status", f"{API}/status", ACCOUNTS), Route("get_check", f"{API}/check", EVERYONE)]
