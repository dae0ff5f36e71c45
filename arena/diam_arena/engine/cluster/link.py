"""The connection to a Dask scheduler. Whatever goes wrong on it comes out as one of the arena's errors."""

import asyncio
import operator
import os
import pickle
import pkgutil
import re
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from itertools import count
from typing import Any, Concatenate, ParamSpec, TypeVar

import dask.config
import distributed
from dask.utils import parse_timedelta

from diam_arena.engine.cluster import remote
from diam_arena.engine.cluster.remote import RemoteLost, RemoteSession, WorkerSettings
from diam_arena.engine.helper import Note
from diam_arena.errors import InputError, MachineError
from diam_arena.text import one_line

P = ParamSpec("P")
T = TypeVar("T")

_ADDRESS = re.compile(
    r"(?:(tcp|tls)://)?(\w[\w.-]*|\[[\da-f:.]+\])(?::(\d{1,5}))?/?", re.ASCII | re.IGNORECASE
)
_TICK = 0.1
SAME_INSTALL = "Install the same Diam Arena there, with its [cluster] extra, and restart that worker."
_TLS_SETTINGS = "Dask's settings distributed.comm.tls.ca-file, client.cert and client.key"


def full_address(written: str) -> str:
    """Complete an address with Dask's usual port, and with TLS if that is set up. Raises InputError."""
    found = _ADDRESS.fullmatch(written.strip())
    if not found or not 0 < int(found[3] or 1) < 1 << 16:
        raise InputError(
            f'--cluster "{one_line(written, 100)}": expected the address that `dask scheduler` prints, '
            "like tcp://10.0.0.5:8786 or tls://10.0.0.5:8786."
        )
    certified = dask.config.get("distributed.comm.tls.client.cert", None)
    scheme = (found[1] or ("tls" if certified else "tcp")).lower()
    if scheme == "tls" and not (certified and dask.config.get("distributed.comm.tls.ca-file", None)):
        raise InputError(f"--cluster {written} needs certificates.", f"Give them in {_TLS_SETTINGS}.")
    if scheme == "tcp" and dask.config.get("distributed.comm.require-encryption", None):
        raise InputError(f"--cluster {written}: Dask's settings require encryption.", "Use a tls:// address.")
    return f"{scheme}://{found[2]}:{found[3] or 8786}"


class _Call:
    """A call that is made by unpickling it, so that the scheduler needs no Diam Arena."""

    def __init__(self, function: Callable[..., object], *arguments: object) -> None:
        self._call = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._call


class Link:
    """A scheduler's client, for one event loop. It raises MachineError once the scheduler is lost."""

    def __init__(self, address: str) -> None:
        self.address = address
        self.is_open_to_all = not address.startswith("tls")
        self._client: Any = None

    async def connect(self) -> None:
        """Connect to the scheduler. Raises InputError or MachineError."""
        client: Any = distributed.Client
        try:
            self._client = client(self.address, asynchronous=True, set_as_default=False, name="diam-arena")
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot load the certificates: {error}.", f"Check {_TLS_SETTINGS}.") from None
        try:
            await self._client
        except Exception as error:
            hint = "one authority signed its certificate and yours"
            if self.is_open_to_all:
                hint = "it does not want tls://"
            raise MachineError(
                f"Cannot reach a scheduler at {self.address}: {_why(error)}.",
                f"Check that `dask scheduler` runs at that address, and that {hint}.",
            ) from None

    async def workers(self) -> dict[str, int]:
        """Return the number of threads of each worker, by address."""
        self.check()
        asking = asyncio.ensure_future(self._client.nthreads())
        try:
            # Ticks are counted, not the clock, so that a coordinator that was paused is not misled.
            for _ in range(round(parse_timedelta(dask.config.get("distributed.comm.timeouts.tcp")) / _TICK)):
                if (await asyncio.wait([asking], timeout=_TICK))[0]:
                    with suppress(OSError, RuntimeError):
                        return dict(asking.result())
                    break
                self.check()
        finally:
            asking.cancel()
        raise self._lost()

    def submit(self, worker: str, key: str, call: _Call) -> Any:
        return self._client.submit(pickle.loads, pickle.dumps(call), key=key, workers=[worker], pure=False)

    @property
    def connected(self) -> bool:
        stream = self._client.scheduler_comm
        return bool(self._client.status == "running" and stream and not stream.closed())

    def check(self) -> None:
        if not self.connected:
            raise self._lost()

    def _lost(self) -> MachineError:
        return MachineError(
            f"Lost the scheduler at {self.address}. The games stored so far are safe.",
            "Once it is back, run the same command again to play the rest.",
        )

    async def close(self) -> None:
        if self._client:
            with suppress(Exception):
                await asyncio.wait_for(self._client.close(), 2)


