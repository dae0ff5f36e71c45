"""The one folder that holds a whole site. Nothing else knows its layout."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from diam_arena.errors import InputError
from diam_arena.system.folders import LockHeldError, locked
from diam_arena.system.ownership import make_private, other_owner

LADDER = "ladder"
FEEDBACK_ZIP = "feedback.zip"


@dataclass(frozen=True)
class SiteFolder:
    path: Path

    @property
    def database(self) -> Path:
        return self.path / "site.sqlite"

    @property
    def secret_key(self) -> Path:
        return self.path / "secret-key"

    @property
    def lti_key(self) -> Path:
        """The private key with which the site signs what it sends to a course platform."""
        return self.path / "lti-key.pem"

    @property
    def settings(self) -> Path:
        """The file in which the organiser sets sign-in and limits."""
        return self.path / "site.toml"

    @property
    def uploads(self) -> Path:
        return self.path / "uploads"

    def upload(self, sha256: str) -> Path:
        """Return the place of an upload as it was sent. It is written once, and never changed."""
        return self.uploads / sha256

    def unpacked(self, version: int) -> Path:
        """Return the place of the runner's copy of a version, which it can make again from the upload."""
        return self.path / "unpacked" / str(version)

    def unpacked_rung(self, file: int) -> Path:
        """Return the place of the runner's copy of a private rung, which it can make again too."""
        return self.path / "unpacked" / "rungs" / str(file)

    @property
    def backups(self) -> Path:
        return self.path / "backups"

    def notes(self, subject: str) -> Path:
        """Return the place of some facts that no backup has, and that a restore leaves as they are."""
        return self.path / f".{subject}.json"

    def lock(self, name: str) -> Path:
        return self.path / f".{name}.lock"

    @property
    def restoring(self) -> Path:
        """Where a backup is unpacked. While it is there, the site is not whole."""
        return self.path / ".restoring"

    @property
    def competitions(self) -> Path:
        return self.path / "competitions"

    def ladder(self, slug: str) -> Path:
        """Return a ladder's results folder, which is an ordinary one like the competition's others."""
        return self.competitions / slug / LADDER

    def unrated(self, slug: str) -> Path:
        return self.competitions / slug / "unrated"

    def score(self, slug: str, version: int) -> Path:
        """Return the grading folder of one upload."""
        return self.competitions / slug / f"score-{version}"

    def feedback(self, slug: str, version: int) -> Path:
        return self.score(slug, version) / FEEDBACK_ZIP

    def being_scored(self, slug: str) -> Path:
        """Return the place of the runner's copy of the upload that it is scoring."""
        return self.path / "unpacked" / f"score-{slug}"

    def grading(self, slug: str) -> Path:
        """Return the grading folder of a whole class."""
        return self.competitions / slug / "grading"

    def snapshots(self, slug: str) -> Path:
        """Return the place of the exports that a class is graded from, each in a numbered folder."""
        return self.competitions / slug / "snapshots"

    def gradebook(self, slug: str) -> Path:
        """Return the folder that remembers what has been filled into a course platform's gradebook."""
        return self.competitions / slug / "gradebook"

    def round(self, slug: str, number: int) -> Path:
        return self.competitions / slug / f"round-{number}"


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
                    f"{folder.path} is not a site's folder, and holds other files, such as {others[0]}.",
                    "Name a new or empty folder.",
                )
            stack.enter_context(locked(folder.lock("opening"), wait=True))
            make_private(folder.path)
        except OSError as error:
            raise InputError(
                f"Cannot use {folder.path}: {error.strerror}.", "Choose another folder."
            ) from None
        yield


def _require_owner(folder: SiteFolder) -> None:
    """Refuse all but the folder's owner. The server could not read the private files that root writes."""
    if owner := other_owner(folder.database if folder.database.exists() else folder.path):
        raise InputError(
            f"{folder.path} belongs to the user {owner}, and nothing was changed.",
            f"Put `sudo -u '{owner}'` before this command, or make the folder yours with `chown -R`.",
        )


@contextmanager
def sole_use(folder: SiteFolder) -> Iterator[None]:
    """Keep any other server or restore out of the folder. Raises InputError if one is there."""
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(folder.lock("server"), wait=False))
        except LockHeldError:
            raise InputError(
                f"Another server is using {folder.path}.", "Stop it first, or choose another folder."
            ) from None
        yield
