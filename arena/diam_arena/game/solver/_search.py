"""Proves or refutes one claim: that the attacker forces a diam within a number of plies.

The team to move *succeeds* if it is the attacker and does so, or is the defender and prevents it. Either
way it succeeds when one of its moves makes the other team fail.

The search keeps its own stack, so that it can return to Python after any node and go on later. That is how
clocks and Ctrl-C stop it, with no thread and no signal handler.
"""

from diam_arena.game.solver._leaves import corners, has_harmless_move, survives, wins_soon
from diam_arena.game.solver._machine import compiled, count_bits, entry_point, rotate
from diam_arena.game.solver._rules import ONE, diam, doubled, merged, moves, play_next, wins_at_once
from diam_arena.game.solver._table import NEVER, Words, canonical, recall, remember

# The bits of a node's kind.
OWN_FREE, OTHER_FREE, ATTACKS = 1, 2, 4
# A frame of the stack. Each untried child is its two words, then its priority and the number of its move.
OWN, OTHER, KIND, DEPTH, UNTRIED, MOVE, CHILDREN = range(7)
FRAME = CHILDREN + 3 * 32
FAILED, SUCCEEDED, UNDECIDED = range(3)

# From this depth on, counting the replies to every defence saves more nodes than it costs.
_COUNT_REPLIES = 8
_FIRST = 1000


@compiled
def _safe_moves(own: int, other: int, free: int, other_free: int) -> int:
    placings, shifts = moves(own, other, free)
    safe = 0
    while True:
        mine, theirs, placings, shifts = play_next(own, other, free, placings, shifts)
        safe += not (diam(mine, theirs) or wins_at_once(theirs, mine, other_free))
        if not placings | shifts:
            return safe


@compiled
def _priority(own: int, other: int, kind: int, depth: int) -> int:
    """How early to try the move that made this board.

    The fewer replies a move leaves, the smaller its proof, so threats serve the defender as well. After
    them come moves that leave more of the team's pieces facing an empty level than of the other's.
    """
    free, other_free = kind & 1, kind >> 1 & 1
    replies = 32
    if wins_at_once(own, other, free) or (depth >= _COUNT_REPLIES and not kind & ATTACKS):
        replies = _safe_moves(other, own, other_free, free)
    facing_empty = rotate(~doubled(merged(own | other)) & ~ONE, 32)
    return count_bits(own & facing_empty) - count_bits(other & facing_empty) - replies


@compiled
def _expand(frame: Words, hint: int) -> None:
    """List the children, but for those that lose at once."""
    own, other, kind = frame[OWN], frame[OTHER], frame[KIND]
    placings, shifts = moves(own, other, kind & 1)
    frame[UNTRIED] = move = 0
    while True:
        mine, theirs, placings, shifts = play_next(own, other, kind & 1, placings, shifts)
        if not (diam(mine, theirs) or wins_at_once(theirs, mine, kind >> 1 & 1)):
            priority = _FIRST if move == hint else _priority(mine, theirs, kind, frame[DEPTH])
            at = CHILDREN + 3 * frame[UNTRIED]
            frame[at], frame[at + 1], frame[at + 2] = theirs, mine, priority << 8 | move
            frame[UNTRIED] += 1
        move += 1
        if not placings | shifts:
            return


@compiled
def _open(table: Words, frame: Words) -> int:
    """Decide a node from the table or the last plies, or else expand it."""
    own, other, kind, depth = frame[OWN], frame[OTHER], frame[KIND], frame[DEPTH]
    free, other_free, attacks = kind & 1, kind >> 1 & 1, kind >> 2
    if attacks and depth <= 2:
        return int(depth == 2 and corners(own, other, free, other_free))
    if not attacks and depth == 1:
        return int(has_harmless_move(own, other, free))
    if not attacks and depth <= 3:
        return int(survives(own, other, free, other_free, depth))
    # The search goes on from the canonical board, so that a stored move needs no turning back.
    own, other = canonical(own, other, free, other_free)
    fails_at, wins_at, hint = recall(table, own, other, kind)
    if depth <= fails_at:
        return 1 - int(attacks)
    if depth >= wins_at:
        return int(attacks)
    if attacks and depth <= 4:
        won = wins_soon(own, other, free, other_free, depth)
        remember(table, own, other, kind, depth, won, hint)
        return int(won)
    frame[OWN], frame[OTHER] = own, other
    _expand(frame, hint)
    return UNDECIDED


@compiled
def _descend(frame: Words, child: Words) -> None:
    """Take the most promising of the untried children."""
    frame[UNTRIED] -= 1
    best = last = CHILDREN + 3 * frame[UNTRIED]
    for at in range(CHILDREN, last, 3):
        if frame[at + 2] > frame[best + 2]:
            best = at
    kind = frame[KIND]
    child[OWN], child[OTHER] = frame[best], frame[best + 1]
    child[KIND] = kind >> 1 & OWN_FREE | kind << 1 & OTHER_FREE | ~kind & ATTACKS
    child[DEPTH] = frame[DEPTH] - 1
    frame[MOVE] = frame[best + 2] & 255
    frame[best], frame[best + 1], frame[best + 2] = frame[last], frame[last + 1], frame[last + 2]


def _advance(table: Words, stack: Words, level: int, nodes: int) -> tuple[int, int]:
    """Search up to `nodes` nodes from `level`, which is 0 at first. Gives the result and the level."""
    if level == 0 and wins_at_once(stack[0, OWN], stack[0, OTHER], stack[0, KIND] & 1):
        return SUCCEEDED, 0
    for _ in range(nodes):
        result = _open(table, stack[level])
        while True:
            if result != UNDECIDED:
                if level == 0:
                    return result, 0
                level -= 1
            frame = stack[level]
            if result != FAILED and frame[UNTRIED]:
                break
            result, move = (SUCCEEDED, frame[MOVE]) if result == FAILED else (FAILED, NEVER)
            won = result == frame[KIND] >> 2
            remember(table, frame[OWN], frame[OTHER], frame[KIND], frame[DEPTH], won, move)
        _descend(stack[level], stack[level + 1])
        level += 1
    return UNDECIDED, level


advance = entry_point("UniTuple(i8, 2)(i8[::1], i8[:, ::1], i8, i8)", _advance)
