"""Keeps two servers, or a server and a restore, out of one folder."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from diam_arena.errors import InputError
from diam_arena.site.folder import SiteFolder
from diam_arena.system.folders import LockHeldError, locked
from diam_arena.system.ownership import make_private, other_owner


@contextmanager
def in_turn(folder: SiteFolder) -> Iterator[None]:
    """Wait for any other command that is making, upgrading or restoring the site. Raises InputError.

    The folder becomes its owner's alone, since it holds secrets and entrants' source.
    """
    with ExitStack() as stack:
        try:
            folder.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            _require_owner(folder)
            names = set(os.listdir(folder.path))
            is_site = not names.isdisjoint([folder.database.name, folder.lock("opening").name])
            others = sorted(name for name in names - {folder.settings.name, "lost+found"} if name[0] != ".")
            if others and not is_site:
                raise InputError(
                    f"{folder.path} is not a site's folder, and holds other files, such as {others[0]}. "
                    "Name a new or empty folder."
                )
            stack.enter_context(locked(folder.lock("opening"), wait=True))
            make_private(folder.path)
        except OSError as error:
            raise InputError(f"Cannot use {folder.path}: {error.strerror}. Choose another folder.") from None
        yield


def _require_owner(folder: SiteFolder) -> None:
    """Even root is refused, because the server could not read the private files that root would write."""
    if owner := other_owner(folder.database if folder.database.exists() else folder.path):
        raise InputError(
            f"{folder.path} belongs to the user {owner}, and nothing was changed. "
            f"Put `sudo -u '{owner}'` before this command, or make the folder yours with `chown -R`."
        )


@contextmanager
def sole_use(folder: SiteFolder) -> Iterator[None]:
    """Raises InputError."""
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(folder.lock("server"), wait=False))
        except LockHeldError:
            raise InputError(
                f"Another server is using {folder.path}. Stop it first, or choose another folder."
            ) from None
        yield
