"""A knockout: a seeded bracket, with a meeting for third place beside the final."""

from collections.abc import Iterable
from typing import Any

from diam_arena.game.records import GameSpec
from diam_arena.tournaments.draws import Draws
from diam_arena.tournaments.field import Field, check_length
from diam_arena.tournaments.in_rounds import InRounds, KeptPairings


def bracket(rounds: int) -> list[int]:
    """List the seeds, from 0, down the bracket. Each round pairs the best left with the worst."""
    lines = [0]
    for _ in range(rounds):
        lines = [seed for line in lines for seed in (line, 2 * len(lines) - 1 - line)]
    return lines


class Knockout(InRounds):
    """A knockout, seeded in the field's order."""

    def __init__(self, field: Field, draws: Draws, kept: KeptPairings) -> None:
        """Plan the bracket. Raises InputError."""
        entrants, self._most_extra = len(field.names), field.settings.tie_breaks
        super().__init__(field, draws, kept, (entrants - 1).bit_length(), self._most_extra)
        self._seeds = {name: seed for seed, name in enumerate(field.names)}
        self._unpaired = entrants if entrants >= 4 else entrants - 1
        check_length(self.length, "Lower --openings.")

    @property
    def length(self) -> int:
        extra = sum(self._most_extra - meeting.get("extra", 0) for meeting in self._undecided())
        extra += self._unpaired * self._most_extra
        return self._given + self._unpaired * self._meeting_games + extra * self._field.games_per_opening

    def state(self) -> dict[str, Any]:
        return super().state() | {"seeds": self._field.names, "most_extra": self._most_extra}

    def next_games(self) -> Iterable[GameSpec]:
        if self._awaited:
            return ()
        if games := self._settle():
            return games
        if len(self._rounds) == self._round_count:
            return ()
        key = self._key_of(len(self._rounds) + 1)
        if not (paired := self._kept.get(key)):
            paired = self._kept[key] = self._pair()
        meetings = [
            dict(each, **({"winner": each["sides"][0]} if len(each["sides"]) == 1 else {})) for each in paired
        ]
        self._unpaired -= sum("winner" not in meeting for meeting in meetings)
        return self._begin_round(meetings)

    def _undecided(self) -> list[dict[str, Any]]:
        return [meeting for meetings in self._rounds[-1:] for meeting in meetings if "winner" not in meeting]

    def _settle(self) -> list[GameSpec]:
        """Name the winners of this round. Returns one more opening for the meetings that have none yet."""
        if not (undecided := self._undecided()):
            return []
        number, extra = len(self._rounds), undecided[0].get("extra", 0)
        key = self._key_of(number, "extra", extra)
        went_on = self._kept.get(key) or []
        following = self._kept.get(self._key_of(number + 1)) or []
        through = {name for each in following if "for_third" not in each for name in each["sides"]}
        going_on = []
        for meeting in undecided:
            better, worse = sorted(meeting["sides"], key=self._seeds.__getitem__)
            lead = self._points[number, better] - self._points[number, worse]
            if meeting["sides"] in went_on or not (lead or through or extra == self._most_extra):
                meeting["extra"] = extra + 1
                going_on.append(meeting["sides"])
                continue
            meeting["winner"] = better if (better in through if through else lead >= 0) else worse
            if not lead and extra == self._most_extra and meeting["winner"] == better:
                meeting["by_seed"] = True
        if going_on != went_on:
            self._kept[key] = going_on
        return self._give(going_on, [self.usual_openings + extra * self._round_count + number - 1])

    def _pair(self) -> list[dict[str, Any]]:
        names = self._field.names
        if not self._rounds:
            lines = bracket(self._round_count)
            pairs = zip(lines[::2], lines[1::2], strict=True)
            return [{"sides": [names[seed] for seed in pair if seed < len(names)]} for pair in pairs]
        last = self._rounds[-1]
        winners = [meeting["winner"] for meeting in last]
        meetings: list[dict[str, Any]] = [{"sides": winners[at : at + 2]} for at in range(0, len(last), 2)]
        losers = [name for meeting in last for name in meeting["sides"] if name != meeting["winner"]]
        if len(last) == 2 and len(losers) == 2:
            meetings.append({"sides": losers, "for_third": True})
        return meetings
