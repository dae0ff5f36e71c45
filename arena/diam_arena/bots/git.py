"""Reads files out of git's objects.

Nothing is checked out, so no working tree or index changes, and no hook or filter has a reason to run.
"""

import hashlib
import os
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from diam_arena.bots.contents import MOST_BYTES, MOST_FILES
from diam_arena.errors import InputError, MachineError
from diam_arena.system.children import DEVNULL, Child, run
from diam_arena.system.commands import find_command
from diam_arena.system.file_trees import remove
from diam_arena.system.folders import cache_folder, locked
from diam_arena.text import one_line, span

MOST_SECONDS = 600
KEPT_SECONDS = 90 * 86400
_SETTINGS = (
    *(f"core.hooksPath={os.devnull}", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false"),
    # This index could give a commit other parents, another date or another tree than its own.
    "core.commitGraph=false",
)
# A hook or an alias that starts the arena has these set for its own repository.
_INHERITED = re.compile("GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|NAMESPACE|PREFIX)")
LINK, SUBMODULE, _EXECUTABLE = "120000", "160000", "100755"
LFS_POINTER = b"version https://git-lfs."
_PROTOCOLS = "file:git:http:https:ssh"
_DEFAULT_BRANCH = "refs/diam/default"


class _GitRefusal(InputError):
    """A git command failed. `said` is git's own words, without any password."""

    def __init__(self, said: str) -> None:
        super().__init__(f"git says: {one_line(said, 400)}")
        self.said = said


class File(NamedTuple):
    mode: str
    blob: str
    size: int
    name: str


class Commit(NamedTuple):
    hash: str
    tree: str
    committed: int
    """When it says that it was made, in seconds since 1970."""
    authored: int


@dataclass(frozen=True)
class Repository:
    """A git repository on this machine. Its methods raise InputError, or MachineError if git is missing."""

    folder: Path
    is_git_folder: bool = False
    """Whether `folder` is git's own, and not a place in a working tree. Git then looks for no other."""
    patience: float = MOST_SECONDS

    def commit(self, name: str) -> str:
        """Return the full hash of the commit that `name` stands for."""
        try:
            found = self.ask("rev-parse", "--verify", "--quiet", name)
            return self.ask("rev-parse", "--verify", "--quiet", f"{found}^{{commit}}")
        except InputError:
            raise InputError(
                f'the repository has no commit "{one_line(name)}".', "Name a branch, a tag or a hash."
            ) from None

    def history(self, commit: str, most: int) -> list[Commit]:
        """Return `commit` and those before it on its branch, without those that were merged in."""
        return self.commits(most, "--first-parent", commit)

    def commits(self, most: int, *listed: str) -> list[Commit]:
        """Return the commits that `git rev-list` lists for these words."""
        words = f"--max-count={most}", "--format=%H %T %ct %at", *listed, "--"
        lines = (line.split() for line in self.ask("rev-list", *words).splitlines())
        try:
            return [Commit(w[0], w[1], int(w[2]), int(w[3])) for w in lines if w[0] != "commit"]
        except (IndexError, ValueError):
            raise InputError("a commit has no date that can be read.") from None

    def export(self, commit: str, inside: str) -> Path:
        """A copy, in the cache, of the file or folder at the path `inside`."""
        try:
            found = self.ask("rev-parse", "--verify", "--quiet", f"{commit}:{inside}")
        except InputError:
            raise InputError(
                f'commit {commit[:10]} has no "{one_line(inside)}".', "Commit it, or choose another commit."
            ) from None
        is_folder = self.ask("cat-file", "-t", found) == "tree"
        parent, _, name = inside.rpartition("/")
        place = _kept("revisions", found if is_folder else f"{found}/{name}")
        if not place.exists():
            listed = ["-r", found] if is_folder else [f"{commit}:{parent}", "--", name]
            files = self.files(*listed)
            for file in files:
                _require_exportable(file)
            with tempfile.TemporaryDirectory(dir=place.parent) as scratch:
                draft = Path(scratch, "files")
                draft.mkdir()
                self._write(files, draft)
                try:
                    draft.rename(place)
                except OSError:
                    # Another run may have got there first, with the same files.
                    if not place.exists():
                        raise
        return place if is_folder else place / name

    def files(self, *listed: str) -> list[File]:
        """Return the files that `git ls-tree` lists for these words."""
        files, total = [], 0
        with self._started("ls-tree", "-l", "-z", "--full-tree", *listed) as git:
            rest = b""
            # Read in parts, since a small repository can list more files than memory holds.
            while part := git.stdout.read(1 << 16):
                *lines, rest = (rest + part).split(b"\0")
                files += (more := list(map(_file, lines)))
                total += sum(file.size for file in more)
                if len(files) > MOST_FILES or total > MOST_BYTES:
                    raise InputError(
                        f"it is past the limit for a bot, {MOST_FILES:,} files and {MOST_BYTES >> 30} GB.",
                        "Give the bot a folder of its own.",
                    )
            if git.wait():
                raise InputError(
                    "git cannot list its files.", "Use a whole clone, and check it with git fsck."
                )
        return files

    def reader(self) -> Child:
        """Start the process from which `contents` reads."""
        return self._started("cat-file", "--batch")

    def _write(self, files: list[File], folder: Path) -> None:
        links = {}
        with self.reader() as git:
            for file in files:
                path = folder / file.name
                try:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with path.open("xb") as copy:
                        for at, part in enumerate(contents(git, file)):
                            if not at and part.startswith(LFS_POINTER):
                                raise InputError(
                                    f"{one_line(file.name)} is kept in Git LFS, not in the commit.",
                                    "Enter a clone's folder.",
                                )
                            copy.write(part)
                except (FileExistsError, NotADirectoryError):
                    raise InputError(
                        f"two files would be {one_line(file.name)} here.", "Rename one."
                    ) from None
                path.chmod(0o755 if file.mode == _EXECUTABLE else 0o644)
                if file.mode == LINK:
                    links[path] = file.name
        # Links come last, so that nothing is written through one.
        for path in links:
            target = os.fsdecode(path.read_bytes()[:4000]).replace("\0", "")
            # Where links are not allowed, git itself leaves the plain file.
            with suppress(OSError):
                (spare := folder.with_name("link")).symlink_to(target)
                spare.replace(path)
        for path, name in links.items():
            if not Path(os.path.realpath(path)).is_relative_to(folder.resolve()):
                raise InputError(
                    f"{one_line(name)} is a link that leads out of the bot.", "Commit the file itself."
                )

    def ask(self, *words: str, protocols: str = "none") -> str:
        """Run git, and return what it prints."""
        try:
            done = run(self._command(words), self.patience, env=_environment(protocols))
        except TimeoutError:
            raise InputError(f"git took over {span(self.patience)}.", "Clone it, and enter that.") from None
        if done.status:
            raise _GitRefusal(public_url(done.errors.decode(errors="replace"))[:4000].strip())
        return os.fsdecode(done.output).rstrip("\r\n")

    def _started(self, *words: str) -> Child:
        return Child(self._command(words), stderr=DEVNULL, env=_environment("none"))

    def _command(self, words: tuple[str, ...]) -> list[str]:
        if not (git := find_command("git")):
            raise MachineError("Reading a commit needs git, which is not on the PATH.", "Install git.")
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        # With safe.bareRepository=explicit, git uses a bare repository only if it is named.
        named = ["--git-dir=."] if self.is_git_folder else []
        return [str(git), "-C", str(self.folder), *named, "--no-replace-objects", *settings, *words]


def public_url(text: str) -> str:
    """Take user names and passwords out of the URLs in `text`. Over HTTP, a user name is often a token."""
    return re.sub(r"(https?://)[^/\s]*@", r"\1", text)


def _environment(protocols: str) -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if not _INHERITED.fullmatch(name)}
    # With no protocol, a partial clone cannot fetch what it lacks by commands of its own choosing.
    return env | {"GIT_ALLOW_PROTOCOL": protocols, "GIT_TERMINAL_PROMPT": "0", "GIT_LITERAL_PATHSPECS": "1"}


