import re

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver

from diam_arena.site.competitions.models import Community, Competition
from tests.site.routes import IN, OUTSIDERS, ROLES
from tests.site.table import ROUTES, Table, status_of
from tests.site.world import MARKUP, SEEDS, browser_of, file


def names_of(patterns):
    for each in patterns:
        yield from names_of(each.url_patterns) if isinstance(each, URLResolver) else [each.name]


def test_every_route_is_listed():
    assert set(names_of(get_resolver().url_patterns)) == {route.name for route in ROUTES}


def test_each_role_gets_its_answer_and_nothing_that_is_another_s(world):
    never = [
        world.main.seed,
        world.main.unrated_seed,
        world.entrant.key,
        world.rival.entrant.key,
        "secret-host",
    ]
    # Rivals know this account only by its entrant's alias.
    world.bob.username = "bob-private-account"
    world.bob.save()
    private = {
        "ann": ["ann-private", str(SEEDS[0]), world.entrant.invitation],
        "bob": ["bob-private", str(SEEDS[1]), world.rival.entrant.invitation],
        "olga": [world.row.invitation, world.row.roster_email],
    }
    wrong, reached = [], set()
    for route, role, response, text in Table(world).answers(ROUTES, ROLES):
        if status_of(response) != route.answers[role]:
            wrong.append((route.name, role, status_of(response)))
        hidden = [
            word
            for owner, words in private.items()
            if role not in (owner, "asa", "tina", "olga")
            for word in words
        ]
        wrong += [(route.name, role, word) for word in (*never, *hidden) if word in text]
        reached |= set(re.findall(r"ann-private-(\w+)", text)) if role == "ann" else set()
        policy = response["Content-Security-Policy"]
        assert policy.startswith("sandbox allow-scripts;") or "script-src 'self';" in policy
        if response["Content-Type"].startswith("text/html"):
            assert MARKUP[:3] not in text, route
            assert text.count('method="post"') <= text.count('name="stamp"'), route
            assert not re.search(r"""<[^>]* (src="(https?:)?//|style=|on\w+=)|<style|<script>""", text), route
    assert wrong == []
    assert reached >= {"source", "log", "info", "detail", "cause", "cure", "failure"}


def test_a_competition_for_members_shows_outsiders_nothing(world):
    Community.objects.update(admission="invitation")
    Competition.objects.update(is_public=False, title="Hidden title")
    inside = [route for route in ROUTES if re.match(r"/c/|/api/v1/(competitions|versions)/", route.address)]
    for route, role, response, text in Table(world).answers(inside, (*OUTSIDERS, "cy")):
        if role == "cy":
            assert status_of(response) == route.answers[role], route
        else:
            # A POST without a token is refused before its competition is looked for.
            lacks_token = role == "nobody" and route.form is not None and route.address.startswith("/api/")
            assert status_of(response) == (IN if lacks_token else 404), route
            assert "Hidden title" not in text
    for client in (Client(), browser_of(world.out)):
        assert "Hidden title" not in client.get("/").text
        assert client.get("/api/v1/competitions").json()["count"] == 0
        assert (
            client.get("/api/v1/competitions/main/games").text
            == client.get("/api/v1/competitions/no/games").text
        )
        assert client.get(f"/join/{world.entrant.invitation}").status_code == 404


@pytest.mark.parametrize("address", ["/c/main/mine/upload", "/api/v1/competitions/main/versions"])
def test_a_session_alone_cannot_upload(world, address):
    response = browser_of(world.cy, enforce_csrf_checks=True).post(address, file())
    assert response.status_code == (401 if "api" in address else 403)
    assert world.cy.uploads.count() == 1
