"""Keeps NumPy to one thread while it fits. On a busy machine its threads spin, and a fit takes minutes."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_lock = threading.RLock()
"""A lock on the limit, which is the whole process's. Two threads that overlapped could leave it lowered."""


@contextmanager
def one_thread() -> Iterator[None]:
    # The command line sets this, and is spared the search for NumPy's libraries.
    if os.environ.get("OPENBLAS_NUM_THREADS") == "1":
        yield
        return
    import numpy  # noqa: F401
    from threadpoolctl import threadpool_limits

    with _lock, threadpool_limits(1, "blas"):
        yield
