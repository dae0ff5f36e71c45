"""What the games of a ladder that never ends say about each version, and no more than they say."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import pairwise

from diam_arena.game.records import BotKey
from diam_arena.results.ratings import Rating
from diam_arena.results.ratings.running import RunningRatings
from diam_arena.results.scores import Counts, label_of
from diam_arena.tournaments.games import Contender
from diam_arena.tournaments.needs import FIRST_GAMES, Rated, is_unsure

Z = 1.96
"""How many standard errors a 95% interval reaches to each side."""
_CLEAR = 2.58
"""How many standard errors make a lead clear. It is more than `Z`, since a table is looked at many times."""
_ALLOWANCE = 1.1
"""How much an interval is widened, since a ladder chooses rivals, and when to stop, by the results so far."""
_FEWEST_GAMES = 6
_UNKNOWN_ERROR = 350.0
_MOST_EXACT = 1200
"""The most versions with exact intervals, whose time grows by the cube.

Past that number, retired versions get estimates.
"""
_DIGITS = 2
"""The decimals that the fit can vouch for. Ranks and seedings compare these, retired versions' too."""


@dataclass(slots=True)
class Figures:
    """One version's figures."""

    games: int
    guess: float
    """The fit's rating, which is good enough for pairing even when it is not good enough to show."""
    error: float
    """The standard error against the version's own opponents, so the anchor has no part in it."""
    rating: Rating | None
    """The rating to show, if the games support one."""
    is_unsure: bool
    leads: BotKey | None = None
    """The version in the table's next row, if this one is clearly the stronger."""


def as_rated(contender: Contender, found: Mapping[BotKey, Figures], *, is_house_bot: bool) -> Rated:
    """Return a version as the ladder pairs it."""
    if not (figures := found.get(contender[:2])):
        return Rated(contender, 0.0, _UNKNOWN_ERROR, 0, is_house_bot, is_placed=False)
    return Rated(contender, figures.guess, figures.error, figures.games, is_house_bot, bool(figures.rating))


def figures_of(
    ratings: RunningRatings,
    counts: Mapping[BotKey, Counts],
    playing: Collection[BotKey],
    anchor: tuple[BotKey, float] | None,
) -> dict[BotKey, Figures]:
    """Rate each version that has played. `anchor` is the version whose rating is fixed, and that rating."""
    fixed = anchor[0] if anchor else None
    fit = ratings.fit((label_of(anchor[0]), anchor[1]) if anchor else None)
    exact = counts.keys() if len(counts) <= _MOST_EXACT else {*playing, *filter(None, [fixed])}
    intervals = fit.intervals(map(label_of, exact))
    origin = intervals.get(label_of(fixed)) if fixed else None
    origin_error = fit.of(label_of(fixed))[1] if fixed and origin else 0.0
    scale = origin.group if origin else 1
    found = {}
    for bot, tally in counts.items():
        label = label_of(bot)
        (elo, error), rating = fit.of(label), intervals.get(label)
        if bot not in exact:
            reach = Z * math.hypot(error, origin_error)
            rating = Rating(elo, elo - reach, elo + reach, scale)
        # One that no chain of games links to the anchor is not on its scale yet.
        if intervals and rating and rating.group == scale and (bot == fixed or tally.games >= _FEWEST_GAMES):
            rating = _shown(rating, fit.unmeasured(label), _DIGITS if bot in exact else 0)
        else:
            rating = None
        found[bot] = Figures(
            tally.games, elo, error, rating, not rating or (bot != fixed and is_unsure(tally.games, error))
        )
    _hide_the_unplaced(found, counts, playing, fixed)
    table = [bot for bot in playing if bot in found and found[bot].rating]
    for above, below in pairwise(sorted(table, key=lambda bot: -found[bot].guess)):
        lead = found[above].guess - found[below].guess
        have_played = min(counts[above].games, counts[below].games) >= FIRST_GAMES
        if have_played and lead > _CLEAR * fit.error_between(label_of(above), label_of(below)):
            found[above].leads = below
    return found


def _shown(rating: Rating, unmeasured: float, digits: int) -> Rating:
    reach = _ALLOWANCE * (rating.high - rating.elo)
    ends = rating.elo, rating.elo - reach + min(unmeasured, 0), rating.elo + reach + max(unmeasured, 0)
    elo, low, high = (round(each, digits) + 0.0 for each in ends)
    return Rating(elo, low, high, rating.group)


def _hide_the_unplaced(
    found: Mapping[BotKey, Figures],
    counts: Mapping[BotKey, Counts],
    playing: Collection[BotKey],
    anchor: BotKey | None,
) -> None:
    """Take the rating from those whose games bound them on one side only, unless they end the table there.

    Nothing but losses shows no version to be above another, and nothing but wins shows none to be below.
    """
    all_lost = {bot for bot, tally in counts.items() if not tally.wins + tally.draws} - {anchor}
    all_won = {bot for bot, tally in counts.items() if tally.wins == tally.games} - {anchor}
    placed = [
        found[bot].guess for bot in {*playing} - all_lost - all_won if bot in found and found[bot].rating
    ]
    lowest, highest = min(placed, default=math.inf), max(placed, default=-math.inf)
    for bot, each in found.items():
        if (bot in all_lost and each.guess > lowest) or (bot in all_won and each.guess < highest):
            each.rating, each.is_unsure = None, True
