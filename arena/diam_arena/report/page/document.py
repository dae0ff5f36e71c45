"""Wraps content in one HTML file that holds its own styles and scripts, and may fetch nothing."""

import json
from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from diam_arena.text import printable
from diam_arena.version import __version__

_VIEWER_STYLES = ("base", "board", "viewer")
_REPORT_STYLES = (*_VIEWER_STYLES, "report", "tables")
_VIEWER_SCRIPTS = ("dom", "rules", "board", "commentary", "viewer")
_VIEW_SCRIPTS = ("standings", "crosstable", "games", "bot", "about", "overview")
_REPORT_SCRIPTS = (*_VIEWER_SCRIPTS, "league", "charts", *_VIEW_SCRIPTS, "live", "app")

_TEMPLATES = Environment(
    loader=PackageLoader("diam_arena.report.page"), autoescape=True, undefined=StrictUndefined
)


def document(title: str, body: Markup, style: str = "") -> str:
    """A whole page around `body`, in which each `viewer.embed` comes alive. No other script can run.

    `style` is trusted CSS. It follows styles/base.css, whose classes `body` may use.
    """
    styles = _joined("styles/{}.css", _VIEWER_STYLES) + style
    script = _joined("scripts/{}.js", (*_VIEWER_SCRIPTS, "embed"))
    return _render("document.html", printable(title), styles, script, body=body)


def game_document(title: str, summary: str, viewer: Markup, logs: Sequence[tuple[int, str, str]]) -> str:
    """The page of one game. Each log comes after its seat and its bot's name."""
    body = _TEMPLATES.get_template("game.html").render(title=title, summary=summary, viewer=viewer, logs=logs)
    return document(title, Markup(body))


def report_document(data: dict[str, Any]) -> str:
    """The report for what `content.league_data` returned."""
    styles = _joined("styles/{}.css", _REPORT_STYLES)
    script = _joined("scripts/{}.js", _REPORT_SCRIPTS)
    literal = Markup(to_json(data))
    return _render(
        "report.html", data["title"], styles, script, bool(data["live"]), league=data, data=literal
    )


def to_json(data: object) -> str:
    """JSON with no "<" in it, so that no text can end a script element or open a comment."""
    return json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def _render(template: str, title: str, styles: str, script: str, live: bool = False, **values: object) -> str:
    digest = b64encode(sha256(script.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; img-src data:; "
        f"base-uri 'none'; form-action 'none'; connect-src '{'self' if live else 'none'}'"
    )
    return _TEMPLATES.get_template(template).render(
        title=title,
        policy=Markup(policy),
        style=Markup(styles),
        script=Markup(script),
        logo=Markup(_joined("templates/{}.svg", ("logo",)).strip()),
        version=__version__,
        **values,
    )


@cache
def _joined(pattern: str, names: tuple[str, ...]) -> str:
    return "\n".join(
        files("diam_arena.report.page").joinpath(pattern.format(name)).read_text("utf-8") for name in names
    )
