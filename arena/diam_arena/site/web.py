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


def application() -> WSGIApplication:
    """Return the site with its static files, once `set_up` has been called."""
    served = WhiteNoise(InTurns(WSGIHandler()), allow_all_origins=False)
    for module in (page.__file__, __file__):
        served.add_files(Path(module).with_name("static"), prefix="static/")
    wsgi: WSGIApplication = served
    return wsgi
