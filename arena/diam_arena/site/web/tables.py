"""The data of the `standings` component, for the ladder, a round and the season."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.urls import reverse

from diam_arena.site.models import Entrant, Round
from diam_arena.site.services.access import Visit
from diam_arena.site.services.round_tables import RoundRow, SeasonRow
from diam_arena.site.services.standings import Standing

_FIGURES = ("rank", "games", "wins", "draws", "losses", "forfeits", "elo", "elo_low", "elo_high")
_HOUSE = {"text": "house", "title": "It comes with Diam Arena"}
_DISQUALIFIED = {"text": "disqualified", "tone": "bad", "title": "It is taken out of the season's table"}
_WITHDRAWN = {"text": "withdrawn", "title": "It plays no further round"}
_BYES = {"key": "byes", "label": "Byes", "kind": "detail"}
_UNSURE = {
    "text": "unsure",
    "tone": "warn",
    "title": "It ranks by the low end of its interval, until it has played more",
}


class Links:
    """Where each row leads, and which is the visitor's own. Without a visit, no row does either."""

    def __init__(self, visit: Visit | None = None) -> None:
        self._own = visit and visit.entrant and visit.entrant.id
        self._address = visit and reverse("entrant", args=[visit.competition.slug, 0]).removesuffix("0")

    def of(self, entrant: int) -> dict[str, Any]:
        return {"href": f"{self._address}{entrant}", "own": entrant == self._own} if self._address else {}


def ladder_data(rows: Iterable[Standing], links: Links) -> dict[str, Any]:
    return {
        "rows": [
            {name: getattr(row, name) for name in _FIGURES}
            | {"name": row.entrant, "badges": [_HOUSE] * row.is_house_bot + [_UNSURE] * row.is_unsure}
            | links.of(row.entrant_id)
            for row in rows
        ]
    }


def _who(entrant: Entrant, links: Links) -> dict[str, Any]:
    badges = [_HOUSE] * entrant.is_house_bot + [_DISQUALIFIED] * bool(entrant.disqualified_for)
    badges += [_WITHDRAWN] * entrant.is_withdrawn
    return {"name": entrant.name, "badges": badges} | links.of(entrant.id)


def _movement(rows: Iterable[RoundRow | SeasonRow]) -> list[object]:
    return ["movement"] * any(row.movement is not None for row in rows)


def round_data(rows: Sequence[RoundRow], columns: Iterable[object], links: Links) -> dict[str, Any]:
    """`columns` are the format's. A round has no rating, which is the ladder's business."""
    byes = [_BYES] * any(row.figures.get("byes") for row in rows)
    return {
        "columns": [*_movement(rows), *(each for each in columns if each != "elo"), *byes, "version"],
        "rows": [
            {name: value for name, value in row.figures.items() if not name.startswith(("bot", "elo"))}
            | {
                "movement": row.movement,
                "version": "\u2013" if row.entrant.is_house_bot else f"v{row.version}",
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
