"""An assignment's private rungs and book: storing them, and whether they are ready. None is opened here."""

from collections.abc import Iterable, Mapping
from hashlib import sha256
from typing import NamedTuple

from django.conf import settings
from django.db import transaction

from diam_arena.game.book import MOST_BYTES
from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import log_action
from diam_arena.site.courses.models import Coursework, PrivateFile
from diam_arena.site.file_names import plain_name
from diam_arena.site.limits import megabytes, site_limits
from diam_arena.site.refusals import Conflict, Refusal, TooLarge
from diam_arena.site.uploads.rules import keep_file

Status = PrivateFile.Status


class Slot(NamedTuple):
    """A private rung or book that the assignment names, and the file that staff have given for it."""

    rung: str
    file: PrivateFile | None

    @property
    def title(self) -> str:
        return "private book" if self.rung == PrivateFile.BOOK else f"private rung {self.rung}"

    @property
    def status(self) -> str:
        """The file's status, or `missing`. A backup has no unpacked rung, so one waits after a restore."""
        if not self.file:
            return "missing"
        return Status.WAITING if needs_check(self.file) else self.file.status


def needs_check(file: PrivateFile) -> bool:
    if file.status == Status.PASSED and file.rung != PrivateFile.BOOK:
        return not (settings.SITE_FOLDER.unpacked_rung(file.id) / "bot" / file.entry).exists()
    return file.status == Status.WAITING


def slots(coursework: Coursework) -> list[Slot]:
    assignment = coursework.assignment
    names = [rung.name for rung in assignment.rungs if rung.is_private]
    if assignment.has_own_book:
        names.append(PrivateFile.BOOK)
    files = {each.rung: each for each in coursework.private_files.all()} if names else {}
    return [Slot(name, files.get(name)) for name in names]


def obstacles(coursework: Coursework) -> list[str]:
    """Say which private files keep the assignment from being graded."""
    wording = {
        "missing": "The {} has not been uploaded yet.",
        Status.WAITING: "The {} waits for its check.",
        Status.FAILED: "The {} failed its check.",
    }
    return [wording[each.status].format(each.title) for each in slots(coursework) if each.status in wording]


@transaction.atomic
def store(by: Account, coursework: Coursework, rung: str, file_name: str, data: bytes) -> Slot:
    """Store the file for a private rung or the book, in place of any earlier one."""
    slot = next((each for each in slots(coursework) if each.rung == rung), None)
    if slot is None:
        raise Conflict("The assignment no longer has that private rung or book.", "Reload the page.")
    if not data:
        raise Refusal("That file is empty.", "For a folder, send a zip of it.")
    most = (
        min(site_limits().upload_size, MOST_BYTES) if rung == PrivateFile.BOOK else site_limits().upload_size
    )
    if len(data) > most:
        raise TooLarge(f"That is larger than the limit of {megabytes(most)}.", "Send a smaller file.")
    digest, name = sha256(data).hexdigest(), plain_name(file_name)
    keep_file(settings.SITE_FOLDER.upload(digest), data)
    coursework.private_files.filter(rung=rung).delete()
    file = coursework.private_files.create(rung=rung, file_name=name, sha256=digest)
    log_action(by, f"uploaded {name} as the {slot.title}", coursework.competition)
    return Slot(rung, file)


def give_files(coursework: Coursework, files: Iterable[PrivateFile], renamed: Mapping[str, str]) -> None:
    """Make these the assignment's files, each to be checked anew. `renamed` has rungs' new names."""
    wanted = {each.rung for each in slots(coursework)}
    # A renamed rung's file comes last, and so wins over that of a removed rung which had the name.
    named = {renamed.get(f.rung, f.rung): f for f in sorted(files, key=lambda f: f.rung in renamed)}
    coursework.private_files.all().delete()
    for rung in sorted(wanted & named.keys()):
        coursework.private_files.create(rung=rung, file_name=named[rung].file_name, sha256=named[rung].sha256)
