"""The API's routes for the ladder. A game's public fields are this fixed list, whatever is stored."""

from typing import Any, Literal

from django.http import HttpRequest
from ninja import Router, Schema
from ninja.pagination import paginate

from diam_arena.game.records import GameRecord
from diam_arena.site.api import answers, visit_of
from diam_arena.site.ladder.games import SeenGames, game_details, ladder_games
from diam_arena.site.ladder.tables import LadderRow, standings

router = Router()


class PublicFault(Schema):
    seat: int
    reason: str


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
    faults: list[PublicFault]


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


class SeenRecords:
    def __init__(self, games: SeenGames) -> None:
        self._games = games

    def __len__(self) -> int:
        return len(self._games)

    def __getitem__(self, part: slice) -> list[GameRecord]:
        return [game.record for game in self._games[part]]


@router.get("/competitions/{slug}/games", response=answers(list[GameOut]))
@paginate
def list_games(
    request: HttpRequest,
    slug: str,
    entrant: str = "",
    opponent: str = "",
    result: Literal["", "win", "draw", "loss", "won", "drawn", "lost"] = "",
    version: int | None = None,
) -> SeenRecords:
    """Rated games, the newest first. `opponent`, `result` and `version` are those of `entrant`."""
    return SeenRecords(ladder_games(visit_of(request, slug), entrant, opponent, result, version))


@router.get("/competitions/{slug}/games/{id}", response=answers(GameOut))
def get_game(request: HttpRequest, slug: str, id: str) -> GameRecord:
    """One rated game."""
    return game_details(visit_of(request, slug), id).game.record


@router.get("/competitions/{slug}/games/{id}/logs", response=answers(list[SeatLog]))
@paginate
def list_logs(request: HttpRequest, slug: str, id: str) -> list[dict[str, Any]]:
    """The log, `info` and fault details of each of your own seats. Staff get every seat's."""
    visit = visit_of(request, slug)
    return game_details(visit, id).private_parts(visit)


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