def _file(line: bytes) -> File:
    facts, _, name = os.fsdecode(line).partition("\t")
    mode, _, blob, size = facts.split()
    if not (size.isdigit() or mode == SUBMODULE):
        raise InputError(f"this clone lacks the contents of {one_line(name)}.", "Use a whole clone.")
    return File(mode, blob, 0 if mode == SUBMODULE else int(size), name)


def _require_exportable(file: File) -> None:
    name = one_line(file.name)
    if file.mode == SUBMODULE:
        raise InputError(f"{name} is a submodule, whose files are not in the commit.", "Commit them.")
    if re.search(r"[\\:]", file.name) or {"", ".", ".."} & {
        part.rstrip(" ") for part in file.name.split("/")
    }:
        raise InputError(f'"{name}" is not a safe name for a file on every system.', "Rename it.")


def contents(reader: Child, file: File) -> Iterator[bytes]:
    """Yield a file in parts, all of which must be taken before the next file. Raises InputError."""
    unreadable = InputError(f"git cannot read {one_line(file.name)}.", "Check it with git fsck.")
    reader.send(f"{file.blob}\n".encode())
    if reader.stdout.readline().split()[1:] != [b"blob", b"%d" % file.size]:
        raise unreadable
    left = file.size
    while left:
        if not (part := reader.stdout.read(min(left, 1 << 20))):
            raise unreadable
        left -= len(part)
        yield part
    reader.stdout.readline()


