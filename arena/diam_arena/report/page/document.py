"""Wraps content in one HTML file that holds its own styles and scripts, and may fetch nothing."""

import json
from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from diam_arena.report.page import assets
from diam_arena.text import printable
from diam_arena.version import __version__

_TEMPLATES = Environment(
    loader=PackageLoader("diam_arena.report.page"), autoescape=True, undefined=StrictUndefined
)


def document(title: str, body: Markup, style: str = "") -> str:
    """A whole page around `body`, in which each `component` comes alive. No other script can run.

    It has static/styles/replay.css, whose classes `body` may use. Any component but a viewer or a board
    needs `assets.styles("styles/components.css")` in `style`, which is trusted CSS.
    """
    styles = assets.styles("styles/replay.css") + style
    return _render("document.html", printable(title), styles, assets.script("mount.js"), body=body)


def component(name: str, data: object = None, fallback: str = "", **options: object) -> Markup:
    """An element for static/mount.js to start. Until then, or with scripts off, it shows `fallback`."""
    given = {key: value for key, value in options.items() if value is not None}
    return Markup('<div data-component="{}" data-props="{}" data-options="{}">{}</div>').format(
        name, to_json(data or {}), to_json(given), fallback
    )


def game_document(title: str, summary: str, viewer: Markup, logs: Sequence[tuple[int, str, str]]) -> str:
    """The page of one game. Each log comes after its seat and its bot's name."""
    body = _TEMPLATES.get_template("game.html").render(title=title, summary=summary, viewer=viewer, logs=logs)
    return document(title, Markup(body))


def report_document(data: dict[str, Any]) -> str:
    """The report for what `content.league_data` returned."""
    styles, script = assets.styles("styles/report.css"), assets.script("report/app.js")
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
        logo=Markup(assets.read("logo.svg").strip()),
        version=__version__,
        **values,
    )
