"""Renders the course's templates. In a page, every value is text."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup

from diam_arena.course.rubric.fields import percent
from diam_arena.files import replacing
from diam_arena.report.page.document import document
from diam_arena.text import count, markdown, printable
from diam_arena.version import __version__


def number(points: float | None) -> str:
    return "" if points is None else f"{points:.2f}".rstrip("0").rstrip(".")


def signed(points: float | None) -> str:
    return f"+{number(points)}" if points and points > 0 else number(points)


_TEMPLATES = Environment(
    loader=PackageLoader("diam_arena.course"),
    autoescape=select_autoescape(["html"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters.update(number=number, signed=signed, percent=percent, counted=count, markdown=markdown)


def render(template: str, **values: object) -> str:
    return printable(_TEMPLATES.get_template(template).render(version=__version__, **values))


def write_page(path: Path, title: str, template: str, **values: object) -> None:
    page = document(title, Markup(render(template, **values)), render("pages.css"))
    with replacing(path) as file:
        file.write(page)
