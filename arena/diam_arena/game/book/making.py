"""Makes a book of random openings that the solver proves quiet."""

from collections.abc import Callable, Iterator, Sequence
from random import Random

from diam_arena.game.book import Opening
from diam_arena.game.book.vetting import LENGTHS, flaw, least_form
from diam_arena.game.solver import Solver, in_plies
from diam_protocol import Game
from diam_protocol._for_arena import Board

# Stricter than symmetry: no two openings even look alike, whichever colour is which and whoever is to move.
_ANY_COLOURS = ("ORMB", "ORBM", "ROMB", "ROBM", "MBOR", "MBRO", "BMOR", "BMRO")
_MOST_MISSES = 5000


def find_openings(solver: Solver, players: int, size: int, depth: int, seed: int) -> Iterator[Opening]:
    """Yield fit openings, which depend on the four numbers alone.

    There are fewer than `size` if they run out.
    """
    # Python promises the sequence of random() across its versions, but not that of choice() or shuffle().
    random = Random(seed).random
    seen: set[Board] = set()
    misses = 0
    while len(seen) < size and misses < _MOST_MISSES:
        misses += 1
        game = _random_opening(players, random)
        form = look_of(game)
        if form not in seen and not flaw(solver, game, depth):
            seen.add(form)
            misses = 0
            yield game.moves


def look_of(game: Game) -> Board:
    """A form of the game's board that is equal for boards that look alike."""
    return least_form(game.position.board, _ANY_COLOURS)


def book_text(openings: Sequence[Opening], players: int, depth: int, seed: int) -> str:
    """A book's file, headed by the command that makes it again."""
    random = Random(seed).random
    lines = [
        f"# Openings for {players} players in which neither team can force a diam within {in_plies(depth)}.",
        f"# diam-arena book --players {players} --size {len(openings)} --depth {depth} --seed {seed}",
        # Shuffled, because short openings are few and so are found early.
        *sorted(map(" ".join, openings), key=lambda _: random()),
    ]
    return "\n".join(lines) + "\n"


def _random_opening(players: int, random: Callable[[], float]) -> Game:
    game = Game(players=players)
    length = LENGTHS[int(random() * len(LENGTHS))]
    while game.position.ply < length and not game.outcome():
        moves = game.position.legal_moves()
        game.play(moves[int(random() * len(moves))])
    return game
