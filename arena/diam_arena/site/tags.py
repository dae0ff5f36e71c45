"""What every template of the site has: its context, tabs, tags and filters."""

import html
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from django.conf import settings
from django.http import HttpRequest
from django.middleware.csrf import get_token
from django.template import Context, Library
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

from diam_arena import text
from diam_arena.report.page import document
from diam_arena.site.access import Visit
from diam_arena.site.competitions.forms import zone_name
from diam_arena.site.courses.models import Coursework
from diam_arena.site.grades.rules import released_grade, summary_of
from diam_arena.site.ladder.models import VersionRating
from diam_arena.site.ladder.tables import LadderRow, open_end
from diam_arena.site.limits import megabytes
from diam_arena.site.lti.fates import fate_of, report_on
from diam_arena.site.middleware import came_from
from diam_arena.site.people.entrants import with_people
from diam_arena.site.people.models import Role
from diam_arena.site.people.teams import team_of
from diam_arena.site.repeats import stamp_of
from diam_arena.site.rounds.rules import rounds_of
from diam_arena.site.views import account_of
from diam_arena.site.visitors.rules import failures, may_play
from diam_arena.version import __version__

register = Library()
# No HTML passes, and no image, since a page fetches nothing from other hosts.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))


class Tab(NamedTuple):
    label: str
    routes: str
    """The names of the routes at which the tab is lit. The tab leads to the first."""
    is_shown: Callable[[Visit], bool] = lambda visit: True


TABS = {
    "competition": [
        Tab("Standings", "standings entrant"),
        Tab(
            "Rounds", "season round round_games round_game", lambda visit: bool(rounds_of(visit.competition))
        ),
        Tab("Games", "games game"),
        Tab("Assignment", "assignment", lambda visit: visit.competition.is_course),
        Tab("Rules", "rules"),
        Tab("My bot", "mine version match match_game", lambda visit: visit.may_enter or not visit.account),
        Tab("Grade", "grade", lambda visit: visit.competition.is_course and visit.role == Role.STUDENT),
        Tab(
            "Class",
            "course extensions grades student_grade marks similar similar_pair release filled_gradebook",
            lambda visit: visit.competition.is_course and visit.is_staff,
        ),
        Tab(
            "Manage",
            "people person roster plan_rounds edit_assignment retries settings competition_log",
            lambda visit: visit.is_staff,
        ),
    ],
    "manage": [
        Tab("People", "people"),
        Tab("Season", "plan_rounds", lambda visit: visit.is_teacher),
        Tab("Edit", "edit_assignment", lambda visit: visit.competition.is_course and visit.is_teacher),
        Tab("Course", "course", lambda visit: visit.is_organiser and not visit.competition.is_course),
        Tab("Retries", "retries", lambda visit: visit.is_teacher),
        Tab("Settings", "settings", lambda visit: visit.is_teacher),
        Tab("Log", "competition_log", lambda visit: visit.is_teacher),
    ],
    "grading": [
        Tab("Hand-ins", "course"),
        Tab("Extensions", "extensions"),
        Tab("Grades", "grades student_grade release filled_gradebook"),
        Tab("Marks", "marks"),
        Tab("Similar code", "similar similar_pair"),
    ],
    "course": [
        Tab("Assignments", "course_home new_assignment"),
        Tab("People", "course_people course_person course_roster", lambda visit: visit.is_staff),
        Tab("Appeals", "appeals", lambda visit: visit.is_staff),
        Tab("Platform", "course_platform", lambda visit: visit.is_teacher and bool(settings.SITE_CONFIG.lti)),
        Tab("Settings", "course_settings copy_course course_keeping", lambda visit: visit.is_teacher),
    ],
    "organise": [
        Tab("Status", "status"),
        Tab("Accounts", "accounts reset_link"),
        Tab("Storage", "storage"),
        Tab("Log", "action_log"),
        Tab("Platforms", "platforms"),
        Tab("Erasures", "erasures"),
        Tab("New competition", "new_competition"),
        Tab("New course", "new_course"),
    ],
}


def tabs_for(request: HttpRequest, which: str, visit: Visit | None) -> list[tuple[str, str, bool]]:
    """Return the label and the address of each tab, and whether it is lit."""
    here = request.resolver_match.url_name if request.resolver_match else None
    parts = [visit.slug] if visit else []
    return [
        (tab.label, reverse(tab.routes.split()[0], args=parts), here in tab.routes.split())
        for tab in TABS[which]
        if visit is None or tab.is_shown(visit)
    ]


