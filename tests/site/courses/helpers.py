"""A made-up course, whose runner's part is made up too."""

import csv
import io
import zipfile
from datetime import UTC, datetime, timedelta

from diam_arena.site.accounts.models import Account
from diam_arena.site.competitions.models import Competition
from diam_arena.site.courses import reading, rules, years
from diam_arena.site.courses.hand_ins import hand_in_of
from diam_arena.site.courses.models import Coursework
from tests.site.world import rate, upload

LATE = 'deadline = "{}"\n[late]\ngrace = "15min"\nper_day = "10%"\n'
DEADLINE = datetime(2020, 3, 6, 16, tzinfo=UTC)
DUE = LATE.format("2020-03-06 16:00Z")


def assign(competition, text):
    """Give a competition an assignment, as its organiser would."""
    by, _ = Account.objects.get_or_create(username="olga", is_organiser=True)
    years.course_around(by, competition)
    stored, _ = reading.from_file("assignment.toml", text.encode(), competition.zone)
    return rules.change_assignment(by, competition, stored)


def coursework(slug="main"):
    return Coursework.objects.get(competition__slug=slug)


def student(name, roster_id="", roster_name="", role="student", slug="main"):
    account = Account.objects.create_user(name)
    members = Competition.objects.get(slug=slug).community.members
    members.create(account=account, roster_id=roster_id, roster_name=roster_name, role=role)
    return account


def send(account, text, hours=-5, status="active", slug="main"):
    """Upload some hours after DEADLINE."""
    version = upload(account, text.encode(), slug)
    version.uploaded_at, version.status = DEADLINE + timedelta(hours=hours), status
    return rate(version, 0) if status == "active" else version.save() or version


def graded(account, slug="main"):
    """The versions of a student's that go to the grader."""
    return [cost.version for cost in hand_in_of(coursework(slug), account.memberships.get()).costs]


def unzipped(response):
    archive = zipfile.ZipFile(io.BytesIO(response.getvalue()))
    return {name: archive.read(name) for name in archive.namelist()}


def listed(client):
    """Each row of the zip's list, with the work in its folders."""
    files = unzipped(client.get("/c/main/manage/submissions.zip"))
    rows = list(csv.DictReader(io.StringIO(files["submissions.csv"].decode("utf-8-sig"))))
    for row in rows:
        folders = filter(None, [row["folder"], *row["fallback_folders"].split("|")])
        row["work"] = [files[f"{name}/bot.py"].decode() for name in folders]
    return {row["id"]: row for row in rows}


def as_shown(form):
    """What a browser sends for an assignment's form that nobody has touched."""
    rows = [each for rows in (form.rungs, form.items) for each in (rows.management_form, *rows)]
    values = {field.html_name: field.value() for each in (form, *rows) for field in each}
    return {
        name: f"{value:%Y-%m-%dT%H:%M}" if isinstance(value, datetime) else value
        for name, value in values.items()
        if value is not None and value is not False
    }
