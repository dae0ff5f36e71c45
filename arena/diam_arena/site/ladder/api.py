"""The API's routes for the ladder and unrated matches. A game's fields are this fixed list."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema
from ninja.pagination import paginate

from diam_arena.report.search_words import RESULTS
from diam_arena.site.api import answers, visit_of
from diam_arena.site.ladder import rules
from diam_arena.site.ladder.games import (
    Search,
    SeenGame,
    SeenGames,
    game_details,
    ladder_games,
    version_numbers,
)
from diam_arena.site.ladder.tables import LadderRow, standings

router = Router()


class FaultOut(Schema):
    seat: int
    reason: str
    detail: str = ""


class LimitsOut(Schema):
    move_ms: int | None
    clock_ms: int | None
    increment_ms: int
    start_ms: int | None
    memory_bytes: int | None
    fresh_process: bool
    packages: str | None


class GameOut(Schema):
    id: str
    players: int
    seats: list[str]
    teams: list[int]
    opening: int
    moves: list[str]
    times_ms: list[float | None]
    winner: int | None
    scores: list[float]
    reason: str
    played_at: str | None
    faults: list[FaultOut]
    max_plies: int
    limits: list[LimitsOut] | None
    version_numbers: list[int | None]
    is_replaced: bool
    seeds: list[int] | None = None
    infos: list[str | None] | None = None


class InfoOut(Schema):
    ply: int
    info: str


class OwnFault(Schema):
    reason: str
    detail: str
    cure: str


class SeatLog(Schema):
    seat: int
    entrant: str
    log: str
    infos: list[InfoOut]
    faults: list[OwnFault]


class GamesQuery(Schema):
    """The flags of `diam-arena games`, by the same names."""

    entrant: str = ""
    bot: str = ""
    opponent: str = ""
    result: str = Field("", json_schema_extra={"enum": ["", *RESULTS.values(), *RESULTS]})
    reason: str = ""
    version: int | None = None
    prefix: str = ""
    all: bool = True

    @property
    def search(self) -> Search:
        entrant = self.entrant or self.bot
        return Search(entrant, self.opponent, self.result, self.version, self.reason, self.prefix)


def shown_games(games: Sequence[SeenGame]) -> list[dict[str, Any]]:
    """Return games as GameOut. A reader who has no seat in one does not get its private fields at all."""
    shown = []
    for game, numbers in zip(games, version_numbers(games), strict=True):
        data: dict[str, Any] = asdict(game.record)
        data |= {"version_numbers": numbers, "is_replaced": game.is_replaced}
        if not game.own_seats:
            del data["seeds"], data["infos"]
        for fault in data["faults"]:
            if fault["seat"] not in game.own_seats:
                del fault["detail"]
        shown.append(data)
    return shown


class ListedGames:
    """The games that a query finds, of which only one page is read."""

    def __init__(self, games: SeenGames, query: GamesQuery) -> None:
        self._games = games if query.all else games.without_replaced()

    def __len__(self) -> int:
        return len(self._games)

    def __getitem__(self, part: slice) -> list[dict[str, Any]]:
        return shown_games(self._games[part])


@router.get("/competitions/{slug}/games", response=answers(list[GameOut]), exclude_unset=True)
@paginate
def list_games(request: HttpRequest, slug: str, query: Query[GamesQuery]) -> ListedGames:
    """Rated games, the newest first, by the words of `diam-arena games`.

    `opponent`, `result` and `version` are those of `entrant`, for which `bot` is another name. `prefix` is
    the start of an id. With `all=false`, games that were played again are left out.
    """
    return ListedGames(ladder_games(visit_of(request, slug), query.search), query)


@router.get("/competitions/{slug}/games/{id}", response=answers(GameOut), exclude_unset=True)
def get_game(request: HttpRequest, slug: str, id: str) -> dict[str, Any]:
    """One rated game, which `replay` and `debug` can read.

    Your own seats come with their `seeds`, `infos` and each fault's `detail`. A rival's seed is given as 0.
    """
    return shown_games([game_details(visit_of(request, slug), id).game])[0]


@router.get("/competitions/{slug}/games/{id}/logs", response=answers(list[SeatLog]))
@paginate
def list_logs(request: HttpRequest, slug: str, id: str) -> list[dict[str, Any]]:
    """The log, `info` and fault details of each of your own seats. Staff get every seat's."""
    visit = visit_of(request, slug)
    return game_details(visit, id).private_parts(visit)


@router.get(
    "/competitions/{slug}/matches/{number}/games", response=answers(list[GameOut]), exclude_unset=True
)
@paginate
def list_match_games(request: HttpRequest, slug: str, number: int, query: Query[GamesQuery]) -> ListedGames:
    """The games of an unrated match, for its two entrants and the staff."""
    return ListedGames(rules.match_games(visit_of(request, slug), number, query.search), query)


@router.get("/competitions/{slug}/matches/{number}/games/{id}", response=answers(GameOut), exclude_unset=True)
def get_match_game(request: HttpRequest, slug: str, number: int, id: str) -> dict[str, Any]:
    """One unrated game, as for a game of the ladder."""
    return shown_games([rules.match_game(visit_of(request, slug), number, id).game])[0]


@router.get("/competitions/{slug}/matches/{number}/games/{id}/logs", response=answers(list[SeatLog]))
@paginate
def list_match_logs(request: HttpRequest, slug: str, number: int, id: str) -> list[dict[str, Any]]:
    """The logs of your own seats in an unrated game."""
    visit = visit_of(request, slug)
    return rules.match_game(visit, number, id).private_parts(visit)


class StandingOut(Schema):
    rank: int
    entrant: str
    version: int
    version_number: int
    games: int
    elo: float | None
    elo_low: float | None
    elo_high: float | None
    is_unsure: bool
    leads_next: bool
    is_settled: bool
    is_house_bot: bool


@router.get("/competitions/{slug}/standings", response=answers(list[StandingOut]))
@paginate
def list_standings(request: HttpRequest, slug: str) -> list[LadderRow]:
    """The ladder's table. `elo` is null until a version's games support a figure.

    `leads_next` says that a row is clearly stronger than the next, and `is_settled` that it is clearly apart
    from both of its neighbours.
    """
    return standings(visit_of(request, slug).competition)
