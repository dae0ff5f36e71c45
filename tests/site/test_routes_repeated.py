"""Every route that changes something, sent twice and from an outdated page. One role is enough for that."""

from django.db import connection

from diam_arena.site.receipts import Receipt, latest_receipt
from tests.site.forms import is_question
from tests.site.routes import IN, ROLES
from tests.site.table import ROUTES, Table, undoing

OUTSIDE = ("account_", "socialaccount_", "openid_connect_", "welcome", "lti_", "api-root", "openapi-json")
"""Apart from the API's own two, these change the session. The tests of their features have them."""


def rows():
    """Return every row of the site, apart from the receipts and sessions."""
    tables = set(connection.introspection.table_names()) - {"site_receipt", "django_session"}
    return {
        (table, row) for table in tables for row in connection.connection.execute(f"SELECT * FROM {table}")
    }


def stamp(page, seen):
    return {"stamp": f"{page * 16}.{seen}"}


def actors(route):
    """Return the roles that may send a route's form, the mightiest first."""
    able = [role for role in reversed(ROLES) if route.answers[role] not in (IN, 403, 404)]
    return able or ["olga"]


def where(response):
    return response.status_code, response.get("Location")


def faults_of(table, route, role, undo):
    """Yield "acts" if the route changes something, and then whatever is wrong with how it does."""
    start, seen = rows(), latest_receipt()
    is_api = route.address.startswith("/api/")
    if route.asks:
        question = table.send(route, role, agrees=False)
        if not (question.status_code == 409 if is_api else is_question(question)) or rows() != start:
            yield "does not ask first"
    first = table.send(route, role, **stamp("a", seen))
    if (once := rows()) == start:
        return
    yield "acts"
    again = table.send(route, role, **stamp("a", seen))
    if rows() != once:
        yield "acts twice"
    if where(again) != where(first):
        yield f"answers {where(first)}, and then {where(again)}"
    if is_api:
        return
    if first.wsgi_request.stamp.is_safe_by_state:
        table.send(route, role, **stamp("b", seen))
        if rows() != once and not route.only_adds:
            yield "is not safe by its state"
        return
    # Only the first request's receipt is kept, so that no other rule can refuse the outdated page.
    receipt = Receipt.objects.latest("id")
    undo()
    receipt.action = None
    receipt.save()
    late = table.send(route, role, **stamp("b", seen))
    if route.only_adds:
        if where(late)[0] != where(first)[0] or not start <= rows():
            yield "does more than add"
    elif late.status_code != 409 or rows() != start:
        yield "takes an outdated page, and is not marked only_adds"


def tried(table, route, role):
    with undoing() as undo:
        faults = list(faults_of(table, route, role, undo))
        undo()
    return faults


def test_every_change_acts_once_and_not_from_an_outdated_page(world):
    table, found = Table(world), set()
    with undoing() as undo:
        for route in (each for each in ROUTES if each.form is not None):
            if route.prepare and isinstance(more := route.prepare(world), dict):
                route = route._replace(form=route.form | more)
            faults = next(filter(None, (tried(table, route, role) for role in actors(route))), [])
            found |= {(route.name, fault) for fault in faults}
            undo()
        acting = {name for name, fault in found if fault == "acts"}
        found |= {
            (each.name, "does more than show") for each in ROUTES if each.only_shows and each.name in acting
        }
        # Any other route that takes a form would escape this test.
        for route in {each.name: each for each in ROUTES}.values():
            if route.name not in acting and not route.only_shows and not route.name.startswith(OUTSIDE):
                probe = route._replace(form={}, method="POST")
                if table.send(probe, "olga").status_code != 405:
                    found.add(
                        (
                            route.name,
                            "takes a form, but none in the table changes anything: see Route.prepare",
                        )
                    )
                undo()
    wrong = sorted(f"{name} {fault}" for name, fault in found if fault != "acts")
    assert not wrong, "\n".join(wrong)
    assert len(acting) > 25
