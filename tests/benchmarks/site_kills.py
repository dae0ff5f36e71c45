"""Kills a site's server, runner and workers at seeded moments.

python -m tests.benchmarks.site_kills [KILLS [SEED]]
"""

import sys
import tempfile
from pathlib import Path

from tests.site.kills import survive_kills


def main(kills=50, seed=1):
    with tempfile.TemporaryDirectory() as scratch:
        uploads, games = survive_kills(Path(scratch, "site"), kills, seed, jobs=2)
    print(
        f"{kills} kills: all {uploads} acknowledged uploads got the right verdict, "
        f"and none of {games:,} games was lost, doubled or forfeited."
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
