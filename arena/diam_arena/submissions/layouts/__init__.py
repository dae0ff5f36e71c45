"""Tells what kind of download a list of members is, and whose each member is."""

from collections.abc import Mapping

from diam_arena.submissions import python_files
from diam_arena.submissions.junk import is_library, is_litter, sift
from diam_arena.submissions.layouts import attempts, canvas, listed, moodle
from diam_arena.submissions.layouts.plain import is_one_bot, one_each
from diam_arena.submissions.members import MAX_DEPTH, PackedFile, archive_stem
from diam_arena.submissions.uploads import Entries, Layout, Parcel, is_folder, is_work, start_of
from diam_arena.submissions.work import BOT_FILES, is_source
from diam_arena.text import one_line

_FORMS = (moodle.NAME, canvas.NAMED, canvas.ANONYMOUS, attempts.BLACKBOARD, attempts.BRIGHTSPACE)
_LONGEST_NAME = 1000  # The patterns' time grows faster than a name's length.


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
        return name.endswith(".py") and not is_draft and python_files.plays(start_of(found[0]))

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
