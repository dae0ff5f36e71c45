"""A bot as a git commit has it: `mybot@HEAD~1`, or `git+URL@REV`."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

from diam_arena.bots.contents import Shown
from diam_arena.bots.git import fetched, local, public_url
from diam_arena.bots.source import Source
from diam_arena.errors import InputError
from diam_arena.text import one_line

URL_PREFIX = "git+"
_SUBDIRECTORY = "#subdirectory="
_HOST = re.compile(r"(?:https?|ssh|git|file)://[^/]*(?=/)|\w[\w.-]*@\w[\w.-]*:")


@dataclass(frozen=True)
class Revision:
    """A bot in a commit, as a user names it."""

    place: str
    """The bot's path in a working tree, or a repository's URL."""
    name: str | None
    """The commit, as anything that git takes for one. None is a URL's default branch."""
    is_url: bool = False
    inside: str = ""
    """The bot's path in the repository at a URL."""

    def spelt(self, name: str | None) -> str:
        """Write the revision as it is typed, with `name` for the commit, and without any password."""
        at = f"@{name}" if name else ""
        if not self.is_url:
            return f"{self.place}{at}"
        inside = f"{_SUBDIRECTORY}{self.inside}" if self.inside else ""
        return f"{URL_PREFIX}{public_url(self.place)}{at}{inside}"


def is_revision(word: str, folder: Path = Path()) -> bool:
    """Whether `word` is a URL, or a path that exists with @REV after it, and has no arguments."""
    if word.startswith(URL_PREFIX):
        return len(word.split()) == 1
    return any(os.path.lexists(folder / os.path.expanduser(each.place)) for each in _readings(word))


def _readings(word: str) -> list[Revision]:
    """List the ways to read `word` as PATH@REV.

    A path and a revision may both hold an @. The longest path comes first.
    """
    signs = [found.start() for found in re.finditer("@", word[:1000])]
    return [Revision(word[:at], word[at + 1 :]) for at in signs[::-1] if at and " " not in word[at:]]


def read_revision(word: str) -> Revision | None:
    """What `word`, which is no path, asks of git. Raises InputError."""
    if word.startswith(URL_PREFIX):
        return _read_url(word.removeprefix(URL_PREFIX))
    readings = [
        replace(each, place=os.path.abspath(os.path.expanduser(each.place))) for each in _readings(word)
    ]
    present = (each for each in readings if os.path.lexists(each.place))
    # A bot that has since been moved or deleted is still in its old commits.
    gone = (
        each for each in readings[-1:] if any(os.path.exists(up / ".git") for up in Path(each.place).parents)
    )
    return next(present, None) or next(gone, None)


def _read_url(text: str) -> Revision:
    address, _, inside = text.partition(_SUBDIRECTORY)
    if not (host := _HOST.match(address)) or not address[host.end() :].strip("/"):
        raise InputError(
            f'"{one_line(public_url(URL_PREFIX + text))}" is not a repository\'s address.',
            "Write it like git+https://HOST/ann/bot@main. It may also start with git+ssh:// or git+file://.",
        )
    path, at, name = address[host.end() :].rpartition("@")
    return Revision(host[0] + path if at else address, name if at else None, True, inside.strip("/"))


def revision_source(revision: Revision, read: Callable[[Path, Shown], Source]) -> Source:
    """Return the Source of a bot in a commit, which `read` makes from its exported files.

    Raises InputError or MachineError.
    """
    shown = one_line(revision.spelt(revision.name), 500)
    try:
        if revision.name is not None and not re.fullmatch(r"[^-:^\0][^\0]*", revision.name):
            raise InputError("a commit must follow the @, such as HEAD~1, a branch, a tag or a hash.")
        if revision.is_url:
            repository, inside = fetched(revision.place, revision.name or "HEAD"), revision.inside
            origin = repository.folder / inside
        else:
            origin = Path(revision.place)
            repository, inside = local(origin)
        if origin.name == "bot.toml":
            origin, inside = origin.parent, inside.rpartition("/")[0]
        commit = repository.commit(revision.name or "HEAD")
        copy = repository.export(commit, inside)
    except InputError as error:
        raise InputError(f"{shown}: {error.cause}", error.cure) from None
    source = read(copy, lambda path: os.sep.join([shown, *path.parts[len(copy.parts) :]]))
    # An exported folder is named by its contents, so a name that is not that one came from a bot.toml.
    name = unquote(origin.name).removesuffix(".git") if source.name == copy.name else source.name
    return replace(
        source,
        name=one_line(f"{name}@{revision.name}" if revision.name else name),
        origin=origin,
        neighbours=(),
        commit=commit,
        pinned=revision.spelt(commit),
    )
