"""Who takes part in a tournament, and how those who meet are seated."""

import json
from collections.abc import Mapping, Sequence
from hashlib import blake2b
from itertools import permutations
from typing import Any

from diam_arena.errors import InputError
from diam_arena.game.ids import seats_key
from diam_arena.game.records import GameSpec
from diam_arena.settings import Settings
from diam_arena.tournaments.games import Contender, Pairing, both_sides
from diam_protocol._for_arena import SEAT_TEAMS

MOST_GAMES = 10_000_000

Teams = Mapping[str, Sequence[str]]
"""The names of each team's two entrants, by the team's name."""


class Field:
    """A tournament's sides. Its `names` are of teams and of entrants in no team, in their given order."""

    def __init__(
        self, contenders: Sequence[Contender], settings: Settings, teams: Teams | None = None
    ) -> None:
        """Seat the contenders. Raises InputError."""
        self.settings = settings
        self._teams = teams or {}
        self._mixed = settings.partners == "mixed"
        self.group_size = settings.players if self._mixed else 2
        """How many of `names` meet at once."""
        by_name = {each.name: each for each in contenders}
        team_of = self._team_of = {bot: team for team, bots in self._teams.items() for bot in bots}
        self.names = list(dict.fromkeys(team_of.get(name, name) for name in by_name))
        self._members = {name: [by_name[bot] for bot in self._teams.get(name, [name])] for name in self.names}
        self._check()
        self.games_per_opening = len(self.pairing(self.names[: self.group_size]))

    def _check(self) -> None:
        players = self.settings.players
        if self._mixed and players == 2:
            raise InputError(
                "With 2 players nobody has a partner.", "Add --players 3 or 4, or drop --partners."
            )
        if self._teams and players == 2:
            raise InputError("With 2 players a team has only one seat.", "Add --players 3 or 4.")
        if self._teams and self._mixed:
            raise InputError("A team's partners are fixed.", "Drop --partners mixed, or the teams.")
        if len(self.names) < self.group_size:
            league = f"A league of mixed partners with {players} players" if self._mixed else "A league"
            raise InputError(
                f"{league} needs at least {self.group_size} entrants, and has {len(self.names)}.",
                "Add a bot, such as the built-in greedy.",
            )

    def pairing(self, group: Sequence[str]) -> Pairing:
        """Return the seatings in which `group` plays an opening."""
        sides = [self._members[name] for name in group]
        if self._mixed:
            return _partnerships([side[0] for side in sides])
        if not self._teams:
            return both_sides(sides[0][0], sides[1][0], self.settings.players)
        (a, b), (c, d) = ((side[0], side[-1]) for side in sides)
        if self.settings.players == 4:
            return [(a, b, c, d), (c, d, a, b)]
        # One side has a single seat, which each member takes in turn.
        return [(a, c, d), (c, a, b), (b, d, c), (d, b, a)]

    def sides_of(self, spec: GameSpec) -> tuple[list[str], list[str]]:
        """Return the `names` that play as team 0, and those that play as team 1."""
        names = [self._team_of.get(bot, bot) for bot in spec.seats]
        split = SEAT_TEAMS[len(names)].index(1)
        return sorted({*names[:split]}), sorted({*names[split:]})

    def identity(self, name: str) -> str:
        """Return a digest of all about `name` that affects its games."""
        return digest_of(name, seats_key(self._members[name]).decode())

    def rules(self) -> list[object]:
        """List all that affects the games of everyone, besides the limits, which are in `identity`."""
        settings = self.settings
        return [settings.players, settings.partners, settings.seed, settings.max_plies, bool(self._teams)]

    def state(self) -> dict[str, Any]:
        return {"teams": {team: list(bots) for team, bots in self._teams.items()}} if self._teams else {}


def digest_of(*values: object) -> str:
    """Return a short hash of JSON values."""
    return blake2b(json.dumps(values).encode(), digest_size=8).hexdigest()


def check_length(games: int, cure: str) -> None:
    if games > MOST_GAMES:
        raise InputError(f"That makes {games:,} games, past the limit of {MOST_GAMES:,}.", cure)


def _partnerships(group: Sequence[Contender]) -> Pairing:
    """Seat a group so that each has every seat, and every partner, equally often."""
    if len(group) == 3:
        return list(permutations(group))
    # Sorted, so that the games do not depend on the order of the entrants.
    first, *rest = sorted(group, key=lambda each: each.name)
    splits = [(first, *rest[index:], *rest[:index]) for index in range(3)]
    return [
        order for a, b, c, d in splits for order in ((a, b, c, d), (c, d, a, b), (b, a, d, c), (d, c, b, a))
    ]
