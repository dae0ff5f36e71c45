"""Django can be set up once in a process, so all tests share one site's folder, which `site` empties."""

import atexit
import shutil
import sqlite3
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from django.conf import settings
from django.core.cache import cache
from django.core.management import call_command
from django.db import connection
from django.test.utils import setup_test_environment, teardown_test_environment

from diam_arena.site import web
from diam_arena.site.folder import SiteFolder

# Before any test is imported, since tests import models.
if not settings.configured:
    _folder = SiteFolder(Path(tempfile.mkdtemp(prefix="diam-site-")))
    atexit.register(shutil.rmtree, _folder.path, ignore_errors=True)
    web.set_up(_folder, "http://testserver")
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    settings.DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous = OFF"

from diam_arena.site.competitions.models import Competition
from diam_arena.site.first_start import make_main
from tests.site.club import club  # noqa: F401
from tests.site.world import make_world


@pytest.fixture(scope="session")
def empty_database():
    call_command("migrate", verbosity=0)
    copy = sqlite3.connect(":memory:")
    connection.connection.backup(copy)
    yield copy
    copy.close()


@pytest.fixture
def site(empty_database):
    """The SiteFolder of a migrated site with nothing in it. What a test writes is really committed."""
    folder = settings.SITE_FOLDER
    connection.ensure_connection()
    empty_database.backup(connection.connection)
    cache.clear()
    for path in folder.path.iterdir():
        if path.is_dir():
            shutil.rmtree(path)
    folder.settings.unlink(missing_ok=True)
    return folder


@pytest.fixture(scope="module", autouse=True)
def responses_keep_their_context():
    setup_test_environment()
    yield
    teardown_test_environment()


@pytest.fixture
def main(site):
    make_main()
    return Competition.objects.get()


@pytest.fixture
def world(site):
    return make_world()


@pytest.fixture
def configure(monkeypatch):
    """Changes site.toml's settings, and its limits, for one test."""

    def change(limits=None, **top):
        config = settings.SITE_CONFIG
        changed = replace(config, limits=replace(config.limits, **limits or {}), **top)
        monkeypatch.setattr(settings, "SITE_CONFIG", changed)

    return change
