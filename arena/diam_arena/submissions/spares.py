"""What passes for junk, or for a link, and yet is what a bot runs from."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from diam_arena.bots.source import PYTHON
from diam_arena.submissions.members import PackedFile
from diam_arena.submissions.work import BOT_FILES, PROGRAM_MAGIC, Name, Work, is_source, some

_MOST_LINKS = 50


def is_run_from(work: Work, path: Name) -> bool:
    """Whether a folder of libraries or of built things is part of a bot that has no build to make it."""
    home = _home(work, path)
    if home is None or (manifest := work.manifest(home)).get("build"):
        return False
    run = manifest.get("run", [PYTHON])
    is_implied = path.name == "node_modules" and PYTHON not in run
    return is_implied or _is_quoted(work, path.name)


def _home(work: Work, path: Name) -> Name | None:
    return next((up for up in path.parents if any(up / name in work.files for name in BOT_FILES)), None)


def _is_quoted(work: Work, name: str) -> bool:
    return any(work.mentions(before + name) for before in "\"'/")


def set_programs_aside(work: Work) -> None:
    """Take compiled programs out of the work, since they would pass for up to date, and not run here.

    So it is left out beside a Makefile, unless nothing will make it again.
    """
    made = {name.parent for name in work.files if name.name.lower() == "makefile"}
    sources = {name.stem for name in work.files if is_source(name.name)}
    built = [
        name
        for name, data in work.files.items()
        if name.suffix in ("", ".o", ".exe", ".class")
        and data.startswith(PROGRAM_MAGIC)
        and made.intersection(name.parents)
    ]
    needed = {name for name in built[:200] if _is_needed(work, name, sources)}
    for name in built:
        data = work.files.pop(name)
        if name in needed:
            work.spared[name] = data
    if left_out := [name for name in built if name not in needed]:
        work.notes.append(f"Left out compiled files: {some(left_out)}.")


def _is_needed(work: Work, program: Name, sources: set[str]) -> bool:
    if (home := _home(work, program)) is None:
        return False
    manifest = work.manifest(home)
    if build := manifest.get("build"):
        has_source = program.stem.partition("$")[0] in sources
        return build[0] == "chmod" or (program.suffix in (".o", ".class") and not has_source)
    return PYTHON not in manifest.get("run", [PYTHON]) or _is_quoted(work, program.name)


def followed(members: list[PackedFile]) -> Iterator[tuple[PackedFile, list[PackedFile]]]:
    """Yield each link that leads to files among `members`, with those files under the link's own name."""
    for link in [member for member in members if member.target and ".." not in member.parts][:_MOST_LINKS]:
        target = link.target()[:1000] if link.target else ""
        if not target or re.match(r"/|[A-Za-z]:", target):
            continue
        parts = tuple(posixpath.normpath("/".join((*link.parts[:-1], target))).split("/"))
        if ".." not in parts and link.parts[: len(parts)] != parts:
            found = [each for each in members if each.kind == "file" and each.parts[: len(parts)] == parts]
            if found:
                yield link, [replace(each, parts=link.parts + each.parts[len(parts) :]) for each in found]
