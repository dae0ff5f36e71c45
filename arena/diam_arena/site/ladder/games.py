"""Stored games, with current names in place of keys, and with only what their reader may see."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from django.conf import settings

from diam_arena.game.records import Diagnosis, Fault, GameRecord
from diam_arena.report.flat_tables import SCORES
from diam_arena.results.store import Store
from diam_arena.results.store.analyses import GameAnalysis, analysis_of
from diam_arena.results.store.logs import read_log
from diam_arena.results.store.outcomes import last_number
from diam_arena.results.store.search import GameFilter, count_games, find_games, replaced_tries
from diam_arena.site.access import Visit
from diam_arena.site.competitions.models import Competition
from diam_arena.site.people.entrants import by_key, entrant_named, with_names
from diam_arena.site.people.models import Entrant
from diam_arena.site.refusals import Missing, Refusal
from diam_arena.text import printable

RESULTS = {"won": "win", "drawn": "draw", "lost": "loss"}
"""The words of the pages for a result, each with that of the command line. A search takes either."""
_MOST_OFFSET = 1 << 40


@dataclass(frozen=True)
class SeenGame:
    """One game as one visitor may see it."""

    record: GameRecord
    """The game's record, with current names. What is private to an entrant is there only for `own_seats`."""
    entrants: list[Entrant | None]
    """The entrant in each seat."""
    own_seats: list[int]
    is_replaced: bool
    """Whether the game was played again, so that the later try counts."""
    digests: Sequence[str]
    """The digest of each seat's version, which no page shows."""


def _seen(visit: Visit, store: Store, records: list[GameRecord]) -> list[SeenGame]:
    known = by_key(visit.competition, (key for record in records for key in record.seats))
    again = replaced_tries(store)
    games = []
    for record in records:
        entrants = [known.get(key) for key in record.seats]
        own = [seat for seat, key in enumerate(record.seats) if visit.sees_private(key)]
        names = [each.name if each else key for each, key in zip(entrants, record.seats, strict=True)]
        shown = _shown(visit.competition, record, names, own)
        games.append(SeenGame(shown, entrants, own, record.id in again, record.versions or ()))
    return games


def _shown(competition: Competition, record: GameRecord, names: list[str], own: list[int]) -> GameRecord:
    """Return a record as the owner of the seats `own` may see it, with names in place of keys."""

    def named(fault: Fault) -> Fault:
        parts = {name: with_names(competition, text) for name, text in asdict(fault.diagnosis).items()}
        return replace(fault, detail=with_names(competition, fault.detail), diagnosis=Diagnosis(**parts))

    seen = record.seen_from(own)
    return replace(seen, seats=names, faults=[named(each) for each in seen.faults])


class SeenGames:
    """A folder's games that pass a filter, the newest first. Only a slice that is asked for is read."""

    def __init__(self, visit: Visit, wanted: GameFilter, folder: Path | None = None) -> None:
        self._visit, self._wanted = visit, wanted
        self._folder = folder or settings.SITE_FOLDER.ladder(visit.slug)

    @cached_property
    def _count(self) -> int:
        with Store.open_if_there(self._folder) as store:
            if store is None:
                return 0
            # No game is ever deleted, so all of them can be counted without reading the index.
            return last_number(store) if self._wanted == GameFilter() else count_games(store, self._wanted)

    def counted(self) -> int:
        """Count the games without the tries that a later one has replaced."""
        wanted = self._wanted
        with Store.open_if_there(self._folder) as store:
            replaced = replaced_tries(store) if store else set()
            ids = tuple(replaced if wanted.ids is None else replaced.intersection(wanted.ids))
            return len(self) - (count_games(store, replace(wanted, ids=ids)) if store and ids else 0)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, part: slice) -> list[SeenGame]:
        start, most = min(part.start or 0, _MOST_OFFSET), part.stop - (part.start or 0)
        with Store.open_if_there(self._folder) as store:
            if store is None:
                return []
            found = find_games(store, self._wanted, newest_first=True, offset=start, limit=most)
            return _seen(self._visit, store, list(found))


def ladder_games(
    visit: Visit, entrant: str = "", opponent: str = "", result: str = "", version: int | None = None
) -> SeenGames:
    return SeenGames(visit, wanted_games(visit.competition, entrant, opponent, result, version))


def wanted_games(
    competition: Competition, entrant: str, opponent: str, result: str, version: int | None = None
) -> GameFilter:
    """Return the filter for a search. `opponent`, `result` and `version` are of `entrant`."""
    score = SCORES.get(RESULTS.get(result, result))
    if result and score is None:
        raise Refusal(f"A result is one of: {', '.join(SCORES)}.")
    if not entrant:
        if opponent or version or score in (0, 1):
            raise Refusal("Name an entrant too: the opponent, the result and the version are that entrant's.")
        return GameFilter(score=score)
    subject, digest = entrant_named(competition, entrant), None
    if version is not None:
        digest = subject.versions.filter(id=version).values_list("digest", flat=True).first()
        if digest is None:
            raise Missing("version of that entrant", "Its page lists them.")
    rival = entrant_named(competition, opponent).key if opponent else None
    return GameFilter(subject.key, digest, score, opponent=rival)


def versions_in(game: SeenGame) -> dict[int, int]:
    """Map each entrant's id to the number of its version that played a game.

    Uploads of the same files share their games, so this is the last of those from before the game.
    """
    record, found = game.record, {}
    for entrant, digest in zip(game.entrants, game.digests, strict=False):
        if entrant:
            same = entrant.versions.passed().filter(digest=digest).order_by("id")
            before = same.filter(uploaded_at__lte=record.played_at).last() if record.played_at else None
            if version := before or same.first():
                found[entrant.id] = version.number
    return found


def games_with_ids(visit: Visit, folder: Path, ids: list[str]) -> list[SeenGame]:
    with Store.open_if_there(folder) as store:
        return _seen(visit, store, [found for each in ids if (found := store.get(each))]) if store else []


@dataclass(frozen=True)
class GameDetails:
    game: SeenGame
    analysis: GameAnalysis | None
    logs: dict[int, str]
    """The log of each of the game's `own_seats`."""

    def require_own_seat(self, visit: Visit) -> None:
        visit.require_private(*(each.key if each else "" for each in self.game.entrants))

    def private_parts(self, visit: Visit) -> list[dict[str, Any]]:
        self.require_own_seat(visit)
        record = self.game.record
        return [
            {
                "seat": seat,
                "entrant": record.seats[seat],
                "log": log,
                "infos": [
                    {"ply": ply, "info": printable(info)}
                    for ply, info in enumerate(record.infos)
                    if info and record.seat_at(ply) == seat
                ],
                "faults": [
                    {"reason": fault.reason, "detail": printable(fault.detail), "cure": fault.diagnosis.cure}
                    for fault in record.faults
                    if fault.seat == seat
                ],
            }
            for seat, log in self.logs.items()
        ]


def game_details(visit: Visit, game_id: str, folder: Path | None = None) -> GameDetails:
    """Return one game with its analysis and the visitor's logs. `folder` is by default the ladder's."""
    folder = folder or settings.SITE_FOLDER.ladder(visit.slug)
    with Store.open_if_there(folder) as store:
        if store is None or (record := store.get(game_id)) is None:
            raise Missing("game", "Give its whole id.")
        [game] = _seen(visit, store, [record])
        logs = {
            seat: with_names(visit.competition, read_log(folder, record, seat)) for seat in game.own_seats
        }
        return GameDetails(game, analysis_of(store, game_id), logs)
