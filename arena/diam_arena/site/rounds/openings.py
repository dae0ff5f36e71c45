"""Openings for one round, which no replay has shown."""

from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

from diam_arena.engine.helper import Helper
from diam_arena.game import solver
from diam_arena.game.book import MOST_OPENINGS, Opening, load_book
from diam_arena.game.book.making import find_openings, look_of
from diam_arena.game.book.vetting import LENGTHS
from diam_arena.settings import Settings
from diam_arena.system.machine import usable_cores
from diam_protocol import Game

_SHORTEST = 7
"""The fewest plies in an opening. Shorter ones are so few that a ladder's games would pass through them."""


class Made(NamedTuple):
    openings: list[Opening]
    """The openings, or none if the round must sample the competition's book."""
    book_size: int = 0


def make_openings(settings: Settings, wanted: int, earlier: Sequence[Sequence[str]]) -> Made:
    """Make openings from `settings.seed`, unlike the book's and the `earlier` ones. It may take a while."""
    if not solver.available() or settings.max_plies <= LENGTHS[-1]:
        return Made([])
    with closing(Helper(usable_cores()[-1])) as helper:
        return helper.call(_prove, settings.players, settings.book, settings.seed, wanted, earlier)


def _prove(players: int, book: str, seed: int, wanted: int, earlier: Sequence[Sequence[str]]) -> Made:
    known = (*load_book(book, players), *earlier)
    shown = {look_of(Game(each, players=players)) for each in known if len(each) >= _SHORTEST}
    openings = []
    for size, each in enumerate(
        find_openings(solver.Solver(), players, MOST_OPENINGS, solver.DEPTH, seed), 1
    ):
        if len(each) >= _SHORTEST and look_of(Game(each, players=players)) not in shown:
            openings.append(each)
            if len(openings) == wanted:
                return Made(openings, size)
    return Made([])
