import pytest

from tests.site.rounds.season import Season


@pytest.fixture
def season(club, monkeypatch):
    return Season(club, monkeypatch)