class SessionLine:
    """The way to one remote session. Calls raise its own errors, and RemoteLost once it is dropped."""

    def __init__(self, link: Link, worker: str) -> None:
        self._link = link
        self._worker = worker
        self._key = _new_key("session")
        self._lease: Any = None
        self._dropped = asyncio.get_running_loop().create_future()
        self._tickets = count()
        self._followed: dict[int, asyncio.Queue[object]] = {}
        self._listening: asyncio.Task[None] | None = None

    async def edition(self) -> str:
        """Return that worker's `remote.edition()`. It assumes nothing of the code there."""
        function = _Call(pkgutil.resolve_name, f"{remote.__name__}:{remote.edition.__name__}")
        task = self._submit(_new_key("edition"), _Call(operator.call, function))
        return str(await self._result(task))

    async def open(self, terms: WorkerSettings) -> remote.WorkerInfo:
        self._lease = self._submit(self._key, _Call(remote.serve, self._key, RemoteSession.open, terms))
        info: remote.WorkerInfo = _unpickled(await self._result(self._lease))
        return info

    async def call(
        self, method: Callable[Concatenate[RemoteSession, P], T], *args: P.args, **_: P.kwargs
    ) -> T:
        task = self._submit(_new_key(method.__name__), _Call(remote.serve, self._key, method, *args))
        answer: T = _unpickled(await self._result(task))
        return answer

    async def follow(
        self,
        on_note: Callable[[Any], None] | None,
        method: Callable[Concatenate[RemoteSession, Callable[[Any], None], P], Future[T]],
        *args: P.args,
        **_: P.kwargs,
    ) -> T:
        """Start work that takes none of Dask's threads while it waits or runs, and hear it to its end."""
        ticket = next(self._tickets)
        events: asyncio.Queue[Any] = asyncio.Queue()
        self._followed[ticket] = events
        try:
            await self.call(RemoteSession.begin, ticket, method, args)
            if not self._listening or self._listening.done():
                self._listening = asyncio.create_task(self._listen())
            while isinstance(event := await events.get(), Note):
                if on_note:
                    on_note(event.content)
        finally:
            self._followed.pop(ticket, None)
        if isinstance(event, Exception):
            raise event
        result: T = event
        return result

    async def _listen(self) -> None:
        try:
            while self._followed:
                for ticket, event in await self.call(RemoteSession.news):
                    if events := self._followed.get(ticket):
                        events.put_nowait(event)
                    if not isinstance(event, Note):
                        self._followed.pop(ticket, None)
        except Exception as error:
            while self._followed:
                self._followed.popitem()[1].put_nowait(error)

    def _submit(self, key: str, call: _Call) -> Any:
        if self._dropped.done() or not self._link.connected:
            raise RemoteLost
        return self._link.submit(self._worker, key, call)

    async def _result(self, task: Any) -> Any:
        # Dask fetches many results at once, so cancelling the wait for one would cancel the others too.
        waiting = asyncio.ensure_future(task)
        await asyncio.wait([waiting, self._dropped], return_when=asyncio.FIRST_COMPLETED)
        if not waiting.done():
            # Dask would keep the task for that worker's return.
            task.release()
            raise RemoteLost
        try:
            return waiting.result()
        except (distributed.KilledWorker, CancelledError, asyncio.CancelledError):
            raise RemoteLost from None
        except (ImportError, AttributeError) as error:
            raise MachineError(
                f"It lacks this version of Diam Arena ({_why(error)}).", f"{SAME_INSTALL}"
            ) from None
        except Exception as error:
            raise MachineError(
                f"Dask failed: {_why(error)}.", "Check that all machines have the same version of Dask."
            ) from None

    def drop(self) -> None:
        """Give up the calls under way, and the remote session, if it is still there."""
        if not self._dropped.done():
            self._dropped.set_result(None)
            if self._lease is not None:
                self._lease.release()


def _new_key(job: str) -> str:
    """Make a task's key. Dask groups tasks by the words before the first number."""
    return f"diam-{job}-0{os.urandom(12).hex()}"


def _unpickled(data: bytes) -> Any:
    answer = pickle.loads(data)
    if isinstance(answer, Exception):
        raise answer
    return answer


def _why(error: BaseException) -> str:
    while error.__cause__:
        error = error.__cause__
    if isinstance(error, asyncio.CancelledError | TimeoutError):
        return "no answer in time"
    return one_line(getattr(error, "strerror", None) or str(error) or type(error).__name__)
