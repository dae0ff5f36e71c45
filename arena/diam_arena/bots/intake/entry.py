"""Finds the bot among a student's files. Where two things could be it, neither is chosen."""

import json
import re
from dataclasses import dataclass

from diam_arena.bots.intake import python_files, starters
from diam_arena.bots.intake.members import split
from diam_arena.bots.intake.names import original
from diam_arena.bots.intake.work import BOT_FILES, Name, Work, is_source, some

_READING_MATTER = {".pdf", ".md", ".doc", ".docx", ".odt", ".html", ".png", ".jpg", ".jpeg", ".mp4"}
_MANY = 30  # Candidates are compared in pairs.


@dataclass(frozen=True)
class EntryPoint:
    bot: Name | None = None
    problem: str | None = None
    undecided: bool = False
    candidates: tuple[Name, ...] = ()


def find_entry(work: Work, chosen: str | None, renamed: dict[Name, Name]) -> EntryPoint:
    """The bot in `work`, which gains a manifest if it needs one. `chosen` is the teacher's entry point."""
    candidates = _candidates(work)
    if chosen is not None:
        named = _named(work, chosen, candidates, renamed)
        if len(named) == 1:
            work.notes.append(f"The entry point was set to {named[0]}.")
            return _prepare(work, named[0], is_chosen=True)
        fault = "could mean several files" if named else "is not a bot in this submission"
        choices = f" The candidates are: {some(named or candidates)}." if named or candidates else ""
        problem = f'The entry point "{some([chosen])}" {fault}.{choices}'
        return EntryPoint(None, problem, True, tuple(named or candidates))
    if work.unread:
        # What could not be read may be the newer version, or a part of this one.
        return EntryPoint(None, work.unread[0], True, tuple(candidates))
    if len(candidates) > 1:
        problem = f"Several files could be the bot: {some(candidates)}. Name one as the entry point."
        return EntryPoint(None, problem, True, tuple(candidates))
    if not candidates:
        return _no_bot(work)
    others = [name for name, data in sorted(work.files.items()) if _is_other_bot(name, data, candidates[0])]
    if others and candidates[0].name == "bot.py":
        work.notes.append(f"The bot is {candidates[0]}, not {some(others)}.")
    return _prepare(work, candidates[0], is_chosen=False)


def _is_other_bot(name: Name, data: bytes, entry: Name) -> bool:
    return name != entry and python_files.may_be_bot(name) and python_files.plays(data)


def _candidates(work: Work) -> list[Name]:
    """The files that mark a bot: manifests, the starters' strategy files, and Python programs."""
    modules = {name: data for name, data in sorted(work.files.items()) if python_files.may_be_bot(name)}
    programs = [name for name, data in modules.items() if python_files.plays(data)]
    manifests = [name for name in work.files if name.name == "bot.toml"]
    marks = [*manifests, *(name for name in modules if name.name == "bot.py"), *starters.marks(work)]
    if len(marks) > _MANY:
        return sorted(marks)
    found: list[Name] = []
    # The sort is stable, so in one folder a manifest comes first.
    for mark in sorted(marks, key=lambda mark: len(mark.parts)):
        above = BOT_FILES if mark.name in BOT_FILES else ("bot.toml",)
        if not any(other.name in above and _covers(work, other, mark) for other in found):
            found.append(mark)
    found = [rival for mark in found for rival in _rivals(work, mark, programs)]
    declared = [mark for mark in found if mark.name in BOT_FILES][:_MANY]
    found += [name for name in programs if all(_competes(work, name, mark) for mark in declared)]
    if not found:
        imported = {word for data in modules.values() for word in python_files.imports(data)}
        found = [name for name in modules if name.stem not in imported] or list(modules)
    if not found and len(work.files) == 1:
        found = [name for name in work.files if name.suffix == ".py"]
    return _distinct(work, sorted(set(found)))


def _covers(work: Work, mark: Name, other: Name) -> bool:
    """Whether `other` is only a file in the bot that `mark` marks."""
    is_apart = any((folder in mark.parents) != (folder in other.parents) for folder in work.uploads)
    return mark.parent in other.parents and not is_apart


def _competes(work: Work, program: Name, mark: Name) -> bool:
    """Whether `program` lies above a bot, or was handed in apart from it."""
    return not _covers(work, mark, program) and (bool(work.uploads) or program.parent in mark.parents)


def _rivals(work: Work, mark: Name, programs: list[Name]) -> list[Name]:
    """`mark`, with or in place of it the programs that the student may have meant instead of bot.py."""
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
        is_called = any(name.stem in python_files.imports(work.files[bot]) for name in others)
        return [bot] if is_called else callers or [bot, *others]
    if starters.is_unchanged_python(work.files[bot]):
        return [bot, *others] if others else [mark]
    versions = [name for name in others if original(name) == bot]
    return [bot, *versions] if versions else [mark]


