"""Takes in a class's download as students really send it, and gives one folder and one bot for each."""

import os
from collections import defaultdict
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from hashlib import blake2b
from pathlib import Path

from diam_arena.bots.intake import folders
from diam_arena.bots.intake.entry import EntryPoint, find_entry
from diam_arena.bots.intake.junk import MARK, is_library, is_litter
from diam_arena.bots.intake.layouts import Layout, Upload, recognise
from diam_arena.bots.intake.members import (
    Allowance,
    Member,
    UnreadableError,
    archive_stem,
    file_member,
    list_archive,
    list_folder,
    split,
)
from diam_arena.bots.intake.names import restore_names
from diam_arena.bots.intake.records import Download, Kind, Submission
from diam_arena.bots.intake.unpacking import unpack
from diam_arena.bots.intake.work import BOT_FILES, is_code, some
from diam_arena.errors import InputError
from diam_arena.text import count, one_line

__all__ = ["Download", "Kind", "Submission", "is_download", "take_in"]

_DOWNLOAD_BYTES = 8 << 30
_EXPECTED = (
    "Give a Moodle or Canvas zip, a folder with a folder or a .py file for each student, or a single bot."
)
_KINDS = {
    "moodle": "a Moodle download",
    "canvas": "a Canvas download",
    "repositories": "a folder of repositories",
    "files": "a folder of files",
}


def is_download(path: Path) -> bool:
    """Whether `path` is for `take_in`, not a BOT as it stands: an archive, or a folder with something
    in it but no bot.py or bot.toml. It reads no file and raises nothing."""
    try:
        if not path.is_dir():
            return path.is_file() and archive_stem(path.name) is not None
        names = {child.name for child in path.iterdir() if not is_litter(child.name)}
    except (OSError, ValueError):
        return False
    return bool(names) and names.isdisjoint(BOT_FILES)


def take_in(
    path: Path, into: Path, entry_points: Mapping[str, str] | None = None, *, single: bool = False
) -> Download:
    """Unpack a download, a folder of bots or a single bot into one folder for each student under `into`.

    `into` must be new, empty or from an earlier call, and may lie inside `path`. Nothing else is written,
    and no student's code is run. `entry_points` maps an id to a file or folder within that submission's
    folder, such as one of its `candidates`. With `single`, all of `path` is known to be one student's.

    A bad submission is one with a `problem`. Raises InputError only if `path` as a whole is unreadable or
    holds no submission, or `into` is in use; MachineError if `into` cannot be written.
    """
    chosen = entry_points or {}
    with ExitStack() as stack:
        layout = _read(path, into, stack, single)
        if not layout.uploads or (layout.kind == "single" and not layout.uploads[0].members):
            only = f", only {some(layout.strays)}" if layout.strays else ""
            raise InputError(f"{path} holds no submissions{only}. {_EXPECTED}")
        folders.claim(into)
        names = folders.folder_names(layout.uploads)
        taken = [
            _take(upload, layout.kind, into / names[upload.id], chosen.get(upload.id))
            for upload in sorted(layout.uploads, key=lambda upload: (upload.student.casefold(), upload.id))
        ]
    submissions = _with_groups(taken) if layout.kind == "moodle" else [submission for submission, _ in taken]
    earlier = sorted({child.name for child in into.iterdir() if child.name[0] != "."} - {*names.values()})
    notes = [
        f"{lead}: {some(found, 20)}."
        for lead, found in (
            ("Left out, as nobody's submission", layout.strays),
            ("An entry point is set for ids that no submission has", sorted(chosen.keys() - names.keys())),
            (f"Still in {into} from an earlier download, but not in this one", earlier),
        )
        if found
    ]
    if layout.kind == "canvas" and layout.anonymous:
        notes.append("Canvas's anonymous ids are not those of its gradebook, so that cannot be filled in.")
    return Download(layout.kind, _describe(path, layout), tuple(submissions), tuple(notes))


def _describe(path: Path, layout: Layout) -> str:
    name = one_line(path.resolve().name)
    if layout.kind == "single":
        return f"{name} is a single bot."
    noun = "anonymous submission" if layout.anonymous else "submission"
    return f"{name} is {_KINDS[layout.kind]} with {count(len(layout.uploads), noun)}."


