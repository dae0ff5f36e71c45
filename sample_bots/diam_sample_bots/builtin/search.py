"""Alpha-beta with iterative deepening, for lookahead and expert. It sees wins and losses, nothing else.

With only those values, a search is a question with a yes or a no: can this team force a diam in time?
"""

from functools import lru_cache

from diam_protocol import Position, Turn

TEAM_COLOURS = ("OR", "MB")
# By the number of players, and then by ply % 4.
PLACED_COLOURS = {2: ("OR", "MB", "OR", "MB"), 3: ("OR", "M", "OR", "B"), 4: ("O", "M", "R", "B")}


class OutOfTime(Exception):
    pass


@lru_cache(1 << 14)
def shift_wins(source: str, target: str, facing: str, own: str) -> bool:
    """Whether the team with the colours `own` can make its diam by a shift from `source` onto `target`."""
    for below, piece in enumerate(source):
        stack = target + source[below:]
        if piece in own and len(stack) <= 4:
            diams = [near for near, far in zip(stack[1:], facing[1:], strict=False) if near == far]
            if diams and diams[-1] in own:
                return True
    return False


def wins_at_once(position: Position) -> bool:
    """Whether the seat to move can make its team's diam. This is many times quicker than trying each move."""
    board, ply = position.board, position.ply
    own = TEAM_COLOURS[ply & 1]
    for cell in range(8):
        target, facing = board[cell], board[cell - 4]
        if len(facing) > len(target) and len(facing) > 1:
            wanted = facing[len(target)]
            if target and wanted in PLACED_COLOURS[position.players][ply & 3] and position.reserve[wanted]:
                return True
            if shift_wins(board[cell - 1], target, facing, own) or shift_wins(
                board[cell - 7], target, facing, own
            ):
                return True
    return False


def can_place(position: Position, ply: int) -> bool:
    """Whether the seat that moves at `ply` has a piece in reserve now."""
    return any(map(position.reserve.get, PLACED_COLOURS[position.players][ply & 3]))


class Search:
    def __init__(self, turn: Turn) -> None:
        self.turn = turn
        # Under a game clock, later moves need time too.
        budget_ms = 0.7 * turn.time_ms
        if turn.clock_ms is not None:
            budget_ms = min(budget_ms, turn.clock_ms / 10 + (turn.increment_ms or 0) / 2)
        self.time_to_keep = (turn.time_ms - budget_ms) / 1000
        # A move that settled one question often settles the next, so it is tried first.
        self.refutations: dict[int, str] = {}
        self.answers: dict[tuple[object, ...], bool] = {}

    def forces(self, position: Position, team: int, depth: int) -> bool:
        """Whether `team` forces its diam within `depth` plies."""
        if position.winner is not None or depth == 0:
            return position.winner == team
        is_own_move = position.team == team
        if is_own_move:
            if wins_at_once(position):
                return True
            # A seat that can place a piece is never forced to make the other team's diam.
            if depth == 1 or (depth == 2 and can_place(position, position.ply + 1)):
                return False
        if depth > 1 and self.turn.time_left() < self.time_to_keep:
            raise OutOfTime
        question = position.board, position.ply, team, depth
        if question not in self.answers:
            self.answers[question] = self.can_bring_about(is_own_move, position, team, depth) == is_own_move
        return self.answers[question]

    def can_bring_about(self, answer: bool, position: Position, team: int, depth: int) -> bool:
        """Whether the seat to move has a move after which `forces` gives `answer`."""
        moves = position.legal_moves()
        if (first := self.refutations.get(depth)) in moves:
            moves = (first, *moves)
        for move in moves:
            if self.forces(position.play(move), team, depth - 1) == answer:
                self.refutations[depth] = move
                return True
        return False

    def best(self, moves: list[str], depth: int) -> tuple[str, int]:
        """The first of the best moves, and its value within `depth` plies: 1 for a win, -1 for a loss."""
        position = self.turn.position
        for move in moves:
            if self.forces(position.play(move), position.team, depth - 1):
                return move, 1
        for move in moves:
            if not self.forces(position.play(move), 1 - position.team, depth - 1):
                return move, 0
        return moves[0], -1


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
