"""Finds the bot among a student's files. Where two things could be it, neither is chosen."""

import json
import re
import sys
from collections.abc import Collection
from dataclasses import dataclass, replace

from diam_arena.submissions import python_files, recognising, starters
from diam_arena.submissions.candidates import MANY, find_candidates
from diam_arena.submissions.members import split
from diam_arena.submissions.records import Concern
from diam_arena.submissions.work import BOT_FILES, Name, Work, is_reading_matter, is_source, some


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
    hidden = recognising.hidden_programs(work)
    is_declared = programs or any(
        name.suffix.lower() != ".py" or name.name == "bot.py" for name in candidates
    )
    if revealed := [name for name in hidden if not is_declared or name == Name(*split(chosen or ""))]:
        recognising.reveal(work, revealed)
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
        (recognising.is_notebook, "{} is a notebook, and a bot must be a program, such as bot.py."),
        (_is_page, "Only a text or a link was handed in ({}), and no file of code."),
    ):
        if found := [name for name in names if fits(name, work.files[name])]:
            return EntryPoint(None, problem.format(some(found[:1])), True)
    code = [name for name in names if is_source(name.name) or name.suffix == ".jar"]
    if code := code or [name for name in names if recognising.holds_code(work.files[name])]:
        return EntryPoint(None, f"There is code ({some(code, 3)}), but no bot.toml says how to run it.", True)
    if not names:
        return EntryPoint(None, "The submission holds no files.", bool(work.notes))
    return EntryPoint(None, f"There is no code, only {some(names, 3)}.")
