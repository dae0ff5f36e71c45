"""Tells what kind of download a list of members is, and whose each member is."""

import re
import sys
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace

from diam_arena.bots.intake import python_files, starters
from diam_arena.bots.intake.junk import is_library, is_litter, sift
from diam_arena.bots.intake.members import MAX_DEPTH, Member, UnreadableError, archive_stem
from diam_arena.bots.intake.records import Kind
from diam_arena.bots.intake.work import BOT_FILES, Name, is_source
from diam_arena.text import one_line

# Moodle's default group has no number. Without folders, the file's own name follows the prefix.
_MOODLE = re.compile(
    r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_(?P<plugin>[a-z0-9]+)(?:_(?P<file>.*))?"
)
_CANVAS_END = r"_(?:(?P<attachment>\d+)_(?P<file>.+)|(?P<page>(?:text|link)\.html))"
_CANVAS = re.compile(r"(?P<name>\S*?)(?P<late>_LATE|_late)?_(?P<id>\d+)" + _CANVAS_END)
_CANVAS_ANONYMOUS = re.compile(r"(?P<name>)(?P<late>LATE_)?(?P<id>anon_[A-Za-z0-9]+)" + _CANVAS_END)
_PARTS_OF_A_PROJECT = {"src", "source", "code", "lib", "bot", "test", "tests", "doc", "docs", "scripts"}
_UNOPENED = (".rar", ".7z", ".ipynb")

Entries = dict[str, list[Member]]


@dataclass
class Upload:
    """What one student handed in, still packed."""

    id: str
    student: str
    members: list[Member] = field(default_factory=list)
    late: bool = False


@dataclass
class Layout:
    kind: Kind
    uploads: list[Upload]
    strays: list[str] = field(default_factory=list)
    """The names of what belongs to nobody."""
    anonymous: bool = False


def recognise(members: list[Member], name: str, zipped: bool) -> Layout:
    """The layout of a folder or an archive called `name`.

    When in doubt a folder is a class, even of one: a class is graded with more care than a single bot.
    """
    entries = _entries(members)
    inner, beside = entries, list[str]()
    layout: Layout | None = None
    for _ in range(MAX_DEPTH):
        layout = _moodle(inner) or _canvas(inner)
        if layout or (wrapper := _wrapper(inner)) is None:
            break
        beside += [other for other in inner if other != wrapper]
        inner = _entries([member.below(1) for member in inner[wrapper] if member.parts[1:]])
    if layout:
        layout.strays += beside
        return layout
    single = Layout("single", [Upload(one_line(name), one_line(name), members)])
    if _is_one_bot(entries):
        return single
    if not _is_one_bot(inner) and len((wrapped := _one_each(inner)).uploads) > 1:
        wrapped.strays += beside
        return wrapped
    return single if zipped else _one_each(entries)


def _entries(members: list[Member]) -> Entries:
    """The members by their first part, without junk. A student who sent only junk stays."""
    entries: Entries = {}
    for member in members:
        entries.setdefault(member.parts[0], []).append(member)
    return {name: found for name, found in entries.items() if not _is_junk(name, found)}


def _is_junk(name: str, members: list[Member]) -> bool:
    if not name.startswith("._") and any(
        form.fullmatch(name) for form in (_MOODLE, _CANVAS, _CANVAS_ANONYMOUS)
    ):
        return False
    inside = {member.parts[1] for member in members if member.parts[1:]}
    if not inside.isdisjoint(("pyvenv.cfg", "conda-meta")) and ".git" not in inside:
        return not any(is_source(member.parts[-1]) for member in sift(members)[0])
    return is_litter(name) or is_library(name)


def _is_most(layout: Layout, entries: Entries) -> bool:
    """Whether the platform's names are the rule, and not a few that happen to fit."""
    others = sum(_is_work(name) or _is_folder(entries[name]) for name in layout.strays)
    return len(layout.uploads) >= max(others, 1) and set(BOT_FILES).isdisjoint(entries)


def _is_folder(members: list[Member]) -> bool:
    return any(member.kind == "folder" or member.parts[1:] for member in members)


def _is_work(name: str) -> bool:
    return is_source(name) or archive_stem(name) is not None or name.lower().endswith(_UNOPENED)


def _wrapper(entries: Entries) -> str | None:
    """The one folder, if there is no other and no code beside it."""
    folders = [name for name, members in entries.items() if _is_folder(members)]
    has_code = any(is_source(name) or name in BOT_FILES for name in entries if name not in folders)
    has_others = any(_is_work(name) and archive_stem(name) not in folders for name in entries)
    return folders[0] if len(folders) == 1 and not has_code and not has_others else None


