"""Looks two plies ahead: takes a win, and avoids a loss."""

from diam_protocol import Position, Turn, run


def worth(position: Position, team: int) -> int:
    """How good it is for `team` to have moved into `position`. A move can make either team's diam."""
    if position.winner is not None:
        return 2 if position.winner == team else -2
    winners = {position.play(reply).winner for reply in position.legal_moves()}
    if 1 - team in winners:
        return -1
    return 1 if winners == {team} else 0


def choose(turn: Turn) -> str:
    moves = turn.random.sample(turn.legal_moves, len(turn.legal_moves))
    return max(moves, key=lambda move: worth(turn.position.play(move), turn.team))


if __name__ == "__main__":
    run(choose, name="greedy")
