"""Ranks the pairs of authors who share fingerprints.

A fingerprint is a hash of a run of tokens, which renaming and reformatting do not change.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from diam_arena.course.similarity.authors import Author, handed_out, shipped
from diam_arena.course.similarity.tokens import Text, tokenise

LEAST_SHARE = 0.5
LEAST_PRINTS = 60
"""The fewest shared fingerprints that count, which is about eight lines. Fewer can be the same by chance."""
MOST_PAIRS = 5
"""The most pairs for each student, so that a hundred copies of one bot are not five thousand pairs."""

Hashes = NDArray[np.uint64]
RUN = 12
"""The number of tokens in one fingerprint."""
_MIX = np.uint64(0x9E3779B97F4A7C15)


class Prints(NamedTuple):
    hashes: NDArray[np.uint64]
    """A hash for the run that starts at each token."""
    lines: NDArray[np.int32]
    """The line of each token."""


def members_in(words: list[str]) -> set[str]:
    """Return the names that follow a dot."""
    return {word for before, word in pairwise(words) if before == "." and word[0] == " "}


def prints_of(words: list[str], lines: list[int], fixed: Collection[str]) -> Prints:
    """Return the fingerprints of a file's tokens.

    A name counts only by where else it stands in the run, so `a + a` is `b + b` and is not `a + b`.

    After a dot, one of the `fixed` names counts as itself, since no copier can rename the SDK's.
    """
    codes, gaps = [], []
    last: dict[str, int] = {}
    for at, word in enumerate(words):
        if word[0] == " " and not (word in fixed and words[at - 1] == "."):
            codes.append(1)
            gaps.append(min(at - last.get(word, -RUN), RUN))
            last[word] = at
        else:
            codes.append(_code(word))
            gaps.append(RUN)
    code, gap = np.array(codes, np.uint64), np.array(gaps, np.uint64)
    runs = max(len(words) - RUN + 1, 0)
    hashes = np.zeros(runs, np.uint64)
    for offset in range(RUN):
        back = gap[offset : offset + runs]
        hashes = (hashes + code[offset : offset + runs] + back * (back <= offset)) * _MIX
        hashes ^= hashes >> np.uint64(29)
    return Prints(hashes, np.array(lines, np.int32))


@lru_cache(4096)
def _code(word: str) -> int:
    return crc32(word.encode(errors="replace")) << 8


@dataclass(frozen=True)
class Pair:
    student: Author
    other: Author
    share: float
    """The part of the smaller program's own code that both have, from 0 to 1. Rare code weighs more."""
    prints: int


class Comparison:
    """Compares each student with the others, the `earlier` ones and what is shipped.

    Making it may raise MachineError. The code of the starters, and of those in `kit`, is left out.
    """

    def __init__(
        self, students: Sequence[Author], earlier: Sequence[Author] = (), kit: Path | None = None
    ) -> None:
        references, given = list(shipped()), list(handed_out(kit))
        public = tokenise([*given, *_texts(references)], lambda words, lines: (words, lines))
        fixed = {name for words, _ in public.values() for name in members_in(words)}
        self._prints: dict[Text, Prints] = {text: prints_of(*found, fixed) for text, found in public.items()}
        others = (text for text in _texts((*students, *earlier)) if text not in public)
        self._prints |= tokenise(others, lambda words, lines: prints_of(words, lines, fixed))
        self._given = self._hashes(given)
        own = {each: self._own(each) for each in (*students, *earlier, *references)}
        pairs = list(_with_references(students, references, own))
        # Two who each took the same example have not copied from one another.
        known = _union([own[each] for each in references])
        private = {each: _without(own[each], known) for each in (*students, *earlier)}
        pairs += _among(students, private)
        self.pairs = sorted(pairs, key=lambda pair: (-round(pair.share, 2), -pair.prints, pair.student.id))
        self.unread = [
            (each, names)
            for each in students
            if (names := (*each.unread, *(n for n, text in each.files.items() if text not in self._prints)))
        ]
        """The students' files that were too large, or too slow to read."""

    def shared_lines(self, author: Author, other: Author) -> dict[str, set[int]]:
        """Return the lines, from 0, in each of `author`'s files that `other` has too."""
        theirs, found = self._own(other), {}
        for name, text in author.files.items():
            if (prints := self._prints.get(text)) is not None:
                starts = np.flatnonzero(np.isin(prints.hashes, theirs))
                if starts.size:
                    found[name] = set(prints.lines[starts[:, None] + np.arange(RUN)].ravel().tolist())
        return found

    def _own(self, author: Author) -> Hashes:
        return _without(self._hashes(list(author.files.values())), self._given)

    def _hashes(self, texts: Sequence[Text]) -> Hashes:
        return _union([self._prints[text].hashes for text in texts if text in self._prints])


