import gc
import os
from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, settings

from tests import forked

# As the command line does. On a busy machine, the threads of numpy take minutes over a large fit.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory, pytestconfig):
    """Tests neither use nor fill the user's own cache of built bots, or their memory of sites."""
    cache = tmp_path_factory.mktemp("cache")
    # The compiled solver is kept by the files that it came from, so all workers and runs can share one.
    with suppress(OSError, AttributeError):
        (cache / "solver").symlink_to(pytestconfig.cache.mkdir("solver"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DIAM_ARENA_CACHE", str(cache))
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        yield


@pytest.fixture(scope="session", autouse=True)
def quick_starts(private_cache):
    with forked.serving():
        yield


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What the tests import lives to the end, and searching it for garbage costs each worker seconds."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Begin with the files of slow tests, so that no worker starts a long one as the others finish."""
    tests = Counter(item.path for item in items)
    slow = Counter(item.path for item in items if item.get_closest_marker("slow"))
    items.sort(key=lambda item: (-slow[item.path] / tests[item.path], -slow[item.path]))


def _forbid_skip(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"Nothing may skip in CI: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _forbid_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _forbid_skip((yield))