def _distinct(work: Work, candidates: list[Name]) -> list[Name]:
    """One of each set of copies, as when a bot is handed in both zipped and loose."""
    if not 1 < len(candidates) <= _MANY:
        return candidates
    distinct: dict[object, Name] = {}
    for name in sorted(candidates, key=lambda name: len(name.parts)):
        beside = frozenset(
            (other, data)
            for other, data in work.beneath(name.parent).items()
            if other.suffix.lower() not in _READING_MATTER
            and not any(_is_elsewhere(name.parent / other, name, rival) for rival in candidates)
        )
        distinct.setdefault((work.files[name], beside), name)
    return sorted(distinct.values())


def _is_elsewhere(file: Name, name: Name, rival: Name) -> bool:
    return file == rival or (name.parent in rival.parent.parents and rival.parent in file.parents)


def _named(work: Work, chosen: str, candidates: list[Name], renamed: dict[Name, Name]) -> list[Name]:
    """The files that `chosen` could mean: by whole path, else by its folder, else by its end."""
    wanted = Name(*split(chosen.strip()))
    wanted = renamed.get(wanted, wanted)
    known = {*candidates, *starters.marks(work)}
    known.update(name for name in work.files if name.suffix == ".py" or name.name == "bot.toml")
    ending = f"/{wanted}".casefold()
    return sorted(
        [name for name in known if name == wanted]
        or [wanted / name for name in BOT_FILES if wanted / name in known][:1]
        or [name for name in candidates if wanted in name.parents]
        or [name for name in known if f"/{name}".casefold().endswith(ending)]
    )


def _prepare(work: Work, entry: Name, is_chosen: bool) -> EntryPoint:
    if entry.name == "bot.toml":
        starters.restore_layout(work, entry.parent)
        return EntryPoint(entry.parent)
    if entry.suffix.lower() != ".py":
        return EntryPoint(starters.complete(work, entry))
    root, command = _python_command(work, entry)
    manifest = root / "bot.toml"
    if command == ["./bot.py"] and (manifest not in work.files or b"bot.py" in work.files[manifest]):
        return EntryPoint(root)
    company = [name for name in work.beneath(root) if name.suffix.lower() not in _READING_MATTER]
    if len(company) == 1 and root == entry.parent and entry.suffix == ".py":
        return EntryPoint(entry)
    if not (is_chosen and work.files.pop(manifest, None) is not None) and not work.is_free(manifest):
        return EntryPoint(
            None, f"{manifest} does not run {entry}. Name that as the entry point.", True, (entry,)
        )
    work.files[manifest] = f"run = {json.dumps(['{python}', *command], ensure_ascii=False)}\n".encode()
    work.notes.append(f"Wrote {manifest} to run {entry}.")
    return EntryPoint(root)


def _python_command(work: Work, entry: Name) -> tuple[Name, list[str]]:
    """The folder to run `entry` from, and Python's arguments. A package's module must be run as one."""
    imported = python_files.imports(work.files[entry])
    for package in entry.parents[:-1]:
        inner = (*entry.parent.relative_to(package.parent).parts, entry.stem)
        is_relative = "." in imported and package.parent / "__init__.py" not in work.files
        is_own = package.name in imported and package / f"{package.name}.py" not in work.files
        if (is_relative or is_own) and all(part.isidentifier() for part in inner):
            return package.parent, ["-m", ".".join(inner)]
    return entry.parent, [f"./{entry.name}"]


def _no_bot(work: Work) -> EntryPoint:
    names = sorted(work.files)
    for pattern, problem in (
        (r"\.(rar|7z|gz|bz2|xz|zst)$", "{} cannot be unpacked: only zip and tar archives can."),
        (r"\.ipynb$", "{} is a notebook, and a bot must be a program, such as bot.py."),
        (r"^(onlinetext|text|link)\.html$", "Only a text or a link was handed in ({}), and no file of code."),
    ):
        if found := [name for name in names if re.search(pattern, name.name, re.IGNORECASE)]:
            return EntryPoint(None, problem.format(some(found[:1])), True)
    if code := [name for name in names if is_source(name.name) or name.suffix == ".jar"]:
        return EntryPoint(None, f"There is code ({some(code, 3)}), but no bot.toml says how to run it.", True)
    if not names:
        return EntryPoint(None, "The submission holds no files.", bool(work.notes))
    return EntryPoint(None, f"There is no code, only {some(names, 3)}.")
