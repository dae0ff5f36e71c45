"""The words for a result and a reason, which `games`, the site's pages and its API all take."""

from collections.abc import Sequence

from diam_arena.errors import InputError
from diam_arena.game.records import FORFEITS
from diam_arena.report.flat_tables import SCORES
from diam_arena.text import one_line, suggest

RESULTS = {"won": "win", "drawn": "draw", "lost": "loss"}
"""The words of the pages for a result, each with that of the tables. A search takes either."""
REASONS = ("diam", "repetition", "move_limit", "resign", *FORFEITS)


def result_named(where: str, word: str | None) -> str | None:
    """Return the key of SCORES that `word` stands for. Raises InputError, which says `where` it was."""
    return _choice(where, word and RESULTS.get(word.lower(), word), [*SCORES])


def reason_named(where: str, word: str | None) -> str | None:
    return _choice(where, word, REASONS)


def _choice(where: str, word: str | None, choices: Sequence[str]) -> str | None:
    if word is not None and word.lower() not in choices:
        raise InputError(f'{where} "{one_line(word)}": not a known choice.', suggest(word, choices))
    return word and word.lower()
