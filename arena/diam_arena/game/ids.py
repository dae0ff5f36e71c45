"""A game's id: a hash of all that affects its play. Stored games are known by it, so it never changes."""

import json
from collections.abc import Iterable, Sequence
from hashlib import blake2b

from diam_arena.settings import Limits
from diam_protocol._for_arena import DEFAULT_MAX_PLIES


def seats_key(seats: Iterable[tuple[str, str, Limits]]) -> bytes:
    """The part of an id that comes from each seat's name, version and limits."""
    return json.dumps([(name, version, limits.fingerprint()) for name, version, limits in seats]).encode()


def start_key(opening: Sequence[str], repeat: int, seed: int, max_plies: int) -> bytes:
    rules = "" if max_plies == DEFAULT_MAX_PLIES else f"max_plies={max_plies}"
    return f"|{' '.join(opening)}|{repeat}|{seed}|{rules}".encode()


def game_id(seats: bytes, start: bytes) -> str:
    return blake2b(seats + start, digest_size=8).hexdigest()


def second_try_id(first: str) -> str:
    """The id of the second try of a graded game that was lost on time."""
    return game_id(first.encode(), b"|again")


def retry_id(last: str) -> str:
    """The id of the try after the one with the id `last`."""
    return game_id(last.encode(), b"|retry")
