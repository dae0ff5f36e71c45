"""What a Swiss and a knockout share: rounds of meetings, each paired from the results before it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

from diam_arena.engine.tournament import Tournament
from diam_arena.errors import InputError
from diam_arena.game.records import GameRecord, GameSpec
from diam_arena.tournaments.draws import Draws
from diam_arena.tournaments.field import Field, digest_of
from diam_arena.tournaments.games import games_of


class KeptPairings(Protocol):
    """Where pairings are kept: the store, or a dict. They stand, even if a game is played again."""

    def get(self, key: str, /) -> Any: ...

    def __setitem__(self, key: str, data: Any, /) -> None: ...


class InRounds(Tournament):
    """A tournament in rounds. It pairs only when it has every result, so their order cannot matter."""

    def __init__(
        self, field: Field, draws: Draws, kept: KeptPairings, round_count: int, *rules: object
    ) -> None:
        """Plan the rounds. `rules` are the format's own settings on which its pairings depend."""
        settings = field.settings
        if settings.partners == "mixed":
            raise InputError(
                f"--format {settings.format} needs sides that stay together.",
                "Drop --partners mixed, enter fixed teams, or use --format ladder.",
            )
        self._field, self._draws, self._kept, self._round_count = field, draws, kept, round_count
        self.usual_openings = round_count * settings.openings
        """How many openings the rounds take, without any that break a tie."""
        self._meeting_games = settings.openings * field.games_per_opening
        entrants = [*map(field.identity, field.names)]
        self._key = digest_of(
            settings.format, field.rules(), draws.digest, settings.openings, entrants, rules
        )
        self._rounds: list[list[dict[str, Any]]] = []
        """Each round's meetings, as results/rounds.py reads them."""
        self._given = self._awaited = 0
        self._points: Counter[tuple[int, str]] = Counter()
        """The half points scored, by round and name."""

    def add(self, spec: GameSpec, record: GameRecord) -> None:
        self._awaited -= 1
        for (name,), points in zip(self._field.sides_of(spec), record.scores, strict=True):
            self._points[spec.round, name] += int(2 * points)

    def state(self) -> dict[str, Any]:
        return self._field.state() | {
            "format": self._field.settings.format,
            "round_count": self._round_count,
            "meeting_games": self._meeting_games,
            "rounds": [[dict(meeting) for meeting in meetings] for meetings in self._rounds],
        }

    def is_paired(self) -> bool:
        """Whether the first round is kept already, for just these entrants and settings."""
        return bool(self._kept.get(self._key_of(1)))

    def _key_of(self, *parts: object) -> str:
        return "/".join(map(str, (self._key, *parts)))

    def _begin_round(self, meetings: list[dict[str, Any]]) -> list[GameSpec]:
        self._rounds.append(meetings)
        openings = self._field.settings.openings
        first = (len(self._rounds) - 1) * openings
        pairs = [meeting["sides"] for meeting in meetings if len(meeting["sides"]) == 2]
        return self._give(pairs, range(first, first + openings))

    def _give(self, pairs: Iterable[Sequence[str]], openings: Iterable[int]) -> list[GameSpec]:
        number, max_plies = len(self._rounds), self._field.settings.max_plies
        starts = [self._draws.in_round(number, index) for index in openings]
        pairings = map(self._field.pairing, pairs)
        games = [spec for pairing in pairings for spec in games_of(pairing, starts, max_plies, number)]
        self._given += len(games)
        self._awaited += len(games)
        return games
