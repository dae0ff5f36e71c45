from dataclasses import replace

import pytest
from django.conf import settings
from django.test.utils import setup_test_environment, teardown_test_environment

from diam_arena.site.models import Competition
from diam_arena.site.services.first_start import make_main
from tests.site.web.world import make_world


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
