"""The web process: all that a browser or an API client meets.

To add a page, write a view in pages/ (`views.py` has decorators that ask `services.access`), and list it in
`urls/`, in `navigation.py` if it has a tab, and in tests/site/web/routes.py. Its template extends
site/base.html or site/competition.html, which say what they offer. A route of the API goes in api/.
"""

from pathlib import Path
from wsgiref.types import WSGIApplication

from django.core.handlers.wsgi import WSGIHandler
from whitenoise import WhiteNoise

from diam_arena.report import page
from diam_arena.site import django_setup
from diam_arena.site.folder import SiteFolder
from diam_arena.site.web.settings import web_settings
from diam_arena.site.web.turns import InTurns


def set_up(folder: SiteFolder, url: str = "http://127.0.0.1:8000") -> None:
    """Set Django up with every app, as `migrate` needs. It opens no database. Raises InputError."""
    django_setup.set_up(folder, **web_settings(folder, url))


def application(folder: SiteFolder, url: str) -> WSGIApplication:
    """`url` is the address that visitors use. This calls `set_up`."""
    set_up(folder, url)
    return with_static_files()


def with_static_files() -> WSGIApplication:
    served = WhiteNoise(InTurns(WSGIHandler()), allow_all_origins=False)
    for root in (Path(page.__file__).parent, Path(__file__).parent.parent):
        if (root / "static").is_dir():
            served.add_files(root / "static", prefix="static/")
    wsgi: WSGIApplication = served
    return wsgi
