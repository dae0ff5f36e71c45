"""Opens the executor that the settings ask for."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path

from diam_arena.bots.builds.cache import Room
from diam_arena.bots.builds.program import is_sealed
from diam_arena.engine.cores import least_used_cores
from diam_arena.engine.executor import Executor
from diam_arena.engine.local import LocalExecutor
from diam_arena.engine.worker import Terms
from diam_arena.errors import missing_extra
from diam_arena.settings import Settings
from diam_arena.system.folders import cache_folder, cache_note
from diam_arena.system.machine import usable_cores
from diam_arena.system.sandbox import choose_sandbox
from diam_arena.text import count


@contextmanager
def open_executor(
    settings: Settings, notify: Callable[[str], None], private: Iterable[Path] = (), room: Room | None = None
) -> Iterator[Executor]:
    """Open an executor on the cluster of `settings`, or else on this machine's cores. Raises ArenaError.

    `private` paths are kept from the bots' sight. `notify` may be called from any thread. Executors that
    are open at once share no process, and take turns on the cores.
    """
    if note := cache_note():
        notify(note)
    if settings.cluster:
        if not (find_spec("dask") and find_spec("distributed")):
            raise missing_extra("cluster", "--cluster")
        from diam_arena.engine.cluster.executor import ClusterExecutor

        with closing(ClusterExecutor(settings, notify, private, room)) as cluster:
            cluster.start()
            yield cluster
    else:
        sandbox = choose_sandbox(settings.sandbox, [cache_folder(), *private], notify)
        terms = Terms(
            sandbox, settings.build_time, settings.offline, is_sealed(settings), settings.trace, room
        )
        with closing(LocalExecutor(terms, notify)) as local:
            local.pool.grow(least_used_cores(_jobs(settings, notify)))
            yield local


def _jobs(settings: Settings, notify: Callable[[str], None]) -> int:
    cores = len(usable_cores())
    jobs = settings.jobs or cores
    if jobs > cores:
        notify(
            f"--jobs {jobs} is more than the {count(cores, 'usable core')}: games will share cores, "
            "and bots will get less time than their limit."
        )
    return jobs
