"""The page's figures on a league's games as a whole, and on each seat."""

from collections import Counter, defaultdict
from itertools import accumulate
from typing import Any

from diam_arena.report.page.listing import Listing
from diam_arena.results.tables import Score
from diam_protocol._for_arena import SEAT_TEAMS


def score_data(score: Score) -> dict[str, int]:
    return {"wins": score.wins, "draws": score.draws, "losses": score.losses}


def endings(listing: Listing) -> list[tuple[str, int]]:
    counted = Counter[str]()
    for kind, games in zip(listing.kinds, listing.counts, strict=True):
        counted[kind.ending.reason] += games
    return counted.most_common()


def first_player(listing: Listing) -> dict[str, int]:
    """The score of the side that moves first, without the games that both sides lost."""
    score = Score()
    for kind, games in zip(listing.kinds, listing.counts, strict=True):
        if kind.ending.score(0) or kind.ending.score(1):
            score.add(_repeated(kind.ending.score(0), games))
    return score_data(score)


def by_seat(listing: Listing) -> dict[int, list[dict[str, int]]]:
    """Each bot's score in each seat that it took, by the bot's number."""
    scores: defaultdict[tuple[int, int], Score] = defaultdict(Score)
    for kind, games in zip(listing.kinds, listing.counts, strict=True):
        for seat, (bot, team) in enumerate(zip(kind.seated, SEAT_TEAMS[len(kind.seated)], strict=True)):
            scores[bot, seat].add(_repeated(kind.ending.score(team), games))
    found: defaultdict[int, list[dict[str, int]]] = defaultdict(list)
    for bot, seat in sorted(scores):
        found[bot].append({"seat": seat} | score_data(scores[bot, seat]))
    return found


def lengths(counted: Counter[int]) -> dict[str, Any] | None:
    """The figures on the games' lengths. `counted` has the games of each length in plies."""
    if not counted:
        return None
    counts = [counted[plies] for plies in range(max(counted) + 1)]
    half = counted.total() / 2
    median = next(plies for plies, seen in enumerate(accumulate(counts)) if seen >= half)
    return {"counts": counts, "shortest": min(counted), "median": median, "longest": max(counted)}


def _repeated(points: float, games: int) -> Score:
    return Score(games, games * (points == 1), games * (points == 0.5))
