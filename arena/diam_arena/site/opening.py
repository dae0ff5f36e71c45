"""Takes a site's folder for one server, and makes or upgrades its database."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime

from django.db import DatabaseError, connection

from diam_arena.errors import InputError, MachineError
from diam_arena.site.backup import back_up
from diam_arena.site.folder import SiteFolder, in_turn, sole_use


@contextmanager
def database_errors(folder: SiteFolder) -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        raise MachineError(
            f"Cannot use {folder.database}: {error}.",
            f"Check its permissions and the disk's free space. "
            f"If it is damaged, run: diam-arena admin {folder.path} restore FILE",
        ) from None


def make_ready(folder: SiteFolder, notify: Callable[[str], None], *, has_sole_use: bool) -> None:
    """Bring the database up to this release, after a backup. Call it `in_turn`, with Django set up."""
    from django.db.migrations.executor import MigrationExecutor

    if folder.restoring.exists():
        raise InputError(
            f"A restore of {folder.path} was cut short.",
            f"Run it again: diam-arena admin {folder.path} restore FILE",
        )
    if any(folder.uploads.glob("[!.]*")) and not (
        folder.database.exists() and connection.introspection.table_names()
    ):
        raise InputError(
            f"{folder.database} is missing or empty, though the folder holds uploads. Nothing was changed.",
            f"Put that file back, or run: diam-arena admin {folder.path} restore FILE",
        )
    migrations = MigrationExecutor(connection)
    loader = migrations.loader
    if any(app == "site" for app, _ in loader.applied_migrations.keys() - loader.graph.nodes.keys()):
        raise InputError(
            f"{folder.path} was last served by a newer Diam Arena, and nothing was changed.",
            f"Upgrade, or restore the backup in {folder.backups} that was made before that one started.",
        )
    latest = loader.graph.leaf_nodes()
    with ExitStack() as stack:
        if plan := migrations.migration_plan(latest):
            if not has_sole_use:
                stack.enter_context(sole_use(folder))
            if loader.applied_migrations:
                folder.backups.mkdir(exist_ok=True)
                file = folder.backups / f"before-upgrade-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.zip"
                notify(f"This release changes the site's database, so it is first saved in {file}.")
                back_up(folder, file)
            migrations.migrate(latest, plan)


@contextmanager
def administered(folder: SiteFolder, notify: Callable[[str], None], url: str | None = None) -> Iterator[None]:
    """Open a site's database for a command, whether or not a server is running."""
    from diam_arena.site import web

    with database_errors(folder):
        with in_turn(folder):
            web.set_up(folder, *filter(None, [url]))
            make_ready(folder, notify, has_sole_use=False)
        from diam_arena.site.first_start import make_main

        make_main()
        yield
