"""Alpha-beta with iterative deepening, for lookahead and expert. It sees wins and losses, nothing else."""

from diam_protocol import Position, Turn


class OutOfTime(Exception):
    pass


class Search:
    def __init__(self, turn: Turn) -> None:
        self.turn = turn
        # Under a game clock, later moves need time too.
        budget_ms = 0.7 * turn.time_ms
        if turn.clock_ms is not None:
            budget_ms = min(budget_ms, turn.clock_ms / 10 + (turn.increment_ms or 0) / 2)
        self.time_to_keep = (turn.time_ms - budget_ms) / 1000
        # A reply that refuted one move often refutes the next, so it is tried first.
        self.refutations: dict[int, str] = {}

    def value(self, position: Position, depth: int, alpha: int, beta: int) -> int:
        """1 if the team to move forces a diam within `depth` plies, -1 if the other does, else 0."""
        if position.winner is not None:
            return 1 if position.winner == position.team else -1
        if depth == 0:
            return 0
        if depth > 1 and self.turn.time_left() < self.time_to_keep:
            raise OutOfTime
        moves = position.legal_moves()
        if (first := self.refutations.get(depth)) in moves:
            moves = (first, *(move for move in moves if move != first))
        for move in moves:
            alpha = max(alpha, -self.value(position.play(move), depth - 1, -beta, -alpha))
            if alpha >= beta:
                self.refutations[depth] = move
                break
        return alpha

    def best(self, moves: list[str], depth: int) -> tuple[str, int]:
        """The first of the best moves, and its value."""
        best, alpha = moves[0], -1
        for move in moves:
            value = -self.value(self.turn.position.play(move), depth - 1, -1, -alpha)
            if value > alpha:
                best, alpha = move, value
            if alpha == 1:
                break
        return best, alpha


def choose(turn: Turn, plies: int) -> str:
    """Deepening finds the quickest win and the slowest loss, and leaves a move when time runs out."""
    search = Search(turn)
    moves = turn.random.sample(turn.legal_moves, len(turn.legal_moves))
    for depth in range(1, plies + 1):
        try:
            move, value = search.best(moves, depth)
        except OutOfTime:
            turn.info = f"short of time: searched {depth - 1} of {plies} plies"
            break
        moves.remove(move)
        moves.insert(0, move)
        if value:
            turn.info = f"{'wins' if value > 0 else 'loses'} in {depth}"
            break
    return moves[0]
