"""Stored games, with current names in place of keys, and with only what their reader may see."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from django.conf import settings

from diam_arena.errors import InputError
from diam_arena.game.records import Diagnosis, Fault, GameRecord
from diam_arena.report.flat_tables import SCORES
from diam_arena.report.search_words import reason_named, result_named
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
from diam_arena.site.uploads.models import Version
from diam_arena.text import one_line, printable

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

    def without_replaced(self) -> "SeenGames":
        """Return these games without the tries that a later one has replaced."""
        with Store.open_if_there(self._folder) as store:
            replaced = tuple(replaced_tries(store)) if store else ()
        return SeenGames(self._visit, replace(self._wanted, without=replaced), self._folder)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, part: slice) -> list[SeenGame]:
        start, most = min(part.start or 0, _MOST_OFFSET), part.stop - (part.start or 0)
        with Store.open_if_there(self._folder) as store:
            if store is None:
                return []
            found = find_games(store, self._wanted, newest_first=True, offset=start, limit=most)
            return _seen(self._visit, store, list(found))


@dataclass(frozen=True)
class Search:
    """Which games a visitor asks for. `opponent`, `result` and `version` are those of `entrant`."""

    entrant: str = ""
    opponent: str = ""
    result: str = ""
    version: int | None = None
    reason: str = ""
    prefix: str = ""

    def filter(self, competition: Competition) -> GameFilter:
        try:
            result = result_named("result", self.result or None)
            reason = reason_named("reason", self.reason or None)
        except InputError as error:
            raise Refusal(error.cause, error.cure) from None
        if not self.entrant and (self.version or (result in ("win", "loss") and not self.opponent)):
            raise Refusal("Name an entrant too: the result and the version are that entrant's.")
        subject, digest = entrant_named(competition, self.entrant) if self.entrant else None, None
        if subject and self.version is not None:
            digest = subject.versions.filter(id=self.version).values_list("digest", flat=True).first()
            if digest is None:
                raise Missing("version of that entrant", "Its page lists them.")
        return GameFilter(
            name=subject.key if subject else None,
            version=digest,
            score=SCORES[result] if result else None,
            opponent=entrant_named(competition, self.opponent).key if self.opponent else None,
            reason=reason,
            prefix=one_line(self.prefix).lower(),
        )


EVERY_GAME = Search()


def ladder_games(visit: Visit, search: Search = EVERY_GAME) -> SeenGames:
    return SeenGames(visit, search.filter(visit.competition))


def version_numbers(games: Sequence[SeenGame]) -> list[list[int | None]]:
    """Return the number of the version in each seat of each game. A house bot's is None.

    Uploads of the same files share their games, so this is the last of those from before the game.
    """
    entrants = {each.id for game in games for each in game.entrants if each}
    versions = Version.objects.passed().uploaded().filter(entrant__in=entrants).order_by("id")
    uploads: dict[tuple[int, str], list[tuple[datetime, int]]] = defaultdict(list)
    for entrant, digest, at, number in versions.values_list("entrant", "digest", "uploaded_at", "number"):
        uploads[entrant, digest].append((at, number))

    def number_in(game: SeenGame, seat: int) -> int | None:
        entrant, played_at = game.entrants[seat], game.record.played_at
        if not (entrant and game.digests and (same := uploads[entrant.id, game.digests[seat]])):
            return None
        before = [number for at, number in same if played_at and at <= datetime.fromisoformat(played_at)]
        return before[-1] if before else same[0][1]

    return [[number_in(game, seat) for seat in range(game.record.players)] for game in games]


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
