import pytest

from tests.site.lti.launching import make_course
from tests.site.lti.platform import Campus, serving


@pytest.fixture
def campus(site, configure):
    """A platform that is registered on the site."""
    with serving(Campus()) as server:
        configure(lti=(server.registered,))
        yield server


@pytest.fixture
def linked(campus):
    """A course with two assignments, which is linked to the platform's course c-1."""
    return make_course("ai", "ai-one", "ai-two")
