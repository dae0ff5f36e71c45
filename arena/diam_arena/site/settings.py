"""Django's settings: those that both processes need, and the web process's own."""

import logging
import os
import re
import secrets
from typing import Any
from urllib.parse import SplitResult, urlsplit

import django
from django.conf import settings

from diam_arena.errors import InputError
from diam_arena.site.config import OpenId, read_config
from diam_arena.site.folder import SiteFolder

OPENID = "sso"
"""The OpenID provider's name in the address of its callback."""
EVERY_ADDRESS = ("0.0.0.0", "::")
_SITE = "diam_arena.site"
_HTTPS = {
    "SECURE_SSL_REDIRECT": True,
    "SECURE_REDIRECT_EXEMPT": ["^health$"],
    "SECURE_HSTS_SECONDS": 30 * 86_400,
    # These checks ask for HSTS on subdomains and in browsers' own lists. Neither is the site's to promise.
    "SILENCED_SYSTEM_CHECKS": ["security.W005", "security.W021"],
    "SESSION_COOKIE_SECURE": True,
    "CSRF_COOKIE_SECURE": True,
}


def set_up_django(folder: SiteFolder, **more: Any) -> None:
    """Set Django up for a folder, which becomes `settings.SITE_FOLDER`, and with any `more` settings.

    Call it once in a process, before any model is imported.
    """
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


class WithoutLinks(logging.Formatter):
    """Keeps links out of the log.

    Django logs the path of a failed request, and a link's path is its secret.
    """

    def format(self, record: logging.LogRecord) -> str:
        return re.sub(r"/(welcome|join)/[\w-]+", r"/\1/...", super().format(record))


_FIXED: dict[str, Any] = {
    # The site comes first, so that its templates replace allauth's.
    "INSTALLED_APPS": [
        "diam_arena.site",
        *(f"django.contrib.{app}" for app in ("auth", "contenttypes", "sessions", "messages")),
        "allauth",
        "allauth.account",
        "allauth.socialaccount",
        "allauth.socialaccount.providers.openid_connect",
    ],
    "MIDDLEWARE": [
        "django.middleware.security.SecurityMiddleware",
        f"{_SITE}.middleware.protective_headers",
        "django.middleware.clickjacking.XFrameOptionsMiddleware",
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.common.CommonMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
        f"{_SITE}.middleware.Refusals",
        "django.middleware.csrf.CsrfViewMiddleware",
        "allauth.account.middleware.AccountMiddleware",
        f"{_SITE}.repeats.ActOnce",
    ],
    "ROOT_URLCONF": f"{_SITE}.urls",
    "TEMPLATES": [
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {
                "builtins": [f"{_SITE}.tags", f"{_SITE}.erasure.tags"],
                "context_processors": [
                    "django.template.context_processors.request",
                    "django.contrib.messages.context_processors.messages",
                    f"{_SITE}.tags.site_context",
                ],
            },
        }
    ],
    "SESSION_ENGINE": f"{_SITE}.accounts.sessions",
    "USE_I18N": False,
    "CSRF_FAILURE_VIEW": f"{_SITE}.middleware.stale_form",
    # An upload stays in memory, so a full disk is met in one place: where it is kept.
    "FILE_UPLOAD_HANDLERS": ["django.core.files.uploadhandler.MemoryFileUploadHandler"],
    "DATA_UPLOAD_MAX_NUMBER_FILES": 1,
    "CACHES": {
        "default": {
            "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
            "OPTIONS": {"MAX_ENTRIES": 20_000},
        }
    },
    "LOGGING": {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"discreet": {"()": WithoutLinks}},
        "handlers": {"errors": {"class": "logging.StreamHandler", "level": "ERROR", "formatter": "discreet"}},
        "loggers": {
            "django": {"handlers": ["errors"], "propagate": False},
            "django.security.DisallowedHost": {"level": "CRITICAL"},
        },
    },
    "AUTHENTICATION_BACKENDS": ["allauth.account.auth_backends.AuthenticationBackend"],
    "AUTH_PASSWORD_VALIDATORS": [
        {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
        for name in ("MinimumLength", "CommonPassword")
    ],
    "LOGIN_URL": "account_login",
    "LOGIN_REDIRECT_URL": "/",
    "ACCOUNT_ADAPTER": f"{_SITE}.accounts.sign_in.Accounts",
    "ACCOUNT_SIGNUP_FIELDS": ["username*", "password1*", "password2*"],
    "ACCOUNT_USERNAME_VALIDATORS": f"{_SITE}.accounts.names.USERNAME_VALIDATORS",
    "ACCOUNT_EMAIL_VERIFICATION": "none",
    "ACCOUNT_SESSION_REMEMBER": True,
    "SOCIALACCOUNT_ADAPTER": f"{_SITE}.accounts.sign_in.OpenIdAccounts",
    # Only the person knows whether they have an account already.
    "SOCIALACCOUNT_AUTO_SIGNUP": False,
    "NINJA_PAGINATION_MAX_LIMIT": 1000,
}


def web_settings(folder: SiteFolder, url: str) -> dict[str, Any]:
    """Return the web process's own settings. Raises InputError."""
    address, config = _checked(url), read_config(folder)
    host, origin = address.hostname or "", f"{address.scheme}://{address.netloc}"
    hosts = [f"[{host}]" if ":" in host else host, "localhost", "127.0.0.1", "[::1]"]
    return {
        **_FIXED,
        **(_HTTPS if address.scheme == "https" else {}),
        "SITE_URL": origin,
        "SITE_CONFIG": config,
        "SECRET_KEY": _secret_key(folder),
        "ALLOWED_HOSTS": ["*"] if host in EVERY_ADDRESS else hosts,
        "CSRF_TRUSTED_ORIGINS": [origin],
        "FILE_UPLOAD_MAX_MEMORY_SIZE": config.limits.request_size,
        # A whole class may sit behind one address, so the tight limit is the one of accounts/guessing.py.
        "ACCOUNT_RATE_LIMITS": {
            "login_failed": f"{config.limits.sign_in_attempts}/5m/key",
            "login": None,
            "known_login": "30/m/key",
            "unknown_login": "200/m/ip",
            "unknown_login_failed": "60/m/ip,100/h/key",
            "signup": "100/m/ip,500/h/ip",
        },
        "SOCIALACCOUNT_PROVIDERS": _providers(config.openid) if config.openid else {},
    }


def _checked(url: str) -> SplitResult:
    try:
        address = urlsplit(url)
        if address.scheme in ("http", "https") and address.hostname and address.port != 0:
            if address.path.strip("/") or address.query or address.username:
                raise InputError(
                    f'--url "{url}": the site needs a host to itself.', "Give only that, with no path."
                )
            return address
    except ValueError:
        pass
    raise InputError(f'--url "{url}": expected the address that visitors use, like https://diam.example.edu.')


def _providers(openid: OpenId) -> dict[str, Any]:
    app = {
        "provider_id": OPENID,
        "name": openid.name,
        "client_id": openid.client_id,
        "secret": openid.client_secret,
        # allauth adds a path that begins with a slash.
        "settings": {"server_url": openid.server_url.rstrip("/"), "oauth_pkce_enabled": True},
    }
    return {"openid_connect": {"APPS": [app]}}


def _secret_key(folder: SiteFolder) -> str:
    """Return the site's secret key, which the first start makes. Losing it only signs everyone out."""
    path = folder.secret_key
    if not (path.exists() and path.stat().st_size):
        folder.path.mkdir(parents=True, exist_ok=True)
        with open(path, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(secrets.token_urlsafe(48))
    return path.read_text().strip()
