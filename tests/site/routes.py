"""What the table of routes is made of. A route that no feature's routes.py lists fails test_routes.py.

A feature's routes.py has `ROUTES`, and may have `furnish(world)`, which adds what those need to the world and
returns the parts of their addresses. When the competition is for members only, the OUTSIDERS must get 404
from every route that names it.
"""

from collections.abc import Callable
from typing import NamedTuple

ROLES = {
    "nobody": "not signed in",
    "out": "an account that has joined nothing",
    "cy": "an entrant who has no part in the game or the match",
    "bob": "the rival in them",
    "ann": "the owner of all that the address names",
    "asa": "an assistant here",
    "tina": "a teacher here",
    "otto": "a teacher somewhere else",
    "olga": "an organiser",
}
OUTSIDERS = "nobody", "out", "otto"
IN = "sign in"
"""A page leads to the sign-in form, and the API answers 401."""


def everyone(status):
    return dict.fromkeys(ROLES, status)


def answers(status, **others):
    """Every account gets `status`, but for the roles that are named. Anyone else is asked to sign in."""
    return everyone(status) | {"nobody": IN} | others


def staff(status):
    return answers(403, asa=status, tina=status, olga=status)


def teachers(status):
    return answers(403, tina=status, olga=status)


EVERYONE = everyone(200)
ACCOUNTS = answers(200)
STAFF, STAFF_DO = staff(200), staff(302)
TEACHERS, TEACHERS_DO = teachers(200), teachers(302)
ORGANISERS, ORGANISERS_DO = answers(403, olga=200), answers(403, olga=302)
OWNER = STAFF | {"ann": 200}
BOTH_SIDES = OWNER | {"bob": 200}
ENTRANTS_DO = answers(403, cy=302, bob=302, ann=302)
SIGNED_OUT = answers(302, nobody=200)


class Route(NamedTuple):
    name: str
    address: str
    answers: dict
    form: dict | None = None
    """With one, the request changes something. A `file` is uploaded."""
    is_json: bool = False
    method: str = "POST"
    """The method that sends the form."""
    only_adds: bool = False
    """Whether the form overwrites nothing, so that an older page may send it too."""
    asks: bool = False
    """Whether the form first asks about a loss. The answers are those after agreeing."""
    only_shows: bool = False
    """Whether the form never changes anything, like one that leads to a preview."""
    prepare: Callable | None = None
    """A function of the world that gives the form something to change. It may return a dict of fields."""


C, API = "/c/main", "/api/v1/competitions/main"
ROUTES = [
    Route("api_guide", "/api", EVERYONE),
    Route("api-root", "/api/v1/", everyone(404)),
    Route("openapi-json", "/api/v1/openapi.json", EVERYONE),
]
