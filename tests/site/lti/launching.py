"""Launches from a platform with Django's test client, with any claims."""

import time
from urllib.parse import parse_qsl, urlsplit

from django.conf import settings
from django.test import Client

from diam_arena.site.accounts.models import Account
from diam_arena.site.courses import reading, rules, years
from diam_arena.site.courses.models import Course
from diam_arena.site.lti.models import CourseLink
from tests.site.lti.platform import STUDENT
from tests.site.lti.signing import signed

CORE = "https://purl.imsglobal.org/spec/lti/claim/"
GRADES = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
PICKING = "https://purl.imsglobal.org/spec/lti-dl/claim/deep_linking_settings"
RUNG = '[[rung]]\nbot = "random"\ntarget = "75%"\npoints = 40'


def make_course(slug="ai", *names, context="c-1"):
    """Make a course with those assignments, linked to that context if one is given."""
    by, _ = Account.objects.get_or_create(username="olga", is_organiser=True)
    course, platform = (
        years.make_course(by, Course(slug=slug, title=slug.upper())),
        settings.SITE_CONFIG.lti[0],
    )
    for name in names:
        toml = f'title = "Task {name}"\ndeadline = "2900-03-06 16:00Z"\n{RUNG}'
        text, _ = reading.from_file("assignment.toml", toml.encode(), course.zone)
        rules.add_assignment(by, course, name, text, rules.Terms())
    if context:
        CourseLink.objects.create(
            course=course, issuer=platform.issuer, client_id="tool-1", deployment_id="d-1", context_id=context
        )
    return course


def begin(client, **more):
    """Begin a login, and return what the site asks of the platform."""
    response = client.post(
        "/lti/login", {"iss": settings.SITE_CONFIG.lti[0].issuer, "login_hint": "h"} | more
    )
    return dict(parse_qsl(urlsplit(response["Location"]).query))


def claims(asked, sub="sam", roles=STUDENT, context="c-1", link="r-1", assignment="ai-one", **more):
    """Return a launch's claims. One that `more` gives as None is left out."""
    now = int(time.time())
    core = {
        "version": "1.3.0",
        "message_type": "LtiDeepLinkingRequest" if PICKING in more else "LtiResourceLinkRequest",
        "deployment_id": "d-1",
        "roles": roles,
        "context": {"id": context, "title": "Games 101"},
        "resource_link": {"id": link, "title": "Homework"},
        "custom": {"assignment": assignment},
    }
    usual = {
        "iss": settings.SITE_CONFIG.lti[0].issuer,
        "aud": "tool-1",
        "iat": now,
        "exp": now + 60,
        "sub": sub,
    }
    whole = usual | {"nonce": asked["nonce"], "name": f"{sub} smith".title()}
    whole |= {CORE + name: value for name, value in core.items()} | more
    return {name: value for name, value in whole.items() if value is not None}


def finish(client, asked, token):
    return client.post("/lti/launch", {"state": asked["state"], "id_token": token}, follow=True)


def launch(client=None, sub="sam", roles=STUDENT, **more):
    client = client or Client()
    asked = begin(client)
    return finish(client, asked, signed(claims(asked, sub, roles, **more)))


def path_of(response):
    return response.request["PATH_INFO"]


def reply(response, **fields):
    """Answer the question on a launch's page."""
    return response.client.post(path_of(response), fields, follow=True)


def who(client):
    """Return the name of the account that a browser is signed in to, or None."""
    return getattr(client.get("/api").context["me"], "username", None)
