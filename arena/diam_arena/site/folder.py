"""The one folder that holds a whole site. Nothing else knows its layout."""

from dataclasses import dataclass
from pathlib import Path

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
    def settings(self) -> Path:
        """The organiser's own: sign-in and limits."""
        return self.path / "site.toml"

    @property
    def uploads(self) -> Path:
        return self.path / "uploads"

    def upload(self, sha256: str) -> Path:
        """A file as it was sent. It is written once, and never changed."""
        return self.uploads / sha256

    def unpacked(self, version: int) -> Path:
        """The runner's copy, which it can make again from the upload."""
        return self.path / "unpacked" / str(version)

    @property
    def backups(self) -> Path:
        return self.path / "backups"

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
        """An ordinary results folder, like the competition's others."""
        return self.competitions / slug / LADDER

    def unrated(self, slug: str) -> Path:
        return self.competitions / slug / "unrated"

    def score(self, slug: str, version: int) -> Path:
        """The grading of one upload."""
        return self.competitions / slug / f"score-{version}"

    def feedback(self, slug: str, version: int) -> Path:
        return self.score(slug, version) / FEEDBACK_ZIP

    def being_scored(self, slug: str) -> Path:
        """The runner's copy of the upload that it is scoring."""
        return self.path / "unpacked" / f"score-{slug}"

    def round(self, slug: str, number: int) -> Path:
        return self.competitions / slug / f"round-{number}"
