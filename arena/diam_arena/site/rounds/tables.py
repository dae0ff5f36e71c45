"""The table of a finished round, and the season's, which adds the rounds up."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from diam_arena.site.changes import until_changed
from diam_arena.site.competitions.models import Competition
from diam_arena.site.ladder.tables import HOUSE_BADGE, Links, badges
from diam_arena.site.people.models import Entrant
from diam_arena.site.rounds.models import Round, RoundEntry
from diam_arena.site.rounds.rules import rounds_of

SEASON_RULE = (
    "In a round with N entrants, first place earns 100 points, and each place below it earns 100/N fewer. "
    "House bots that play in it count as entrants. Those who share a rank share the points of their places. "
    "A round that an entrant missed earns nothing, "
    "and finals do not count. A disqualified entrant is taken out of every round, so those below it move up. "
    "Ranks go by the exact sums, which the table rounds."
)
_DISQUALIFIED = {"text": "disqualified", "tone": "bad", "title": "It is taken out of the season's table"}
_WITHDRAWN = {"text": "withdrawn", "title": "It plays no further round"}
_BYES = {"key": "byes", "label": "Byes", "kind": "detail"}


@dataclass(frozen=True)
class RoundRow:
    rank: int
    entrant: Entrant
    version: int
    version_number: int
    movement: int | None
    """The places gained since the round before, or None if the entrant did not play in both."""
    figures: dict[str, Any]


@dataclass(frozen=True)
class SeasonRow:
    rank: int
    entrant: Entrant
    points: float
    movement: int | None
    """The places gained through the last round."""
    by_round: dict[int, float]
    """The points earned in each round, by the round's number."""


def counted_rounds(competition: Competition) -> list[Round]:
    return [each for each in rounds_of(competition) if each.counts_for_the_season]


def champion_of(competition: Competition) -> RoundEntry | None:
    """Return the winner of the last final that everyone may see, unless it is disqualified."""
    played = [each for each in rounds_of(competition) if each.is_final and each.games]
    finals = [each for each in played if not each.is_hidden and not each.is_struck_out]
    if not finals:
        return None
    return finals[-1].entries.filter(rank=1, entrant__disqualified_for="").select_related("entrant").first()


def round_table(round: Round) -> list[RoundRow]:
    """Return a round's table, which is empty until it has finished. The caller must keep a final hidden."""
    counted, before = counted_rounds(round.competition), {}
    if round in counted[1:]:
        before = dict(counted[counted.index(round) - 1].entries.values_list("entrant", "rank"))
    entries = round.entries.exclude(rank=None).select_related("entrant", "version").order_by("rank", "seed")
    return [
        RoundRow(
            rank,
            each.entrant,
            each.version_id,
            each.version.number,
            _gain(before.get(each.entrant_id), rank),
            _figures(each),
        )
        for each in entries
        if (rank := each.rank)
    ]


def _figures(entry: RoundEntry) -> dict[str, Any]:
    """Return an entry's row, which calls nobody the champion whose win does not stand."""
    figures: dict[str, Any] = entry.figures
    is_void = entry.entrant.disqualified_for or entry.round.is_struck_out
    return figures | {"reached": "First"} if is_void and figures.get("reached") == "Champion" else figures


def _gain(before: int | None, now: int) -> int | None:
    return None if before is None else before - now


def _places(merits: Mapping[int, int | Fraction]) -> dict[int, tuple[int, int]]:
    """Return the first and the last of the places that each key shares. More merit is better."""
    spans, above = {}, 0
    for merit, level in sorted(Counter(merits.values()).items(), reverse=True):
        spans[merit] = above + 1, above + level
        above += level
    return {key: spans[merit] for key, merit in merits.items()}


def points_earned(ranks: Mapping[int, int]) -> dict[int, Fraction]:
    """Return each entrant's points by SEASON_RULE. They are exact, so that equal sums share a rank."""
    size = len(ranks)
    places = _places({entrant: -rank for entrant, rank in ranks.items()})
    return {
        each: Fraction(50 * (2 * size + 2 - first - last), size) for each, (first, last) in places.items()
    }


def _totals(rounds: Iterable[Mapping[int, Fraction]]) -> dict[int, Fraction]:
    totals: defaultdict[int, Fraction] = defaultdict(Fraction)
    for earned in rounds:
        for entrant, points in earned.items():
            totals[entrant] += points
    return totals


@until_changed
def season_table(competition: Competition) -> list[SeasonRow]:
    counted = counted_rounds(competition)
    entries = RoundEntry.objects.filter(round__in=counted, entrant__disqualified_for="")
    ranks: defaultdict[int, dict[int, int]] = defaultdict(dict)
    for round_id, entrant, rank in entries.values_list("round", "entrant", "rank"):
        if rank:
            ranks[round_id][entrant] = rank
    earned = {each.number: points_earned(ranks[each.id]) for each in counted}
    totals = _totals(earned.values())
    now, before = _places(totals), _places(_totals([*earned.values()][:-1]))
    rows = [
        SeasonRow(
            now[each.id][0],
            each,
            float(totals[each.id]),
            _gain(before[each.id][0] if each.id in before else None, now[each.id][0]),
            {number: float(points[each.id]) for number, points in earned.items() if each.id in points},
        )
        for each in competition.entrants.all()
        if each.id in totals
    ]
    return sorted(rows, key=lambda row: (row.rank, row.entrant.name.casefold()))


def _who(entrant: Entrant, links: Links) -> dict[str, Any]:
    own = badges(
        (HOUSE_BADGE, entrant.is_house_bot),
        (_DISQUALIFIED, entrant.disqualified_for),
        (_WITHDRAWN, entrant.is_withdrawn),
    )
    return {"name": entrant.name, "badges": own} | links.of(entrant.id)


def _movement(rows: Iterable[RoundRow | SeasonRow]) -> list[object]:
    return ["movement"] if any(row.movement is not None for row in rows) else []


def round_data(rows: Sequence[RoundRow], columns: Iterable[object], links: Links) -> dict[str, Any]:
    """Return a round's data for the `standings` component, with its format's `columns` but no rating."""
    byes = [_BYES] if any(row.figures.get("byes") for row in rows) else []
    return {
        "columns": [*_movement(rows), *(each for each in columns if each != "elo"), *byes, "version"],
        "rows": [
            {name: value for name, value in row.figures.items() if not name.startswith(("bot", "elo"))}
            | {
                "movement": row.movement,
                "version": "\u2013" if row.entrant.is_house_bot else f"v{row.version_number}",
            }
            | _who(row.entrant, links)
            for row in rows
        ],
    }


def season_data(rows: Sequence[SeasonRow], rounds: Iterable[Round], links: Links) -> dict[str, Any]:
    each_round = [
        {"key": f"r{each.number}", "label": f"R{each.number}", "title": each.name, "kind": "detail"}
        for each in rounds
    ]
    return {
        "columns": [*_movement(rows), "points", *each_round],
        "rows": [
            {"rank": row.rank, "points": round(row.points, 1), "movement": row.movement}
            | {f"r{number}": round(points, 1) for number, points in row.by_round.items()}
            | _who(row.entrant, links)
            for row in rows
        ],
    }
