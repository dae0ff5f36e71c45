import pytest

from tests.site.people.school import make_school


@pytest.fixture
def school(site):
    return make_school()
