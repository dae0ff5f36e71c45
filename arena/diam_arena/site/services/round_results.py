"""What a visitor may see of a round's meetings and games. A final's are hidden until they are revealed."""

from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.conf import settings

from diam_arena.site.models import Round, RoundSummary
from diam_arena.site.services import access
from diam_arena.site.services.entrants import renamed
from diam_arena.site.services.games import (
    GameDetails,
    StoredGames,
    game_details,
    wanted_games,
)
from diam_arena.site.services.refusals import Missing
from diam_arena.site.services.round_tables import RoundRow, round_table
from diam_arena.site.services.rounds import round_numbered

Stages = list[dict[str, Any]]
"""The `rounds` of the components bracket and show."""


class SeenRound:
    """One round as one visitor may see it. Every page and route asks here."""

    def __init__(self, visit: access.Visit, round: Round) -> None:
        self.visit, self.round = visit, round
        self.is_hidden = round.is_hidden and not visit.is_organiser
        self.folder: Path = settings.SITE_FOLDER.round(visit.competition.slug, round.number)

    def as_everyone(self) -> "SeenRound":
        """With no more of a final than has been revealed."""
        seen = copy(self)
        seen.is_hidden = self.round.is_hidden
        return seen

    def table(self) -> list[RoundRow]:
        return [] if self.is_hidden else round_table(self.round)

    def summary(self) -> dict[str, Any]:
        """With names. It has `rounds`, and once all can be seen the rest of the report's `Format`."""
        data = _summary_of(self.round)
        if self.is_hidden:
            data = {"rounds": known_of(data["rounds"], self.round.revealed)}
        named: dict[str, Any] = renamed(self.visit.competition, data)
        return named

    def playlist(self) -> list[str]:
        """The ids of a final's games, in the order of its show."""
        return playlist_of(_summary_of(self.round)["rounds"])[
            : self.round.revealed if self.is_hidden else None
        ]

    def games(self, entrant: str = "", opponent: str = "", result: str = "") -> StoredGames:
        """The newest first."""
        wanted = wanted_games(self.visit.competition, entrant, opponent, result)
        if self.is_hidden:
            wanted = replace(wanted, ids=tuple(self.playlist()))
        elif self.round.retries:
            wanted = replace(wanted, run=self.round.run)
        return StoredGames(self.visit, wanted, self.folder)

    def game(self, game_id: str) -> GameDetails:
        if self.is_hidden and game_id not in self.playlist():
            raise Missing("game", "Give its whole id.")
        return game_details(self.visit, game_id, self.folder)


def seen_round(visit: access.Visit, number: int) -> SeenRound:
    return SeenRound(visit, round_numbered(visit.competition, number))


def _summary_of(round: Round) -> dict[str, Any]:
    data = RoundSummary.objects.filter(round=round).values_list("data", flat=True).first()
    return {"rounds": [], **(data or {})}


def playlist_of(stages: Stages) -> list[str]:
    return [
        game["id"] for each in stages for meeting in each["meetings"] for game in meeting.get("games", ())
    ]


def known_of(stages: Stages, revealed: int) -> Stages:
    """As far as the first games tell. It is built up from those, so nothing else can slip through."""
    seen, in_doubt, known = set(playlist_of(stages)[:revealed]), set[str](), []
    for stage in stages:
        meetings = []
        for meeting in stage["meetings"]:
            games = [game for game in meeting["games"] if game["id"] in seen]
            sides = [
                {
                    "name": side["name"],
                    "seed": side["seed"],
                    "points": sum(game["points"][at] for game in games) if games else None,
                }
                if side and side["name"] not in in_doubt
                else None
                for at, side in enumerate(meeting["sides"])
            ]
            if len(games) == len(meeting["games"]):
                meetings.append(meeting)
            else:
                meetings.append({"sides": sides, "games": games})
                # Where either stands next would tell who won.
                in_doubt.update(side["name"] for side in meeting["sides"])
        known.append(stage | {"meetings": meetings})
    return known
