"""Puts bots in order, and says what broke each tie."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, takewhile
from typing import NamedTuple

from diam_arena.text import one_line

SHARED = "shared"
_MOST_NAMED = 6


class Measure(NamedTuple):
    name: str
    values: Mapping[str, float]
    """By bot. More is better."""


class Place(NamedTuple):
    rank: int
    bot: str
    tie_break: str | None


def ranked(bots: Iterable[str], measures: Sequence[Measure]) -> tuple[list[Place], list[str]]:
    """Order bots by the first measure, with the others breaking ties in turn.

    Also returns each tie in words.
    """
    places: list[Place] = []
    ties = []
    for level in _level_on(measures[0], sorted(bots)):
        for group, reason in _split(level, measures[1:], None):
            rank = len(places) + 1
            places += [Place(rank, bot, reason) for bot in group]
        if len(level) > 1:
            order = [place.bot for place in places[-len(level) :]]
            opening = f"{_listed(order)} are level on {_all_level_on(order, measures)}."
            ties.append(" ".join([opening, *_explained(order, measures[1:], whole=True)]))
    return places, ties


def _all_level_on(bots: Sequence[str], measures: Sequence[Measure]) -> str:
    names = [each.name for each in takewhile(lambda each: len(_level_on(each, bots)) == 1, measures)]
    return _listed(names) if len(names) > 1 else names[0]


def _level_on(measure: Measure, bots: Sequence[str]) -> list[list[str]]:
    order = sorted(bots, key=lambda bot: -measure.values[bot])
    return [list(level) for _, level in groupby(order, key=measure.values.__getitem__)]


def _split(
    bots: list[str], measures: Sequence[Measure], reason: str | None
) -> Iterator[tuple[list[str], str | None]]:
    if len(bots) == 1 or not measures:
        yield bots, reason if len(bots) == 1 else SHARED
        return
    for level in _level_on(measures[0], bots):
        yield from _split(level, measures[1:], measures[0].name)


def _explained(bots: list[str], measures: Sequence[Measure], *, whole: bool) -> Iterator[str]:
    if not measures:
        yield "They share the rank." if whole else f"{_listed(bots)} share a rank."
        return
    measure, levels = measures[0], _level_on(measures[0], bots)
    if len(levels) > 1:
        figures = [f"{bot} {round(measure.values[bot], 2):,.12g}" for level in levels for bot in level]
        yield f"{'By' if whole else 'Then by'} {measure.name}: {_listed(figures)}."
    for level in levels:
        if len(level) > 1:
            yield from _explained(level, measures[1:], whole=whole and len(levels) == 1)


def _listed(items: Sequence[str]) -> str:
    shown = [*map(one_line, items[:_MOST_NAMED])]
    last = f"{len(items) - _MOST_NAMED:,} more" if len(items) > _MOST_NAMED else shown.pop()
    return f"{', '.join(shown)} and {last}"
