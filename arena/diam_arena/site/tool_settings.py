"""Django's settings for mypy's plugin and for `makemigrations`, which need a module. No site uses it."""

INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes", "diam_arena.site"]
AUTH_USER_MODEL = "site.Account"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
