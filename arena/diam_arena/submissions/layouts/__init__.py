"""Tells what kind of download a list of members is, and whose each member is."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Mapping

from diam_arena.submissions import python_files, starters
from diam_arena.submissions.junk import is_library, is_litter, sift
from diam_arena.submissions.layouts import attempts, canvas, listed, moodle
from diam_arena.submissions.members import MAX_DEPTH, PackedFile, archive_stem
from diam_arena.submissions.parcels import (
    Entries,
    Layout,
    LayoutError,
    Parcel,
    first_bytes,
    is_folder,
    is_work,
    under_name,
)
from diam_arena.submissions.work import BOT_FILES, Name, is_reading_matter, is_source, some, source_text
from diam_arena.text import one_line

_FORMS = (moodle.NAME, canvas.NAMED, canvas.ANONYMOUS, attempts.BLACKBOARD, attempts.BRIGHTSPACE)
_LONGEST_NAME = 1000  # The patterns' time grows faster than a name's length.
_PARTS_OF_A_PROJECT = {"src", "source", "code", "lib", "bot", "test", "tests", "doc", "docs", "scripts"}
_TIME_STAMP = re.compile(r"20\d\d[-_.]?[01]\d[-_.]?[0-3]\d[-_T ][0-2]\d[-_.:h]?[0-5]\d")
_SEPARATOR = re.compile(r"[-_ +#]+")
_MAIN_FILE = re.compile(r"(bot|main|strategy)\.\w+", re.IGNORECASE)


def recognise(members: list[PackedFile], name: str, *, as_class: bool, roster: Mapping[str, str]) -> Layout:
    """Return the layout of a folder or an archive called `name`. Raises LayoutError.

    `as_class` says that one student's folder alone is a class of one, and not a single bot. `roster` has
    the names of those who are known to be in the class, by id, for a name that can be read in two ways.
    """
    entries = _entries(members)
    inner, beside = entries, list[str]()
    layout: Layout | None = None
    for _ in range(MAX_DEPTH):
        layout = listed.read(inner) or _platform(inner, roster)
        if layout or (wrapper := _wrapper(inner)) is None:
            break
        beside += [other for other in inner if other != wrapper]
        inner = _entries([member.below(1) for member in inner[wrapper] if member.parts[1:]])
    if layout:
        layout.strays += beside
        return layout
    single = Layout("single", [Parcel(one_line(name), one_line(name), members)])
    if is_one_bot(entries):
        return single
    if not is_one_bot(inner) and len((wrapped := one_each(inner)).uploads) > 1:
        wrapped.strays += beside
        return wrapped
    return one_each(entries) if as_class else single


def classmates_beside(members: list[PackedFile]) -> tuple[str, list[str]]:
    """Return the bot.toml or bot.py at the top, if any, and the names beside it that look like students'."""
    entries = _entries(members)

    def is_a_students(name: str, found: list[PackedFile]) -> bool:
        if name == listed.LIST or any(form.fullmatch(name) for form in _FORMS):
            return True
        if is_folder(found):
            return any(member.parts[-1] in BOT_FILES for member in found)
        is_draft = "bot" in name.lower() or name.startswith("test")
        return name.endswith(".py") and not is_draft and python_files.plays(first_bytes(found[0]))

    own = next((name for name in BOT_FILES if name in entries), "")
    return own, [name for name, found in sorted(entries.items()) if own and is_a_students(name, found)]


def _platform(entries: Entries, roster: Mapping[str, str]) -> Layout | None:
    """Return a platform's layout, if its names are the rule, and not a few that happen to fit."""
    if not set(BOT_FILES).isdisjoint(entries):
        return None
    for read in (moodle.read, attempts.blackboard, attempts.brightspace, lambda e: canvas.read(e, roster)):
        if layout := read(entries):
            others = sum(is_work(name) or is_folder(entries[name]) for name in layout.strays)
            if len(layout.uploads) >= max(others, 1):
                return layout
    return None


def _entries(members: list[PackedFile]) -> Entries:
    """Group the members by their first part, without junk. A student who sent only junk stays."""
    entries: Entries = {}
    for member in members:
        entries.setdefault(member.parts[0][:_LONGEST_NAME], []).append(member)
    return {name: found for name, found in entries.items() if not _is_junk(name, found)}


