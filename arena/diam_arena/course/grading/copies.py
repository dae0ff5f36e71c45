"""Finds submissions whose code is another's, a starter's or a shipped bot's.

Names of files and white space do not count. Anything subtler is work for `similarity`, which in turn
passes over a program too short to tell a copy from chance.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from diam_arena.bots.builtin import BUILTIN, BUILTIN_FOLDER, SAMPLES
from diam_arena.bots.contents import list_files
from diam_arena.bots.starters import STRATEGY_FILES
from diam_arena.course.grading.examinees import Examinee
from diam_arena.files import decode
from diam_arena.submissions.work import is_source

IDENTICAL = "Identical code"


class Copy(NamedTuple):
    what: str
    examinees: list[Examinee]
    is_shipped: bool = False
    """Whether the code is the arena's own, and not a classmate's."""


def _prints(folder: Path, names: Iterable[str]) -> frozenset[bytes]:
    paths = (folder / name for name in names if is_source(name))
    texts = ("".join(decode(path.read_bytes()).split()) for path in paths)
    return frozenset(
        blake2b(text.encode(errors="replace"), digest_size=16).digest() for text in texts if text
    )


class _Shipped(NamedTuple):
    """The prints of the code that comes with the arena."""

    starters: frozenset[bytes]
    strategies: frozenset[bytes]
    modules: dict[str, frozenset[bytes]]
    bots: dict[str, frozenset[bytes]]


@cache
def _shipped() -> _Shipped:
    starters = SAMPLES / "starters"
    return _Shipped(
        frozenset().union(*(_prints(each, list_files(each, built=True)) for each in starters.iterdir())),
        _prints(starters, (f"{language}/{name}" for language, name in STRATEGY_FILES.items())),
        {path.name: _prints(BUILTIN_FOLDER, [path.name]) for path in sorted(BUILTIN_FOLDER.glob("*.py"))},
        {name: _prints(BUILTIN_FOLDER, files) for name, (_, files) in BUILTIN.items()},
    )


def find_copies(examinees: Iterable[Examinee]) -> Iterator[Copy]:
    given, strategies, shipped, bots = _shipped()
    alike: defaultdict[frozenset[bytes], list[Examinee]] = defaultdict(list)
    borrowed: defaultdict[str, list[Examinee]] = defaultdict(list)
    for examinee in examinees:
        if source := examinee.source:
            code = _prints(source.folder, source.files)
            own = code - given
            if code & strategies and not own:
                borrowed["An unchanged starter"].append(examinee)
            elif bot := next((name for name, prints in bots.items() if prints == own), None):
                borrowed[f"The shipped bot {bot}"].append(examinee)
            elif own:
                alike[own].append(examinee)
                if parts := [name for name, prints in shipped.items() if prints & own]:
                    borrowed[f"Holds the shipped {', '.join(parts)}"].append(examinee)
    for group in alike.values():
        # A group's work is copied to each of its members.
        if len({each.submission.group or each.submission.id for each in group}) > 1:
            yield Copy(IDENTICAL, group)
    yield from (Copy(what, group, True) for what, group in borrowed.items())
