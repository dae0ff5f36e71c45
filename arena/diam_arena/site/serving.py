"""`serve`: the web server in this process, and the runner as its child."""

import errno
import ipaddress
import json
import logging
import socket
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any
from wsgiref.types import WSGIApplication

from django.conf import settings as django_settings
from django.db import DatabaseError, connection

from diam_arena.errors import InputError, MachineError
from diam_arena.leagues.contest import require_sandbox
from diam_arena.settings import Settings
from diam_arena.site import web
from diam_arena.site.config import is_on_loopback
from diam_arena.site.folder import SiteFolder, in_turn, sole_use
from diam_arena.site.opening import database_errors, make_ready
from diam_arena.site.runner.process import supervised
from diam_arena.system.machine import allow_many_files
from diam_arena.text import one_line

_THREADS = 4


def serve(
    folder: SiteFolder,
    host: str,
    port: int,
    url: str | None,
    settings: Settings,
    say: Callable[[str], None],
    proxy: str | None = None,
) -> None:
    """Serve a site until it is interrupted. `settings` are the executor's. Raises ArenaError."""
    family, address = _address(host, port)
    is_loopback = ipaddress.ip_address(address[0]).is_loopback
    _require_isolation(settings, host, url, is_loopback, say)
    proxy = _trusted_proxy(proxy, url, is_loopback)
    allow_many_files()
    with ExitStack() as stack:
        with in_turn(folder), database_errors(folder):
            stack.enter_context(sole_use(folder))
            listener = stack.enter_context(_listen(family, address))
            here = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
            web.set_up(folder, url or here)
            make_ready(folder, say, has_sole_use=True)
            from diam_arena.site.first_start import prepare

            link = prepare()
            _forget_the_runner()
        server = _server(web.application(), listener, proxy)
        stack.enter_context(supervised(folder, settings, django_settings.SITE_CONFIG, _forget_the_runner))
        say(f"Serving {folder.path} at {here}{f', for {url}' if url else ''}. Press Ctrl-C to stop.")
        if link:
            say(f"To make the organiser's account, open this link. It works once:\n  {link}")
        server.run()


def _require_isolation(
    settings: Settings, host: str, url: str | None, is_loopback: bool, say: Callable[[str], None]
) -> None:
    if settings.sandbox == "off":
        # A public address means that a proxy brings strangers in, wherever the site itself listens.
        if not is_loopback or (url and not is_on_loopback(url)):
            where, cure = (url, "Leave out --url") if is_loopback else (host, "Use --host 127.0.0.1")
            raise InputError(
                f"With --sandbox off, whoever can upload can do all that you can on this machine, so it "
                f"cannot be served on {where}.",
                f"{cure}, or leave out --sandbox off.",
            )
        say("Bots run without a sandbox, with all your rights. Let nobody upload whom you do not trust.")
    require_sandbox(settings.for_contest())


def _trusted_proxy(proxy: str | None, url: str | None, is_loopback: bool) -> str | None:
    """Return whose word to take for a visitor's address, lest all visitors share one's limits."""
    if proxy:
        try:
            return str(ipaddress.ip_address(proxy))
        except ValueError:
            raise InputError(f'--proxy "{one_line(proxy)}": expected an IP address, like 10.0.0.5.') from None
    if url and is_loopback:
        return "*"
    if url and url.lower().startswith("https:"):
        raise InputError(
            f"Visitors reach {url} through a proxy, which the site must know to tell them apart.",
            "Give its IP address as --proxy, or use --host 127.0.0.1 if it is on this machine.",
        )
    return None


def _address(host: str, port: int) -> tuple[socket.AddressFamily, Any]:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise InputError(
            f'--host "{host}" is no address of this machine.',
            "Give 127.0.0.1, or 0.0.0.0 for every network.",
        ) from None
    family, *_, address = min(found, key=lambda each: each[0] != socket.AF_INET)
    return family, address


def _listen(family: socket.AddressFamily, address: Any) -> socket.socket:
    try:
        return socket.create_server(address, family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise MachineError(
                f"Port {address[1]} is in use.", "Stop what uses it, or choose another --port."
            ) from None
        raise MachineError(
            f"Cannot listen on {address[0]}, port {address[1]}: {error.strerror}.",
            "Choose another --host or --port.",
        ) from None


def _forget_the_runner() -> None:
    """Delete the runner's status, so that /health does not vouch for one that has gone."""
    from diam_arena.site.runner.models import RunnerStatus

    with suppress(DatabaseError):
        RunnerStatus.objects.all().delete()
    connection.close()


def _server(application: WSGIApplication, listener: socket.socket, proxy: str | None) -> Any:
    from waitress.server import create_server
    from waitress.utilities import RequestEntityTooLarge

    from diam_arena.site.limits import site_limits, upload_too_large
    from diam_arena.site.traffic import CONNECTIONS, BoundedChannel

    def too_large(*_: object) -> tuple[str, list[tuple[str, str]], bytes]:
        body = json.dumps({"detail": str(upload_too_large())}).encode()
        return "413 Content Too Large", [("Content-Type", "application/json")], body

    # Waitress refuses by the stated length, before any of it is read, but in words of its own.
    RequestEntityTooLarge.to_response = too_large  # type: ignore[assignment, method-assign]
    # It warns whenever a request has to wait for a thread.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    trust: dict[str, Any] = (
        {"trusted_proxy": proxy, "trusted_proxy_headers": "x-forwarded-for"} if proxy else {}
    )
    server: Any = create_server(
        application,
        sockets=[listener],
        threads=_THREADS,
        connection_limit=2 * CONNECTIONS,
        asyncore_use_poll=True,
        ident=None,
        url_scheme=django_settings.SITE_URL.partition(":")[0],
        max_request_body_size=site_limits().request_size + 1,
        # In memory, so that on a full disk an upload gets its refusal, and not a dropped connection.
        inbuf_overflow=site_limits().request_size + 1,
        **trust,
    )
    server.channel_class = BoundedChannel
    return server
