"""The rounds of a Swiss or a knockout, from its stored state and its games.

The state's "rounds" lists, for each round that has been paired, the meetings as {"sides": [...]}. One side
alone has a bye. A knockout's meetings may also have "winner", "extra" (further openings) and "for_third".
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from diam_arena.results.tables import Meeting, RoundMeetings
from diam_arena.text import count

_LAST_ROUNDS = ("Final", "Semi-finals", "Quarter-finals")


@dataclass
class MeetingGames:
    """What is stored of one meeting."""

    games: list[str] = field(default_factory=list)
    halves: Counter[str] = field(default_factory=Counter)
    """Each side's points, doubled."""
    forfeits: Counter[str] = field(default_factory=Counter)


PlayedByMeeting = Mapping[tuple[int, frozenset[str]], MeetingGames]
"""The stored games of each meeting, by its round and its sides."""


def rounds_of(state: Mapping[str, Any], played: PlayedByMeeting) -> list[RoundMeetings]:
    paired, total = state.get("rounds", []), state.get("round_count", 0)
    rounds = []
    for number in range(1, total + 1):
        meetings = [
            _meeting(state, each, played.get((number, frozenset(each["sides"])), MeetingGames()), place)
            for place, each in enumerate(paired[number - 1] if number <= len(paired) else ())
        ]
        name = f"Round {number}" if state["format"] == "swiss" else _stage(total - number)
        rounds.append(RoundMeetings(number, name, meetings))
    return rounds


def _stage(rounds_left: int) -> str:
    return _LAST_ROUNDS[rounds_left] if rounds_left < len(_LAST_ROUNDS) else f"Round of {2 << rounds_left}"


def _meeting(
    state: Mapping[str, Any], paired: Mapping[str, Any], played: MeetingGames, place: int
) -> Meeting:
    sides, is_swiss = tuple(paired["sides"]), state["format"] == "swiss"
    if len(sides) == 1:
        worth = float(state["meeting_games"]) if is_swiss else 0.0
        return Meeting(sides, (worth,), (), True, sides[0], place=place)
    points = tuple(played.halves[side] / 2 for side in sides)
    leader = None if points[0] == points[1] else sides[points[1] > points[0]]
    finished = len(played.games) >= state["meeting_games"] if is_swiss else "winner" in paired
    winner = (leader if is_swiss else paired["winner"]) if finished else None
    settled = _settled(paired, leader) if finished and not is_swiss else None
    games, forfeits = tuple(played.games), tuple(played.forfeits[side] for side in sides)
    return Meeting(sides, points, games, finished, winner, settled, place, "for_third" in paired, forfeits)


def _settled(paired: Mapping[str, Any], leader: str | None) -> str | None:
    winner, extra = paired["winner"], paired.get("extra", 0)
    further = count(extra, "more opening")
    if paired.get("by_seed"):
        level = f"Still tied at the cap of {further}" if extra else "Tied"
        return f"{level}, so {winner} wins as the better seed."
    if leader != winner:
        return f"A game was played again after the next round was paired, so {winner} stays through."
    return f"It was a tie, and {winner} won the tie-break, on {further}." if extra else None


def progress_in(rounds: list[RoundMeetings]) -> dict[str, tuple[float, str]]:
    """How far each bot of a knockout got, as a number that orders them, and in words."""
    progress: dict[str, tuple[float, str]] = {}
    for each in rounds:
        is_last = each.number == len(rounds)
        for meeting in each.meetings:
            for side in meeting.sides:
                has_won = side == meeting.winner
                if meeting.for_third:
                    if meeting.finished:
                        words = "Third place" if has_won else "Fourth place"
                        progress[side] = each.number - 1 + has_won / 2, words
                elif has_won:
                    progress[side] = each.number + 1.5, "Champion" if is_last else rounds[each.number].name
                elif meeting.finished:
                    progress[side] = each.number, "Runner-up" if is_last else each.name
                else:
                    progress[side] = each.number + 0.5, each.name
    return progress
