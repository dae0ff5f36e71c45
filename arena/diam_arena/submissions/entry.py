"""Finds the bot among a student's files. Where two things could be it, neither is chosen."""

import ast
import json
import re
import sys
import warnings
from collections.abc import Collection
from dataclasses import dataclass, replace

from diam_arena.submissions import python_files, starters
from diam_arena.submissions.members import split
from diam_arena.submissions.names import original
from diam_arena.submissions.records import Concern
from diam_arena.submissions.work import (
    BOT_FILES,
    PROGRAM_MAGIC,
    Name,
    Work,
    is_code,
    is_reading_matter,
    is_source,
    some,
    source_text,
)

MANY = 30  # Candidates are compared in pairs.
_PARSED_BYTES = 100_000
_CODE = re.compile(
    r"^[ \t]{0,40}(#!/|#include ?[<\"]|package [\w.]+;?$|(pub )?fn \w+|func \w+|def \w+|function \w+ ?\("
    r"|(public )?class \w+ ?[({:]|(const|let) \w+ =|import [\w.]+;?$|from [\w.]+ import |require[ (][\"'])",
    re.MULTILINE,
)


@dataclass(frozen=True)
class EntryPoint:
    bot: Name | None = None
    problem: str | None = None
    undecided: bool = False
    candidates: tuple[Name, ...] = ()
    rivals: tuple[Name, ...] = ()
    """The candidates that were passed over for the `bot`."""


def find_entry(work: Work, chosen: str | None, given: Collection[str]) -> EntryPoint:
    """Find the bot in `work`, which gains a manifest if it needs one.

    `chosen` is the teacher's entry point, and `given` has the marks of the files that were handed out.
    """
    candidates, programs = find_candidates(work, given)
    hidden = hidden_programs(work)
    is_declared = programs or any(
        name.suffix.lower() != ".py" or name.name == "bot.py" for name in candidates
    )
    if revealed := [name for name in hidden if not is_declared or name == Name(*split(chosen or ""))]:
        reveal(work, revealed)
        candidates, programs = find_candidates(work, given)
    if chosen is not None:
        named = _named(work, chosen, candidates)
        if len(named) == 1:
            work.notes.append(f"The entry point was set to {named[0]}.")
            work.concerns = [concern for concern in work.concerns if concern.kind != "choice"]
            rivals = tuple(name for name in candidates if name != named[0])
            return replace(_prepare(work, named[0], given, is_chosen=True), rivals=rivals)
        fault = "could mean several files" if named else "is not a bot in this submission"
        choices = f" The candidates are: {some(named or candidates)}." if named or candidates else ""
        problem = f'The entry point "{some([chosen])}" {fault}.{choices}'
        return EntryPoint(None, problem, True, tuple(named or candidates))
    if work.unread:
        # What could not be read may be the newer version, or a part of this one.
        return EntryPoint(None, work.unread[0], True, tuple(candidates))
    if not candidates:
        return _no_bot(work)
    entry = _only_changed(work, candidates, given) if len(candidates) > 1 else candidates[0]
    if entry is None:
        problem = f"Several files could be the bot: {some(candidates)}. Name one as the entry point."
        return EntryPoint(None, problem, True, tuple(candidates))
    rivals = tuple(name for name in candidates if name != entry)
    if rivals:
        _chose(work, f"The bot is {entry}, since these are unchanged starters: {some(rivals)}.")
    if others := _passed_over(work, entry, [*programs, *hidden], given):
        _chose(work, f"The bot is {_main_file(work, entry)}, not {some(others)}.")
    return replace(_prepare(work, entry, given, is_chosen=False), rivals=rivals)


def _chose(work: Work, sentence: str) -> None:
    work.notes.append(sentence)
    work.concerns.append(Concern("choice", sentence))


def _only_changed(work: Work, candidates: list[Name], given: Collection[str]) -> Name | None:
    """Return the one bot that is not still a starter, as in a kit that came back whole."""
    changed = [name for name in candidates[:MANY] if not starters.is_unchanged(work, name.parent, given)]
    return changed[0] if len(changed) == 1 and len(candidates) <= MANY else None


def _main_file(work: Work, entry: Name) -> Name:
    """Return the file that a manifest runs, or its starter's strategy file."""
    if entry.name != "bot.toml":
        return entry
    run = [entry.parent / word for word in work.manifest(entry.parent).get("run", [])]
    strategies = sorted(
        (n for n in starters.marks(work) if entry.parent in n.parents), key=lambda n: len(n.parts)
    )
    return next((name for name in (*strategies[:1], *run) if name in work.files), entry)


def _passed_over(work: Work, entry: Name, programs: list[Name], given: Collection[str]) -> list[Name]:
    """Return the student's other programs, unless their own manifest says which of them to run."""
    main = _main_file(work, entry)
    if (
        entry.name == "bot.toml"
        and main.name != "bot.py"
        and starters.mark_of(work.files[entry]) not in given
    ):
        return []
    versions = [
        name
        for name in work.files
        if name.suffix == main.suffix != ".py" and name.stem.lower().startswith("strategy")
        if "test" not in name.stem.lower()
    ]
    return [
        name
        for name in sorted({*programs, *starters.marks(work), *versions})
        if name in work.files
        and (name.name, work.files[name]) != (main.name, work.files[main])
        and starters.mark_of(work.files[name]) not in given
    ]


