from random import Random

import pytest

from diam_arena.game.book import load_book
from diam_arena.game.book.making import find_openings
from diam_arena.game.book.vetting import flaw, vet
from diam_arena.game.solver import Solver
from diam_protocol import Game
from diam_protocol._board import symmetries
from tests.game.solver.oracles import plain_value
from tests.support import arena, write

pytest.importorskip("numba", reason="needs the [solver] extra")

EACH_COUNT = pytest.mark.parametrize("players", [2, 3, 4])
QUIET = "O@a M@a R@c B@g"


@pytest.fixture(scope="module")
def solver():
    return Solver(16 << 20)


def check_all_but_quietness(openings, players):
    positions = [Game(moves, players=players).position for moves in openings]
    assert len({min(symmetries(position.board)) for position in positions}) == len(openings)
    for position in positions:
        assert 4 <= position.ply <= 8
        assert position.winner is None
        assert not any(each.is_mirrored() for each in (position, *map(position.play, position.legal_moves())))
    return positions


@EACH_COUNT
def test_a_shipped_book_meets_the_conditions(solver, players):
    book = load_book("standard", players)
    positions = check_all_but_quietness(book, players)
    assert len(book) == 2000
    assert {position.ply for position in positions} == {4, 5, 6, 7, 8}
    for position in Random(players).sample(positions, 60):
        assert solver.solve(position, 11).winner is None, position


@EACH_COUNT
def test_the_deep_book_has_no_flaw_in_sight(solver, players):
    book = load_book("deep", players)
    assert len(book) == 300
    assert [found for _, found in vet(solver, enumerate(book), players, 5) if found] == []


@pytest.mark.slow
@EACH_COUNT
def test_a_sample_of_the_deep_book_is_proved_again(players):
    deep = Solver(128 << 20)
    for opening in Random(players).sample(load_book("deep", players), 2):
        assert flaw(deep, Game(opening, players=players), 19) is None, opening


@EACH_COUNT
def test_a_shipped_book_comes_from_its_seed(solver, players):
    assert set(find_openings(solver, players, 15, 11, 1)) < set(load_book("standard", players))


@pytest.mark.slow
@EACH_COUNT
def test_every_shipped_opening_is_proved_again(players):
    assert "2,000 of 2,000" in arena("book", "standard", "--players", players).stdout


def test_a_made_book_is_fit_and_repeats(tmp_path):
    flags = ("--players", 3, "--size", 12, "--depth", 3)
    arena("book", *flags, "--seed", 7, "--out", tmp_path / "club.txt")
    text = (tmp_path / "club.txt").read_text()
    assert arena(*text.splitlines()[1].split()[2:]).stdout == text
    book = load_book(str(tmp_path / "club.txt"), 3)
    assert len(book) == 12
    assert all(plain_value(position, 3).winner is None for position in check_all_but_quietness(book, 3))


def test_the_search_ends_when_openings_run_out(solver, monkeypatch):
    monkeypatch.setattr("diam_arena.game.book.making.LENGTHS", [4])
    monkeypatch.setattr("diam_arena.game.book.making._MOST_MISSES", 200)
    assert 20 < len(list(find_openings(solver, 4, 1000, 1, 1))) < 200


def test_the_seed_chooses_the_openings(solver):
    assert set(find_openings(solver, 2, 5, 3, 1)).isdisjoint(find_openings(solver, 2, 5, 3, 2))


@pytest.mark.parametrize(
    ("moves", "reason"),
    [
        (QUIET, None),
        ("O@a M@b", "it has 2 plies, and an opening has 4 to 8"),
        ("O@a M@e O@b M@f", "the board is mirrored"),
        ("O@a M@e O@b M@f O@c", "B@g mirrors the board"),
        (f"{QUIET} O@e", "team 1 forces a diam in 1 ply: M@e"),
        (f"{QUIET} O@e M@e", "the game is already over"),
    ],
)
def test_flaws(solver, moves, reason):
    assert flaw(solver, Game(moves), 11) == reason


@pytest.mark.parametrize(
    ("players", "first", "second", "same"),
    [
        (2, QUIET, "O@b M@b R@h B@d", True),
        (2, QUIET, "R@a M@a O@c B@g", True),
        (2, QUIET, "O@a M@a O@c B@g", False),
        (3, "O@a M@b R@d B@d", "R@a M@b O@d B@d", True),
        (3, "O@a M@b R@d B@g", "O@a M@g R@d B@b", False),
        (4, "O@a M@b R@d B@g", "O@d M@b R@a B@g", False),
    ],
)
def test_colours_swap_only_where_one_seat_places_both(solver, players, first, second, same):
    flaws = dict(vet(solver, [(1, first.split()), (2, second.split())], players, 1))
    assert flaws == {1: None, 2: "it is the position of line 1, up to symmetry" if same else None}


def test_vetting_names_the_lines_and_can_keep_the_rest(tmp_path):
    book = write(tmp_path / "club.txt", f"# ours\n{QUIET.lower()}\n\n{QUIET} O@e\n{QUIET}\n")
    done = arena("book", book, status=2)
    assert done.stdout.splitlines() == [
        "line 4: team 1 forces a diam in 1 ply: M@e",
        "line 5: it is the position of line 2, up to symmetry",
        "Fit for 2 players, at 11 plies: 1 of 3 openings.",
    ]
    arena("book", book, "--out", tmp_path / "fit.txt")
    assert (tmp_path / "fit.txt").read_text() == f"{QUIET}\n"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--size", "0"], "from 1 to 100000"),
        (["--out", "nowhere/club.txt"], "folder is missing"),
        (["--out", "."], "not an ordinary file"),
        (["missing.txt"], "Cannot read missing.txt"),
        (["new.txt", "--size", "5"], "--out new.txt"),
        (["club.txt", "--out", "./club.txt"], "is the book itself"),
        (["club.txt", "--players", "4"], "line 1, with 4 players"),
    ],
)
def test_bad_input(tmp_path, arguments, said):
    book = write(tmp_path / "club.txt", "O@a M@a O@c B@g\n")
    assert said in arena("book", *arguments, status=2, cwd=tmp_path).stderr
    assert book.read_text() == "O@a M@a O@c B@g\n"
