"""How a game ended, in words that name who won and who was at fault."""

from diam_arena.game.records import GameRecord
from diam_arena.results.store.analyses import GameAnalysis, MarkedMove
from diam_arena.text import one_line
from diam_protocol._for_arena import TURN_ORDER

FORFEIT_WORDS = {
    "timeout": "ran out of time",
    "illegal_move": "played an illegal move",
    "protocol_error": "broke the protocol",
    "crash": "crashed",
    "memory": "used too much memory",
    "no_start": "did not start",
}


def seat_at(record: GameRecord, ply: int) -> int:
    return TURN_ORDER[record.players][ply % 4]


def outcome_text(record: GameRecord) -> str:
    """Like `ann wins, because bo crashed`. It holds nothing private."""
    faults = " and ".join(
        dict.fromkeys(
            f"{one_line(record.seats[fault.seat])} {FORFEIT_WORDS.get(fault.reason, 'forfeited')}"
            for fault in record.faults
        )
    )
    if record.winner is None:
        if faults:
            return f"Both sides lose, because {faults}"
        is_repeated = record.reason == "repetition"
        return (
            "Drawn, because the position came up a third time" if is_repeated else "Drawn at the move limit"
        )
    winners, losers = (
        " and ".join(map(one_line, record.side(team))) for team in (record.winner, 1 - record.winner)
    )
    verb = "win" if len(record.side(record.winner)) > 1 else "wins"
    plies = len(record.moves)
    if faults:
        return f"{winners} {verb}, because {faults}"
    if record.reason == "resign":
        return f"{winners} {verb}, because {one_line(record.seats[seat_at(record, plies)])} resigned"
    if (plies - 1) % 2 != record.winner:
        return f"{winners} {verb} with a diam that {one_line(record.seats[seat_at(record, plies - 1)])} made"
    return f"{winners} {verb} with a diam against {losers}"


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
        on_turn = seat_at(record, plies)
        failed = any(fault.seat == on_turn and fault.reason != "no_start" for fault in record.faults)
        return plies if failed else None
    if mark := losing_mark(record, analysis):
        return mark.ply
    if record.reason == "resign":
        return plies
    return None if record.winner is None else plies - (2 if (plies - 1) % 2 == record.winner else 1)
