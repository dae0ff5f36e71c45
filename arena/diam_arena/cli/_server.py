"""What `serve` and `admin` share."""

import os
from importlib.util import find_spec
from pathlib import Path

from diam_arena.errors import missing_extra
from diam_arena.site.folder import SiteFolder

_MODULES = ("django", "allauth", "ninja", "markdown_it", "pylti1p3", "waitress", "whitenoise")


def require_server(purpose: str) -> None:
    if not all(map(find_spec, _MODULES)):
        raise missing_extra("server", purpose)


def site_at(folder: str) -> SiteFolder:
    """The site in `folder`. Whatever this process and its children write from now on is private."""
    os.umask(0o077)
    return SiteFolder(Path(os.path.abspath(os.path.expanduser(folder))))
