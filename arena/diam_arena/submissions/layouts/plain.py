"""Work that no platform has named: one bot, or a folder, a file or an archive for each student."""

import re
import sys
from collections import Counter, defaultdict

from diam_arena.submissions import python_files, starters
from diam_arena.submissions.members import archive_stem
from diam_arena.submissions.uploads import (
    Entries,
    Layout,
    LayoutError,
    Parcel,
    is_folder,
    is_work,
    renamed,
    start_of,
)
from diam_arena.submissions.work import BOT_FILES, Name, is_reading_matter, is_source, some, source_text
from diam_arena.text import one_line

_PARTS_OF_A_PROJECT = {"src", "source", "code", "lib", "bot", "test", "tests", "doc", "docs", "scripts"}
_TIME_STAMP = re.compile(r"20\d\d[-_.]?[01]\d[-_.]?[0-3]\d[-_T ][0-2]\d[-_.:h]?[0-5]\d")
_SEPARATOR = re.compile(r"[-_ +#]+")
_MAIN_FILE = re.compile(r"(bot|main|strategy)\.\w+", re.IGNORECASE)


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
    programs = [file for file in modules if python_files.plays(start_of(file))]
    if len(programs) == 1:
        has_tests = any(name.startswith("test_") for name in files) or "tests" in with_code
        imported = python_files.imports(start_of(programs[0])) & {Name(name).stem for name in entries}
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
            found.append((name, name, renamed(members, "")))
        elif is_work(name) or (not is_reading_matter(name) and python_files.plays(start_of(members[0]))):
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
        data = start_of(entries[name][0]) if is_source(name) else b""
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