def site_context(request: HttpRequest) -> dict[str, Any]:
    return {
        "config": settings.SITE_CONFIG,
        "me": account_of(request),
        "arena_version": __version__,
        # A page that keeps itself up to date must not use up the messages that are meant for another tab.
        "is_refresh": "X-Refresh" in request.headers,
    }


register.filter("count", text.count)
register.filter("dates_for", Coursework.dates_for)
register.filter("megabytes", megabytes)
register.filter("team_of", team_of)
register.filter("with_people", with_people)
register.filter("may_play", may_play)
register.filter("visitor_failures", failures)
register.simple_tag(released_grade)
register.simple_tag(summary_of, name="grading_summary")
register.simple_tag(report_on, name="platform_report")
register.filter("fate_of", fate_of)
register.filter("printable", text.printable)
register.filter("trim", lambda words: words.strip())
register.filter("spaced", lambda word: word.replace("_", " "))


@register.simple_tag(takes_context=True)
def csrf_token(context: Context) -> SafeString:
    """Replace Django's tag, so that every form also carries the stamp that repeats.py reads."""
    request, field = context["request"], '<input type="hidden" name="{}" value="{}">'
    fields = [("csrfmiddlewaretoken", get_token(request)), ("stamp", stamp_of(request).text)]
    if request.method == "POST":
        fields.append(("page_before", came_from(request)))
    # The forms of My bot act on the visitor's entrant, which may be another by the time that they are sent.
    if isinstance(visit := context.get("visit"), Visit) and request.resolver_match.url_name == "mine":
        fields.append(("shown_entrant", str(visit.entrant.id) if visit.entrant else ""))
    return format_html_join("", field, fields)


@register.simple_tag
def component(name: str, data: object = None, **more: Any) -> SafeString:
    """Place one of the report's components."""
    return mark_safe(str(document.component(name, data, **more)))


@register.simple_tag(takes_context=True)
def tabs(context: Context, which: str, label: str) -> SafeString:
    links = tabs_for(context["request"], which, context.get("visit"))
    rows = ((href, mark_safe(' aria-current="page"' if is_lit else ""), name) for name, href, is_lit in links)
    inside = format_html_join("", '<a href="{}"{}>{}</a>', rows)
    return format_html('<nav class="tabs {}" aria-label="{}">{}</nav>', which, label, inside)


@register.filter
def options(rows: Iterable[LadderRow]) -> SafeString:
    """List entrants as a form's options. A template's loop is too slow for a thousand."""
    return mark_safe("".join(f'<option value="{html.escape(row.entrant)}">' for row in rows))


@register.filter
def markdown(source: str) -> SafeString:
    return mark_safe(_rendered(source))


@lru_cache(64)
def _rendered(source: str) -> str:
    tokens = _MARKDOWN.parse(source)
    for token in tokens:
        # The policy allows no inline style, and the page has its h1.
        token.attrs.pop("style", None)
        if token.tag == "h1":
            token.tag = "h2"
    return str(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


@register.filter
def number(value: float | None) -> str:
    return "\u2013" if value is None else f"{round(value):,}".replace("-", "\u2212")


@register.filter
def interval(rating: LadderRow | VersionRating) -> str:
    low, high = number(rating.elo_low), number(rating.elo_high)
    return {"high": f"at least {low}", "low": f"at most {high}", None: f"{low} to {high}"}[open_end(rating)]


@register.filter
def local_time(moment: datetime, zone: str) -> str:
    local = moment.astimezone(ZoneInfo(zone))
    return f"{local:%a} {local.day} {local:%b %Y, %H:%M} {zone_name(zone)}"


@register.filter
def relative(moment: datetime | str | None) -> str:
    """Word a moment as `3 hours ago` or `in 2 days`."""
    if not moment:
        return ""
    when = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    seconds = (timezone.now() - when).total_seconds()
    lengths = (text.count(int(abs(seconds) // size), unit) for unit, size in _UNITS if abs(seconds) >= size)
    if length := next(lengths, None):
        words = f"{length} ago" if seconds > 0 else f"in {length}"
    else:
        words = "just now" if seconds > -1 else "in under a minute"
    return format_html(
        '<time datetime="{}" title="{}">{}</time>', when.isoformat(), local_time(when, "UTC"), words
    )
