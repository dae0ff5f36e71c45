"""Learns by self-play what a position is worth to the mover, and writes a bot that plays by it.

A position is worth what its best move is worth. The network is taught to agree with that at each position
that it meets, so what it knows spreads back from the diams. It is told nothing else about the game.
"""

import argparse
import shutil
from pathlib import Path

import numpy as np

from diam_arena.learning import env
from diam_protocol.encoding import OBSERVATION_SIZE, observation, symmetries, to_action

GAMES_AT_ONCE = 48
REMEMBERED = 60_000
BATCH = 384
DISCOUNT = 0.9
EXPLORATION = 0.2
RATE = 0.003
FEATURES, HIDDEN = 96, 32

VIEWS = np.array([items for items, _ in symmetries()])
TURNS = VIEWS[:8]


class Network:
    """Its first layer looks at the ring from each of the 8 cells, with the same weights."""

    def __init__(self, chance):
        shapes = [(OBSERVATION_SIZE, FEATURES), (FEATURES,), (FEATURES, HIDDEN), (HIDDEN,), (HIDDEN,)]
        scales = [0.2, 0, 0.03, 0, 0.1]
        self.weights = [
            chance.normal(0, scale, shape).astype(np.float32)
            for scale, shape in zip(scales, shapes, strict=True)
        ]
        self.means = [np.zeros_like(each) for each in self.weights]
        self.squares = [np.zeros_like(each) for each in self.weights]

    def unrolled(self):
        """The same network as three plain layers, which is what the bot loads."""
        w1, b1, w2, b2, w3 = self.weights
        return np.hstack(w1[TURNS]), np.tile(b1, 8), np.tile(w2, (8, 1)), b2, w3

    def layers(self, seen):
        w1, b1, w2, b2, w3 = self.weights
        features = np.maximum(seen @ np.hstack(w1[TURNS]) + np.tile(b1, 8), 0).reshape(-1, 8, FEATURES)
        summed = features.sum(axis=1)
        hidden = np.maximum(summed @ w2 + b2, 0)
        return features, summed, hidden, np.tanh(hidden @ w3)

    def learn(self, seen, targets, rate):
        """One step of Adam on the cross-entropy between the values and their targets."""
        _, _, w2, _, w3 = self.weights
        features, summed, hidden, values = self.layers(seen)
        at_value = (values - targets) / len(seen)
        at_hidden = np.outer(at_value, w3) * (hidden > 0)
        at_features = (at_hidden @ w2.T)[:, None] * (features > 0)
        by_turn = (seen.T @ at_features.reshape(len(seen), -1)).reshape(-1, 8, FEATURES)
        gradients = [
            sum(by_turn[np.argsort(items), turn] for turn, items in enumerate(TURNS)),
            at_features.sum(axis=(0, 1)),
            summed.T @ at_hidden,
            at_hidden.sum(axis=0),
            hidden.T @ at_value,
        ]
        for weight, mean, square, gradient in zip(
            self.weights, self.means, self.squares, gradients, strict=True
        ):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            weight -= rate * mean / (np.sqrt(square) + 1e-6)
        return np.mean((values - targets) ** 2)


def observe(positions):
    joined = b"".join(map(observation, positions))
    return np.frombuffer(joined, np.int8).reshape(-1, OBSERVATION_SIZE).astype(np.float32)


def move_worths(network, positions):
    """For each position, what each legal move is worth to the mover."""
    afters = [position.play(move) for position in positions for move in position.legal_moves()]
    worths = -DISCOUNT * network.layers(observe(afters))[-1]
    for index, after in enumerate(afters):
        if after.winner is not None:
            worths[index] = -1 if after.winner == after.team else 1
    return np.split(worths, np.cumsum([len(position.legal_moves()) for position in positions[:-1]]))


def train(rounds, seed):
    chance = np.random.default_rng(seed)
    network = Network(chance)
    tables = [env(players=2) for _ in range(GAMES_AT_ONCE)]
    for table in tables:
        table.reset(seed=chance.integers(2**31))
    seen, targets = np.zeros((REMEMBERED, OBSERVATION_SIZE), np.float32), np.zeros(REMEMBERED, np.float32)
    for done in range(1, rounds + 1):
        positions = [table.game.position for table in tables]
        worths = move_worths(network, positions)
        places = np.arange((done - 1) * GAMES_AT_ONCE, done * GAMES_AT_ONCE) % REMEMBERED
        seen[places], targets[places] = observe(positions), [each.max() for each in worths]

        for table, position, worth in zip(tables, positions, worths, strict=True):
            index = chance.integers(len(worth)) if chance.random() < EXPLORATION else worth.argmax()
            table.step(to_action(position, position.legal_moves()[index]))
            if table.game.outcome():
                table.reset()

        batch = chance.integers(min(done * GAMES_AT_ONCE, REMEMBERED), size=BATCH)
        view = VIEWS[chance.integers(len(VIEWS))]
        error = network.learn(seen[batch][:, view], targets[batch], RATE * (1.02 - done / rounds))
        if done % 1000 == 0:
            print(f"Round {done:,} of {rounds:,}: mean squared error {error:.3f}", flush=True)
    return network


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder for the bot")
    parser.add_argument("--rounds", type=int, default=10_000, help=f"each is {GAMES_AT_ONCE} moves")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.folder.exists():
        parser.error(f"{options.folder} exists. Name a new folder.")
    options.folder.mkdir(parents=True)
    np.savez(options.folder / "weights.npz", *train(options.rounds, options.seed).unrolled())
    shutil.copyfile(Path(__file__).with_name("bot.py"), options.folder / "bot.py")
    print(f"Try it: diam-arena match {options.folder} greedy --openings 100")


if __name__ == "__main__":
    main()
