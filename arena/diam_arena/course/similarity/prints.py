"""Fingerprints: a hash of every run of tokens, which renaming and reformatting do not change."""

from collections.abc import Collection
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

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
