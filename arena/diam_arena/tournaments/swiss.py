"""A Swiss: in each round, entrants with like scores meet."""

from collections import Counter
from collections.abc import Iterable

from diam_arena.errors import InputError
from diam_arena.game.records import GameSpec
from diam_arena.tournaments.draws import Draws
from diam_arena.tournaments.field import Field, check_length
from diam_arena.tournaments.in_rounds import InRounds, KeptPairings
from diam_arena.tournaments.swiss_pairing import pair_round


class Swiss(InRounds):
    """The field's order is its seeding. No round depends on how many follow, so more can be added later."""

    def __init__(self, field: Field, draws: Draws, kept: KeptPairings) -> None:
        """Raises InputError."""
        entrants = len(field.names)
        super().__init__(field, draws, kept, field.settings.rounds or (entrants - 1).bit_length())
        if entrants % 2 and self._round_count > entrants:
            raise InputError(
                f"With {entrants} entrants, {self._round_count} rounds would give someone a second bye. "
                f"Lower --rounds to {entrants}, or add a bot."
            )
        check_length(self.length, "Lower --openings or --rounds.")

    @property
    def length(self) -> int:
        return self._round_count * (len(self._field.names) // 2) * self._meeting_games

    def next_games(self) -> Iterable[GameSpec]:
        if self._awaited or len(self._rounds) == self._round_count:
            return ()
        key = self._key_of(len(self._rounds) + 1)
        if not (meetings := self._kept.get(key)):
            meetings = self._kept[key] = [{"sides": list(sides)} for sides in self._pair()]
        return self._begin_round(meetings)

    def _pair(self) -> list[tuple[str, ...]]:
        scores = dict.fromkeys(self._field.names, 0)
        for (_, name), halves in self._points.items():
            scores[name] += halves
        met = Counter(frozenset(meeting["sides"]) for meetings in self._rounds for meeting in meetings)
        for name in scores:
            scores[name] += 2 * self._meeting_games * met[frozenset([name])]
        return pair_round(scores, met)