def _renamed(members: list[Member], name: str) -> list[Member]:
    """`members` with their first part replaced by `name`, or dropped if there is none."""
    moved = [replace(member, parts=((name,) if name else ()) + member.parts[1:]) for member in members]
    return [member for member in moved if member.parts]


def _moodle(entries: Entries) -> Layout | None:
    layout = Layout("moodle", [])
    uploads: dict[str, Upload] = {}
    for name, members in entries.items():
        if found := _MOODLE.fullmatch(name):
            student = one_line(found["name"])
            key = found["id"] or student
            upload = uploads.setdefault(key, Upload(key, student))
            upload.members += _renamed(members, found["file"] or "")
        else:
            layout.strays.append(name)
    layout.uploads = list(uploads.values())
    students = {upload.student for upload in layout.uploads}
    # Blind marking gives everyone the same name, in the teacher's language.
    if students == {"Participant"} or (len(students) == 1 and len(uploads) > 2):
        layout.anonymous = True
        for upload in layout.uploads:
            upload.student += f" {upload.id}"
    return layout if _is_most(layout, entries) else None


def _canvas(entries: Entries) -> Layout | None:
    anonymous, named = (
        {name: found for name in entries if (found := pattern.fullmatch(name))}
        for pattern in (_CANVAS_ANONYMOUS, _CANVAS)
    )
    is_anonymous = bool(anonymous) and named.keys() <= anonymous.keys()
    matches = anonymous if is_anonymous else named
    strays = [name for name in entries if name not in matches]
    attachments = Counter(
        found["attachment"] or name for name, found in matches.items() if not _is_folder(entries[name])
    )
    # Names such as hw_2025_03_alice.py fit the pattern too, but Canvas numbers each file differently.
    if 2 * len(attachments) <= attachments.total():
        return None
    uploads: dict[str, Upload] = {}
    for name, found in matches.items():
        upload = uploads.setdefault(found["id"], Upload(found["id"], one_line(found["name"]) or found["id"]))
        upload.late |= bool(found["late"])
        upload.members += _renamed(entries[name], found["file"] or found["page"])
    layout = Layout("canvas", list(uploads.values()), strays, is_anonymous)
    return layout if _is_most(layout, entries) else None


def _is_one_bot(entries: Entries) -> bool:
    files = {name: members[0] for name, members in entries.items() if not _is_folder(members)}
    if set(BOT_FILES) & set(files) or starters.is_at_top(files):
        return True
    modules = {name: _start(file) for name, file in files.items() if python_files.may_be_bot(Name(name))}
    with_code = {
        name.lower()
        for name, members in entries.items()
        if name not in files and any(is_source(member.parts[-1]) for member in members)
    }
    programs = [data for data in modules.values() if python_files.plays(data)]
    if len(programs) == 1:
        has_tests = any(name.startswith("test_") for name in files) or "tests" in with_code
        imported = python_files.imports(programs[0]) & {Name(name).stem for name in entries}
        imported -= sys.stdlib_module_names
        return bool(imported) or (len(modules) == 1 and has_tests and with_code <= _PARTS_OF_A_PROJECT)
    return not modules and bool(with_code) and with_code <= _PARTS_OF_A_PROJECT


def _start(file: Member) -> bytes:
    with suppress(UnreadableError):
        return file.read(64 << 10)
    return b""


def _one_each(entries: Entries) -> Layout:
    """A folder, a Python file or an archive for each student."""
    layout = Layout("files", [])
    found = []
    for name, members in entries.items():
        if name.startswith(".") or not (_is_folder(members) or _is_work(name)):
            layout.strays.append(name)
        elif _is_folder(members):
            found.append((name, name, _renamed(members, "")))
        else:
            found.append((archive_stem(name) or Name(name).stem, name, members))
    claims = Counter(one_line(stem) for stem, _, _ in found)
    taken: Counter[str] = Counter()
    for stem, name, members in found:
        key = one_line(stem if claims[one_line(stem)] == 1 else name) or "_"
        taken[key] += 1
        layout.uploads.append(Upload(key if taken[key] == 1 else f"{key} ({taken[key]})", key, members))
    if 2 * sum(_is_folder(entries[name]) for _, name, _ in found) >= len(found):
        layout.kind = "repositories"
    return layout
