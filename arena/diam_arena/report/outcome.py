"""How a game ended, in words. The terminal, the pages and the site all show these sentences."""

from collections.abc import Sequence
from typing import NamedTuple

from diam_arena.game.records import GameRecord
from diam_arena.results.store.analyses import GameAnalysis, MarkedMove
from diam_arena.text import one_line
from diam_protocol._for_arena import SEAT_TEAMS

FORFEIT_WORDS = {
    "timeout": "ran out of time",
    "illegal_move": "played an illegal move",
    "protocol_error": "broke the protocol",
    "crash": "crashed",
    "memory": "used too much memory",
    "no_start": "did not start",
}
_DRAW_WORDS = {
    "repetition": "the position came up a third time",
    "move_limit": "the game reached the move limit",
}


class Ending(NamedTuple):
    """How a game ended, whoever played it. It holds nothing private. Its methods take the names by seat."""

    reason: str
    winner: int | None
    faults: tuple[tuple[int, str], ...]
    """The seat and the reason of each fault."""
    giver: int | None
    """The seat that gave the game away, by resigning or by making the other side's diam."""

    @classmethod
    def of(cls, record: GameRecord) -> "Ending":
        plies, giver = len(record.moves), None
        if record.reason == "resign":
            giver = record.seat_at(plies)
        elif record.reason == "diam" and (plies - 1) % 2 != record.winner:
            giver = record.seat_at(plies - 1)
        faults = tuple([(fault.seat, fault.reason) for fault in record.faults])
        return cls(record.reason, record.winner, faults, giver)

    def score(self, team: int) -> float:
        return 0.5 if self.winner is None and not self.faults else float(self.winner == team)

    def why(self, names: Sequence[str]) -> str:
        """What ended the game, like `bo crashed` or `ann made a diam`."""
        if self.faults:
            said = (f"{names[seat]} {FORFEIT_WORDS[reason]}" for seat, reason in self.faults)
            return " and ".join(dict.fromkeys(said))
        if self.winner is None:
            return _DRAW_WORDS[self.reason]
        if self.giver is None:
            return f"{' and '.join(_side(names, self.winner))} made a diam"
        deed = "resigned" if self.reason == "resign" else "made a diam in the other side's colour"
        return f"{names[self.giver]} {deed}"

    def text(self, names: Sequence[str]) -> str:
        """Who won and why, like `ann wins, because bo crashed`."""
        if self.winner is None:
            return f"{'Both sides lose' if self.faults else 'Drawn'}, because {self.why(names)}"
        winners = _side(names, self.winner)
        lead = f"{' and '.join(winners)} {'win' if len(winners) > 1 else 'wins'}"
        if self.reason != "diam":
            return f"{lead}, because {self.why(names)}"
        if self.giver is not None:
            return f"{lead} with a diam that {names[self.giver]} made"
        return f"{lead} with a diam against {' and '.join(_side(names, 1 - self.winner))}"


def _side(names: Sequence[str], team: int) -> list[str]:
    return sorted({name for name, of in zip(names, SEAT_TEAMS[len(names)], strict=True) if of == team})


def outcome_text(record: GameRecord) -> str:
    """Who won the game and why. It is empty for a game that has not been played to its end."""
    has_ended = record.winner is not None or record.faults or record.reason in _DRAW_WORDS
    return Ending.of(record).text([*map(one_line, record.seats)]) if has_ended else ""


def losing_mark(record: GameRecord, analysis: GameAnalysis | None) -> MarkedMove | None:
    """The blunder that the losers never recovered from, if the solver saw it."""
    if analysis is None or record.winner is None or record.faults:
        return None
    lost = [m for m in analysis.marks if m.ply % 2 != record.winner and (m.blunder or m.lost_in)]
    return lost[-1] if lost and lost[-1].blunder else None


def losing_ply(record: GameRecord, analysis: GameAnalysis | None) -> int | None:
    """The ply to ask the loser about: the turn that it failed, or its blunder, or else its last move."""
    plies = len(record.moves)
    if record.faults:
        on_turn = record.seat_at(plies)
        failed = any(fault.seat == on_turn and fault.reason != "no_start" for fault in record.faults)
        return plies if failed else None
    if mark := losing_mark(record, analysis):
        return mark.ply
    if record.reason == "resign":
        return plies
    return None if record.winner is None else plies - (2 if (plies - 1) % 2 == record.winner else 1)
