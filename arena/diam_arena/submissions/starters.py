"""Knows a starter in another language by its strategy file, and puts back what was lost on the way."""

import re
from collections.abc import Collection, Iterable
from functools import cache
from hashlib import blake2b
from pathlib import Path

from diam_arena.bots.contents import list_files
from diam_arena.bots.starters import STRATEGY_FILES, starter_files
from diam_arena.submissions.work import TOP, Name, Work, is_code, is_source, some

Starter = dict[Name, bytes]
_MANIFEST = Name("bot.toml")
_STRATEGIES = [Name(path) for language, path in STRATEGY_FILES.items() if language != "python"]
_LARGEST = 64 << 10  # No starter has a larger file.
_MAIN = re.compile(rb"\b(?:int|fn|func|void) main\s*\(")


def is_at_top(names: Iterable[str]) -> bool:
    """Whether a folder that holds files of these names is a starter's."""
    known = {strategy.name for strategy in _STRATEGIES} | {"Cargo.toml", "pom.xml", "go.mod"}
    return not known.isdisjoint(names)


def is_kit(names: Collection[str]) -> bool:
    """Whether a folder that holds these names is an assignment's kit, with a starter in each language."""
    folders = {f"bot-{language}" for language in STRATEGY_FILES}
    return len(folders.intersection(names)) > 1 and {*names} <= folders | {
        "HANDOUT.md",
        "rubric.toml",
        "board.svg",
    }


def mark_of(data: bytes) -> str:
    """Return a hash that is the same for files that differ only in white space."""
    return blake2b(b"".join(data[:_LARGEST].split()), digest_size=6).hexdigest()


def handed_out(kit: Path | None = None) -> frozenset[str]:
    """Return the marks of every starter's files, as shipped and in the teacher's `kit`."""
    folders = kit.glob("bot-*/") if kit else ()
    own = (folder / name for folder in folders for name in list_files(folder, built=True) if is_code(name))
    return _shipped() | {mark_of(path.read_bytes()) for path in own if path.is_file()}


def is_unchanged(work: Work, folder: Name, given: Collection[str]) -> bool:
    """Whether all the code in `folder` is as it was handed out."""
    code = [data for name, data in work.beneath(folder).items() if is_source(name.name)]
    return bool(code) and all(mark_of(data) in given for data in code)


@cache
def _shipped() -> frozenset[str]:
    return frozenset(mark_of(data) for starter in (*_others(), _python()) for data in starter.values())


def marks(work: Work) -> list[Name]:
    """Return the strategy files in `work`."""
    known = {strategy.name for strategy in _STRATEGIES}
    return [name for name in work.files if name.name in known]


def complete(work: Work, strategy: Name) -> Name:
    """Make the starter around `strategy`, one of `marks`, whole again. Returns its folder."""
    fits = [starter for starter in _others() if _strategy(starter).name == strategy.name]
    starter = max(fits, key=lambda starter: _likeness(work.beneath(strategy.parent), starter))
    expected = _strategy(starter).parts
    root = (
        strategy.parents[len(expected) - 1]
        if strategy.parts[-len(expected) :] == expected
        else strategy.parent
    )
    _nest(work, root, starter)
    # A second main function would not build.
    has_own_main = any(
        name not in starter and _MAIN.search(data, 0, 1 << 20) and "test" not in str(name).lower()
        for name, data in work.beneath(root).items()
    )
    added = []
    for name, data in sorted(starter.items()):
        is_needed = name.name not in ("README.md", ".gitignore") and (name == _MANIFEST or not has_own_main)
        if is_needed and work.is_free(root / name):
            work.files[root / name] = data
            added.append(name)
    work.notes.append(f"Added from the starter that {strategy.name} belongs to: {some(added, 12)}.")
    return root


def restore_layout(work: Work, root: Name, given: Collection[str]) -> None:
    """If the bot in `root` has a starter's manifest but has lost that starter's folders, restore them."""
    build = work.manifest(root).get("build")
    if build and mark_of(work.files[root / _MANIFEST]) in given:
        for starter in _others():
            if f'"{build[0]}"'.encode() in starter[_MANIFEST]:
                _nest(work, root, starter)


def _nest(work: Work, root: Name, starter: Starter) -> None:
    """Put files that were uploaded one by one back into the starter's folders."""
    strategy = _strategy(starter)
    if strategy.parent == TOP or root / strategy in work.files or root / strategy.name not in work.files:
        return
    if work.mentions('path = "main.rs"') or work.mentions("<sourceDirectory>"):
        return
    loose = [name for name in work.beneath(root) if name.parent == TOP and name.suffix == strategy.suffix]
    for name in sorted(loose, key=lambda name: name.name != strategy.name)[:200]:
        if work.is_free(place := root / strategy.parent / name):
            work.move(root / name, place)
    work.notes.append(f"Moved the {strategy.suffix} files into {strategy.parent}, as in the starter.")


def _likeness(own: Starter, starter: Starter) -> int:
    """Count the lines in common, which tell apart two starters in one language."""
    return sum(
        len({*own[name][:_LARGEST].splitlines()} & {*starter[name].splitlines()})
        for name in own.keys() & starter
    )


def _strategy(starter: Starter) -> Name:
    return next(name for name in _STRATEGIES if name in starter)


def _python() -> Starter:
    return {Name(name): data for name, data in starter_files("python").items()}


@cache
def _others() -> list[Starter]:
    forms = [starter_files(language) for language in STRATEGY_FILES if language != "python"]
    forms.append(starter_files("cpp", stdio=True))
    return [{Name(name): data for name, data in form.items()} for form in forms]
