"""Gathers one student's files, through any archives, within bounds on size, count and depth."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace

from diam_arena.bots.contents import MOST_FILES
from diam_arena.bots.source import PYTHON
from diam_arena.submissions.junk import Sifted, is_litter, sift
from diam_arena.submissions.members import (
    MAX_DEPTH,
    Allowance,
    PackedFile,
    UnreadableError,
    archive_stem,
    list_archive,
)
from diam_arena.submissions.parcels import first_bytes
from diam_arena.submissions.work import (
    BOT_FILES,
    PROGRAM_MAGIC,
    TOP,
    Name,
    Work,
    is_code,
    is_source,
    portable,
    some,
)

MAX_BYTES = 64 << 20
MAX_FILES = 2_000
MAX_ARCHIVES = 20
MAX_NESTING = 4
MAX_ARCHIVE_BYTES = 512 << 20
_MAX_PATH = 600
_MOST_LIBRARIES = 50
MAX_SPARED_BYTES = 256 << 20
# Zips that are not for unpacking.
_PACKED = (".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp", ".pages", ".jar", ".whl", ".npz", ".pt", ".pth")
_MOST_LINKS = 50


def unpack(members: list[PackedFile], uploaded: bool) -> Work:
    """Return the files among `members`, without junk or the folders that only wrap them.

    `uploaded` says that the top-level members were handed in one by one, so that an archive among them is
    a wrapping and not a part of the bot. A bad member is recorded in the result. Raises only MachineError.
    """
    unpacker = _Unpacker()
    unpacker.take(members, TOP, 0, uploaded)
    work = unpacker.work
    for reason, names in unpacker.left_out.items():
        work.notes.append(f"Left out {reason}: {some(names)}.")
    set_programs_aside(work)
    _unwrap(work)
    return work


class _Unpacker:
    def __init__(self) -> None:
        self.work = Work()
        self.left_out: dict[str, list[str]] = defaultdict(list)
        self._bytes = self._files = self._archives = self._spared_bytes = self._spared_files = 0
        self._clashes: Counter[str] = Counter()
        self._allowance = Allowance(MAX_ARCHIVE_BYTES)
        self._taken: set[str] = set()
        self._folders: dict[Name, Name] = {TOP: TOP}

    def take(self, members: list[PackedFile], at: Name, nesting: int, uploaded: bool = False) -> None:
        sifted = sift(members)
        links = dict(followed(sifted.kept))
        members = [member for member in sifted.kept if member.kind != "link" or member not in links]
        files = [member for member in members if member.kind != "folder" and self._is_allowed(member, at)]
        self._files += len(files)
        if self._files > MAX_FILES:
            self.work.unread.append(f"It holds more than the limit of {MAX_FILES:,} files.")
            return
        # Code first, so that a film does not use up the room.
        files.sort(key=lambda file: (not is_code(file.parts[-1]), file.size, file.parts))
        bots = {file.parts[:-1] for file in files if file.parts[-1] in BOT_FILES}
        has_code = any(is_code(name.name) for name in self.work.files) or any(
            is_code(file.parts[-1]) for file in files[:1]
        )
        for file in files:
            stem = archive_stem(file.parts[-1]) or (None if has_code else _hidden_archive_stem(file))
            is_upload = uploaded and len(file.parts) == 1
            in_bot = any(file.parts[:level] in bots for level in range(len(file.parts)))
            if stem is None or (in_bot and not is_upload) or self.work.mentions(file.parts[-1]):
                self._keep(file, at)
                continue
            folder = self._claim(self._folder(at, file.parts[:-1]), stem)
            self._folders[folder] = folder
            if is_upload:
                self.work.uploads.add(folder)
            self._open(file, folder, nesting + 1)
        for copies in links.values():
            self._spare(copies, at)
        self._spare_libraries(sifted, at)

    def _spare_libraries(self, sifted: Sifted, at: Name) -> None:
        spared = set()
        for parts, members in list(sifted.usable.items())[:_MOST_LIBRARIES]:
            if ".." not in parts and is_run_from(self.work, self._folder(at, parts[:-1]) / parts[-1]):
                spared.add("/".join(parts))
                unlisted = [
                    replace(inner, parts=folder.parts + inner.parts)
                    for folder in members
                    for inner in (folder.inside() if folder.inside else ())
                    if not any(map(is_litter, inner.parts))
                ]
                members = members + unlisted
                self._spare([*members, *(f for _, files in followed(members) for f in files)], at)
        if left_out := [name for name in sifted.left_out if name not in spared]:
            self.left_out["environments and generated folders"] += left_out

    def _spare(self, members: list[PackedFile], at: Name) -> None:
        """Keep files that the bot runs from, beyond the usual limits.

        These have the room that a league gives a bot's files, and a bot is no use without them all.
        """
        files = [member for member in members if member.kind == "file" and self._is_allowed(member, at)]
        self._spared_files += len(files)
        self._spared_bytes += sum(file.size for file in files)
        try:
            if self._spared_files > MOST_FILES - MAX_FILES or self._spared_bytes > MAX_SPARED_BYTES:
                room = f"{MOST_FILES - MAX_FILES:,} files and {MAX_SPARED_BYTES >> 20} MB"
                raise UnreadableError(f"does not fit in the limit of {room}")
            for file in files:
                name = self._claim(self._folder(at, file.parts[:-1]), file.parts[-1])
                self.work.spared[name] = file.read(file.size + 1)[: file.size]
        except UnreadableError as error:
            self.work.unread.append(f"What the bot runs from, {some(members[0].parts[-1:])}, {error}.")

    def _is_allowed(self, member: PackedFile, at: Name) -> bool:
        name = "/".join(member.parts)
        if member.kind == "link":
            reason = "links and special files"
        elif ".." in member.parts:
            reason = "paths that lead outside the submission"
        elif (
            len(at.parts + member.parts) > MAX_DEPTH
            or len(f"{at}{name}".encode(errors="replace")) > _MAX_PATH
        ):
            reason = "paths that are too deep or too long"
            if is_code(member.parts[-1]):
                self.work.unread.append(f"{some([name])} lies deeper than the limit for a path.")
        else:
            return True
        self.left_out[reason].append(name[:100])
        return False

    def _open(self, archive: PackedFile, at: Name, nesting: int) -> None:
        self._archives += 1
        try:
            if nesting > MAX_NESTING:
                raise UnreadableError(f"lies within more than the limit of {MAX_NESTING} archives")
            if self._archives > MAX_ARCHIVES:
                raise UnreadableError(f"is beyond the limit of {MAX_ARCHIVES} archives")
            with ExitStack() as stack:
                self.take(list_archive(archive, self._allowance, stack), at, nesting)
        except UnreadableError as error:
            self.work.unread.append(f"{some(archive.parts[-1:])} {error}.")

    def _keep(self, file: PackedFile, at: Name) -> None:
        name = file.parts[-1]
        is_too_large = self._bytes + file.size > MAX_BYTES
        if is_too_large and not is_code(name) and file.size <= MAX_SPARED_BYTES and self.work.mentions(name):
            self._spare([file], at)
            return
        try:
            if is_too_large:
                raise UnreadableError(f"does not fit in the limit of {MAX_BYTES >> 20} MB")
            self._bytes += file.size
            data = file.read(file.size + 1)[: file.size]
        except UnreadableError as error:
            sentence = f"{some([name])} {error}."
            if is_code(name) or name == "*" or self.work.mentions(name):
                self.work.unread.append(sentence)
            else:
                self.left_out[f"what {error}"].append(name)
            return
        folder = self._folder(at, file.parts[:-1])
        if self.work.files.get(folder / portable(name)) != data:
            self.work.files[self._claim(folder, name)] = data

    def _folder(self, at: Name, parts: tuple[str, ...]) -> Name:
        for part in parts:
            wanted = at / portable(part)
            if wanted not in self._folders:
                self._folders[wanted] = self._claim(at, part)
            at = self._folders[wanted]
        return at

    def _claim(self, folder: Name, part: str) -> Name:
        """Take a name in `folder` that nothing has yet, even where letter case is ignored."""
        wanted = name = folder / portable(part)
        key = str(wanted).casefold()
        while str(name).casefold() in self._taken:
            self._clashes[key] += 1
            name = folder / f"{wanted.stem} ({self._clashes[key] + 1}){wanted.suffix}"
        self._taken.add(str(name).casefold())
        return name


def _hidden_archive_stem(file: PackedFile) -> str | None:
    """Return the stem of a zip or a tar that has lost its suffix, or gained another."""
    name = Name(file.parts[-1])
    start = b"" if name.suffix.lower() in (*_PACKED, ".gz") else first_bytes(file)
    is_archive = start.startswith((b"PK\3\4", b"\x1f\x8b")) or start[257:262] == b"ustar"
    return name.stem if is_archive else None


def _unwrap(work: Work) -> None:
    while len(tops := {name.parts[0] for name in work.files}) == 1:
        top = Name(tops.pop())
        if top in work.files or _is_package(work, top):
            return
        work.files = work.beneath(top)
        work.spared = {
            name.relative_to(top) if top in name.parents else name: data for name, data in work.spared.items()
        }
        work.uploads = set()


def _is_package(work: Work, folder: Name) -> bool:
    if not folder.name.isidentifier() or folder / "bot.toml" in work.files:
        return False
    is_relative = folder / "__init__.py" in work.files and work.mentions("from .")
    return is_relative or work.mentions(f"from {folder}.") or work.mentions(f"import {folder}.")


def is_run_from(work: Work, path: Name) -> bool:
    """Whether a folder of libraries or of built things is part of a bot that has no build to make it."""
    home = _home(work, path)
    if home is None or (manifest := work.manifest(home)).get("build"):
        return False
    run = manifest.get("run", [PYTHON])
    is_implied = path.name == "node_modules" and PYTHON not in run
    return is_implied or _is_quoted(work, path.name)


def _home(work: Work, path: Name) -> Name | None:
    return next((up for up in path.parents if any(up / name in work.files for name in BOT_FILES)), None)


def _is_quoted(work: Work, name: str) -> bool:
    return any(work.mentions(before + name) for before in "\"'/")


def set_programs_aside(work: Work) -> None:
    """Take compiled programs out of the work, since they would pass for up to date, and not run here.

    So it is left out beside a Makefile, unless nothing will make it again.
    """
    made = {name.parent for name in work.files if name.name.lower() == "makefile"}
    sources = {name.stem for name in work.files if is_source(name.name)}
    built = [
        name
        for name, data in work.files.items()
        if name.suffix in ("", ".o", ".exe", ".class")
        and data.startswith(PROGRAM_MAGIC)
        and made.intersection(name.parents)
    ]
    needed = {name for name in built[:200] if _is_needed(work, name, sources)}
    for name in built:
        data = work.files.pop(name)
        if name in needed:
            work.spared[name] = data
    if left_out := [name for name in built if name not in needed]:
        work.notes.append(f"Left out compiled files: {some(left_out)}.")


def _is_needed(work: Work, program: Name, sources: set[str]) -> bool:
    if (home := _home(work, program)) is None:
        return False
    manifest = work.manifest(home)
    if build := manifest.get("build"):
        has_source = program.stem.partition("$")[0] in sources
        return build[0] == "chmod" or (program.suffix in (".o", ".class") and not has_source)
    return PYTHON not in manifest.get("run", [PYTHON]) or _is_quoted(work, program.name)


def followed(members: list[PackedFile]) -> Iterator[tuple[PackedFile, list[PackedFile]]]:
    """Yield each link that leads to files among `members`, with those files under the link's own name."""
    for link in [member for member in members if member.target and ".." not in member.parts][:_MOST_LINKS]:
        target = link.target()[:1000] if link.target else ""
        if not target or re.match(r"/|[A-Za-z]:", target):
            continue
        parts = tuple(posixpath.normpath("/".join((*link.parts[:-1], target))).split("/"))
        if ".." not in parts and link.parts[: len(parts)] != parts:
            found = [each for each in members if each.kind == "file" and each.parts[: len(parts)] == parts]
            if found:
                yield link, [replace(each, parts=link.parts + each.parts[len(parts) :]) for each in found]