def _named(work: Work, chosen: str, candidates: list[Name]) -> list[Name]:
    """Return the files that `chosen` could mean: by whole path, else by its folder, else by its end."""
    wanted = Name(*split(chosen.strip()))
    wanted = work.renamed.get(wanted, wanted)
    known = {*candidates, *starters.marks(work)}
    known.update(name for name in work.files if name.suffix == ".py" or name.name == "bot.toml")
    ending = f"/{wanted}".casefold()
    return sorted(
        [name for name in known if name == wanted]
        or [wanted / name for name in BOT_FILES if wanted / name in known][:1]
        or [name for name in candidates if wanted in name.parents]
        or [name for name in known if f"/{name}".casefold().endswith(ending)]
    )


def _prepare(work: Work, entry: Name, given: Collection[str], is_chosen: bool) -> EntryPoint:
    if entry.name == "bot.toml":
        starters.restore_layout(work, entry.parent, given)
        return EntryPoint(entry.parent)
    if entry.suffix.lower() != ".py":
        return EntryPoint(starters.complete(work, entry))
    root, command = _python_command(work, entry)
    manifest = root / "bot.toml"
    if command == ["./bot.py"] and (manifest not in work.files or b"bot.py" in work.files[manifest]):
        return EntryPoint(root)
    company = [name for name in work.beneath(root) if not is_reading_matter(name.name)]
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
    """Return the folder to run `entry` from, and Python's arguments.

    A package's module must be run as one.
    """
    imported = python_files.imports(work.files[entry])
    for package in entry.parents[:-1]:
        inner = (*entry.parent.relative_to(package.parent).parts, entry.stem)
        is_relative = "." in imported and package.parent / "__init__.py" not in work.files
        is_own = package.name in imported and package / f"{package.name}.py" not in work.files
        if (is_relative or is_own) and all(part.isidentifier() for part in inner):
            return package.parent, ["-m", ".".join(inner)]
    # A bot called random.py would otherwise be imported in the place of that module.
    hides_a_module = entry.stem in sys.stdlib_module_names and entry.stem in {"random", *imported}
    flags = ["-P"] if hides_a_module else []
    return entry.parent, [*flags, f"./{entry.name}"]


def _is_packed(name: Name, data: bytes) -> bool:
    return bool(re.search(r"(?i)\.(rar|7z|gz|bz2|xz|zst)$", name.name)) or data.startswith(
        (b"Rar!", b"7z\xbc")
    )


def _is_page(name: Name, _: bytes) -> bool:
    return name.name.lower() in ("onlinetext.html", "text.html", "link.html")


def _no_bot(work: Work) -> EntryPoint:
    names = sorted(work.files)
    for fits, problem in (
        (_is_packed, "{} cannot be unpacked: only zip and tar archives can."),
        (is_notebook, "{} is a notebook, and a bot must be a program, such as bot.py."),
        (_is_page, "Only a text or a link was handed in ({}), and no file of code."),
    ):
        if found := [name for name in names if fits(name, work.files[name])]:
            return EntryPoint(None, problem.format(some(found[:1])), True)
    code = [name for name in names if is_source(name.name) or name.suffix == ".jar"]
    if code := code or [name for name in names if holds_code(work.files[name])]:
        return EntryPoint(None, f"There is code ({some(code, 3)}), but no bot.toml says how to run it.", True)
    if not names:
        return EntryPoint(None, "The submission holds no files.", bool(work.notes))
    return EntryPoint(None, f"There is no code, only {some(names, 3)}.")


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


def is_notebook(name: Name, data: bytes) -> bool:
    ends = data[:2000] + data[-2000:]
    return name.suffix.lower() == ".ipynb" or (b'"nbformat"' in ends and b'"cells"' in ends)


def holds_code(data: bytes) -> bool:
    if data.startswith(PROGRAM_MAGIC):
        return True
    text = source_text(data[:_PARSED_BYTES])
    return not data.startswith(b"%PDF") and ("diam_protocol" in text or bool(_CODE.search(text)))


def hidden_programs(work: Work) -> list[Name]:
    """Return the Python programs whose names do not end in .py."""
    suspects = [
        name
        for name, data in sorted(work.files.items())
        if not is_code(name.name) and not is_reading_matter(name.name) and len(data) <= _PARSED_BYTES
        if python_files.plays(data) and not is_notebook(name, data)
    ]
    return [name for name in suspects[:10] if _is_python(work.files[name])]


def reveal(work: Work, names: list[Name]) -> None:
    """Give each of these Python programs the suffix .py."""
    for old in names:
        if work.is_free(new := old.with_name(f"{old.stem}.py")):
            # An editor that added .txt may have saved it in UTF-16 too, which Python does not read.
            work.files[new] = source_text(work.files.pop(old).replace(b"\r\n", b"\n")).encode()
            work.note_renaming(old, new)
            work.concerns.append(Concern("choice", f"{old} holds a Python bot, and was taken as {new.name}."))


def _is_python(data: bytes) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source_text(data))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
