"""Decides which token a site gets. A token goes only to the site that it is for.

A saved token is for the site that it was saved for. The variable does not say whose token it holds, so the
first site that is named with --to and accepts it becomes its site. Only `submit --to` sends it further.
"""

import getpass
import os
import sys
from collections.abc import Callable
from enum import Enum, auto

from diam_arena.errors import InputError, MachineError
from diam_arena.site.client import memory
from diam_arena.site.client.calls import Client
from diam_arena.site.client.memory import TOKEN_VARIABLE, Target

Notify = Callable[[str], None]


class Named(Enum):
    """How the user came to a site."""

    IN_PASSING = auto()
    """By a link that anyone may have sent, or by what an earlier command remembered."""
    AS_THEIRS = auto()
    """By --to."""
    TO_SUBMIT = auto()
    """By `submit --to`, which scripts use on a site whose address may have changed."""


def token_for(origin: str, named: Named, notify: Notify) -> str:
    """Return the token that may go to a site, or nothing."""
    saved = memory.saved_tokens().get(origin, "")
    if not (variable := os.environ.get(TOKEN_VARIABLE, "").strip()):
        return saved
    sites = memory.sites_of(variable)
    if origin in sites or (not sites and named != Named.IN_PASSING):
        return variable
    if named == Named.TO_SUBMIT and not saved:
        return variable
    if not (saved and sites):
        whose = (
            f"it is for {', '.join(sorted(sites))}" if sites else "no site has been named for it with --to"
        )
        notify(f"The token in {TOKEN_VARIABLE} is not sent to {origin}, since {whose}.")
    return saved


def visiting(origin: str, named: Named, notify: Notify) -> Client:
    """Return a client that has the site's token if there is one, and else sees what everyone sees."""
    client = Client(origin, token_for(origin, named, notify))
    client.require_final_address()
    return client


def signed_in(origin: str, named: Named, notify: Notify) -> tuple[Client, bool]:
    """Return a client with a token, and whether the user was asked for that. Raises InputError."""
    token, is_asked = token_for(origin, named, notify), False
    if not token and sys.stdin and sys.stdin.isatty():
        token, is_asked = getpass.getpass(f"Paste an API token from {origin}: ").strip(), True
    if not token:
        raise InputError(
            f"There is no token for {origin}.",
            f"Make one on your account's page there, set the variable {TOKEN_VARIABLE} to it, "
            "and name the site with --to.",
        )
    client = Client(origin, token)
    client.require_final_address()
    return client, is_asked


def remember(client: Client, target: Target, notify: Notify, *, with_token: bool) -> None:
    """Note what a site has accepted. The command has done its work, so a failure here is only told."""
    try:
        if with_token:
            notify(f"The token is saved in {memory.save_token(client.origin, client.token)}.")
        memory.remember(client.token, target)
    except (OSError, MachineError) as error:
        notify(f"The site cannot be remembered, so name it next time too: {error}")
