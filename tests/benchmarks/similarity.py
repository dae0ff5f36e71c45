"""Compares the code of a made-up class of 1,000. Run: python -m tests.benchmarks.similarity

It says how many disguised copies are found and how many independent bots are flagged, and exits with status 1
if it takes more than a minute.
"""

import sys
import tempfile
import time
from pathlib import Path

from diam_arena.course.similarity.comparing import Comparison
from diam_arena.course.similarity.report import write_similarity
from tests.course.similarity.made_up_code import made_up_class

SIZE, COPIES, TARGET_SECONDS = 1000, 20, 60


def main():
    authors, copies = made_up_class(SIZE, COPIES)
    lines = sum(text.text.count("\n") for each in authors for text in each.files.values())
    start = time.perf_counter()
    comparison = Comparison(authors)
    with tempfile.TemporaryDirectory() as folder:
        write_similarity(comparison, Path(folder), "Made up")
    seconds = time.perf_counter() - start
    found = {frozenset((pair.student.id, pair.other.id)) for pair in comparison.pairs}
    print(f"{SIZE:,} students, {lines:,} lines: {seconds:.1f} s (target {TARGET_SECONDS} s)")
    for disguise, pairs in copies.items():
        print(f"{disguise}: {len(found.intersection(pairs))} of {len(pairs)} found")
    true = {pair for pairs in copies.values() for pair in pairs}
    independent = {each.id for each in authors}.difference(*true)
    flagged = independent & {key for pair in found for key in pair}
    print(
        f"{len(flagged)} of {len(independent)} independent bots flagged, in {len(found - true)} false pairs"
    )
    return seconds > TARGET_SECONDS


if __name__ == "__main__":
    sys.exit(main())
