"""The tags and filters that every template of the site has."""

import html
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from django.template import Context, Library
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

from diam_arena import text
from diam_arena.report.page import document
from diam_arena.site.services.limits import megabytes
from diam_arena.site.services.opponents import may_play
from diam_arena.site.services.standings import Standing
from diam_arena.site.services.visitor_games import failures
from diam_arena.site.web.navigation import tabs_for

register = Library()
register.filter("count", text.count)
register.filter("megabytes", megabytes)
register.filter("may_play", may_play)
register.filter("visitor_failures", failures)
register.filter("printable", text.printable)
register.filter("spaced", lambda word: word.replace("_", " "))
# No HTML passes, and no image, since a page fetches nothing from other hosts.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))


@register.simple_tag
def component(name: str, data: object = None, **more: Any) -> SafeString:
    """One of the report's components."""
    return mark_safe(str(document.component(name, data, **more)))


@register.simple_tag(takes_context=True)
def tabs(context: Context, which: str, label: str) -> SafeString:
    links = tabs_for(context["request"], which, context.get("visit"))
    rows = ((href, mark_safe(' aria-current="page"' if is_lit else ""), name) for name, href, is_lit in links)
    inside = format_html_join("", '<a href="{}"{}>{}</a>', rows)
    return format_html('<nav class="tabs {}" aria-label="{}">{}</nav>', which, label, inside)


@register.filter
def options(rows: Iterable[Standing]) -> SafeString:
    """For a list of entrants to choose from. A template's loop is too slow for a thousand."""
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
def local_time(moment: datetime, zone: str) -> str:
    local = moment.astimezone(ZoneInfo(zone))
    return f"{local:%a} {local.day} {local:%b %Y, %H:%M} {zone.replace('_', ' ')}"


@register.filter
def relative(moment: datetime | str | None) -> str:
    """`3 hours ago` or `in 2 days`."""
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