def _texts(authors: Sequence[Author]) -> Iterator[Text]:
    return (text for author in authors for text in author.files.values())


def _union(many: Sequence[Hashes]) -> Hashes:
    return np.unique(np.concatenate([np.zeros(0, np.uint64), *many]))


def _has(hashes: Hashes, wanted: Hashes) -> NDArray[np.bool_]:
    """Say which of `wanted` are in the sorted `hashes`."""
    return np.searchsorted(hashes, wanted, "right") > np.searchsorted(hashes, wanted, "left")


def _without(hashes: Hashes, unwanted: Hashes) -> Hashes:
    return hashes[~_has(unwanted, hashes)]


def _with_references(
    students: Sequence[Author], references: Sequence[Author], own: dict[Author, Hashes]
) -> Iterator[Pair]:
    """Pair the students with the shipped code that they are like.

    Shipped bots share code, so only the nearest count.
    """
    for each in students:
        pairs = [
            Pair(each, other, shared / min(own[each].size, own[other].size), shared)
            for other in references
            if (shared := int(_has(own[each], own[other]).sum())) >= LEAST_PRINTS
        ]
        close = [pair for pair in pairs if pair.share >= LEAST_SHARE]
        yield from (pair for pair in close if pair.prints >= 0.9 * max(other.prints for other in close))


def _among(students: Sequence[Author], own: dict[Author, Hashes]) -> Iterator[Pair]:
    """Pair the students with other authors.

    `own` has the students first. A print weighs less the more authors have it, as an idiom's does.
    """
    authors = list(own)
    if len(authors) < 2:
        return
    sizes = [hashes.size for hashes in own.values()]
    owners = np.repeat(np.arange(len(authors), dtype=np.int32), sizes)
    _, prints, holders = np.unique(np.concatenate([*own.values()]), return_inverse=True, return_counts=True)
    # A copy has two holders, and must weigh as much as code that nobody else has.
    weights = 1 / np.sqrt(np.maximum(holders, 2))
    totals = np.bincount(owners, weights[prints], len(authors))
    by_print, ends = owners[np.argsort(prints, kind="stable")], np.cumsum(holders)
    seen = set()
    for at, mine in enumerate(np.split(prints, np.cumsum(sizes))[: len(students)]):
        mine = mine[holders[mine] > 1]
        counts = holders[mine]
        sharers = by_print[np.repeat(ends[mine] - np.cumsum(counts), counts) + np.arange(counts.sum())]
        shared = np.bincount(sharers, minlength=len(authors))
        weight = np.bincount(sharers, np.repeat(weights[mine], counts), len(authors))
        shares = weight / np.maximum(np.minimum(totals, totals[at]), 1e-9)
        close = np.flatnonzero((shared >= LEAST_PRINTS) & (shares >= LEAST_SHARE)).tolist()
        group = authors[at].group
        close = [other for other in close if other != at and not (group and authors[other].group == group)]
        for other in sorted(close, key=lambda other: -shares[other])[:MOST_PAIRS]:
            if (other, at) not in seen:
                seen.add((at, other))
                yield Pair(authors[at], authors[other], min(float(shares[other]), 1), int(shared[other]))
