"""Sends the requests of the table of routes, which it gathers from every feature's routes.py."""

import sqlite3
from contextlib import closing, contextmanager
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

from django.db import connection
from django.test import Client
from django.urls import resolve

from diam_arena.site.accounts.models import Account
from diam_arena.site.competitions.models import Community
from diam_arena.site.storage import deleting
from tests.site import routes
from tests.site.routes import IN, ROLES
from tests.site.world import browser_of, file, program_of

FEATURES = [
    import_module(f"tests.site.{path.parent.name}.routes")
    for path in sorted(Path(__file__).parent.glob("*/routes.py"))
]
ROUTES = [route for module in (routes, *FEATURES) for route in module.ROUTES]


class Table:
    """A furnished world, with a browser and a program for each role."""

    def __init__(self, world):
        here, elsewhere = world.main.community, Community.objects.create()
        staff = {"asa": (here, "assistant"), "tina": (here, "teacher"), "otto": (elsewhere, "teacher")}
        for name, (community, role) in staff.items():
            setattr(world, name, Account.objects.create_user(name))
            community.members.create(account=getattr(world, name), role=role)
        accounts = {role: getattr(world, role) for role in ROLES if role != "nobody"}
        browsers = {role: browser_of(account) for role, account in accounts.items()}
        self.browsers = browsers | {"nobody": Client()}
        self._programs = {role: program_of(each.username) for role, each in accounts.items()} | {
            "nobody": Client()
        }
        self._parts = {}
        for feature in FEATURES:
            self._parts |= feature.furnish(world) if hasattr(feature, "furnish") else {}

    def send(self, route, role, *, agrees=True, **more):
        """Send a route's request, with `more` fields in its form."""
        address = route.address.format(**self._parts)
        assert resolve(address.partition("?")[0]).url_name == route.name
        if route.asks and agrees:
            address += "&confirmed=yes" if "?" in address else "?confirmed=yes"
        client = (self._programs if address.startswith("/api/") else self.browsers)[role]
        if route.form is None:
            return client.get(address)
        if route.is_json or route.method != "POST":
            return getattr(client, route.method.lower())(address, route.form, content_type="application/json")
        sent = file(data=route.form["file"]) if "file" in route.form else {}
        response = client.post(address, route.form | sent | more)
        client.cookies.pop("messages", None)
        return response

    def answers(self, routes, roles):
        """Yield each route with each role, its response and its text. Each starts from the same database."""
        with undoing() as undo:
            for route in routes:
                for role in roles:
                    response = self.send(route, role)
                    undo()
                    yield route, role, response, response.getvalue().decode(errors="replace")


@contextmanager
def undoing():
    """Give a function that puts the database back as it is now. Most requests leave it nothing to do."""
    live = connection.connection
    # A deleted upload's file stays, since its row will come back.
    with closing(sqlite3.connect(":memory:")) as before, patch.object(deleting, "remove_unneeded_uploads"):
        live.backup(before)
        changes = live.total_changes

        def undo():
            nonlocal changes
            if live.total_changes != changes:
                before.backup(live)
                changes = live.total_changes

        yield undo


def status_of(response):
    leads_to_sign_in = response.get("Location", "").startswith("/accounts/login/?next=")
    return IN if leads_to_sign_in or response.status_code == 401 else response.status_code
