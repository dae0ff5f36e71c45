"""Reads a game from a file of games.jsonl lines, which anyone may have written or edited."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from diam_arena.errors import InputError
from diam_arena.files import decode
from diam_arena.game.records import FORFEITS, GameRecord
from diam_arena.text import one_line
from diam_protocol import Game
from diam_protocol._for_arena import LARGEST_INT, SEAT_TEAMS

_RECORD = TypeAdapter(GameRecord)
_LONGEST_LINE = 32 << 20
_EXPECTED = "Give a results folder, a games.jsonl, or a file that holds one line of it."


def read_game(path: Path, prefix: str | None) -> GameRecord:
    """The game whose id starts with `prefix`; with None, the file's only game. Raises InputError."""
    found: dict[str, tuple[int, str]] = {}
    for number, line in _lines(path):
        game = _id_in(line)
        if game is None:
            raise InputError(f"{path}, line {number}, is not a game.", _EXPECTED)
        if game.startswith((prefix or "").lower()):
            found[game] = number, line
        if len(found) > 1:
            examples = " and ".join(one_line(game, 40) for game in found)
            if prefix:
                raise InputError(
                    f'Several games in {path} start with "{prefix}", such as {examples}.',
                    "Give more of the id.",
                )
            raise InputError(
                f"{path} holds several games, such as {examples}.", "Add the id of the one you want."
            )
    if not found:
        if prefix:
            raise InputError(f'No game in {path} has an id that starts with "{prefix}".', "Check the id.")
        raise InputError(f"{path} is empty.", _EXPECTED)
    [(number, line)] = found.values()
    return sound_game(json.loads(line), f"{path}, line {number},", "Copy it again from games.jsonl.")


def sound_game(data: dict[str, Any], where: str, cure: str) -> GameRecord:
    """Return the record in a line of games.jsonl, or in a site's answer. Raises InputError."""
    try:
        record = _RECORD.validate_python(_completed(data))
        _check(record)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = f"{'.'.join(map(str, problem['loc']))}: {problem['msg'].lower()}"
    except ValueError as error:
        cause = str(error)
    else:
        return record
    raise InputError(f"{where} is not a sound game: {one_line(cause)}.", cure)


def _completed(data: dict[str, Any]) -> dict[str, Any]:
    """Put blanks where a site has left out what is private, and give each fault its diagnosis."""
    seats, moves, faults = (data.get(name) for name in ("seats", "moves", "faults"))
    if not (isinstance(seats, list) and isinstance(moves, list) and isinstance(faults, list)):
        return data
    # A line holds the parts of a diagnosis among the fault's own fields.
    faults = [
        {"detail": "", **each, "diagnosis": each} if isinstance(each, dict) else each for each in faults
    ]
    return {"seeds": [0] * len(seats), "infos": [None] * len(moves), **data, "faults": faults}


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """Yield the numbered lines of a games.jsonl of any size.

    A small file may be in any encoding, or hold one game over many lines. A large one is the arena's own.
    """
    try:
        with path.open("rb") as file:
            start = file.read(_LONGEST_LINE)
            if len(start) < _LONGEST_LINE:
                text = decode(start)
                lines: Iterator[str] = iter([text] if _id_in(text) else text.split("\n"))
            else:
                file.seek(0)
                lines = (
                    line.decode(errors="replace") for line in iter(lambda: file.readline(_LONGEST_LINE), b"")
                )
            yield from ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", _EXPECTED) from None


def _id_in(line: str) -> str | None:
    try:
        game = json.loads(line)["id"]
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
    return game if isinstance(game, str) else None


def _check(record: GameRecord) -> None:
    """Raise ValueError unless the moves are legal, and lead to the result that the record claims."""
    players = record.players
    if (
        tuple(record.teams) != SEAT_TEAMS.get(players)
        or not len(record.seats) == len(record.seeds) == players
    ):
        raise ValueError(f"its seats, teams and seeds do not suit {players} players")
    if any(each and len(each) != players for each in (record.limits, record.versions)):
        raise ValueError(f"its limits and versions do not suit {players} players")
    if not all(0 <= seed <= LARGEST_INT for seed in record.seeds):
        raise ValueError("a seed is negative or too large")
    if len(record.scores) != 2 or not {*record.scores} <= {0, 0.5, 1}:
        raise ValueError("its scores are not those of two teams")
    if not 0 <= record.opening <= len(record.moves) == len(record.times_ms) == len(record.infos):
        raise ValueError("its opening, moves, times_ms and infos differ in length")
    if not all(time is None or 0 <= time < math.inf for time in record.times_ms):
        raise ValueError("a move's time is negative or not a number")
    if not all(0 <= fault.seat < players and fault.reason in FORFEITS for fault in record.faults):
        raise ValueError("a fault names an unknown seat or reason")
    game = Game(players=players, max_plies=record.max_plies)
    for move in record.moves:
        game.play(move)
    if outcome := game.outcome():
        sound = outcome == (record.winner, record.reason)
    elif record.reason == "resign":
        sound = record.winner == 1 - game.position.team
    else:
        losers = {record.teams[fault.seat] for fault in record.faults}
        winner = 1 - min(losers) if len(losers) == 1 else None
        sound = record.reason in FORFEITS and bool(losers) and record.winner == winner
    if not sound:
        raise ValueError("its moves do not lead to its winner and reason")
