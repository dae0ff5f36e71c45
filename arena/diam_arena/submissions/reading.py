"""Opens one download, or one upload, and says whose its files are."""

import os
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from diam_arena.errors import InputError
from diam_arena.submissions.junk import MARK, is_library, is_litter
from diam_arena.submissions.layouts import classmates_beside, recognise
from diam_arena.submissions.members import (
    Allowance,
    PackedFile,
    UnreadableError,
    archive_stem,
    file_member,
    list_archive,
    list_folder,
    split,
)
from diam_arena.submissions.parcels import Layout, LayoutError, Parcel
from diam_arena.submissions.records import NAMED, PLATFORMS
from diam_arena.submissions.work import is_code, some
from diam_arena.text import count, one_line

_DOWNLOAD_BYTES = 8 << 30
_EXPECTED = (
    "Give a zip from Moodle, Canvas, Blackboard or Brightspace, a folder with a folder or a .py file for "
    "each student, or a single bot."
)
_KINDS = {
    **{platform: f"a {platform.title()} download" for platform in PLATFORMS},
    "listed": "a list of submissions",
    "repositories": "a folder of repositories",
    "files": "a folder of files",
}


def describe(path: Path, layout: Layout) -> str:
    name = one_line(path.resolve().name)
    if layout.kind == "single":
        return f"{name} is a single bot."
    noun = "anonymous submission" if layout.anonymous else "submission"
    absent = sum(each.is_missing for each in layout.uploads)
    others = f" {absent:,} more handed nothing in." if absent else ""
    return f"{name} is {_KINDS[layout.kind]} with {count(len(layout.uploads) - absent, noun)}.{others}"


def read_download(
    path: Path, into: Path, stack: ExitStack, *, single: bool, joins_folders: bool, roster: Mapping[str, str]
) -> Layout:
    """Open a download, and tell whose its files are.

    Its members can be read until `stack` closes. Raises InputError.

    With `joins_folders` it adds to a class of plain folders, so an archive of one folder is one student.
    """
    if not os.path.exists(path):
        raise InputError(f"{path} does not exist.", _EXPECTED)
    source, target = path.resolve(), into.resolve()
    require_apart(path, into)
    name = "/".join(split(source.name)) or "bot"
    allowance = Allowance(_DOWNLOAD_BYTES)
    try:
        if source.is_dir():
            members = members_of(source, target)
        elif source.suffix.lower() == ".py":
            members, name, single = [file_member(source, (name,))], name[:-3], True
        elif source.is_file() and (stem := archive_stem(name) or ""):
            members, name = list_archive(file_member(source, (name,)), allowance, stack), stem
        else:
            raise InputError(f"{path} is not a zip, a tar, a folder or a .py file.", _EXPECTED)
        if single:
            layout = Layout("single", [Parcel(one_line(name), one_line(name), members)])
        else:
            # When in doubt a folder is a class, even of one: a class is graded with more care than a bot.
            layout = recognise(members, name, as_class=joins_folders or source.is_dir(), roster=roster)
            layout = _download_within(layout, allowance, stack, roster) or layout
    except UnreadableError as error:
        raise InputError(f"{path} {error}.", "Download it again, or unpack it and give the folder.") from None
    except LayoutError as error:
        raise InputError(f"{path} {error.cause}", error.cure) from None
    if not layout.uploads or (layout.kind == "single" and not layout.uploads[0].members):
        only = f", only {some(layout.strays)}" if layout.strays else ""
        raise InputError(f"{path} holds no submissions{only}.", _EXPECTED)
    return layout


def require_apart(path: Path, into: Path) -> None:
    if path.resolve().is_relative_to(into.resolve()):
        raise InputError(
            f"{path} lies where it would be unpacked, in {into}.", "Choose another --out folder."
        )


def require_one_bot(path: Path, layout: Layout) -> None:
    """Raise InputError if what was read as a single bot may be a class with a stray bot at its top."""
    own, others = classmates_beside(layout.uploads[0].members)
    if own and len(others) > 1:
        raise InputError(
            f"{path} could be one bot, since it has a {own}, or a class, since it has {some(others, 3)}.",
            f"If it is a class, move {own} out of it. If it is one bot, add --entry {own}.",
        )


def members_of(path: Path, into: Path, name: str | None = None) -> list[PackedFile]:
    """List what a folder holds, or a file as one member called `name`. Raises InputError."""
    if not os.access(path, os.R_OK | os.X_OK if os.path.isdir(path) else os.R_OK):
        cure = "Check its permissions" if os.path.exists(path) else "It does not exist"
        raise InputError(f"Cannot read {path}.", f"{cure}.")
    if path.is_dir():
        return _list_source(path.resolve(), into.resolve())
    if not path.is_file():
        raise InputError(f"{path} is neither a file nor a folder.", "Give the work itself.")
    return [file_member(path, split(name or path.name)[-1:] or ("upload",))]


def _download_within(
    layout: Layout, allowance: Allowance, stack: ExitStack, roster: Mapping[str, str]
) -> Layout | None:
    """Return the platform's download, if the one supposed submission is that, still zipped."""
    if layout.kind in NAMED or len(layout.uploads) != 1:
        return None
    files = [member for member in layout.uploads[0].members if member.kind == "file"]
    if len(files) != 1 or archive_stem(files[0].parts[-1]) is None:
        return None
    try:
        members = list_archive(files[0], replace(allowance, total=512 << 20), stack)
        inner = recognise(members, "", as_class=False, roster=roster)
    except UnreadableError:
        return None
    inner.strays += layout.strays
    return inner if inner.kind in NAMED else None


def _list_source(source: Path, target: Path) -> list[PackedFile]:
    """List the folder, without this or an earlier run's output, which may lie inside it."""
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