def _kept(kind: str, key: str) -> Path:
    """The place for `key` in the cache, marked as used now. Others that have long been idle are removed."""
    place = cache_folder() / kind / hashlib.sha256(os.fsencode(key)).hexdigest()[:24]
    place.parent.mkdir(exist_ok=True)
    with suppress(FileNotFoundError):
        os.utime(place)
    for other in place.parent.iterdir():
        with suppress(OSError):
            if time.time() - other.stat().st_mtime > KEPT_SECONDS:
                remove(other.rename(other.with_name(f"old-{other.name}")))
    return place


def local(path: Path) -> tuple[Repository, str]:
    """The repository that holds `path`, which need not exist now, and its path there. Raises InputError."""
    folder = next(each for each in (path, *path.parents) if each.is_dir())
    repository = Repository(folder)
    try:
        prefix = repository.ask("rev-parse", "--show-prefix")
    except InputError as error:
        raise InputError(
            f"there is no such file, and @ needs a git repository. {error.cause}", error.cure
        ) from None
    return repository, (prefix + "/".join(path.relative_to(folder).parts)).rstrip("/")


def _prepare(repository: Repository, url: str) -> None:
    """Make the copy anew if it holds nothing yet, with the kind of hash that `url` uses."""
    with suppress(_GitRefusal):
        if repository.ask("for-each-ref", "--count=1"):
            return
    first = repository.ask("ls-remote", "--", url, protocols=_PROTOCOLS).partition("\t")[0]
    remove(repository.folder)
    repository.folder.mkdir()
    kind = "sha256" if len(first) == 64 else "sha1"
    repository.ask("init", "--quiet", "--bare", "--template=", f"--object-format={kind}")
    repository.ask("symbolic-ref", "HEAD", _DEFAULT_BRANCH)


def fetched(url: str, name: str) -> Repository:
    """The cache's copy of the repository at `url`, brought up to date for `name`. Raises InputError."""
    place = _kept("repositories", url)
    # Its last folders are the URL's, by which two bots of one name are told apart.
    parts = re.split("[/:]", url.rstrip("/").removesuffix(".git"))[-2:]
    folder = place.joinpath(*(re.sub(r"[^\w-]+", "_", part)[:60] or "_" for part in parts))
    repository = Repository(folder, is_git_folder=True)
    folder.mkdir(parents=True, exist_ok=True)
    with locked(place / ".lock", wait=True):
        is_hash = re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", name)
        # A full hash never moves, so it needs the network only once.
        with suppress(InputError):
            if is_hash and repository.commit(name):
                return repository
        wanted = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"]
        if name.startswith("HEAD"):
            wanted.append(f"+HEAD:{_DEFAULT_BRANCH}")
        try:
            _prepare(repository, url)
            fetch = ("fetch", "--quiet", "--prune", "--update-head-ok", "--", url, *wanted)
            repository.ask(*fetch, protocols=_PROTOCOLS)
        except _GitRefusal as error:
            if re.search(r"\bHEAD$", error.said):
                raise InputError(
                    "the repository is empty, or has no default branch.", "Push the bot."
                ) from None
            raise InputError(
                f"it cannot be fetched ({error.cause}).", "Check the address and your access."
            ) from None
    return repository
