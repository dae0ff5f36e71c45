"""The figures of the site's ladder in docs/reference/ratings.md.

Run `python -m tests.benchmarks.ladder`; it fails on a missed target.
"""

import sys

from tests.benchmarks.ratings import show
from tests.tournaments.endless_simulation import (
    Tally,
    better,
    clusters,
    often_worse,
    season,
    spread,
    two_leaders,
)

FIRST_SEED = 2000
"""The ladder was tuned on lower seeds."""
SEASONS = [
    ("10 entrants, 200 to 1,200", 40, spread(10, 200, 1200), better, 6),
    ("8 entrants, 0 to 3,000", 30, spread(8, 0, 3000), better, 6),
    ("8 entrants, near 1,900 or 2,900", 30, clusters(8, 1900, 2900), better, 6),
    ("8 entrants whose versions get worse", 30, spread(8, 600, 2000), often_worse, 10),
    ("60 entrants, 0 to 2,000", 4, spread(60, 0, 2000), often_worse, 20),
]
LEADERS = [(0, 500), (0, 1000), (30, 500), (100, 500)]


def seasons():
    rows = []
    for name, ladders, *field in SEASONS:
        tally = Tally()
        for seed in range(FIRST_SEED, FIRST_SEED + ladders):
            season(seed, tally, *field)
        shares = map(tally.share, ("shown", "covered", "covered early", "settled", "wrongly settled"))
        rows.append((name, ladders, *(100 * share for share in shares)))
    show(rows, ["Field", "Ladders", "Shown", "Covered", "In games 20 to 39", "Settled", "Of those, wrong"])
    return all(min(row[3:5]) >= 94 and row[6] <= 5 for row in rows)


def leaders():
    rows = []
    for lead, gap in LEADERS:
        tally = Tally()
        for seed in range(FIRST_SEED, FIRST_SEED + 50):
            two_leaders(seed, tally, lead, gap, games=340)
        rows.append(
            (lead, gap, *(100 * tally.share(what) for what in ("to the anchor", "told apart", "covered")))
        )
    show(rows, ["Lead", "Above the anchor", "Games with the anchor", "Told apart", "Covered"])
    return all(row[2] <= 25 and row[4] >= 94 and (row[0] or row[3] <= 5) for row in rows)


if __name__ == "__main__":
    missed = [part.__name__ for part in (leaders, seasons) if not part()]
    sys.exit(f"Missed the target for: {', '.join(missed)}" if missed else 0)