def _read(path: Path, into: Path, stack: ExitStack, single: bool) -> Layout:
    if not os.path.exists(path):
        raise InputError(f"{path} does not exist. {_EXPECTED}")
    source, target = path.resolve(), into.resolve()
    if source.is_relative_to(target):
        raise InputError(f"{path} lies where it would be unpacked, in {into}. Choose another --out folder.")
    name = "/".join(split(source.name)) or "bot"
    allowance = Allowance(_DOWNLOAD_BYTES)
    try:
        if source.is_dir():
            if not os.access(source, os.R_OK | os.X_OK):
                raise InputError(f"Cannot read {path}. Check its permissions.")
            members = _list_source(source, target)
        elif source.suffix.lower() == ".py":
            stem = one_line(name[:-3])
            return Layout("single", [Upload(stem, stem, [file_member(source, (name,))])])
        elif source.is_file() and (stem := archive_stem(name) or ""):
            members, name = list_archive(file_member(source, (name,)), allowance, stack), stem
        else:
            raise InputError(f"{path} is not a zip, a tar, a folder or a .py file. {_EXPECTED}")
    except UnreadableError as error:
        raise InputError(f"{path} {error}. Download it again, or unpack it and give the folder.") from None
    if single:
        return Layout("single", [Upload(one_line(name), one_line(name), members)])
    layout = recognise(members, name, zipped=not source.is_dir())
    return _download_within(layout, allowance, stack) or layout


def _download_within(layout: Layout, allowance: Allowance, stack: ExitStack) -> Layout | None:
    """The platform's download, if the one supposed submission is that, still zipped."""
    if layout.kind in ("moodle", "canvas") or len(layout.uploads) != 1:
        return None
    files = [member for member in layout.uploads[0].members if member.kind == "file"]
    if len(files) != 1 or archive_stem(files[0].parts[-1]) is None:
        return None
    try:
        inner = recognise(list_archive(files[0], replace(allowance, total=512 << 20), stack), "", zipped=True)
    except UnreadableError:
        return None
    inner.strays += layout.strays
    return inner if inner.kind in ("moodle", "canvas") else None


def _list_source(source: Path, target: Path) -> list[Member]:
    """The members of the folder, without this or an earlier run's output, which may lie inside it."""
    outputs = [target] if target.is_relative_to(source) else []

    def skip(folder: Path) -> bool:
        if folder == target.parent or os.path.exists(folder / target.name / MARK):
            with suppress(OSError):
                if not any(is_code(name) for name in os.listdir(folder)):
                    outputs.append(folder)
        return folder in outputs or is_litter(folder.name) or is_library(folder.name)

    members = list_folder(source, skip)
    paths = [split(output.relative_to(source).as_posix()) for output in outputs]
    # A repository that holds nothing but results is still a student's.
    paths = [parts for parts in paths if not os.path.exists(source / parts[0] / ".git")]
    above = {parts[:level] for parts in paths for level in range(1, len(parts) + 1)}
    return [member for member in members if member.parts not in above]


def _take(upload: Upload, kind: Kind, folder: Path, chosen: str | None) -> tuple[Submission, bytes]:
    """The submission, and a digest of its files."""
    work = unpack(upload.members, uploaded=kind in ("moodle", "canvas"))
    entry = find_entry(work, chosen, restore_names(work, canvas=kind == "canvas"))
    try:
        folders.write(folder, work.files)
    except UnreadableError as error:
        entry = EntryPoint(None, str(error), undecided=True)
        folders.write(folder, {})
    notes = dict.fromkeys(note for note in work.notes + work.unread[:5] if note != entry.problem)
    submission = Submission(
        id=upload.id,
        student=upload.student,
        folder=folder,
        bot=None if entry.bot is None else folder.joinpath(*entry.bot.parts),
        problem=entry.problem and one_line(entry.problem, 500),
        undecided=entry.undecided,
        candidates=tuple(map(str, entry.candidates)),
        late=upload.late,
        notes=tuple(one_line(note, 500) for note in notes),
    )
    digest = blake2b()
    for name, data in sorted(work.files.items()):
        digest.update(f"{name}\0{len(data)}\0".encode())
        digest.update(data)
    return submission, digest.digest()


def _with_groups(taken: list[tuple[Submission, bytes]]) -> list[Submission]:
    """Older Moodles copy a group's work to every member, as `Group-Member`.

    Names hold hyphens too, so a prefix counts only if all names have one, and all who share it sent the
    same files.
    """
    if not all("-" in submission.student for submission, _ in taken):
        return [submission for submission, _ in taken]
    sent = defaultdict(list)
    for submission, digest in taken:
        for prefix in _prefixes(submission.student):
            sent[prefix].append(digest)
    groups = {prefix for prefix, digests in sent.items() if len(digests) > 1 and len(set(digests)) == 1}
    return [
        replace(submission, group=next((p for p in _prefixes(submission.student) if p in groups), None))
        for submission, _ in taken
    ]


def _prefixes(name: str) -> list[str]:
    return [name[:at] for at, letter in enumerate(name) if letter == "-"]
