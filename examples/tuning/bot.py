"""Takes a win and avoids a loss. Of the other moves, it plays the one that two weights like best."""

import argparse

from diam_protocol import run

parser = argparse.ArgumentParser()
parser.add_argument("--reserve", type=float, default=0, help="the worth of a piece that is still to place")
parser.add_argument("--squeeze", type=float, default=0, help="the worth of each safe reply taken away")
weights = parser.parse_args()


def can_win(position, team):
    return any(position.play(move).winner == team for move in position.legal_moves())


def worth(after, team):
    if after.winner is not None:
        return 1000 if after.winner == team else -1000
    replies = [after.play(move) for move in after.legal_moves()]
    if any(reply.winner == 1 - team for reply in replies):
        return -500
    safe = sum(reply.winner is None and not can_win(reply, team) for reply in replies)
    in_hand = sum(after.reserve[colour] for colour in ("OR", "MB")[team])
    return weights.reserve * in_hand - weights.squeeze * safe / 10


def choose(turn):
    # The noise gives the weights their scale: one near 0 leaves the choice to chance.
    worths = {move: worth(turn.position.play(move), turn.team) for move in turn.legal_moves}
    return max(worths, key=lambda move: worths[move] + turn.random.gauss(0, 0.1))


run(choose)
