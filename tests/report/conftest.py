import pytest


@pytest.fixture(scope="module")
def browser():
    """For a module, since Playwright keeps an event loop running that other tests would trip over."""
    from tests.report.browser import chromium

    with chromium() as running:
        yield running


@pytest.fixture(scope="session")
def gallery(tmp_path_factory):
    """Gives the made-up report of a kind in gallery.py."""
    from tests.report.gallery import report_of

    root = tmp_path_factory.mktemp("gallery")
    return lambda kind: report_of(kind, root)
