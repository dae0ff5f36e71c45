"""Turns and games without the arena, for tests and profilers."""

import random
from collections.abc import Iterable, Sequence

from diam_protocol._board import DEFAULT_MAX_PLIES, PASS, SEAT_TEAMS, plain
from diam_protocol._game import Game
from diam_protocol._position import Outcome, Position
from diam_protocol._turn import RESIGN, Bot, Seat, Turn, ask
from diam_protocol._wire import LARGEST_INT, UNTIMED_MS, turn_message


def seat_seed(seed: int, opening: Sequence[str], repeat: int, seat: int) -> int:
    """The seed that a league gives a seat. Stored games depend on it, so it never changes."""
    # Imported here because loading OpenSSL would slow the start of every bot.
    from hashlib import blake2b

    digest = blake2b(f"{seed}|{' '.join(opening)}|{repeat}|{seat}".encode(), digest_size=4).digest()
    return int.from_bytes(digest, "big") & LARGEST_INT


def make_turn(
    position: Position | str | None = None,
    *,
    moves: str | Iterable[str] = (),
    players: int = 2,
    seed: int = 0,
    time_ms: int = UNTIMED_MS,
) -> Turn:
    """The turn in `position`, or after `moves` from the empty board. `seed` seeds `turn.random`.

    >>> make_turn("OM/-/R/-/-/-/B/- 2 4").legal_moves[0]
    'O@a'
    >>> make_turn(moves="O@a M@b").history
    ['O@a', 'M@b']

    A turn made from a position has an empty history. Raises ValueError if the game is over.
    """
    game = Game(moves, players=players)
    if position is not None:
        if game.moves:
            raise ValueError("give make_turn a position or moves, not both")
        game._position = Position.parse(position) if isinstance(position, str) else position
    if game.outcome() or game.position.outcome():
        raise ValueError(f"the game is over in {game.position}, so nobody has a turn")
    return Turn(turn_message(game, game.position.legal_moves(), plain(time_ms)), Seat(plain(seed)))


def play_game(
    first: Bot,
    second: Bot,
    *,
    opening: str | Iterable[str] = (),
    players: int = 2,
    seed: int = 1,
    max_plies: int = DEFAULT_MAX_PLIES,
    time_ms: int = UNTIMED_MS,
) -> Game:
    """Play `first` as team 0 against `second` in this process, and return the finished game.

    The seats get the seeds that a league with this `seed` gives them for this opening, unless it is a
    contest. `time_ms` is told to the bots but not enforced. A bot's exception or illegal move is raised,
    not scored.
    """
    game = Game(opening, players=players, max_plies=max_plies)
    time_ms = plain(time_ms)
    outside = random.getstate()
    # In the arena each seat has a process, and so a global generator, to itself.
    seats, generators = [], []
    for seat in range(players):
        seats.append(Seat(seat_seed(seed, game.moves, 0, seat)))
        generators.append(random.getstate())
    try:
        while game.outcome() is None:
            legal, seat = game.position.legal_moves(), game.position.seat
            team = SEAT_TEAMS[players][seat]
            move = PASS
            if legal != (PASS,):
                random.setstate(generators[seat])
                move = ask((first, second)[team], Turn(turn_message(game, legal, time_ms), seats[seat]))
                generators[seat] = random.getstate()
            if move == RESIGN:
                game._outcome = Outcome(1 - team, "resign")
            else:
                game.play(move)
    finally:
        random.setstate(outside)
    return game
