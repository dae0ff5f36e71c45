"""Lists the files among a student's that could be the bot."""

from collections.abc import Collection

from diam_arena.submissions import python_files, starters
from diam_arena.submissions.names import original
from diam_arena.submissions.work import BOT_FILES, Name, Work, is_reading_matter

MANY = 30  # Candidates are compared in pairs.


def find_candidates(work: Work, given: Collection[str]) -> tuple[list[Name], list[Name]]:
    """Return the files that mark a bot (manifests, strategy files and Python programs), and all programs."""
    modules = {name: data for name, data in sorted(work.files.items()) if python_files.may_be_bot(name)}
    programs = [name for name, data in modules.items() if python_files.plays(data)]
    manifests = [name for name in work.files if name.name == "bot.toml"]
    marks = [*manifests, *(name for name in modules if name.name == "bot.py"), *starters.marks(work)]
    if len(marks) > MANY or len(programs) * len(marks) > MANY**2:
        return sorted(marks if len(marks) > MANY else {*marks, *programs}), programs
    found: list[Name] = []
    # The sort is stable, so in one folder a manifest comes first.
    for mark in sorted(marks, key=lambda mark: len(mark.parts)):
        above = BOT_FILES if mark.name in BOT_FILES else ("bot.toml",)
        if not any(other.name in above and _covers(work, other, mark) for other in found):
            found.append(mark)
    found = [rival for mark in found for rival in _rivals(work, mark, programs, given)]
    declared = [mark for mark in found if mark.name in BOT_FILES][:MANY]
    found += [name for name in programs if all(_competes(work, name, mark) for mark in declared)]
    if not found:
        imported = {word for data in modules.values() for word in python_files.imports(data)}
        found = [name for name in modules if name.stem not in imported] or list(modules)
    if not found and len(work.files) == 1:
        found = [name for name in work.files if name.suffix == ".py"]
    return _distinct(work, sorted(set(found))), programs


def _covers(work: Work, mark: Name, other: Name) -> bool:
    """Whether `other` is only a file in the bot that `mark` marks."""
    is_apart = any((folder in mark.parents) != (folder in other.parents) for folder in work.uploads)
    return mark.parent in other.parents and not is_apart


def _competes(work: Work, program: Name, mark: Name) -> bool:
    """Whether `program` lies above a bot, or was handed in apart from it."""
    return not _covers(work, mark, program) and (bool(work.uploads) or program.parent in mark.parents)


def _rivals(work: Work, mark: Name, programs: list[Name], given: Collection[str]) -> list[Name]:
    """Return `mark`, or the programs that the student may have meant instead of bot.py, or both."""
    bot = mark.with_name("bot.py")
    if mark.name not in BOT_FILES:
        return [mark]
    if mark.name == "bot.toml" and b"bot.py" not in work.files[mark]:
        return [mark]
    others = [name for name in programs if name != bot and _covers(work, mark, name)]
    if bot not in work.files:
        return others if others and b'"bot.py"' in work.files[mark] else [mark]
    if bot not in programs and mark == bot:
        callers = [name for name in others if "bot" in python_files.imports(work.files[name])]
        is_called = not python_files.imports(work.files[bot]).isdisjoint(name.stem for name in others)
        return [bot] if is_called else callers or [bot, *others]
    if starters.mark_of(work.files[bot]) in given:
        return [bot, *others] if others else [mark]
    versions = [name for name in others if original(name) == bot]
    return [bot, *versions] if versions else [mark]


def _distinct(work: Work, candidates: list[Name]) -> list[Name]:
    """Return one of each set of copies, as when a bot is handed in both zipped and loose."""
    if not 1 < len(candidates) <= MANY:
        return candidates
    distinct: dict[object, Name] = {}
    for name in sorted(candidates, key=lambda name: len(name.parts)):
        depth = len(name.parent.parts)
        rivals = {rival.parts[depth:] for rival in candidates if name.parent in rival.parents}
        elsewhere = {parts[:-1] for parts in rivals if parts[:-1]}
        beside = frozenset(
            (other, data)
            for other, data in work.beneath(name.parent).items()
            if not is_reading_matter(other.name)
            and other.parts not in rivals
            and not any(other.parts[: len(folder)] == folder for folder in elsewhere)
        )
        distinct.setdefault((work.files[name], beside), name)
    return sorted(distinct.values())
