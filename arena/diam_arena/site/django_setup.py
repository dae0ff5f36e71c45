"""Sets Django up for one site's folder. Call `set_up` once in a process, before any model is imported."""

from typing import Any

import django
from django.conf import settings

from diam_arena.site.folder import SiteFolder


def set_up(folder: SiteFolder, **more: Any) -> None:
    """`more` are further settings of Django's. The folder is then `settings.SITE_FOLDER`."""
    database = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": folder.database,
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            # Two processes write, and SQLite waits for its lock only if that is taken first.
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL",
        },
    }
    base = {
        "SITE_FOLDER": folder,
        "INSTALLED_APPS": ["django.contrib.auth", "django.contrib.contenttypes", "diam_arena.site"],
        "DATABASES": {"default": database},
        "AUTH_USER_MODEL": "site.Account",
        "DEFAULT_AUTO_FIELD": "django.db.models.BigAutoField",
        "TIME_ZONE": "UTC",
    }
    settings.configure(**base | more)
    django.setup()