def _is_junk(name: str, members: list[PackedFile]) -> bool:
    if not name.startswith("._") and any(form.fullmatch(name) for form in _FORMS):
        return False
    inside = {member.parts[1] for member in members if member.parts[1:]}
    if not inside.isdisjoint(("pyvenv.cfg", "conda-meta")) and ".git" not in inside:
        return not any(is_source(member.parts[-1]) for member in sift(members).kept)
    return is_litter(name) or is_library(name)


def _wrapper(entries: Entries) -> str | None:
    """Return the one folder, if there is no other and no code beside it."""
    folders = [name for name, members in entries.items() if is_folder(members)]
    if len(folders) != 1:
        return None
    has_code = any(is_source(name) or name in BOT_FILES for name in entries if name not in folders)
    has_others = any(is_work(name) and archive_stem(name) not in folders for name in entries)
    return None if has_code or has_others else folders[0]


def is_one_bot(entries: Entries) -> bool:
    files = {name: members[0] for name, members in entries.items() if not is_folder(members)}
    if set(BOT_FILES) & set(files) or starters.is_at_top(files) or starters.is_kit(entries):
        return True
    modules = [file for name, file in files.items() if python_files.may_be_bot(Name(name))]
    with_code = {
        name.lower()
        for name, members in entries.items()
        if name not in files and any(is_source(member.parts[-1]) for member in members)
    }
    programs = [file for file in modules if python_files.plays(first_bytes(file))]
    if len(programs) == 1:
        has_tests = any(name.startswith("test_") for name in files) or "tests" in with_code
        imported = python_files.imports(first_bytes(programs[0])) & {Name(name).stem for name in entries}
        imported -= sys.stdlib_module_names
        return bool(imported) or (len(modules) == 1 and has_tests and with_code <= _PARTS_OF_A_PROJECT)
    return not modules and bool(with_code) and with_code <= _PARTS_OF_A_PROJECT


def one_each(entries: Entries) -> Layout:
    """Take each folder or file for one student's. Raises LayoutError if they are not."""
    layout = Layout("files", [])
    found = []
    for name, members in entries.items():
        if name.startswith("."):
            layout.strays.append(name)
        elif is_folder(members):
            found.append((name, name, under_name(members, "")))
        elif is_work(name) or (not is_reading_matter(name) and python_files.plays(first_bytes(members[0]))):
            found.append((archive_stem(name) or Name(name).stem, name, members))
        else:
            layout.strays.append(name)
    loose = [name for _, name, _ in found if not is_folder(entries[name])]
    if signs := _signs_of_a_platform(loose, entries):
        raise LayoutError(
            f"has names in a layout that is not known ({some(signs, 2)}), so it is not clear whose each "
            "file is.",
            "Put each student's files in a folder of their own, named by their id.",
        )
    claims = Counter(one_line(stem) for stem, _, _ in found)
    taken: Counter[str] = Counter()
    for stem, name, members in found:
        key = one_line(stem if claims[one_line(stem)] == 1 else name) or "_"
        taken[key] += 1
        layout.uploads.append(Parcel(key if taken[key] == 1 else f"{key} ({taken[key]})", key, members))
    if 2 * len(loose) <= len(found):
        layout.kind = "repositories"
    return layout


def _signs_of_a_platform(loose: list[str], entries: Entries) -> list[str]:
    """Return names that hold a time, or that start alike and are the parts of one bot."""
    stamped = [name for name in loose if _TIME_STAMP.search(name)]
    if len(stamped) > 1 and 2 * len(stamped) > len(loose):
        return stamped
    tails: dict[str, dict[str, str]] = defaultdict(dict)
    for name, members in entries.items():
        if not is_folder(members) and not is_reading_matter(name):
            for cut in _SEPARATOR.finditer(name):
                tails[name[: cut.end()]][name[cut.end() :]] = name
    for name in loose:
        data = first_bytes(entries[name][0]) if is_source(name) else b""
        words = {*re.findall(r"[\w.]+", source_text(data))}
        words |= {f"{module}.py" for module in python_files.imports(data) - sys.stdlib_module_names}
        for cut in _SEPARATOR.finditer(name):
            own, siblings = name[cut.end() :], tails[name[: cut.end()]]
            used = {tail for tail in words & siblings.keys() if "." in tail}
            if _MAIN_FILE.fullmatch(own):
                used |= {tail for tail in siblings if is_source(tail) and not _SEPARATOR.search(tail)}
            if used - {own}:
                return [name, siblings[min(used - {own})]]
    return []
