"""The web process's WSGI application."""

from pathlib import Path
from wsgiref.types import WSGIApplication

from django.core.handlers.wsgi import WSGIHandler
from whitenoise import WhiteNoise

from diam_arena.report import page
from diam_arena.site.folder import SiteFolder
from diam_arena.site.settings import set_up_django, web_settings
from diam_arena.site.traffic import InTurns


def set_up(folder: SiteFolder, url: str = "http://127.0.0.1:8000") -> None:
    """Set Django up with every app, as `migrate` needs. It opens no database. Raises InputError."""
    set_up_django(folder, **web_settings(folder, url))


def application(folder: SiteFolder, url: str) -> WSGIApplication:
    """`url` is the address that visitors use. This calls `set_up`."""
    set_up(folder, url)
    return with_static_files()


def with_static_files() -> WSGIApplication:
    served = WhiteNoise(InTurns(WSGIHandler()), allow_all_origins=False)
    for root in (Path(page.__file__).parent, Path(__file__).parent):
        if (root / "static").is_dir():
            served.add_files(root / "static", prefix="static/")
    wsgi: WSGIApplication = served
    return wsgi
