import pytest
from hypothesis import given
from hypothesis import strategies as st

from diam_arena.errors import InputError
from diam_arena.game.book import load_book, parse_book
from diam_protocol import Game
from tests.support import games, league


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_book_as_people_save_it(tmp_path, encoding):
    (tmp_path / "book").write_bytes("# mine\r\n\r\no@A,\tm@b  # é\r\nO@a M@b\r\nR@c B@c".encode(encoding))
    assert load_book(str(tmp_path / "book"), 2) == [("O@a", "M@b"), ("R@c", "B@c")]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("O@a\n\n# note\nO@a X@b", 'line 4, with 2 players: "X@b" is not a move'),
        ("O@a O@b", "line 1.*places only M and B"),
        ("O@a M@e O@a M@b O@e", "line 1: the game is already over"),
        ("# nothing", "holds no opening"),
        ("O@a\n" * 100_001, "past the limit"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_line_is_named_by_its_number(text, words):
    with pytest.raises(InputError, match=words):
        parse_book(text, 2, "book.txt")


@given(
    st.lists(st.sampled_from(["O@a", "m@A", "a1b", "pass", "#", "\n"]) | st.text(max_size=3)),
    st.integers(2, 4),
)
def test_the_parser_raises_only_its_own_error(words, players):
    try:
        openings = parse_book(" ".join(words), players, "book.txt")
    except InputError as error:
        assert str(error).startswith("book.txt")
    else:
        assert all(Game(moves, players=players).outcome() is None for moves in openings.values())


@pytest.mark.parametrize("players", [2, 4])
def test_mirror_never_loses_as_second_player_from_the_empty_board_but_does_from_the_book(tmp_path, players):
    def scores(*flags):
        league(
            tmp_path, "lookahead", "mirror", "--players", players, "--openings", 4, "--max-plies", 30, *flags
        )
        return [game["scores"][1] for game in games(tmp_path) if game["seats"][-1] == "mirror"]

    assert min(scores("--book", "none")) >= 0.5
    assert min(scores()) == 0
