"""Knows a starter in another language by its strategy file, and puts back what was lost on the way."""

import re
from collections.abc import Iterable
from functools import cache

from diam_arena.bots.intake.work import TOP, Name, Work, some
from diam_arena.bots.starters import STRATEGY_FILES, starter_files

Starter = dict[Name, bytes]
_MANIFEST = Name("bot.toml")
_STRATEGIES = [Name(path) for language, path in STRATEGY_FILES.items() if language != "python"]
_MAIN = re.compile(rb"\b(?:int|fn|func|void) main\s*\(")


def is_at_top(names: Iterable[str]) -> bool:
    """Whether a folder that holds files of these names is a starter's."""
    known = {strategy.name for strategy in _STRATEGIES} | {"Cargo.toml", "pom.xml", "go.mod"}
    return not known.isdisjoint(names)


def is_unchanged_python(data: bytes) -> bool:
    return data.split() == _python().split()


def marks(work: Work) -> list[Name]:
    """The strategy files in `work`."""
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
        name not in starter and _MAIN.search(data) and "test" not in str(name).lower()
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


def restore_layout(work: Work, root: Name) -> None:
    """If the bot in `root` has a starter's manifest but has lost that starter's folders, restore them."""
    for starter in _others():
        if work.files[root / _MANIFEST].split() == starter[_MANIFEST].split():
            _nest(work, root, starter)


def _nest(work: Work, root: Name, starter: Starter) -> None:
    """Files uploaded one by one arrive without their folders."""
    strategy = _strategy(starter)
    if strategy.parent == TOP or root / strategy in work.files or root / strategy.name not in work.files:
        return
    if work.mentions('path = "main.rs"') or work.mentions("<sourceDirectory>"):
        return
    for name in work.beneath(root):
        place = root / strategy.parent / name
        if name.parent == TOP and name.suffix == strategy.suffix and work.is_free(place):
            work.move(root / name, place)
    work.notes.append(f"Moved the {strategy.suffix} files into {strategy.parent}, as in the starter.")


def _likeness(own: Starter, starter: Starter) -> int:
    """The lines in common, which tell apart two starters in one language."""
    return sum(
        len({*own[name].splitlines()} & {*starter[name].splitlines()}) for name in own.keys() & starter
    )


def _strategy(starter: Starter) -> Name:
    return next(name for name in _STRATEGIES if name in starter)


@cache
def _others() -> list[Starter]:
    forms = [starter_files(language) for language in STRATEGY_FILES if language != "python"]
    forms.append(starter_files("cpp", stdio=True))
    return [{Name(name): data for name, data in form.items()} for form in forms]


@cache
def _python() -> bytes:
    return starter_files("python")["bot.py"]
