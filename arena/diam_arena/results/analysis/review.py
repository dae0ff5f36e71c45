"""Judges the moves of one game."""

from diam_arena.game.records import GameRecord
from diam_arena.game.solver import DEPTH, Solver, Value
from diam_arena.results.store.analyses import GameAnalysis, MarkedMove
from diam_protocol import Position
from diam_protocol._for_arena import PASS

LOSS_DEPTH = 9
"""The depth at which a loser is shown its blunder.

It is past the built-in rungs, and costs far less than the games.
"""
_DRAWS = ("repetition", "move_limit")


def review_game(solver: Solver, record: GameRecord, depth: int = DEPTH) -> GameAnalysis:
    """Search `depth` plies from before each move after the opening. The record's moves must be legal."""
    positions = [Position(players=record.players)]
    for move in record.moves:
        positions.append(positions[-1].play(move))
    marks = []
    moves, chances = [0] * record.players, [0] * record.players
    known_lost = [False, False]
    for ply in range(record.opening, len(record.moves)):
        position, move = positions[ply], record.moves[ply]
        team = position.team
        # A diam beyond the move limit would never have been made, nor one after the move that drew.
        reach = min(depth, record.max_plies - ply)
        drew = ply == len(record.moves) - 1 and record.reason in _DRAWS
        before = solver.solve(position, reach)
        after = Value() if drew else solver.move_value(position, move, reach)
        moves[position.seat] += move != PASS
        chances[position.seat] += before.winner == team and move != PASS
        if before.winner == 1 - team:
            if not known_lost[team] and not drew:
                line = (move, *solver.best_line(positions[ply + 1], reach - 1))
                marks.append(MarkedMove(ply, line, lost_in=before.plies))
        elif after.winner != before.winner:
            marks.append(_mistake(solver, position, move, reach, before, after))
        known_lost[team] = after.winner == 1 - team
    return GameAnalysis(depth, tuple(marks), tuple(moves), tuple(chances))


def _mistake(
    solver: Solver, position: Position, move: str, depth: int, before: Value, after: Value
) -> MarkedMove:
    better = solver.best_move(position, depth)
    assert better is not None
    return MarkedMove(
        position.ply,
        (move, *(solver.best_line(position.play(move), depth - 1) if after.plies else ())),
        better_line=tuple(solver.best_line(position, depth)) or (better,),
        loses_in=after.plies,
        missed_win_in=before.plies,
    )
