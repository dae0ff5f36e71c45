"""One Dask scheduler for all these tests, and one worker for as many as can share it."""

import os

import pytest

from tests.engine.dask_cluster import Cluster
from tests.support import ROOT


@pytest.fixture(autouse=True, scope="module")
def _helpers_find_the_jobs():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
        yield


@pytest.fixture(scope="session")
def _scheduler(tmp_path_factory):
    pytest.importorskip("distributed")
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def cluster(_scheduler):
    """With the one worker `steady`, of two threads."""
    _scheduler.keep_only("steady")
    _scheduler.steady = _scheduler.worker("steady", threads=2)
    return _scheduler


@pytest.fixture
def empty_cluster(_scheduler):
    _scheduler.keep_only()
    return _scheduler
