"""Django's settings for mypy's plugin and for `makemigrations`, which need a module. No site uses it."""

from pathlib import Path

from diam_arena.site.config import SiteConfig
from diam_arena.site.folder import SiteFolder

SITE_FOLDER = SiteFolder(Path())
SITE_CONFIG = SiteConfig()
SITE_URL = ""

INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes", "diam_arena.site"]
AUTH_USER_MODEL = "site.Account"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
